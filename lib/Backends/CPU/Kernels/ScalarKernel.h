//===- ScalarKernel.h - A kernel as one thread's scalar code --------------===//
//
// The CPU lowering works on a small language: LLVM and math ops on scalars,
// scf.if and scf.while, barriers and a few warp ops. Every address is a byte
// offset from a pointer, no op traps, and whatever comes from outside is an
// argument.
//

#ifndef DISC_RAL_LIB_BACKENDS_CPU_KERNELS_SCALARKERNEL_H
#define DISC_RAL_LIB_BACKENDS_CPU_KERNELS_SCALARKERNEL_H

#include "disc-ral/Support/CoreDialects.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "llvm/IR/DataLayout.h"

#include <array>

namespace mlir::disc_ral {

/// Sizes along x, y and z. Zero is a size that is known only at run time.
using Extents = std::array<int64_t, 3>;

/// What one compilation of a kernel is for.
struct KernelOptions {
  Extents block, grid;
  bool checked = false;
  /// If checked, per operand: the bytes of the buffer that it is a view of, or
  /// -1 to ask the runtime.
  SmallVector<int64_t> bufferBytes = {};
};

/// The first arguments of every scalar kernel. All but kLaunch are i64.
enum Id : unsigned {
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

/// An argument that is all or part of a launch's parameter.
struct Parameter {
  Value argument;
  int32_t index;
  int32_t offset;
};

/// An argument that points to memory of the block or of the thread.
struct Buffer {
  enum Kind { Workgroup, Dynamic, Private };
  Value argument;
  Kind kind;
  int64_t bytes;
  int64_t alignment;
  /// For private memory, the distance from one lane's address to the next's.
  int64_t laneStride = 0;
  /// The lanes' copies of each element lie side by side.
  bool isInterleaved = false;
};

/// On an `llvm.alloca` before scalarization: its Buffer::Kind.
constexpr llvm::StringLiteral kBufferKindAttr = "buffer_kind";
/// On an `llvm.call`: the block stops after it.
constexpr llvm::StringLiteral kStopsAttr = "stops_block";

struct ScalarKernel {
  Value getId(unsigned id) const { return getBody().getArgument(id); }
  Block &getBody() const { return function.get().getBody().front(); }

  /// The buffer that `pointer` is an offset into, if that is evident.
  const Buffer *findBuffer(Value pointer) const;

  OwningOpRef<func::FuncOp> function;
  Extents block, grid;
  bool checked = false;
  SmallVector<Parameter> parameters;
  SmallVector<Buffer> buffers;
};

/// Returns a module with `kernel` as an `llvm.func` of the same name, and the
/// symbols that it uses. The function is specialised for the sizes that are
/// known, takes the ids and then the parameters, calls only recursive device
/// functions, and has no control flow but `scf.if` and `scf.while`.
OwningOpRef<ModuleOp> flatten(gpu::GPUFuncOp kernel, const SymbolTable &symbols,
                              const KernelOptions &options,
                              const llvm::DataLayout &layout);

/// Adds the `subgroup_mma` ops and their type, for a function that takes the
/// ids.
void populateMatrixEmulation(LLVMTypeConverter &converter,
                             RewritePatternSet &patterns);

/// Rewrites every loop and switch under `root` as `scf.while` and `scf.if`.
void normalizeControlFlow(Operation *root);

/// Splits the aggregates and vectors of the flattened `function`.
FailureOr<ScalarKernel> scalarize(LLVM::LLVMFuncOp function,
                                  const llvm::DataLayout &layout);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CPU_KERNELS_SCALARKERNEL_H
