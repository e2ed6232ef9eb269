//===- SizeRules.cpp - Finds the sizes of tensors and integers ------------===//

#include "disc-ral/Analysis/SizeRules.h"

#include "disc-ral/Dialect/Ral/IR/OrderingOps.h"
#include "disc-ral/Dialect/Ral/IR/TensorOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::disc_ral;
using Predicate = arith::CmpIPredicate;

static bool isSizeType(Type type) {
  return type.isIndex() || type.isSignlessInteger(64);
}

static bool isDim(Operation *op) {
  return isa<tensor::DimOp, memref::DimOp>(op);
}

/// The degree of a hash function's polynomial would grow without end.
static bool isShort(const Size &size) {
  return size.getTerms().size() <= 16 &&
         llvm::all_of(size.getTerms(),
                      [](const auto &term) { return term.first.size() <= 8; });
}

void SizeRules::addArguments(func::FuncOp function) {
  for (Value argument : function.getArguments())
    if (isa<RankedTensorType>(argument.getType()))
      sizes.getShape(argument);
}

bool SizeRules::isIntegerOp(Operation *op) {
  return (isDim(op) ||
          isa_and_present<arith::ArithDialect>(op->getDialect())) &&
         op->getNumResults() == 1 &&
         op->getResult(0).getType().isSignlessIntOrIndex();
}

/// The shape of a tensor, or of a buffer that stands between two.
std::optional<Shape> SizeRules::findShape(Value value) {
  if (auto buffer = value.getDefiningOp<bufferization::ToBufferOp>())
    value = buffer.getTensor();
  if (isa<RankedTensorType>(value.getType()))
    return sizes.getShape(value);
  if (auto alloc = value.getDefiningOp<memref::AllocOp>())
    return llvm::map_to_vector<4>(
        alloc.getMixedSizes(),
        [&](OpFoldResult size) { return sizes.get(size); });
  return std::nullopt;
}

std::optional<bool> SizeRules::compare(Predicate predicate, const Size &a,
                                       const Size &b) {
  std::optional<int64_t> left = a.getConstant(), right = b.getConstant();
  if (left && right)
    return arith::applyCmpPredicate(predicate, APInt(64, *left, true),
                                    APInt(64, *right, true));
  if (asserted.count({predicate, a, b}))
    return true;
  // Importers end an open slice at the greatest integer.
  auto isAtMost = [&](const Size &low, const Size &high) {
    return sizes.isSmall(low) &&
           (high.getConstant() >= INT64_MAX / 2 ||
            (sizes.isSmall(high) && sizes.isNonNegative(high - low)));
  };
  auto isLess = [&](const Size &low, const Size &high) -> std::optional<bool> {
    if (isAtMost(low + 1, high))
      return true;
    return isAtMost(high, low) ? std::optional(false) : std::nullopt;
  };
  switch (predicate) {
  case Predicate::eq:
    if (isAtMost(a + 1, b) || isAtMost(b + 1, a))
      return false;
    return a == b ? std::optional(true) : std::nullopt;
  case Predicate::ult:
  case Predicate::ugt:
    if (!sizes.isNonNegative(a) || !sizes.isNonNegative(b))
      return std::nullopt;
    return predicate == Predicate::ult ? isLess(a, b) : isLess(b, a);
  case Predicate::slt:
    return isLess(a, b);
  case Predicate::sgt:
    return isLess(b, a);
  default:
    std::optional<bool> inverse =
        compare(arith::invertPredicate(predicate), a, b);
    return inverse ? std::optional(!*inverse) : std::nullopt;
  }
}

