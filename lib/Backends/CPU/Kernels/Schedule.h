//===- Schedule.h - Which threads become the lanes of a vector ------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CPU_KERNELS_SCHEDULE_H
#define DISC_RAL_LIB_BACKENDS_CPU_KERNELS_SCHEDULE_H

#include "Shapes.h"

namespace mlir::disc_ral {

/// A group is the threads that run as one vector: `width` neighbours along one
/// axis. A kernel with warp ops has its warps as groups.
struct Schedule {
  /// What `disc-cpu-choose-lanes` has chosen for `kernel`.
  static Schedule read(CpuKernelOp kernel);

  /// The id that counts up across lanes: of the thread, or of the block.
  unsigned laneId = kThreadId;
  unsigned width = 1;
  /// The block is taken as one row, whose position stands in the x id.
  bool flattensBlock = false;
  /// The kernel is large, so nothing is unrolled: neither loops nor lanes.
  bool isCompact = false;

  bool isAcrossBlocks() const { return laneId >= kBlockId; }
  unsigned getAxis() const { return laneId % 3; }
};

/// Erases the barriers of a block that is one group, whose lanes are in step.
/// No pass may see the result, since it could then reorder the lanes' work.
void eraseNeedlessBarriers(ScalarKernel &kernel, const Schedule &schedule);

/// Where it pays, gives each thread the work of several that are neighbours
/// across the lanes' axis, and shrinks the kernel's block to match.
void jamRows(ScalarKernel &kernel, const Schedule &schedule);

ShapeAnalysis analyzeShapes(const ScalarKernel &kernel,
                            const Schedule &schedule);

/// A rough count of the machine operations that one group takes.
double estimateCost(const ScalarKernel &kernel, const ShapeAnalysis &shapes,
                    unsigned width, double loopTrips);

/// The bytes of a load's or a store's value if vectors of it lie in memory as
/// arrays do, otherwise zero. A pointer counts as `pointerBytes`.
int64_t getAccessBytes(Operation *access, int64_t pointerBytes = 0);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CPU_KERNELS_SCHEDULE_H
