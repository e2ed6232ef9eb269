//===- Limits.cpp - What is too large to compile --------------------------===//

#include "disc-ral/Support/Limits.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;

static constexpr uint64_t kMaxDepth = 256;
static constexpr uint64_t kMaxRank = 256;
static constexpr uint64_t kMaxArguments = 65536;
static constexpr uint64_t kMaxVectorElements = 16384;
static constexpr uint64_t kMaxIntegerBits = 4096;
/// A few characters of such a value become this much of the weights file, or
/// of the object.
static constexpr uint64_t kMaxSplatBytes = uint64_t{16} << 30;
static constexpr uint64_t kMaxMutableSplatBytes = uint64_t{1} << 30;

static uint64_t countElements(ShapedType type) {
  uint64_t count = 1;
  for (int64_t size : type.getShape())
    count = llvm::SaturatingMultiply<uint64_t>(count, size);
  return count;
}

namespace {
class LimitChecker {
public:
  LimitChecker() {
    types.addWalk([this](Type type) { return WalkResult(checkType(type)); });
  }

  LogicalResult checkOp(Operation *op, uint64_t depth);

private:
  LogicalResult require(uint64_t actual, uint64_t limit, StringRef what) const {
    if (actual <= limit)
      return success();
    // Without the op, which a diagnostic would print whole.
    return emitError(current->getLoc())
           << "'" << current->getName() << "' is past a limit: " << what
           << " is " << actual << ", and may be at most " << limit;
  }
  LogicalResult checkType(Type type) const;
  LogicalResult checkTypes(TypeRange range);
  LogicalResult checkValue(Attribute value, bool isMutable) const;

  Operation *current = nullptr;
  /// It visits each type once.
  AttrTypeWalker types;
};
} // namespace

LogicalResult LimitChecker::checkType(Type type) const {
  if (auto integer = dyn_cast<IntegerType>(type))
    return require(integer.getWidth(), kMaxIntegerBits, "an integer's width");
  if (auto function = dyn_cast<FunctionType>(type))
    return require(std::max(function.getNumInputs(), function.getNumResults()),
                   kMaxArguments, "the number of arguments or results");
  auto shaped = dyn_cast<ShapedType>(type);
  if (!shaped || !shaped.hasRank())
    return success();
  if (failed(require(shaped.getRank(), kMaxRank, "a type's rank")))
    return failure();
  return require(isa<VectorType>(type) ? countElements(shaped) : 0,
                 kMaxVectorElements, "the number of a vector's elements");
}

LogicalResult LimitChecker::checkTypes(TypeRange range) {
  return failure(llvm::any_of(
      range, [&](Type type) { return types.walk(type).wasInterrupted(); }));
}

LogicalResult LimitChecker::checkValue(Attribute value, bool isMutable) const {
  auto splat = dyn_cast_or_null<SplatElementsAttr>(value);
  if (!splat)
    return success();
  ArrayRef<char> element = splat.getRawData();
  uint64_t bytes = llvm::SaturatingMultiply<uint64_t>(
      countElements(splat.getType()), element.size());
  if (isMutable && llvm::any_of(element, [](char byte) { return byte != 0; }))
    return require(bytes, kMaxMutableSplatBytes,
                   "the size in bytes of a mutable global of one repeated "
                   "value other than zero");
  return require(bytes, kMaxSplatBytes,
                 "the size in bytes of one repeated value");
}

LogicalResult LimitChecker::checkOp(Operation *op, uint64_t depth) {
  current = op;
  if (failed(require(depth, kMaxDepth, "the number of regions around it")) ||
      failed(checkTypes(op->getResultTypes())))
    return failure();
  if (auto function = dyn_cast<FunctionOpInterface>(op))
    if (failed(checkTypes(function.getFunctionType())))
      return failure();
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return checkValue(constant.getValue(), /*isMutable=*/false);
  if (auto global = dyn_cast<memref::GlobalOp>(op))
    return success(succeeded(checkTypes(global.getType())) &&
                   succeeded(checkValue(global.getInitialValueAttr(),
                                        !global.getConstant())));
  for (Region &region : op->getRegions())
    for (Operation &nested : region.getOps())
      if (failed(checkOp(&nested, depth + 1)))
        return failure();
  return success();
}

LogicalResult disc_ral::checkLimits(ModuleOp module) {
  return LimitChecker().checkOp(module, 0);
}
