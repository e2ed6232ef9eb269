//===- SimplifySizes.cpp - Finds, checks and rewrites sizes ---------------===//

#include "Checks.h"
#include "Sizes.h"

using namespace mlir;
using namespace mlir::disc_ral;
using Predicate = arith::CmpIPredicate;

namespace {
class Simplifier {
public:
  Simplifier(func::FuncOp function, Sizes &sizes, Graveyard &graveyard)
      : sizes(sizes), graveyard(graveyard), entry(function.front()),
        top(function.getLoc(), &entry.front()) {
    // Early ops go before this, which stays in place while others are replaced.
    top.setInsertionPoint(arith::ConstantIndexOp::create(top, 0));
  }
  void visit(Block &block);

private:
  void visitInteger(Operation *op);
  void visitAssertion(cf::AssertOp op);
  void visitTensorOp(Operation *op);
  std::optional<Size> evaluate(Operation *op);
  std::optional<bool> compare(Predicate predicate, const Size &a,
                              const Size &b);
  Size makeUnknown(Operation *op);
  std::optional<Shape> findShape(Value value);
  std::optional<Shape> inferShape(Operation *op);
  void checkLoops(linalg::LinalgOp op);
  void checkNewShape(Operation *op, ArrayRef<Size> shape);
  void require(Operation *op, Predicate predicate, const Size &a, const Size &b,
               StringRef message);
  void requireEqual(Operation *op, const Size &a, const Size &b) {
    require(op, Predicate::eq, a, b, kSizesDiffer);
  }
  Value emit(Operation *before, const Size &size);

  Sizes &sizes;
  Graveyard &graveyard;
  Block &entry;
  ImplicitLocOpBuilder top;
  std::map<Size, Value> emitted;
  /// Early ops that have no polynomial, by name and operands.
  std::map<std::pair<StringRef, Shape>, Size> opaque;
  std::set<std::tuple<Predicate, Size, Size>> asserted;
  /// The conditions that the entry block has asserted so far.
  std::set<Size> holding;
};
} // namespace

static bool isSizeType(Type type) {
  return type.isIndex() || type.isSignlessInteger(64);
}

static bool isDim(Operation *op) {
  return isa<tensor::DimOp, memref::DimOp>(op);
}

static bool isConnective(Operation *op) {
  return isa<arith::AndIOp, arith::OrIOp>(op) &&
         op->getResult(0).getType().isInteger(1);
}

/// The operand that is the result of `op`, if a constant decides that.
static Value foldConnective(Operation *op) {
  for (unsigned i = 0; i < 2; ++i)
    if (std::optional<int64_t> bit = getConstantIntValue(op->getOperand(i)))
      return op->getOperand((*bit != 0) == isa<arith::OrIOp>(op) ? i : 1 - i);
  return nullptr;
}

