//===- Sums.h - Long reductions, over all the GPU -------------------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CUDA_SCHEDULES_SUMS_H
#define DISC_RAL_LIB_BACKENDS_CUDA_SCHEDULES_SUMS_H

#include "GridEmitter.h"

namespace mlir::disc_ral {

/// A warp takes rows of no more elements with one element or vector per lane.
constexpr int64_t kShortRow = 32;

/// Some outputs, each of which combines `depth` terms into a few totals.
///
/// A block takes some outputs, and a part of their depth if there are too few
/// to fill the GPU. A second kernel then joins the parts. The order of the
/// terms depends only on sizes and alignments, so a result never varies between
/// runs.
struct Sums {
  void launch(GridEmitter &e) const;

  Size outputs, depth;
  /// Whether neighbouring terms are adjacent in memory, or else neighbouring
  /// outputs' terms.
  bool isAlongDepth = true;
  /// The length of those runs of adjacent elements. Nothing if there is one
  /// run.
  std::optional<Size> run;
  /// The most elements of a run that one load takes, and the size of each.
  int64_t widest = 1, bytes = 4;
  /// Whether outputs load some of the same elements, as a matrix's rows do
  /// those of the vector that they are multiplied by.
  bool sharesLoads = false;
  /// Whether `add` may fail, or use an element as an index.
  bool hasChecks = false;

  gpu::AllReduceOperation kind = gpu::AllReduceOperation::ADD;
  /// One for each total.
  Values neutral;
  std::function<Values(Value output, Value position, ValueRange running)> add;
  std::function<void(Value output, ValueRange totals)> finish;
};

/// Combines the `value`s of each aligned group of `lanes` lanes, up to a warp.
Value combineLanes(GridEmitter &e, gpu::AllReduceOperation kind, Value value,
                   Value thread, Value lanes);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CUDA_SCHEDULES_SUMS_H
