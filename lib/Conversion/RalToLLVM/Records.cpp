//===- Records.cpp - Constants with the layout of the C ABI ---------------===//

#include "Records.h"

#include "Lowering.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::disc_ral;

Value Initializer::getInteger(unsigned width, int64_t value) {
  auto attr = getIntegerAttr(getIntegerType(width),
                             APInt(64, value).zextOrTrunc(width));
  Value &constant = constants[attr];
  if (!constant)
    constant = LLVM::ConstantOp::create(*this, attr);
  return constant;
}

Value Initializer::getAddress(StringAttr symbol) {
  auto pointer = getType<LLVM::LLVMPointerType>();
  Value &constant = constants[symbol];
  if (!constant && symbol)
    constant = LLVM::AddressOfOp::create(*this, pointer, symbol.getValue());
  else if (!constant)
    constant = LLVM::ZeroOp::create(*this, pointer);
  return constant;
}

Value Initializer::createAggregate(Type type, ValueRange elements) {
  Value &zero = constants[TypeAttr::get(type)];
  if (!zero)
    zero = LLVM::ZeroOp::create(*this, type);
  // What other aggregates have too goes in first, so that they share that part.
  SmallVector<int64_t> order;
  for (bool fresh : {false, true})
    for (auto [i, element] : llvm::enumerate(elements))
      if (element.use_empty() == fresh)
        order.push_back(i);
  Value aggregate = zero;
  for (int64_t i : order) {
    Value element = elements[i];
    if (element.getDefiningOp<LLVM::ZeroOp>() ||
        matchPattern(element, m_Zero()))
      continue;
    Value &inserted = insertions[{aggregate, element, i}];
    if (!inserted)
      inserted = LLVM::InsertValueOp::create(*this, aggregate, element, i);
    aggregate = inserted;
  }
  return aggregate;
}

Value Initializer::createStruct(ValueRange fields) {
  return createAggregate(LLVM::LLVMStructType::getLiteral(
                             getContext(), llvm::to_vector(fields.getTypes())),
                         fields);
}

Value Initializer::createArray(ValueRange elements) {
  // Translating an insertvalue copies its aggregate, so a long array would take
  // quadratic time. Nested arrays have the same bytes.
  constexpr size_t kRun = 32;
  if (elements.size() <= kRun)
    return createAggregate(
        LLVM::LLVMArrayType::get(elements[0].getType(), elements.size()),
        elements);
  SmallVector<Value> runs;
  for (; elements.size() >= kRun; elements = elements.drop_front(kRun))
    runs.push_back(createArray(elements.take_front(kRun)));
  Value whole = createArray(runs);
  return elements.empty() ? whole
                          : createStruct({whole, createArray(elements)});
}

LLVM::GlobalOp Initializer::finish(ModuleData &data, const Twine &name,
                                   Value value) {
  LLVM::ReturnOp::create(*this, value);
  LLVM::GlobalOp global =
      data.createConstant(getLoc(), name, value.getType(), {});
  global.getInitializerRegion().push_back(block.release());
  removeRedundantOps(global.getInitializerRegion());
  return global;
}