/// The shape of a tensor, or of a buffer that stands between two.
std::optional<Shape> Simplifier::findShape(Value value) {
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

Value Simplifier::emit(Operation *before, const Size &size) {
  if (!sizes.isEarly(size)) {
    ImplicitLocOpBuilder b(before->getLoc(), before);
    return sizes.emit(b, size);
  }
  Value &value = emitted[size];
  if (!value) {
    value = sizes.emit(top, size);
    sizes.set(value, size);
  }
  return value;
}

std::optional<bool> Simplifier::compare(Predicate predicate, const Size &a,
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

/// The polynomial of `op`'s result, where an i1 is 0 or 1.
std::optional<Size> Simplifier::evaluate(Operation *op) {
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

/// Gives the result of `op`, which has no polynomial, an unknown of its own.
Size Simplifier::makeUnknown(Operation *op) {
  Shape operands;
  for (Value operand : op->getOperands())
    operands.push_back(sizes.get(operand));
  auto all = [&](bool (Sizes::*test)(const Size &) const) {
    return llvm::all_of(operands,
                        [&](const Size &size) { return (sizes.*test)(size); });
  };
  Sizes::Unknown unknown;
  unknown.value = op->getResult(0);
  unknown.isEarly =
      all(&Sizes::isEarly) && (op->getBlock() == &entry || isPure(op));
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

  op->moveBefore(&entry, top.getInsertionPoint());
  for (OpOperand &operand : op->getOpOperands()) {
    Operation *definition = operand.get().getDefiningOp();
    if (definition->hasTrait<OpTrait::ConstantLike>())
      operand.set(OpBuilder(op).clone(*definition)->getResult(0));
  }
  StringRef name = op->getName().getStringRef();
  if (auto comparison = dyn_cast<arith::CmpIOp>(op))
    name = arith::stringifyCmpIPredicate(comparison.getPredicate());
  else if (!isConnective(op) &&
           (!staysInRange || !isSizeType(unknown.value.getType())))
    return sizes.add(unknown);
  auto [found, added] = opaque.try_emplace({name, operands});
  if (added)
    found->second = sizes.add(unknown);
  return sizes.resolve(found->second);
}

void Simplifier::visitInteger(Operation *op) {
  Value result = op->getResult(0);
  if (Value same = isConnective(op) ? foldConnective(op) : nullptr) {
    result.replaceAllUsesWith(same);
    return graveyard.bury(op);
  }
  std::optional<Size> size = evaluate(op);
  // The degree of a hash function's polynomial would grow without end.
  if (size && !isDim(op) &&
      ((!sizes.isSmall(*size) && !size->getConstant()) ||
       size->getTerms().size() > 16 ||
       llvm::any_of(size->getTerms(),
                    [](const auto &term) { return term.first.size() > 8; })))
    size = std::nullopt;
  if (!size) {
    if (llvm::all_of(op->getOperandTypes(),
                     [](Type type) { return type.isSignlessIntOrIndex(); }))
      sizes.set(result, makeUnknown(op));
    return;
  }

  // A kernel can be given the size, but not the tensor.
  if (Operation *parent = op->getParentOp();
      isDim(op) &&
      isa<linalg::GenericOp, tensor::GenerateOp, tensor::PadOp>(parent) &&
      op->getOperand(0).getParentBlock() != op->getBlock())
    op->moveBefore(parent);
  ImplicitLocOpBuilder here(op->getLoc(), op);
  ImplicitLocOpBuilder &b = sizes.isEarly(*size) ? top : here;
  Value value;
  if (std::optional<int64_t> constant = size->getConstant())
    value = arith::ConstantOp::create(
        b, b.getIntegerAttr(result.getType(), *constant));
  else if (value = emit(op, *size); !result.getType().isIndex())
    value = arith::IndexCastOp::create(b, result.getType(), value);
  sizes.set(value, *size);
  result.replaceAllUsesWith(value);
  graveyard.bury(op);
}

void Simplifier::visitAssertion(cf::AssertOp op) {
  Size condition = sizes.get(op.getArg());
  if (matchPattern(op.getArg(), m_One()) || holding.count(condition))
    return graveyard.bury(op);
  if (op->getBlock() != &entry || condition == 0)
    return;
  holding.insert(condition);
  if (!sizes.isEarly(condition))
    return;
  auto comparison = op.getArg().getDefiningOp<arith::CmpIOp>();
  if (comparison && isSizeType(comparison.getLhs().getType())) {
    Size a = sizes.get(comparison.getLhs()), b = sizes.get(comparison.getRhs());
    if (compare(comparison.getPredicate(), a, b) == true)
      return graveyard.bury(op);
    asserted.insert({comparison.getPredicate(), a, b});
    if (comparison.getPredicate() == Predicate::eq && sizes.isSmall(a - b))
      sizes.learnZero(a - b);
  }
  op->moveBefore(&entry, top.getInsertionPoint());
}

void Simplifier::require(Operation *op, Predicate predicate, const Size &first,
                         const Size &second, StringRef message) {
  Size a = sizes.resolve(first), b = sizes.resolve(second);
  if (compare(predicate, a, b) == true)
    return;
  Value left = emit(op, a), right = emit(op, b);
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  auto holds = arith::CmpIOp::create(builder, predicate, left, right);
  auto assertion = cf::AssertOp::create(builder, holds, message);
  sizes.set(left, a);
  sizes.set(right, b);
  sizes.set(holds, makeUnknown(holds));
  visitAssertion(assertion);
}

/// For an op that takes its sizes as operands, which may have any value.
void Simplifier::checkNewShape(Operation *op, ArrayRef<Size> shape) {
  for (const Size &size : shape)
    require(op, Predicate::sge, size, 0, "a tensor's size is negative");
  if (shape.size() < 2 || sizes.isSmall(product(shape)))
    return;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto real = [&](double number) -> Value {
    return arith::ConstantOp::create(b, b.getF64FloatAttr(number));
  };
  Value count = real(1);
  for (const Size &size : shape) {
    Value wide = arith::IndexCastOp::create(b, b.getI64Type(), emit(op, size));
    count = arith::MulFOp::create(
        b, count, arith::SIToFPOp::create(b, count.getType(), wide));
  }
  cf::AssertOp::create(
      b,
      arith::CmpFOp::create(b, arith::CmpFPredicate::OLT, count, real(0x1p62)),
      "a tensor has too many elements");
}

void Simplifier::checkLoops(linalg::LinalgOp op) {
  SmallVector<std::optional<Size>> loops(op.getNumLoops());
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<RankedTensorType>(operand.get().getType()))
      continue;
    Shape shape = sizes.getShape(operand.get());
    for (auto [size, index] :
         llvm::zip(shape, op.getMatchingIndexingMap(&operand).getResults())) {
      auto loop = dyn_cast<AffineDimExpr>(index);
      if (!loop)
        continue;
      std::optional<Size> &known = loops[loop.getPosition()];
      if (known)
        requireEqual(op, *known, size);
      known = size;
    }
  }
}

std::optional<Shape> Simplifier::inferShape(Operation *op) {
  auto getAll = [&](auto &&integers) {
    return llvm::map_to_vector<4>(
        integers, [&](OpFoldResult integer) { return sizes.get(integer); });
  };
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  if (isa<tensor::EmptyOp, tensor::GenerateOp, tensor::SplatOp>(op))
    return getAll(getMixedValues(
        type.getShape(), op->getOperands().take_back(type.getNumDynamicDims()),
        op->getContext()));
  if (isa<bufferization::ToTensorOp>(op))
    return findShape(op->getOperand(0));
  if (op->getNumOperands() == 0 ||
      !isa<RankedTensorType>(op->getOperand(0).getType()))
    return std::nullopt;

  Shape source = sizes.getShape(op->getOperand(0)), shape;
  if (isa<tensor::CastOp, bufferization::AllocTensorOp>(op))
    return source;
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op))
    return getAll(expand.getMixedOutputShape());
  if (auto reshape = dyn_cast<tensor::ReshapeOp>(op)) {
    ImplicitLocOpBuilder b(op->getLoc(), op);
    for (int64_t i = 0; i < type.getRank(); ++i)
      shape.push_back(sizes.get(b.createOrFold<tensor::ExtractOp>(
          reshape.getShape(),
          arith::ConstantIndexOp::create(b, i).getResult())));
  } else if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(op)) {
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
      for (auto [i, size] : llvm::enumerate(sizes.getShape(input)))
        if (i == concat.getDim())
          shape[i] = shape[i] + size;
        else
          requireEqual(op, shape[i], size);
  } else {
    return std::nullopt;
  }
  return shape;
}

