//===- ScalarKernel.h - A kernel as one thread's scalar code --------------===//
//
// From the form `scalar` on, a kernel is in a small language: LLVM and math ops
// on scalars, scf.if and scf.while, barriers and a few warp ops. Every address
// is a byte offset from a pointer, and no op traps.
//

#ifndef DISC_RAL_LIB_BACKENDS_CPU_KERNELS_SCALARKERNEL_H
#define DISC_RAL_LIB_BACKENDS_CPU_KERNELS_SCALARKERNEL_H

#include "disc-ral/Dialect/Ral/IR/CpuOps.h"
#include "disc-ral/Support/CoreDialects.h"

#include <array>

namespace mlir::disc_ral {

struct KernelModule;

/// Sizes along x, y and z. Zero is a size that is known only at run time.
using Extents = std::array<int64_t, 3>;

/// An argument that stands for a `disc_ral.cpu_parameter`.
struct ScalarParameter {
  Value argument;
  int32_t index;
  int32_t offset;
};

/// An argument that stands for a `disc_ral.cpu_buffer`.
struct Buffer {
  Value argument;
  CpuBufferKind kind;
  int64_t bytes;
  int64_t alignment;
  int64_t laneStride = 0;
  bool isInterleaved = false;
};

/// A kernel while a pass works on it. For that time, its parameters and buffers
/// are arguments of its block, like the ids, so that all ops are a thread's
/// work.
struct ScalarKernel {
  /// Reports an op that is not of the language.
  static FailureOr<ScalarKernel> open(const KernelModule &module,
                                      CpuKernelOp kernel);
  /// Makes the parameters and buffers ops again. Those parameters that have no
  /// use are dropped.
  void close();

  Value getId(unsigned id) const { return getBody().getArgument(id); }
  Block &getBody() const { return function->getRegion(0).front(); }

  /// The buffer that `pointer` is an offset into, if that is evident.
  const Buffer *findBuffer(Value pointer) const;

  func::FuncOp function;
  Extents block = {}, grid = {};
  bool checked = false;
  SmallVector<ScalarParameter> parameters;
  SmallVector<Buffer> buffers;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CPU_KERNELS_SCALARKERNEL_H
