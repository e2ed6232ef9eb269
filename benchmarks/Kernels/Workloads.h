//===- Workloads.h - Each kernel's sizes and data ---------------*- C++ -*-===//

#ifndef DISC_RAL_BENCHMARKS_KERNELS_WORKLOADS_H
#define DISC_RAL_BENCHMARKS_KERNELS_WORKLOADS_H

#include "Kernels/Array.h"
#include "Support/OpenCL.h"

namespace disc_ral::bench {

/// Both sides take the buffers and then the scalars.
struct Workload {
  /// The last is the one that the kernel writes.
  std::vector<Array> buffers;
  std::vector<float> scalars;
  /// The OpenCL kernel's last arguments. The MLIR one reads its memrefs' sizes.
  std::vector<int32_t> extents;
  /// For OpenCL. The MLIR entry computes the same grid.
  Grid grid;
  /// The limit for Array::errorAgainst.
  double tolerance;
  /// The problem's size, for the report.
  Shape size;
  /// Runs one block, given its x and y, in C++ that is vectorised by hand.
  void (*byHand)(Workload &, int64_t, int64_t) = nullptr;

  float *floats(size_t buffer) { return buffers[buffer].data<float>(); }
  int32_t *ints(size_t buffer) { return buffers[buffer].data<int32_t>(); }
};

/// The workload of `name.mlir` and `name.cl`. A `quick` one is small, and fills
/// neither a square nor whole blocks, so that the bounds checks matter.
Workload makeWorkload(const std::string &name, bool quick);

} // namespace disc_ral::bench

#endif // DISC_RAL_BENCHMARKS_KERNELS_WORKLOADS_H
