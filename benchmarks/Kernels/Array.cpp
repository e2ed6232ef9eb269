//===- Array.cpp - A kernel's buffer in host memory -----------------------===//

#include "Kernels/Array.h"

#include <algorithm>
#include <cmath>
#include <limits>

using namespace disc_ral::bench;

Array::Array(int32_t element, const Shape &shape)
    : element(element), shape(shape) {
  for (int64_t extent : shape)
    count *= extent;
  chunks.resize((bytes() + sizeof(Chunk) - 1) / sizeof(Chunk));
}

disc_ral_value_t Array::asInput() {
  disc_ral_value_t value = {};
  value.struct_size = sizeof(value);
  value.element = element;
  value.rank = shape.size();
  value.data = data();
  value.sizes = shape.data();
  return value;
}

double Array::at(int64_t index) const {
  if (element == DISC_RAL_F32)
    return data<float>()[index];
  return element == DISC_RAL_I32 ? data<int32_t>()[index]
                                 : data<uint8_t>()[index];
}

double Array::errorAgainst(const Array &reference) const {
  double mean = 0;
  for (int64_t i = 0; i < count; ++i)
    mean += std::abs(reference.at(i)) / count;

  double worst = 0;
  for (int64_t i = 0; i < count; ++i) {
    double expected = reference.at(i);
    double difference = std::abs(at(i) - expected);
    if (!std::isfinite(difference))
      return std::numeric_limits<double>::infinity();
    if (difference > 0)
      worst = std::max(worst, difference / std::max(std::abs(expected), mean));
  }
  return worst;
}
