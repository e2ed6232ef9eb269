//===- TaskEmitter.h - Builds a kernel whose warps work alone -------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CPU_SCHEDULES_TASKEMITTER_H
#define DISC_RAL_LIB_BACKENDS_CPU_SCHEDULES_TASKEMITTER_H

#include "Backends/Common/Schedules/Schedules.h"

namespace mlir::disc_ral {

constexpr int64_t kLanes = 32;

class TaskEmitter : public KernelEmitter {
public:
  using KernelEmitter::KernelEmitter;

  /// Launches `warps` tasks in blocks of `warpsPerBlock`, and calls `body` with
  /// the task and the lane.
  void launch(const Size &warps, int64_t lanes, int64_t warpsPerBlock,
              function_ref<void(Value task, Value lane)> body);
  void launch(Value warps, int64_t lanes, int64_t warpsPerBlock,
              function_ref<void(Value task, Value lane)> body,
              bool fillsBlocks = false);
  void prefetch(Value buffer, Value position, bool isWrite = false);
  /// An array of a thread's own.
  Value reserve(int64_t rows, int64_t columns, Type element);
  /// One that holds `values`, in rows of `columns`.
  Value keep(ArrayRef<Value> values, int64_t columns);

private:
  /// The body of the latest launch.
  Scope *taskScope = nullptr;
};

/// Suits any fusion: a warp takes a row. Half a warp does where only that
/// divides the row, since a CPU is slow to store under a mask.
StringRef emitRowKernel(TaskEmitter &e);
/// For a product with a tile.
StringRef emitTileKernel(TaskEmitter &e);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CPU_SCHEDULES_TASKEMITTER_H