std::optional<Size> SizeRules::findPolynomial(Operation *op) {
  if (isDim(op)) {
    std::optional<int64_t> index = getConstantIntValue(op->getOperand(1));
    std::optional<Shape> shape = findShape(op->getOperand(0));
    if (!index || !shape || uint64_t(*index) >= shape->size())
      return std::nullopt;
    return (*shape)[*index];
  }
  if (isa<arith::SelectOp, arith::ExtUIOp>(op) &&
      op->getOperand(0).getType().isInteger(1)) {
    std::optional<int64_t> bit = getConstantIntValue(op->getOperand(0));
    if (isa<arith::ExtUIOp>(op))
      return bit ? std::optional<Size>(*bit != 0) : std::nullopt;
    if (!isSizeType(op->getResult(0).getType()))
      return std::nullopt;
    Size a = sizes.get(op->getOperand(1)), b = sizes.get(op->getOperand(2));
    return bit || a == b ? std::optional(bit == 0 ? b : a) : std::nullopt;
  }
  if (op->getNumOperands() == 0 ||
      !llvm::all_of(op->getOperandTypes(), isSizeType))
    return std::nullopt;

  Size a = sizes.get(op->getOperand(0));
  Size b = sizes.get(op->getOperands().back());
  if (auto comparison = dyn_cast<arith::CmpIOp>(op)) {
    std::optional<bool> holds = compare(comparison.getPredicate(), a, b);
    return holds ? std::optional<Size>(*holds) : std::nullopt;
  }
  auto pick = [&](Predicate keepsFirst) -> std::optional<Size> {
    if (compare(arith::invertPredicate(keepsFirst), a, b) == false)
      return a;
    return compare(keepsFirst, b, a) == true ? std::optional(b) : std::nullopt;
  };
  if (!isSizeType(op->getResult(0).getType()))
    return std::nullopt;
  return TypeSwitch<Operation *, std::optional<Size>>(op)
      .Case<arith::IndexCastOp, arith::IndexCastUIOp>([&](auto) { return a; })
      .Case([&](arith::AddIOp) { return a + b; })
      .Case([&](arith::SubIOp) { return a - b; })
      .Case([&](arith::MulIOp) { return a * b; })
      .Case<arith::DivSIOp, arith::FloorDivSIOp, arith::CeilDivSIOp>(
          [&](auto) { return sizes.isSmall(a) ? a.divide(b) : std::nullopt; })
      .Case<arith::DivUIOp, arith::CeilDivUIOp>([&](auto) {
        return sizes.isNonNegative(a) && sizes.isNonNegative(b) ? a.divide(b)
                                                                : std::nullopt;
      })
      .Case([&](arith::MinSIOp) { return pick(Predicate::sle); })
      .Case([&](arith::MaxSIOp) { return pick(Predicate::sge); })
      .Case([&](arith::MinUIOp) { return pick(Predicate::ule); })
      .Case([&](arith::MaxUIOp) { return pick(Predicate::uge); })
      .Default([](Operation *) { return std::nullopt; });
}

std::optional<Size> SizeRules::evaluate(Operation *op) {
  std::optional<Size> size = findPolynomial(op);
  if (!size || isDim(op) ||
      ((sizes.isSmall(*size) || size->getConstant()) && isShort(*size)))
    return size;
  return std::nullopt;
}

bool SizeRules::hasEarlyOperands(Operation *op) {
  return llvm::all_of(op->getOperands(), [&](Value operand) {
    return sizes.isEarly(sizes.get(operand));
  });
}

Size SizeRules::makeUnknown(Operation *op, bool isEarly) {
  Shape operands;
  for (Value operand : op->getOperands())
    operands.push_back(sizes.get(operand));
  auto all = [&](bool (Sizes::*test)(const Size &) const) {
    return llvm::all_of(operands,
                        [&](const Size &size) { return (sizes.*test)(size); });
  };
  Sizes::Unknown unknown;
  unknown.value = op->getResult(0);
  unknown.isEarly = isEarly;
  bool staysInRange =
      isa<arith::SelectOp, arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp,
          arith::MaxUIOp, arith::DivSIOp, arith::FloorDivSIOp,
          arith::CeilDivSIOp, arith::RemSIOp>(op);
  unknown.isSmall = all(&Sizes::isSmall) &&
                    (staysInRange || unknown.value.getType().isInteger(1));
  unknown.isNonNegative =
      unknown.isSmall &&
      (all(&Sizes::isNonNegative) || unknown.value.getType().isInteger(1) ||
       (isa<arith::MaxSIOp>(op) && (sizes.isNonNegative(operands[0]) ||
                                    sizes.isNonNegative(operands[1]))));
  if (!unknown.isEarly)
    return sizes.add(unknown);

  StringRef name = op->getName().getStringRef();
  if (auto comparison = dyn_cast<arith::CmpIOp>(op))
    name = arith::stringifyCmpIPredicate(comparison.getPredicate());
  else if (!(isa<arith::AndIOp, arith::OrIOp>(op) &&
             unknown.value.getType().isInteger(1)) &&
           (!staysInRange || !isSizeType(unknown.value.getType())))
    return sizes.add(unknown);
  auto [found, added] = opaque.try_emplace({name, operands});
  if (added)
    found->second = sizes.add(unknown);
  return sizes.resolve(found->second);
}

