//===- Helpers.cpp - Functions that a bundle defines itself ---------------===//

#include "Stages.h"
#include "disc-ral-c/module.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;

namespace {
/// Positions in the structs, which hold pointers only after these fields.
enum HeadField { kSlots = 1, kCallByName, kCallFailed };
enum DescriptorField { kNamesBytes = 7, kNames };
} // namespace

static_assert(offsetof(disc_ral_execution_head_t, slots) ==
                  kSlots * sizeof(void *) &&
              offsetof(disc_ral_execution_head_t, call_by_name) ==
                  kCallByName * sizeof(void *) &&
              offsetof(disc_ral_execution_head_t, call_failed) ==
                  kCallFailed * sizeof(void *));
static_assert(sizeof(disc_ral_slot_t) == 2 * sizeof(void *));
static_assert(offsetof(disc_ral_module_descriptor_t, names_bytes) ==
                  kNamesBytes * sizeof(uint32_t) &&
              offsetof(disc_ral_module_descriptor_t, names) ==
                  kNames * sizeof(uint32_t));

void mlir::disc_ral::defineCallFunction(Module &module) {
  Function *function = module.getFunction("disc_ral_call");
  function->setLinkage(GlobalValue::InternalLinkage);
  // Inlined, the table's bounds and the import index are constants.
  function->addFnAttr(llvm::Attribute::AlwaysInline);
  llvm::Value *execution = function->getArg(0), *name = function->getArg(1),
              *args = function->getArg(2);
  auto addBlock = [&] {
    return BasicBlock::Create(module.getContext(), "", function);
  };
  IRBuilder<> b(addBlock());
  llvm::Type *pointer = b.getPtrTy(), *status = b.getInt32Ty();
  auto loadPointer = [&](llvm::Value *array, llvm::Value *index) {
    return b.CreateLoad(pointer, b.CreateGEP(pointer, array, index));
  };
  auto loadHead = [&](HeadField field) {
    return loadPointer(execution, b.getInt32(field));
  };

  Constant *descriptor =
      module.getNamedGlobal(DISC_RAL_MODULE_SYMBOL)->getInitializer();
  llvm::Value *offset = b.CreatePtrDiff(
      b.getInt8Ty(), name, descriptor->getAggregateElement(kNames));
  llvm::Value *size = b.CreateZExt(descriptor->getAggregateElement(kNamesBytes),
                                   offset->getType());
  BasicBlock *listed = addBlock(), *unlisted = addBlock();
  b.CreateCondBr(b.CreateICmpULT(offset, size), listed, unlisted);

  b.SetInsertPoint(unlisted);
  b.CreateRet(b.CreateCall(function->getFunctionType(), loadHead(kCallByName),
                           {execution, name, args}));

  b.SetInsertPoint(listed);
  llvm::Value *index = b.CreateAlignedLoad(
      status, b.CreatePtrAdd(name, ConstantInt::getSigned(status, -4)),
      Align(1));
  if (module.getDataLayout().isBigEndian())
    index = b.CreateUnaryIntrinsic(Intrinsic::bswap, index);
  llvm::Value *slot =
      b.CreateGEP(ArrayType::get(pointer, 2), loadHead(kSlots), index);
  llvm::Value *result = b.CreateCall(
      function->getFunctionType(), loadPointer(slot, b.getInt32(0)),
      {execution, loadPointer(slot, b.getInt32(1)), args});
  BasicBlock *passed = addBlock(), *failed = addBlock();
  b.CreateCondBr(b.CreateIsNull(result), passed, failed,
                 MDBuilder(module.getContext()).createLikelyBranchWeights());

  b.SetInsertPoint(passed);
  b.CreateRet(b.getInt32(0));

  b.SetInsertPoint(failed);
  CallInst *report = b.CreateCall(
      llvm::FunctionType::get(status, {pointer, pointer, pointer, status},
                              false),
      loadHead(kCallFailed),
      {execution, name, loadPointer(args, ConstantInt::getSigned(status, -1)),
       result});
  report->addFnAttr(llvm::Attribute::Cold);
  b.CreateRet(report);
}

/// Rounds the bits of a float to the nearest bfloat, ties to even.
static llvm::Value *roundToBFloat(IRBuilder<> &b, llvm::Value *bits) {
  llvm::Value *high = b.CreateLShr(bits, 16);
  llvm::Value *rounded = b.CreateLShr(
      b.CreateAdd(b.CreateAdd(bits, b.getInt32(0x7fff)), b.CreateAnd(high, 1)),
      16);
  llvm::Value *isNan =
      b.CreateICmpUGT(b.CreateAnd(bits, 0x7fffffff), b.getInt32(0x7f800000));
  llvm::Value *result = b.CreateSelect(isNan, b.CreateOr(high, 0x40), rounded);
  return b.CreateBitCast(b.CreateTrunc(result, b.getInt16Ty()),
                         b.getBFloatTy());
}

/// The bits of `wide` as a float, rounded to odd, so that rounding it again
/// gives what rounding once would.
static llvm::Value *roundToOdd(IRBuilder<> &b, llvm::Value *wide) {
  llvm::Value *nearest = b.CreateFPTrunc(wide, b.getFloatTy());
  llvm::Value *back = b.CreateFPExt(nearest, wide->getType());
  llvm::Value *grew =
      b.CreateFCmpOGT(b.CreateUnaryIntrinsic(Intrinsic::fabs, back),
                      b.CreateUnaryIntrinsic(Intrinsic::fabs, wide));
  llvm::Value *bits = b.CreateSub(b.CreateBitCast(nearest, b.getInt32Ty()),
                                  b.CreateZExt(grew, b.getInt32Ty()));
  return b.CreateOr(bits,
                    b.CreateZExt(b.CreateFCmpONE(back, wide), b.getInt32Ty()));
}

void mlir::disc_ral::defineMissingHelpers(Module &module) {
  bool hasBFloat = llvm::any_of(module, [](Function &function) {
    return llvm::any_of(instructions(function), [](Instruction &instruction) {
      return instruction.getType()->getScalarType()->isBFloatTy();
    });
  });
  if (!hasBFloat)
    return;

  IRBuilder<> b(module.getContext());
  for (auto [name, from] : {std::pair("__truncsfbf2", b.getFloatTy()),
                            std::pair("__truncdfbf2", b.getDoubleTy())}) {
    Function *function = Function::Create(
        llvm::FunctionType::get(b.getBFloatTy(), from, /*isVarArg=*/false),
        GlobalValue::InternalLinkage, name, module);
    b.SetInsertPoint(BasicBlock::Create(module.getContext(), "", function));
    llvm::Value *value = function->getArg(0);
    b.CreateRet(roundToBFloat(b, from->isFloatTy()
                                     ? b.CreateBitCast(value, b.getInt32Ty())
                                     : roundToOdd(b, value)));
  }
}
