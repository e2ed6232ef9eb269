//===- SimplifySizes.cpp - Finds, checks and rewrites sizes ---------------===//

#include "Checks.h"
#include "Graveyard.h"
#include "TensorPass.h"
#include "disc-ral/Dialect/Ral/IR/OrderingOps.h"
#include "disc-ral/Support/Rewrites.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_TENSORSIMPLIFYSIZESPASS
#include "disc-ral/Tensor/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;
using Predicate = arith::CmpIPredicate;

namespace {
class Simplifier {
public:
  explicit Simplifier(func::FuncOp function)
      : rules(sizes), entry(function.front()),
        top(function.getLoc(), &entry.front()) {
    rules.addArguments(function);
    // Early ops go before this, which stays in place while others are replaced.
    top.setInsertionPoint(arith::ConstantIndexOp::create(top, 0));
  }
  void visit(Block &block);

private:
  void visitInteger(Operation *op);
  void visitAssertion(cf::AssertOp op);
  void visitTensorOp(Operation *op);
  Size makeUnknown(Operation *op);
  void checkInputs(tensor::ConcatOp op);
  void checkRows(ArgsortOp op);
  void checkUpdates(ScatterOp op);
  void checkLoops(linalg::LinalgOp op);
  void checkNewShape(Operation *op, ArrayRef<Size> shape);
  void require(Operation *op, Predicate predicate, const Size &a, const Size &b,
               StringRef message);
  void requireEqual(Operation *op, const Size &a, const Size &b) {
    require(op, Predicate::eq, a, b, kSizesDiffer);
  }
  Value emit(Operation *before, const Size &size);

  Sizes sizes;
  SizeRules rules;
  Graveyard graveyard;
  Block &entry;
  ImplicitLocOpBuilder top;
  std::map<Size, Value> emitted;
  /// The conditions that the entry block has asserted so far.
  std::set<Size> holding;
};

struct TensorSimplifySizesPass
    : TensorPass<disc_ral::impl::TensorSimplifySizesPassBase<
          TensorSimplifySizesPass>> {
  LogicalResult runOnFunction(func::FuncOp function) override;
};
} // namespace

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

/// As the rules do, but an early op also moves to the function's start.
Size Simplifier::makeUnknown(Operation *op) {
  bool isEarly =
      rules.hasEarlyOperands(op) && (op->getBlock() == &entry || isPure(op));
  if (isEarly) {
    op->moveBefore(&entry, top.getInsertionPoint());
    for (OpOperand &operand : op->getOpOperands()) {
      Operation *definition = operand.get().getDefiningOp();
      if (definition->hasTrait<OpTrait::ConstantLike>())
        operand.set(OpBuilder(op).clone(*definition)->getResult(0));
    }
  }
  return rules.makeUnknown(op, isEarly);
}

void Simplifier::visitInteger(Operation *op) {
  Value result = op->getResult(0);
  if (Value same = isConnective(op) ? foldConnective(op) : nullptr) {
    result.replaceAllUsesWith(same);
    return graveyard.bury(op);
  }
  std::optional<Size> size = rules.evaluate(op);
  if (!size) {
    if (llvm::all_of(op->getOperandTypes(),
                     [](Type type) { return type.isSignlessIntOrIndex(); }))
      sizes.set(result, makeUnknown(op));
    return;
  }

  // A kernel can be given the size, but not the tensor.
  if (Operation *parent = op->getParentOp();
      isa<tensor::DimOp, memref::DimOp>(op) &&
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
  if (!rules.assume(op))
    return graveyard.bury(op);
  op->moveBefore(&entry, top.getInsertionPoint());
}

void Simplifier::require(Operation *op, Predicate predicate, const Size &first,
                         const Size &second, StringRef message) {
  Size a = sizes.resolve(first), b = sizes.resolve(second);
  if (rules.compare(predicate, a, b) == true)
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

void Simplifier::checkInputs(tensor::ConcatOp op) {
  Shape first = sizes.getShape(op.getInputs()[0]);
  for (Value input : op.getInputs().drop_front())
    for (auto [i, size] : llvm::enumerate(sizes.getShape(input)))
      if (i != op.getDim())
        requireEqual(op, first[i], size);
}

void Simplifier::checkRows(ArgsortOp op) {
  Size length = sizes.getShape(op.getSource()).back();
  require(op, Predicate::sle, length, INT32_MAX, "a row is too long to sort");
  if (!op.getFirst())
    return;
  Size count = sizes.get(op.getFirst());
  require(op, Predicate::sge, count, 0, "a tensor's size is negative");
  require(op, Predicate::sle, count, length,
          "a row has fewer elements than are asked for");
}

void Simplifier::checkUpdates(ScatterOp op) {
  Shape expected = sizes.getShape(op.getDest());
  expected[op.getAxis()] = sizes.getShape(op.getIndices())[0];
  Shape given = sizes.getShape(op.getUpdates());
  for (auto [wanted, size] : llvm::zip_equal(expected, given))
    requireEqual(op, wanted, size);
}

/// Gives each size of the result a value of its own.
static void listSizes(tensor::ReshapeOp op) {
  auto type = dyn_cast<RankedTensorType>(op.getType());
  if (!type || getListedSizes(op.getShape()))
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  SmallVector<Value> list;
  for (int64_t i = 0; i < type.getRank(); ++i)
    list.push_back(b.createOrFold<tensor::ExtractOp>(
        op.getShape(), arith::ConstantIndexOp::create(b, i).getResult()));
  op.getShapeMutable().set(
      tensor::FromElementsOp::create(b, op.getShape().getType(), list));
}

void Simplifier::visitTensorOp(Operation *op) {
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    checkLoops(structured);
  else if (auto concat = dyn_cast<tensor::ConcatOp>(op))
    checkInputs(concat);
  else if (auto reshape = dyn_cast<tensor::ReshapeOp>(op))
    listSizes(reshape);
  else if (auto sort = dyn_cast<ArgsortOp>(op))
    checkRows(sort);
  else if (auto scatter = dyn_cast<ScatterOp>(op))
    checkUpdates(scatter);
  for (OpResult result : op->getResults()) {
    auto type = dyn_cast<RankedTensorType>(result.getType());
    if (!type)
      continue;
    std::optional<Shape> shape = rules.inferShape(result);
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
    } else if (SizeRules::isIntegerOp(op)) {
      visitInteger(op);
    } else {
      visitTensorOp(op);
      for (Region &region : op->getRegions())
        for (Block &nested : region)
          visit(nested);
    }
  }
}

LogicalResult TensorSimplifySizesPass::runOnFunction(func::FuncOp function) {
  if (failed(checkNoFusions(function)))
    return failure();
  // Upstream's canonicalization writes the sizes of reshapes in this way.
  auto find = [](affine::AffineApplyOp) { return WalkResult::interrupt(); };
  if (function.walk(find).wasInterrupted() && failed(lowerAffine(function)))
    return failure();
  Simplifier simplifier(function);
  for (Block &block : function)
    simplifier.visit(block);
  return success();
}
