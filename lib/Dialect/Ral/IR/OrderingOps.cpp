//===- OrderingOps.cpp - The ops on tensors that linalg cannot express ----===//

#include "disc-ral/Dialect/Ral/IR/OrderingOps.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::disc_ral;

#include "disc-ral/Dialect/Ral/IR/OrderingEnums.cpp.inc"

#define GET_OP_CLASSES
#include "disc-ral/Dialect/Ral/IR/OrderingOps.cpp.inc"

static LogicalResult verifyAxis(Operation *op, int64_t axis,
                                RankedTensorType type) {
  if (axis < type.getRank())
    return success();
  return op->emitOpError("has no axis ") << axis << " in " << type;
}

static LogicalResult verifyCombiner(Operation *op, Combiner combiner,
                                    Type element) {
  bool takesFloats = combiner != Combiner::umax && combiner != Combiner::umin;
  if (isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(element)
          ? takesFloats
          : element.isSignlessInteger() && combiner != Combiner::logaddexp)
    return success();
  return op->emitOpError("cannot combine elements of ")
         << element << " with '" << stringifyCombiner(combiner) << "'";
}

LogicalResult ScanOp::verify() {
  RankedTensorType type = getSource().getType();
  if (failed(verifyAxis(*this, getAxis(), type)))
    return failure();
  return verifyCombiner(*this, getCombiner(), type.getElementType());
}

LogicalResult ArgsortOp::verify() {
  RankedTensorType source = getSource().getType();
  if (source.getRank() == 0)
    return emitOpError("needs a tensor with at least one dimension");
  if (getIsUnsigned() && !source.getElementType().isInteger())
    return emitOpError("cannot compare floats as unsigned");
  SmallVector<int64_t> shape(source.getShape());
  if (getFirst())
    shape.back() = ShapedType::kDynamic;
  if (failed(verifyCompatibleShape(shape, getType().getShape())))
    return emitOpError("has a result whose shape does not fit ") << source;
  return success();
}

LogicalResult ScatterOp::verify() {
  RankedTensorType type = getType(), indices = getIndices().getType();
  if (failed(verifyAxis(*this, getAxis(), type)))
    return failure();
  if (indices.getRank() != 1)
    return emitOpError("needs indices of rank one");
  SmallVector<int64_t> shape(type.getShape());
  shape[getAxis()] = indices.getDimSize(0);
  if (failed(verifyCompatibleShape(shape, getUpdates().getType().getShape())))
    return emitOpError("needs updates of the shape of ") << type.clone(shape);
  if (std::optional<Combiner> combiner = getCombiner())
    return verifyCombiner(*this, *combiner, type.getElementType());
  return success();
}
