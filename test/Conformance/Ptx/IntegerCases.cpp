//===- IntegerCases.cpp - The integer instructions, in plain C++ ----------===//

#include "Instructions.h"

#include <algorithm>
#include <bitset>
#include <limits>

using namespace disc_ral::test;
using Wide = __int128;
using std::string;

/// For each form of the type `T`, which PTX calls `t` and keeps in registers
/// `r`.
template <typename T>
static void addForType(std::vector<Case> &cases, const string &t, char r) {
  using U = std::make_unsigned_t<T>;
  constexpr unsigned bits = 8 * sizeof(T);
  auto reg = [&](int number) { return string{'%', r, char('0' + number)}; };
  string one = t + " " + reg(0) + ", " + reg(1), two = one + ", " + reg(2),
         three = two + ", " + reg(3);
  auto add = [&](const string &ptx, std::function<uint64_t(T, T, T)> compute) {
    cases.push_back({ptx, compute});
  };
  auto product = [](T a, T b) {
    return static_cast<unsigned __int128>(Wide(a)) * Wide(b);
  };
  add("add." + two, [](T a, T b, T) { return Wide(a) + b; });
  add("sub." + two, [](T a, T b, T) { return Wide(a) - b; });
  add("mul.lo." + two, [=](T a, T b, T) { return product(a, b); });
  add("mul.hi." + two, [=](T a, T b, T) { return product(a, b) >> bits; });
  add("mad.lo." + three, [=](T a, T b, T c) { return product(a, b) + c; });
  add("mad.hi." + three,
      [=](T a, T b, T c) { return (product(a, b) >> bits) + c; });
  add("min." + two, [](T a, T b, T) { return std::min(a, b); });
  add("max." + two, [](T a, T b, T) { return std::max(a, b); });
  add("sad." + three,
      [](T a, T b, T c) { return Wide(c) + std::max(a, b) - std::min(a, b); });
  string odd =
      "or.b" + std::to_string(bits) + " " + reg(2) + ", " + reg(2) + ", 1; ";
  add(odd + "div." + two, [](T a, T b, T) { return Wide(a) / T(b | 1); });
  add(odd + "rem." + two, [](T a, T b, T) { return Wide(a) % T(b | 1); });
  auto addShift = [&](const string &ptx, auto compute) {
    cases.push_back({"and.b32 %r2, %r2, 127; " + ptx + ", %r2",
                     [=](uint64_t a, uint64_t n, uint64_t) {
                       return compute(T(a), n & 127);
                     }});
  };
  addShift("shr." + one, [](T a, unsigned n) { return Wide(a) >> n; });

  std::pair<string, std::function<bool(T, T)>> relations[] = {
      {"eq", std::equal_to<T>()}, {"ne", std::not_equal_to<T>()},
      {"lt", std::less<T>()},     {"le", std::less_equal<T>()},
      {"gt", std::greater<T>()},  {"ge", std::greater_equal<T>()}};
  for (const auto &relation : relations)
    add("set." + relation.first + ".u32." + t + " %r0, " + reg(1) + ", " +
            reg(2),
        [=](T a, T b, T) { return -uint64_t(relation.second(a, b)); });

  auto addConversions = [&](const string &to, auto zero) {
    using To = decltype(zero);
    string rest =
        to + "." + t + (sizeof(To) == 8 ? " %d0, " : " %r0, ") + reg(1);
    add("cvt." + rest, [](T a, T, T) { return To(a); });
    using Range = std::numeric_limits<To>;
    if (Wide(std::numeric_limits<T>::min()) < Range::min() ||
        Wide(std::numeric_limits<T>::max()) > Range::max())
      add("cvt.sat." + rest, [](T a, T, T) {
        return std::clamp<Wide>(a, Range::min(), Range::max());
      });
  };
  addConversions("s8", int8_t());
  addConversions("u16", uint16_t());
  addConversions("s32", int32_t());
  addConversions("u64", uint64_t());

  if constexpr (bits < 64)
    add("mad.wide." + t +
            (bits == 16 ? " %r0, %h1, %h2, 5" : " %d0, %r1, %r2, 5"),
        [=](T a, T b, T) { return product(a, b) + 5; });
  if constexpr (bits > 16) {
    cases.push_back(
        {"and.b32 %r2, %r2, 127; and.b32 %r3, %r3, 127; bfe." + one +
             ", %r2, %r3",
         [](uint64_t a, uint64_t start, uint64_t length) {
           start &= 127, length &= 127;
           std::bitset<bits> in(a), out;
           bool sign = std::is_signed_v<T> && length &&
                       in[std::min<uint64_t>(start + length - 1, bits - 1)];
           for (unsigned i = 0; i < bits; ++i)
             out[i] = i < length && start + i < bits ? in[start + i] : sign;
           return out.to_ullong();
         }});
    add("bfind." + t + " %r0, " + reg(1), [](T a, T, T) {
      int at = bits - 1;
      while (at >= 0 && (a >> at & 1) == (a < 0))
        --at;
      return at;
    });
    add("add.cc." + t + " " + reg(4) + ", " + reg(1) + ", " + reg(2) +
            "; addc." + t + " " + reg(0) + ", " + reg(3) + ", 0",
        [](U a, U b, U c) { return c + ((Wide(a) + b) >> bits); });
    add("sub.cc." + t + " " + reg(4) + ", " + reg(1) + ", " + reg(2) +
            "; subc." + t + " " + reg(0) + ", " + reg(3) + ", 0",
        [](U a, U b, U c) { return c - (a < b); });
  }
  if constexpr (std::is_signed_v<T>) {
    add("abs." + one, [](T a, T, T) { return a < 0 ? -Wide(a) : a; });
    add("neg." + one, [](T a, T, T) { return -Wide(a); });
  } else {
    auto asBits = [](const string &rest) { return ".b" + rest.substr(1); };
    add("and" + asBits(two), [](T a, T b, T) { return a & b; });
    add("or" + asBits(two), [](T a, T b, T) { return a | b; });
    add("xor" + asBits(two), [](T a, T b, T) { return a ^ b; });
    add("not" + asBits(one), [](T a, T, T) { return ~a; });
    add("cnot" + asBits(one), [](T a, T, T) { return !a; });
    addShift("shl" + asBits(one),
             [](T a, unsigned n) { return n < bits ? uint64_t(a) << n : 0; });
    if constexpr (bits > 16) {
      add("popc" + asBits(t) + " %r0, " + reg(1),
          [](T a, T, T) { return std::bitset<bits>(a).count(); });
      add("clz" + asBits(t) + " %r0, " + reg(1), [](T a, T, T) {
        return std::min<size_t>(std::bitset<bits>(a).to_string().find('1'),
                                bits);
      });
      add("brev" + asBits(one), [](T a, T, T) {
        string digits = std::bitset<bits>(a).to_string();
        return std::bitset<bits>(string(digits.rbegin(), digits.rend()))
            .to_ullong();
      });
    }
  }
}

