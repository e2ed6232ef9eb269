//===- FloatHelpers.cpp - Conversions that libgcc lacks -------------------===//

#include "Steps.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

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

/// Rounds the bits of a float to the nearest half, ties to even.
static llvm::Value *roundToHalf(IRBuilder<> &b, llvm::Value *bits) {
  llvm::Value *size = b.CreateAnd(bits, 0x7fffffff);
  llvm::Value *odd = b.CreateAnd(b.CreateLShr(size, 13), 1);
  llvm::Value *rebiased = b.CreateSub(size, b.getInt32((112 << 23) - 0xfff));
  llvm::Value *result = b.CreateLShr(b.CreateAdd(rebiased, odd), 13);
  // The last place of 0.5 is the smallest half, so the sum does the rounding.
  llvm::Value *sum = b.CreateFAdd(b.CreateBitCast(size, b.getFloatTy()),
                                  ConstantFP::get(b.getFloatTy(), 0.5));
  llvm::Value *subnormal =
      b.CreateAnd(b.CreateBitCast(sum, b.getInt32Ty()), 0x7ff);
  result = b.CreateSelect(b.CreateICmpULT(size, b.getInt32(113 << 23)),
                          subnormal, result);
  result = b.CreateSelect(b.CreateICmpUGE(size, b.getInt32(143 << 23)),
                          b.getInt32(0x7c00), result);
  result = b.CreateSelect(b.CreateICmpUGT(size, b.getInt32(0x7f800000)),
                          b.getInt32(0x7e00), result);
  result = b.CreateOr(result, b.CreateAnd(b.CreateLShr(bits, 16), 0x8000));
  return b.CreateBitCast(b.CreateTrunc(result, b.getInt16Ty()), b.getHalfTy());
}

static llvm::Value *extendHalf(IRBuilder<> &b, llvm::Value *half) {
  llvm::Value *bits =
      b.CreateZExt(b.CreateBitCast(half, b.getInt16Ty()), b.getInt32Ty());
  llvm::Value *size = b.CreateShl(b.CreateAnd(bits, 0x7fff), 13);
  // The product mends the exponent's bias, of a subnormal too.
  llvm::Value *finite = b.CreateFMul(b.CreateBitCast(size, b.getFloatTy()),
                                     ConstantFP::get(b.getFloatTy(), 0x1p112));
  llvm::Value *result = b.CreateSelect(
      b.CreateICmpUGE(size, b.getInt32(0x7c00 << 13)),
      b.CreateOr(size, 0x7f800000), b.CreateBitCast(finite, b.getInt32Ty()));
  result = b.CreateOr(result, b.CreateShl(b.CreateAnd(bits, 0x8000), 16));
  return b.CreateBitCast(result, b.getFloatTy());
}

static void defineConversion(Module &module, StringRef name, llvm::Type *from,
                             llvm::Type *to) {
  Function *function =
      Function::Create(llvm::FunctionType::get(to, from, /*isVarArg=*/false),
                       GlobalValue::InternalLinkage, name, module);
  // Arm's own helpers take floats in integer registers, whatever the ABI.
  if (name.starts_with("__gnu_") || name.starts_with("__aeabi_"))
    function->setCallingConv(CallingConv::ARM_AAPCS);
  IRBuilder<> b(BasicBlock::Create(module.getContext(), "", function));
  llvm::Value *value = function->getArg(0);
  if (from->isHalfTy()) {
    b.CreateRet(extendHalf(b, value));
    return;
  }
  llvm::Value *bits = from->isFloatTy() ? b.CreateBitCast(value, b.getInt32Ty())
                                        : roundToOdd(b, value);
  b.CreateRet(to->isHalfTy() ? roundToHalf(b, bits) : roundToBFloat(b, bits));
}

static bool usesType(Module &module, llvm::Type *type) {
  auto has = [&](llvm::Value *value) {
    return value->getType()->getScalarType() == type;
  };
  return llvm::any_of(module, [&](Function &function) {
    return llvm::any_of(instructions(function), [&](Instruction &instruction) {
      return has(&instruction) ||
             llvm::any_of(instruction.operand_values(), has);
    });
  });
}

void mlir::disc_ral::defineMissingHelpers(Module &module) {
  IRBuilder<> b(module.getContext());
  llvm::Type *f16 = b.getHalfTy(), *bf16 = b.getBFloatTy(),
             *f32 = b.getFloatTy(), *f64 = b.getDoubleTy();
  if (usesType(module, bf16)) {
    defineConversion(module, "__truncsfbf2", f32, bf16);
    defineConversion(module, "__truncdfbf2", f64, bf16);
  }
  const Triple &triple = module.getTargetTriple();
  bool isArm = triple.isARM() || triple.isThumb();
  if ((isArm || triple.isRISCV()) && usesType(module, f16)) {
    defineConversion(module, isArm ? "__gnu_h2f_ieee" : "__extendhfsf2", f16,
                     f32);
    defineConversion(module, isArm ? "__gnu_f2h_ieee" : "__truncsfhf2", f32,
                     f16);
    defineConversion(module, isArm ? "__aeabi_d2h" : "__truncdfhf2", f64, f16);
  }
}
