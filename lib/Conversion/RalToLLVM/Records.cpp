//===- Records.cpp - Constants with the layout of the C ABI ---------------===//

#include "Records.h"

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
  Value aggregate = zero;
  for (auto [i, element] : llvm::enumerate(elements))
    if (!element.getDefiningOp<LLVM::ZeroOp>() &&
        !matchPattern(element, m_Zero()))
      aggregate = LLVM::InsertValueOp::create(*this, aggregate, element,
                                              static_cast<int64_t>(i));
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
  return elements.empty() ? whole : createStruct({whole, createArray(elements)});
}

LLVM::GlobalOp Initializer::finish(ModuleData &data, const Twine &name,
                                   Value value) {
  LLVM::ReturnOp::create(*this, value);
  LLVM::GlobalOp global =
      data.createConstant(getLoc(), name, value.getType(), {});
  global.getInitializerRegion().push_back(block.release());
  return global;
}