void disc_ral::test::addIntegerCases(std::vector<Case> &cases) {
  addForType<int16_t>(cases, "s16", 'h');
  addForType<uint16_t>(cases, "u16", 'h');
  addForType<int32_t>(cases, "s32", 'r');
  addForType<uint32_t>(cases, "u32", 'r');
  addForType<int64_t>(cases, "s64", 'd');
  addForType<uint64_t>(cases, "u64", 'd');

  using W = uint32_t;
  auto add = [&](const string &ptx, std::function<uint64_t(W, W, W)> compute) {
    cases.push_back({ptx, compute});
  };
  string two = " %r0, %r1, %r2", three = two + ", %r3";
  auto both = [](W low, W high) { return uint64_t(high) << 32 | low; };
  auto byte = [](uint64_t word, unsigned index) {
    return uint8_t(word >> 8 * index);
  };
  add("add.sat.s32" + two, [](int32_t a, int32_t b, W) {
    return std::clamp<int64_t>(int64_t(a) + b, INT32_MIN, INT32_MAX);
  });
  add("mul24.lo.s32" + two, [](W a, W b, W) {
    return int64_t(int32_t(a << 8) / 256) * (int32_t(b << 8) / 256);
  });
  add("mad24.hi.u32" + three, [](W a, W b, W c) {
    return (uint64_t(a & 0xffffff) * (b & 0xffffff) >> 16) + c;
  });
  add("mad.lo.cc.u32 %r4, %r1, %r2, %r3; madc.hi.u32" + two + ", 0",
      [](W a, W b, W c) { return (uint64_t(a) * b + c) >> 32; });
  add("lop3.b32" + three + ", 0xd8",
      [](W a, W b, W c) { return (a & ~c) | (b & c); });
  add("shf.l.wrap.b32" + three,
      [=](W a, W b, W c) { return both(a, b) << c % 32 >> 32; });
  add("shf.r.clamp.b32" + three,
      [=](W a, W b, W c) { return both(a, b) >> std::min(c, 32u); });
  add("bfi.b32" + two + ", 27, 9",
      [](W a, W b, W) { return a << 27 | (b & 0x7ffffff); });
  add("bfind.shiftamt.u32 %r0, %r1",
      [](W a, W, W) { return a ? __builtin_clz(a) : -1; });
  add("bmsk.clamp.b32" + two, [](W a, W b, W) {
    return a > 31 ? 0 : ((uint64_t(1) << std::min(b, 32u)) - 1) << a;
  });
  add("szext.wrap.s32" + two, [](W a, W b, W) {
    return b % 32 ? int32_t(a << (32 - b % 32)) >> (32 - b % 32) : 0;
  });
  add("fns.b32 %r0, %r1, 0, 2",
      [](W a, W, W) { return a & (a - 1) ? __builtin_ctz(a & (a - 1)) : -1; });
  add("slct.u32.s32" + three,
      [](W a, W b, int32_t c) { return c >= 0 ? a : b; });
  add("dp4a.s32.u32" + three, [=](W a, W b, W c) {
    for (unsigned i = 0; i < 4; ++i)
      c += int8_t(byte(a, i)) * byte(b, i);
    return c;
  });
  add("dp2a.hi.u32.s32" + three, [=](W a, W b, W c) {
    return c + (a & 0xffff) * int8_t(byte(b, 2)) +
           (a >> 16) * int8_t(byte(b, 3));
  });
  add("cvt.pack.sat.u8.s32.b32" + three, [](int32_t a, int32_t b, W c) {
    return c << 16 | std::clamp(a, 0, 255) << 8 | std::clamp(b, 0, 255);
  });
  add("mov.b32 {%h4, %h3}, %r1; mov.b64 %d0, {%h3, %h2, %h4, %h3}",
      [](W a, W b, W) { return uint64_t(a) << 32 | b << 16 | a >> 16; });
  add("setp.lo.u32 %q, %r1, %r3; setp.lt.and.s32 %p|%q, %r1, %r2, !%q; "
      "xor.pred %p, %p, %q; selp.u32 %r4, 4, 0, %p; @!%q add.u32 %r4, %r4, 1; "
      "mov.b32 %r0, %r4",
      [](W a, W b, W c) {
        return 4 * (a >= c) + !(a >= c && int32_t(a) >= int32_t(b));
      });

  auto addPermutation = [&](const string &mode, auto pick) {
    add("prmt.b32" + mode + three, [=](W a, W b, W c) {
      W result = 0;
      for (unsigned i = 0; i < 4; ++i) {
        unsigned choice = pick(c, i);
        uint8_t picked = byte(both(a, b), choice % 8);
        result |= W(choice & 8 ? picked > 127 ? 255 : 0 : picked) << 8 * i;
      }
      return result;
    });
  };
  addPermutation("", [](W c, W i) { return c >> 4 * i; });
  addPermutation(".f4e", [](W c, W i) { return c % 4 + i; });
  addPermutation(".b4e", [](W c, W i) { return (c % 4 - i) % 8; });
  addPermutation(".rc8", [](W c, W) { return c % 4; });
  addPermutation(".ecl", [](W c, W i) { return std::max(c % 4, i); });
  addPermutation(".ecr", [](W c, W i) { return std::min(c % 4, i); });
  addPermutation(".rc16", [](W c, W i) { return c % 2 * 2 + i % 2; });

  add("max.s16x2.relu" + two, [](W a, W b, W) {
    return std::max<int16_t>({int16_t(a), int16_t(b), 0}) |
           std::max<int16_t>({int16_t(a >> 16), int16_t(b >> 16), 0}) << 16;
  });
  cases.back().arch = 90;
}
