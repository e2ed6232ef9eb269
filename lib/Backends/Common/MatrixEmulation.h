//===- MatrixEmulation.h - The subgroup_mma ops without tensor cores ------===//
//
// A thread's part of a matrix is a vector. Its element k is the matrix's
// element number 32 k + lane, counted along the rows.
//

#ifndef DISC_RAL_LIB_BACKENDS_COMMON_MATRIXEMULATION_H
#define DISC_RAL_LIB_BACKENDS_COMMON_MATRIXEMULATION_H

#include "Builder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"

namespace mlir::disc_ral {

/// Builds the code for one op.
struct MatrixBuilder : KernelBuilder {
  using KernelBuilder::KernelBuilder;

  /// Calls `body` with each k, and the row and the column of that element.
  void forEachElement(gpu::MMAMatrixType type,
                      function_ref<void(int64_t, Value, Value)> body);
  Value locate(Value base, Type element, Value major, int64_t pitch,
               Value minor);
  /// Converts an element of a matrix of `from`.
  Value widen(Value value, Type from, Type to);

  /// An i64.
  Value lane = nullptr;
};

/// What the emulation leaves to a device.
struct MatrixDevice {
  virtual ~MatrixDevice() = default;

  virtual bool emulates(gpu::MMAMatrixType type) const = 0;
  virtual Value getLane(MatrixBuilder &b, Operation *op) const = 0;
  /// Orders the memory accesses of a warp's lanes.
  virtual void joinLanes(MatrixBuilder &b) const = 0;
  /// Adds the product of `op`'s operands, whose parts are `left` and `right`,
  /// to `sums`. Each term is added in turn, and a float's is fused.
  virtual Values accumulate(MatrixBuilder &b, gpu::SubgroupMmaComputeOp op,
                            Value left, Value right, Values sums) const = 0;
};

/// Adds the `subgroup_mma` ops and their type, where `device` emulates them.
void populateMatrixEmulation(LLVMTypeConverter &converter,
                             RewritePatternSet &patterns,
                             const std::shared_ptr<const MatrixDevice> &device);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_COMMON_MATRIXEMULATION_H
