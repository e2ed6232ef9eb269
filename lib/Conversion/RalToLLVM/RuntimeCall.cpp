//===- RuntimeCall.cpp - Builds one call of disc_ral_call -----------------===//

#include "RuntimeCall.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// Every place in a pack is aligned to this.
static constexpr int64_t kWordBytes = 8;

int64_t disc_ral::getStorageBytes(Type type) {
  // The default layout has 64-bit pointers, but aligns i64 to four bytes.
  if (auto structure = dyn_cast<LLVM::LLVMStructType>(type)) {
    int64_t bytes = 0;
    for (Type field : structure.getBody())
      bytes += llvm::alignTo(getStorageBytes(field), kWordBytes);
    return bytes;
  }
  if (auto array = dyn_cast<LLVM::LLVMArrayType>(type))
    return array.getNumElements() * getStorageBytes(array.getElementType());
  return llvm::PowerOf2Ceil(DataLayout().getTypeSize(type));
}

RuntimeCall::RuntimeCall(ModuleLowering &lowering, Operation *op,
                         ConversionPatternRewriter &rewriter, Value context)
    : lowering(lowering), rewriter(rewriter), loc(op->getLoc()),
      frame(*lowering.getFrame(op)),
      context(context ? context : rewriter.getRemappedValue(frame.context)) {
  add(this->context);
}

Value RuntimeCall::getElement(Value array, Type element, int32_t index) {
  if (index == 0)
    return array;
  return LLVM::GEPOp::create(rewriter, loc, array.getType(), element, array,
                             ArrayRef<LLVM::GEPArg>{index});
}

Value RuntimeCall::reserve(int64_t bytes) {
  Value address = getElement(frame.pack, rewriter.getI8Type(), usedBytes);
  usedBytes += llvm::alignTo(bytes, kWordBytes);
  frame.packBytes = std::max(frame.packBytes, usedBytes);
  return address;
}

Value RuntimeCall::spill(Value value) {
  // LLVM leaves the other seven bits of a stored i1 unspecified.
  if (value.getType().isInteger(1))
    value = LLVM::ZExtOp::create(rewriter, loc, rewriter.getI8Type(), value);
  Value address = reserve(getStorageBytes(value.getType()));
  LLVM::StoreOp::create(rewriter, loc, value, address, kWordBytes);
  return address;
}

Value RuntimeCall::spillArray(ValueRange values, Type element) {
  Value array = reserve(values.size() * kWordBytes);
  for (auto [i, value] : llvm::enumerate(values))
    LLVM::StoreOp::create(rewriter, loc, value, getElement(array, element, i));
  return array;
}

Value RuntimeCall::spillWords(ValueRange values) {
  return spillArray(values, rewriter.getI64Type());
}

Value RuntimeCall::spillPointers(ValueRange pointers) {
  return spillArray(pointers, context.getType());
}

RuntimeCall &RuntimeCall::add(Value operand) {
  arguments.push_back(spill(operand));
  return *this;
}

RuntimeCall &RuntimeCall::addInteger(unsigned width, int64_t value) {
  return add(LLVM::ConstantOp::create(rewriter, loc,
                                      rewriter.getIntegerType(width), value));
}

RuntimeCall &RuntimeCall::addString(StringRef text) {
  return add(lowering.data.getString(rewriter, loc, text));
}

SmallVector<Value> RuntimeCall::emit(StringRef name, TypeRange results) {
  SmallVector<Value> slots;
  for (Type type : results)
    slots.push_back(reserve(getStorageBytes(type)));
  SmallVector<Value> pack{lowering.data.getLocation(rewriter, loc)};
  llvm::append_range(pack, llvm::concat<Value>(arguments, slots));
  Value args = getElement(spillPointers(pack), context.getType(), 1);

  uint32_t index = lowering.data.getImportIndex(name);
  frame.device->imports.try_emplace(index, loc);
  LLVM::CallOp::create(
      rewriter, loc, lowering.callFunction,
      ValueRange{context, lowering.data.getName(rewriter, loc, index), args});

  for (auto [type, slot] : llvm::zip_equal(results, slots)) {
    if (!type.isInteger(1)) {
      slot = LLVM::LoadOp::create(rewriter, loc, type, slot, kWordBytes);
      continue;
    }
    Type byte = rewriter.getI8Type();
    Value loaded = LLVM::LoadOp::create(rewriter, loc, byte, slot);
    slot = LLVM::ICmpOp::create(rewriter, loc, LLVM::ICmpPredicate::ne, loaded,
                                LLVM::ZeroOp::create(rewriter, loc, byte));
  }
  return slots;
}
