//===- CpuOps.h - What the CPU back end's passes hand each other ----------===//

#ifndef DISC_RAL_DIALECT_RAL_IR_CPUOPS_H
#define DISC_RAL_DIALECT_RAL_IR_CPUOPS_H

#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

#include "disc-ral/Dialect/Ral/IR/CpuEnums.h.inc"

#define GET_OP_CLASSES
#include "disc-ral/Dialect/Ral/IR/CpuOps.h.inc"

namespace mlir::disc_ral {

/// The first arguments of a CPU kernel's function, once it is flat. All but
/// kLaunch are i64.
enum CpuKernelId : unsigned {
  kThreadId = 0,
  kBlockId = 3,
  kBlockDim = 6,
  kGridDim = 9,
  kLaneId = 12,
  kWarpId,
  kDynamicBytes,
  kLaunch,
  kNumIds,
};

/// The largest sizes along one axis that the runtime launches.
constexpr int64_t kMaxCpuBlockSize = 1024, kMaxCpuGridSize = INT32_MAX;

/// Whether `type` is `!llvm.ptr`, in no address space.
bool isPlainPointer(Type type);

} // namespace mlir::disc_ral

#endif // DISC_RAL_DIALECT_RAL_IR_CPUOPS_H
