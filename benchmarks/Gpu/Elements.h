//===- Elements.h - Makes and compares arrays on the host -------*- C++ -*-===//

#ifndef DISC_RAL_BENCHMARKS_GPU_ELEMENTS_H
#define DISC_RAL_BENCHMARKS_GPU_ELEMENTS_H

#include <cstdint>
#include <string>

namespace bench {

struct Element {
  /// Throws if `name` is no type of the benchmark's.
  static const Element &named(const std::string &name);

  /// Floats and bytes are within `bound` of zero. Other integers are indices
  /// below it.
  std::string draw(size_t count, double bound, uint64_t seed) const;

  /// The largest difference, relative to the largest magnitude in `expected`.
  /// It is a NaN if an element is not finite, or if all are zero.
  double compare(const std::string &actual, const std::string &expected) const;

  const char *name;
  /// DISC_RAL_F32, for example.
  int32_t code;
  size_t bytes;
  double (*read)(const char *);
  void (*write)(char *, double);
};

} // namespace bench

#endif // DISC_RAL_BENCHMARKS_GPU_ELEMENTS_H