bool SizeRules::assume(cf::AssertOp op) {
  auto comparison = op.getArg().getDefiningOp<arith::CmpIOp>();
  if (!comparison || !isSizeType(comparison.getLhs().getType()))
    return true;
  Size a = sizes.get(comparison.getLhs()), b = sizes.get(comparison.getRhs());
  if (compare(comparison.getPredicate(), a, b) == true)
    return false;
  asserted.insert({comparison.getPredicate(), a, b});
  if (comparison.getPredicate() == Predicate::eq && sizes.isSmall(a - b))
    sizes.learnZero(a - b);
  return true;
}

std::optional<SmallVector<OpFoldResult>> disc_ral::getListedSizes(Value shape) {
  if (auto list = shape.getDefiningOp<tensor::FromElementsOp>())
    return llvm::to_vector_of<OpFoldResult>(list.getElements());
  if (DenseIntElementsAttr list; matchPattern(shape, m_Constant(&list)))
    return llvm::to_vector_of<OpFoldResult>(list.getValues<Attribute>());
  return std::nullopt;
}

std::optional<Shape> SizeRules::inferShape(OpResult result) {
  Operation *op = result.getOwner();
  if (auto tied = dyn_cast<DestinationStyleOpInterface>(op))
    return sizes.getShape(tied.getTiedOpOperand(result)->get());
  if (op->getNumResults() != 1)
    return std::nullopt;
  auto getAll = [&](auto &&integers) {
    return llvm::map_to_vector<4>(
        integers, [&](OpFoldResult integer) { return sizes.get(integer); });
  };
  auto type = cast<RankedTensorType>(result.getType());
  if (isa<tensor::EmptyOp, tensor::GenerateOp, tensor::SplatOp, ViewOp>(op))
    return getAll(getMixedValues(
        type.getShape(), op->getOperands().take_back(type.getNumDynamicDims()),
        op->getContext()));
  if (isa<bufferization::ToTensorOp>(op))
    return findShape(op->getOperand(0));
  if (op->getNumOperands() == 0 ||
      !isa<RankedTensorType>(op->getOperand(0).getType()))
    return std::nullopt;

  Shape source = sizes.getShape(op->getOperand(0)), shape;
  if (isa<tensor::CastOp, bufferization::AllocTensorOp, RelayoutOp, ScanOp,
          ScatterOp>(op))
    return source;
  if (auto sort = dyn_cast<ArgsortOp>(op)) {
    if (sort.getFirst())
      source.back() = sizes.get(sort.getFirst());
    return source;
  }
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op))
    return getAll(expand.getMixedOutputShape());
  if (auto reshape = dyn_cast<tensor::ReshapeOp>(op)) {
    auto list = getListedSizes(reshape.getShape());
    return list ? std::optional(getAll(*list)) : std::nullopt;
  }
  if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(op)) {
    for (const ReassociationIndices &group : collapse.getReassociationIndices())
      shape.push_back(product(ArrayRef(source).slice(group[0], group.size())));
  } else if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op)) {
    llvm::SmallBitVector dropped = slice.getDroppedDims();
    for (auto [i, size] : llvm::enumerate(slice.getMixedSizes()))
      if (!dropped[i])
        shape.push_back(sizes.get(size));
  } else if (auto pad = dyn_cast<tensor::PadOp>(op)) {
    for (auto [size, low, high] :
         llvm::zip(source, pad.getMixedLowPad(), pad.getMixedHighPad()))
      shape.push_back(size + sizes.get(low) + sizes.get(high));
  } else if (auto concat = dyn_cast<tensor::ConcatOp>(op)) {
    shape = source;
    for (Value input : concat.getInputs().drop_front())
      shape[concat.getDim()] =
          shape[concat.getDim()] + sizes.getShape(input)[concat.getDim()];
  } else {
    return std::nullopt;
  }
  return shape;
}

