//===- AbiRecord.cpp - Reads the structs of the C ABI ---------------------===//

#include "AbiRecord.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/ConstantFold.h"
#include "llvm/IR/Constants.h"

using namespace mlir;
using namespace mlir::disc_ral;

void AbiRecord::collect(llvm::Constant *value,
                        SmallVectorImpl<AbiRecord> &all) {
  if (!isa<llvm::ConstantAggregate>(value) || value->getNumOperands() == 0)
    return;
  // Each struct of the ABI starts with its size.
  if (isa<llvm::ConstantInt>(value->getOperand(0))) {
    all.push_back(*this);
    return;
  }
  for (unsigned i = 0; i < value->getNumOperands(); ++i) {
    path.push_back(i);
    collect(value->getAggregateElement(i), all);
    path.pop_back();
  }
}

SmallVector<AbiRecord, 0> AbiRecord::getAll(llvm::GlobalVariable *global) {
  SmallVector<AbiRecord, 0> all;
  AbiRecord whole;
  whole.global = global;
  if (global)
    whole.collect(global->getInitializer(), all);
  return all;
}

llvm::Constant *AbiRecord::get(unsigned field) const {
  llvm::Constant *value = global->getInitializer();
  for (unsigned index : path)
    value = value->getAggregateElement(index);
  return value->getAggregateElement(field);
}

uint64_t AbiRecord::getInteger(unsigned field) const {
  auto *number = dyn_cast_if_present<llvm::ConstantInt>(get(field));
  return number ? number->getLimitedValue() : 0;
}

StringRef AbiRecord::getString(unsigned field) const {
  llvm::Constant *pointer = get(field);
  StringRef text;
  return pointer && pointer->getType()->isPointerTy() &&
                 llvm::getConstantStringInfo(pointer, text)
             ? text
             : "";
}

llvm::GlobalVariable *AbiRecord::getGlobal(unsigned field) const {
  auto *target = dyn_cast_if_present<llvm::GlobalVariable>(get(field));
  return target && target->hasInitializer() ? target : nullptr;
}

SmallVector<int32_t> AbiRecord::getIntegers(unsigned field) const {
  SmallVector<int32_t> numbers;
  llvm::GlobalVariable *array = getGlobal(field);
  if (!array || !array->getValueType()->isArrayTy())
    return numbers;
  while (auto *number = dyn_cast_if_present<llvm::ConstantInt>(
             array->getInitializer()->getAggregateElement(numbers.size())))
    numbers.push_back(int32_t(number->getLimitedValue()));
  return numbers;
}

void AbiRecord::set(unsigned field, llvm::Constant *value) const {
  llvm::Constant *old = get(field);
  if (!old || old == value || old->getType() != value->getType())
    return;
  SmallVector<unsigned, 4> position = path;
  position.push_back(field);
  global->setInitializer(llvm::ConstantFoldInsertValueInstruction(
      global->getInitializer(), value, position));
}
