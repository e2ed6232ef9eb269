//===- TensorOps.cpp - What is decided about tensors ----------------------===//

#include "disc-ral/Dialect/Ral/IR/TensorOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::disc_ral;

#define GET_OP_CLASSES
#include "disc-ral/Dialect/Ral/IR/TensorOps.cpp.inc"

/// A tile's sums are values of a kernel, and its lanes are those of a warp.
static constexpr int64_t kMaxTileSide = 32;

Type disc_ral::getBufferType(Type type) {
  auto tensor = dyn_cast<TensorType>(type);
  return tensor
             ? MemRefType::get({ShapedType::kDynamic}, tensor.getElementType())
             : type;
}

static LogicalResult verifyLayout(Operation *op, RankedTensorType type,
                                  std::optional<uint64_t> innermost,
                                  bool isPadded = false) {
  if (innermost && *innermost >= uint64_t(type.getRank()))
    return op->emitOpError() << "has the dimension " << *innermost
                             << " innermost, which " << type << " lacks";
  if (isPadded && !innermost)
    return op->emitOpError("needs an innermost dimension to pad");
  return success();
}

// Canonicalization puts a cast after an op whose sizes it has found. These
// folds keep each decision with the op that it is about.

LogicalResult LayoutOp::fold(FoldAdaptor, SmallVectorImpl<OpFoldResult> &) {
  return tensor::foldTensorCast(*this);
}

LogicalResult ProductOp::fold(FoldAdaptor, SmallVectorImpl<OpFoldResult> &) {
  return tensor::foldTensorCast(*this);
}

LogicalResult FusionYieldOp::fold(FoldAdaptor,
                                  SmallVectorImpl<OpFoldResult> &) {
  return tensor::foldTensorCast(*this);
}

LogicalResult LayoutOp::verify() {
  return verifyLayout(*this, getTensor().getType(), getInnermost());
}

LogicalResult ProductOp::verify() {
  if (getLibrary() && getTile())
    return emitOpError("cannot have both a library and a tile");
  if (getTile() && llvm::any_of(*getTile(), [](int64_t side) {
        return side < 1 || side > kMaxTileSide;
      }))
    return emitOpError() << "needs rows, groups and lanes from 1 to "
                         << kMaxTileSide;
  if (getWinograd() &&
      (!getTile() || (getWinograd() != 2U && getWinograd() != 4U)))
    return emitOpError("needs a tile, and patches of 2 or 4, for winograd");
  return success();
}

LogicalResult RelayoutOp::verify() {
  return verifyLayout(*this, getType(), getInnermost(),
                      getMultiple().has_value());
}

LogicalResult FusionYieldOp::verify() {
  return verifyLayout(*this, getTensor().getType(), getInnermost(),
                      getMultiple().has_value());
}

LogicalResult ViewOp::verify() {
  if (getSizes().size() != getType().getNumDynamicDims())
    return emitOpError("needs a size for each dynamic dimension");
  bool isInFusion = isa<FusionOp>((*this)->getParentOp());
  if (isInFusion && !isa<BlockArgument>(getStorage()))
    return emitOpError("must read an argument of its fusion");
  if (!isInFusion && getInnermost())
    return emitOpError("must be row-major outside a fusion");
  return verifyLayout(*this, getType(), getInnermost(),
                      getMultiple().has_value());
}

LogicalResult FusionOp::verifyRegions() {
  Block &body = getBody().front();
  if (!llvm::equal(body.getArgumentTypes(), getOperandTypes()))
    return emitOpError("needs an argument of each operand's type");
  auto yield = dyn_cast<FusionYieldOp>(body.back());
  if (!yield || yield.getTensor().getType().getElementType() !=
                    getType().getElementType())
    return emitOpError("must yield a tensor of its result's elements");
  for (Value argument : body.getArguments())
    if (isa<TensorType>(argument.getType()))
      for (Operation *user : argument.getUsers())
        if (!isa<ViewOp>(user) || user->getBlock() != &body)
          return user->emitOpError(
              "must read a fusion's argument through a 'disc_ral.view'");
  return success();
}

LogicalResult ComputeOp::verifySymbolUses(SymbolTableCollection &symbols) {
  SmallVector<Type> types{getBufferType(getType())};
  for (Type type : getInputs().getTypes())
    types.push_back(getBufferType(type));
  auto expected = FunctionType::get(getContext(), types, {});
  auto function =
      symbols.lookupNearestSymbolFrom<func::FuncOp>(*this, getCalleeAttr());
  if (!function || function.getFunctionType() != expected)
    return emitOpError() << "needs " << getCalleeAttr()
                         << " to be a function of the type " << expected;
  return success();
}
