//===- Elements.cpp - Makes and compares arrays on the host ---------------===//

#include "Elements.h"
#include "disc-ral-c/module.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>
#include <cstring>
#include <random>
#include <stdexcept>

using namespace bench;

template <typename T>
static Element describe(const char *name, int32_t code) {
  auto read = [](const char *from) {
    return double(*reinterpret_cast<const T *>(from));
  };
  auto write = [](char *to, double value) {
    *reinterpret_cast<T *>(to) = T(value);
  };
  return {name, code, sizeof(T), read, write};
}

const Element &Element::named(const std::string &name) {
  static const Element elements[] = {
      describe<int8_t>("i8", DISC_RAL_I8),
      describe<int32_t>("i32", DISC_RAL_I32),
      describe<int64_t>("i64", DISC_RAL_I64),
      describe<__half>("f16", DISC_RAL_F16),
      describe<__nv_bfloat16>("bf16", DISC_RAL_BF16),
      describe<float>("f32", DISC_RAL_F32)};
  for (const Element &element : elements)
    if (name == element.name)
      return element;
  throw std::runtime_error("there is no element type '" + name + "'");
}

std::string Element::draw(size_t count, double bound, uint64_t seed) const {
  double lowest = code == DISC_RAL_I32 || code == DISC_RAL_I64 ? 0 : -bound;
  std::mt19937_64 bits(seed);
  std::string data(count * bytes, 0);
  for (size_t at = 0; at < data.size(); at += bytes)
    write(&data[at], lowest + (bound - lowest) * 0x1p-32 * uint32_t(bits()));
  return data;
}

double Element::compare(const std::string &actual,
                        const std::string &expected) const {
  double largest = 0, error = 0;
  for (size_t at = 0; at < expected.size(); at += bytes) {
    double wanted = read(&expected[at]),
           difference = read(&actual[at]) - wanted;
    if (!std::isfinite(difference))
      return NAN;
    largest = std::max(largest, std::abs(wanted));
    error = std::max(error, std::abs(difference));
  }
  return largest ? error / largest : NAN;
}
