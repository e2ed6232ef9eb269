//===- InstructionTest.cpp - Each instruction, against plain C++ ----------===//

#include "Gpu.h"
#include "Instructions.h"

#include <cmath>
#include <gtest/gtest.h>
#include <random>

using namespace disc_ral::test;

static std::string makeKernel(size_t number, const Case &one) {
  return ".entry k" + std::to_string(number) + R"((.param .u64 data) {
  .reg .b16 %h<5>; .reg .b32 %r<5>; .reg .b64 %d<5>, %at; .reg .pred %p, %q;
  mov.u32 %r1, %ctaid.x; mov.u32 %r2, %tid.x; mad.lo.u32 %r1, %r1, 64, %r2;
  ld.param.u64 %at, [data]; mad.wide.u32 %at, %r1, 32, %at;
  ld.u64 %d1, [%at + 8]; ld.u32 %r1, [%at + 8]; ld.u16 %h1, [%at + 8];
  ld.u64 %d2, [%at + 16]; ld.u32 %r2, [%at + 16]; ld.u16 %h2, [%at + 16];
  ld.u64 %d3, [%at + 24]; ld.u32 %r3, [%at + 24]; ld.u16 %h3, [%at + 24];
  )" + one.ptx +
         ";\n" +
         (one.ptx.find("%h0") != std::string::npos   ? "st.u16 [%at], %h0;"
          : one.ptx.find("%r0") != std::string::npos ? "st.u32 [%at], %r0;"
                                                     : "st.u64 [%at], %d0;") +
         "\n}\n";
}

/// Edges half of the time, and otherwise numbers of any size.
static uint64_t draw(std::mt19937_64 &random, const Case &one) {
  uint64_t bits = random();
  if (!one.from) {
    uint64_t edge =
        (uint64_t(1) << (random() % 9 * 8 + 63) % 64) - random() % 3;
    uint64_t choices[] = {
        bits, bits >> random() % 64, edge, -edge, bits % 70, -(bits % 3)};
    return choices[random() % std::size(choices)];
  }
  int fraction = one.from->fractionBits;
  uint64_t sign = uint64_t(1) << (one.from->exponentBits + fraction);
  uint64_t infinity = one.from->encode(INFINITY);
  uint64_t near = one.from->encode(
      std::ldexp(1 + (bits >> 11) * 0x1p-53L, int(random() % 80) - 20));
  uint64_t choices[] = {0,
                        infinity,
                        infinity + (uint64_t(1) << (fraction - 1)),
                        infinity - 1,
                        bits % (uint64_t(1) << fraction),
                        bits % infinity,
                        near,
                        near >> fraction / 2 << fraction / 2,
                        one.from->encode(bits % 12 * 0.25L),
                        one.from->encode((bits >> 11) * 0x1p-51L),
                        one.from->encode((bits >> 11) * 0x1p-51L)};
  uint64_t chosen = choices[random() % std::size(choices)];
  if (one.limit && !(one.from->decode(chosen) <= one.limit))
    return draw(random, one);
  return chosen | (random() % 2 ? sign : 0);
}

static bool agree(const Case &one, uint64_t actual, uint64_t expected) {
  if (!one.to)
    return actual == expected;
  long double got = one.to->decode(actual), wanted = one.to->decode(expected);
  return actual == expected || (std::isnan(got) && std::isnan(wanted)) ||
         (one.tolerance &&
          std::abs(got - wanted) <=
              one.tolerance *
                  std::max<long double>(std::abs(wanted), one.floor) &&
          std::isfinite(wanted));
}

static void check(void (*addCases)(std::vector<Case> &)) {
  std::vector<Case> all, cases;
  addCases(all);
  int arch = std::min(Gpu::getArch(), 90);
  std::copy_if(all.begin(), all.end(), std::back_inserter(cases),
               [&](const Case &one) { return one.arch <= arch; });
  std::string ptx = ".version 8.1\n.target sm_" + std::to_string(arch) +
                    "\n.address_size 64\n";
  for (size_t number = 0; number < cases.size(); ++number)
    ptx += makeKernel(number, cases[number]);
  Gpu gpu(ptx);

  constexpr unsigned blocks = 16, threads = 64;
  for (size_t number = 0; number < cases.size(); ++number) {
    const Case &one = cases[number];
    std::mt19937_64 random(number);
    std::vector<std::array<uint64_t, 4>> rows(size_t(blocks) * threads);
    for (auto &row : rows)
      row = {0, draw(random, one), draw(random, one), draw(random, one)};
    gpu.run("k" + std::to_string(number), {blocks, threads}, rows);
    uint64_t mask = one.ptx.find("%h0") != std::string::npos   ? UINT16_MAX
                    : one.ptx.find("%r0") != std::string::npos ? UINT32_MAX
                                                               : UINT64_MAX;
    for (auto [actual, a, b, c] : rows) {
      uint64_t expected = one.compute(a, b, c) & mask;
      if (!agree(one, actual, expected)) {
        ADD_FAILURE() << one.ptx << std::hex << ": " << a << ", " << b << ", "
                      << c << " gives " << actual << ", not " << expected;
        break;
      }
    }
  }
}

TEST(Instructions, OnIntegers) { check(addIntegerCases); }

TEST(Instructions, OnFloats) { check(addFloatCases); }
