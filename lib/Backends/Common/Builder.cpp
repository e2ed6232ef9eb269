//===- Builder.cpp - Short names for the ops that kernels are made of -----===//

#include "Builder.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::disc_ral;

Value KernelBuilder::constant(Type type, int64_t value) {
  Type element = getElementTypeOrSelf(type);
  TypedAttr attr = getIntegerAttr(
      element, APInt(64, value).sextOrTrunc(element.getIntOrFloatBitWidth()));
  if (auto vector = dyn_cast<VectorType>(type))
    attr = DenseElementsAttr::get(vector, attr);
  return LLVM::ConstantOp::create(*this, type, attr);
}

Value KernelBuilder::resize(Value value, Type type, bool isSigned) {
  unsigned from = getElementTypeOrSelf(value).getIntOrFloatBitWidth();
  unsigned to = getElementTypeOrSelf(type).getIntOrFloatBitWidth();
  if (from == to)
    return value;
  if (from > to)
    return LLVM::TruncOp::create(*this, type, value);
  if (isSigned)
    return LLVM::SExtOp::create(*this, type, value);
  return LLVM::ZExtOp::create(*this, type, value);
}

Value KernelBuilder::offset(Value pointer, Value bytes) {
  Type type = pointer.getType();
  if (auto vector = dyn_cast<VectorType>(bytes.getType()))
    type = vector.clone(getPointerType());
  return LLVM::GEPOp::create(*this, type, getI8Type(), pointer,
                             ValueRange(bytes));
}

Value KernelBuilder::splat(Value scalar, unsigned width) {
  Value poison =
      LLVM::PoisonOp::create(*this, VectorType::get(width, scalar.getType()));
  return slice(insert(poison, scalar, 0), 0, width, 0);
}

Value KernelBuilder::slice(Value a, int32_t first, int32_t count, int32_t step,
                           Value b) {
  SmallVector<int32_t> indices;
  for (int32_t i = 0; i < count; ++i)
    indices.push_back(first + i * step);
  return LLVM::ShuffleVectorOp::create(*this, a, b ? b : a, indices);
}

Operation *KernelBuilder::rebuild(Operation *op, ValueRange operands,
                                  TypeRange results) {
  Operation *copy = op->cloneWithoutRegions();
  copy->setOperands(operands);
  for (auto [result, type] : llvm::zip_equal(copy->getResults(), results))
    result.setType(type);
  if (auto flags = dyn_cast<LLVM::IntegerOverflowFlagsInterface>(copy))
    flags.setOverflowFlags(LLVM::IntegerOverflowFlags::none);
  if (auto flag = dyn_cast<LLVM::ExactFlagInterface>(copy))
    flag.setIsExact(false);
  if (auto flag = dyn_cast<LLVM::NonNegFlagInterface>(copy))
    flag.setNonNeg(false);
  if (auto flag = dyn_cast<LLVM::DisjointFlagInterface>(copy))
    flag.setIsDisjoint(false);
  return OpBuilder::insert(copy);
}

Value KernelBuilder::bridge(Value value, Type type) {
  if (value.getType() == type)
    return value;
  return UnrealizedConversionCastOp::create(*this, type, value).getResult(0);
}

LLVM::CallOp KernelBuilder::callPointer(Value pointer, ValueRange operands,
                                        std::optional<size_t> numFixed) {
  ValueRange fixed = operands.take_front(numFixed.value_or(operands.size()));
  auto type = LLVM::LLVMFunctionType::get(getType<LLVM::LLVMVoidType>(),
                                          llvm::to_vector(fixed.getTypes()),
                                          numFixed.has_value());
  Values all{pointer};
  llvm::append_range(all, operands);
  return LLVM::CallOp::create(*this, type, all);
}

/// Builds `region`'s one block, which ends in a yield of what `body` returns.
static Values buildBody(KernelBuilder &b, Region &region, TypeRange arguments,
                        function_ref<Values(ValueRange)> body,
                        bool isCondition = false) {
  OpBuilder::InsertionGuard guard(b);
  Block *block =
      b.createBlock(&region, {}, arguments,
                    SmallVector<Location>(arguments.size(), b.getLoc()));
  Values results = body(block->getArguments());
  if (!isCondition) {
    scf::YieldOp::create(b, results);
    return results;
  }
  Value condition = results.front();
  results.erase(results.begin());
  scf::ConditionOp::create(b, condition, results);
  return results;
}

/// An op's result types are fixed when it is made, so its regions are built in
/// a stand-in, and then move. The builder's listener, which may be a conversion
/// that comes back to each new op, must not hear of the stand-in.
static OpBuilder withoutListener(KernelBuilder &b) {
  return {b.getInsertionBlock(), b.getInsertionPoint()};
}

static Values replaceStandIn(KernelBuilder &b, Operation *standIn,
                             TypeRange results) {
  OperationState state(standIn->getLoc(), standIn->getName());
  state.addOperands(standIn->getOperands());
  state.addTypes(results);
  for (Region &region : standIn->getRegions())
    state.addRegion()->takeBody(region);
  standIn->erase();
  return b.OpBuilder::create(state)->getResults();
}

Values KernelBuilder::ifElse(Value condition, function_ref<Values()> whenTrue,
                             function_ref<Values()> whenFalse) {
  OpBuilder quiet = withoutListener(*this);
  auto op =
      scf::IfOp::create(quiet, getLoc(), TypeRange(), condition, false, false);
  Values results = buildBody(*this, op.getThenRegion(), {},
                             [&](ValueRange) { return whenTrue(); });
  buildBody(*this, op.getElseRegion(), {},
            [&](ValueRange) { return whenFalse(); });
  return replaceStandIn(*this, op, ValueRange(results).getTypes());
}

void KernelBuilder::ifThen(Value condition, function_ref<void()> whenTrue) {
  auto op = scf::IfOp::create(*this, TypeRange(), condition, false, false);
  buildBody(*this, op.getThenRegion(), {}, [&](ValueRange) {
    whenTrue();
    return Values();
  });
}

Values KernelBuilder::whileLoop(ValueRange initial,
                                function_ref<Values(ValueRange)> before,
                                function_ref<Values(ValueRange)> after) {
  OpBuilder quiet = withoutListener(*this);
  auto op = scf::WhileOp::create(quiet, getLoc(), TypeRange(), initial);
  Values passed = buildBody(*this, op.getBefore(), initial.getTypes(), before,
                            /*isCondition=*/true);
  buildBody(*this, op.getAfter(), ValueRange(passed).getTypes(), after);
  return replaceStandIn(*this, op, ValueRange(passed).getTypes());
}

void KernelBuilder::repeat(Value count, function_ref<void(Value)> body) {
  if (getConstantIntValue(count) == 1)
    return body(i64(0));
  whileLoop(
      i64(0),
      [&](ValueRange i) -> Values {
        body(i[0]);
        Value next = add(i[0], i64(1));
        return {compare(Predicate::slt, next, count), next};
      },
      [](ValueRange next) { return Values(next); });
}

Value KernelBuilder::allocate(Type type, unsigned alignment) {
  Operation *parent = getInsertionBlock()->getParentOp();
  while (!isa<FunctionOpInterface>(parent))
    parent = parent->getParentOp();
  InsertionGuard guard(*this);
  setInsertionPointToStart(&parent->getRegion(0).front());
  return LLVM::AllocaOp::create(*this, getPointerType(), type, i64(1),
                                alignment);
}