void Simplifier::visitTensorOp(Operation *op) {
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    checkLoops(structured);
  for (OpResult result : op->getResults()) {
    auto type = dyn_cast<RankedTensorType>(result.getType());
    if (!type)
      continue;
    std::optional<Shape> shape;
    if (auto tied = dyn_cast<DestinationStyleOpInterface>(op))
      shape = sizes.getShape(tied.getTiedOpOperand(result)->get());
    else if (op->getNumResults() == 1)
      shape = inferShape(op);
    if (!shape)
      continue;
    if (isa<tensor::EmptyOp, tensor::ExpandShapeOp, tensor::GenerateOp,
            tensor::PadOp, tensor::ReshapeOp, tensor::SplatOp>(op))
      checkNewShape(op, *shape);
    for (auto [size, known] : llvm::zip(*shape, type.getShape())) {
      if (ShapedType::isDynamic(known))
        continue;
      requireEqual(op, size, known);
      size = known;
    }
    if (isa<tensor::ReshapeOp, tensor::ExpandShapeOp>(op))
      requireEqual(op, product(sizes.getShape(op->getOperand(0))),
                   product(*shape));
    sizes.setShape(result, *shape);
  }
}

void Simplifier::visit(Block &block) {
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    if (op->hasTrait<OpTrait::ConstantLike>() || isa<gpu::LaunchOp>(op))
      continue;
    if (auto assertion = dyn_cast<cf::AssertOp>(op)) {
      visitAssertion(assertion);
    } else if ((isDim(op) ||
                isa_and_present<arith::ArithDialect>(op->getDialect())) &&
               op->getNumResults() == 1 &&
               op->getResult(0).getType().isSignlessIntOrIndex()) {
      visitInteger(op);
    } else {
      visitTensorOp(op);
      for (Region &region : op->getRegions())
        for (Block &nested : region)
          visit(nested);
    }
  }
}

void disc_ral::simplifySizes(func::FuncOp function, Sizes &sizes,
                             Graveyard &graveyard) {
  // First, so that others are expressed in the arguments' sizes.
  for (Value argument : function.getArguments())
    if (isa<RankedTensorType>(argument.getType()))
      sizes.getShape(argument);
  Simplifier simplifier(function, sizes, graveyard);
  for (Block &block : function)
    simplifier.visit(block);
}