void SizeRules::addShapes(Operation *op) {
  for (OpResult result : op->getResults()) {
    auto type = dyn_cast<RankedTensorType>(result.getType());
    std::optional<Shape> shape = type ? inferShape(result) : std::nullopt;
    if (!shape)
      continue;
    for (auto [size, known] : llvm::zip(*shape, type.getShape()))
      if (ShapedType::isStatic(known))
        size = known;
    sizes.setShape(result, *shape);
  }
}

namespace {
class Inference {
public:
  Inference(func::FuncOp function, Sizes &sizes)
      : sizes(sizes), rules(sizes), entry(function.front()) {
    rules.addArguments(function);
  }
  void visit(Block &block);

private:
  void visitInteger(Operation *op);
  void visitOther(Operation *op);
  void addWrapping(Operation *op);

  Sizes &sizes;
  SizeRules rules;
  Block &entry;
  /// No op so far could depend on what an assertion says.
  bool isAtStart = true;
  /// The sizes of tensors that are not small, and the sums and products that
  /// may have wrapped around.
  std::set<Size> dimensions;
  DenseMap<Value, Size> wrapping;
};
} // namespace

void Inference::addWrapping(Operation *op) {
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::IndexCastOp>(
          op) ||
      !isSizeType(op->getOperand(0).getType()) ||
      !isSizeType(op->getResult(0).getType()))
    return;
  auto get = [&](Value value) {
    return wrapping.contains(value) ? wrapping.at(value) : sizes.get(value);
  };
  Size a = get(op->getOperand(0)), b = get(op->getOperands().back());
  Size size = isa<arith::AddIOp>(op)   ? a + b
              : isa<arith::SubIOp>(op) ? a - b
              : isa<arith::MulIOp>(op) ? a * b
                                       : a;
  if (isShort(size))
    wrapping[op->getResult(0)] = size;
}

void Inference::visitInteger(Operation *op) {
  std::optional<Size> size = rules.evaluate(op);
  if (!size)
    addWrapping(op);
  if (!size && llvm::all_of(op->getOperandTypes(), [](Type type) {
        return type.isSignlessIntOrIndex();
      }))
    size = rules.makeUnknown(op, op->getBlock() == &entry &&
                                     rules.hasEarlyOperands(op));
  if (size)
    sizes.set(op->getResult(0), *size);
}

void Inference::visitOther(Operation *op) {
  // The size of a tensor has been checked, so its polynomial can be trusted
  // though it is not small.
  for (Value operand : op->getOperands())
    if (auto found = wrapping.find(operand);
        found != wrapping.end() && dimensions.count(found->second))
      sizes.set(operand, found->second);
  rules.addShapes(op);
  isAtStart &= op->getNumRegions() == 0;
  for (Value result : op->getResults()) {
    if (!isa<RankedTensorType>(result.getType()))
      continue;
    isAtStart = false;
    for (const Size &size : sizes.getShape(result))
      if (!sizes.isSmall(size))
        dimensions.insert(size);
  }
  for (Region &region : op->getRegions())
    for (Block &nested : region)
      visit(nested);
}

void Inference::visit(Block &block) {
  for (Operation &op : block) {
    if (op.hasTrait<OpTrait::ConstantLike>() || isa<gpu::LaunchOp>(op))
      continue;
    if (auto assertion = dyn_cast<cf::AssertOp>(op)) {
      if (isAtStart && &block == &entry &&
          sizes.isEarly(sizes.get(assertion.getArg())))
        rules.assume(assertion);
    } else if (SizeRules::isIntegerOp(&op)) {
      visitInteger(&op);
    } else {
      visitOther(&op);
    }
  }
}

Sizes disc_ral::inferSizes(func::FuncOp function) {
  Sizes sizes;
  Inference inference(function, sizes);
  for (Block &block : function)
    inference.visit(block);
  return sizes;
}
