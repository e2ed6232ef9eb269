//===- Workarounds.cpp - What LLVM 22 cannot compile, or miscompiles ------===//

#include "Steps.h"
#include "disc-ral/Support/BFloat.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

/// On 32-bit targets, LLVM expands an f64 maximum or minimum into an i64
/// comparison that it then cannot select.
static llvm::Value *createExtremum(IRBuilder<> &b, bool isMax, llvm::Value *x,
                                   llvm::Value *y) {
  llvm::Type *type = x->getType(), *bits = type->getWithNewType(b.getInt64Ty());
  // Equal values differ at most in the sign of a zero.
  llvm::Value *merged =
      b.CreateBinOp(isMax ? Instruction::And : Instruction::Or,
                    b.CreateBitCast(x, bits), b.CreateBitCast(y, bits));
  llvm::Value *result = b.CreateSelect(
      isMax ? b.CreateFCmpOGT(x, y) : b.CreateFCmpOLT(x, y), x, y);
  result = b.CreateSelect(b.CreateFCmpOEQ(x, y), b.CreateBitCast(merged, type),
                          result);
  return b.CreateSelect(b.CreateFCmpUNO(x, y), ConstantFP::getQNaN(type),
                        result);
}

static llvm::Value *expandCall(IRBuilder<> &b, IntrinsicInst *call) {
  Intrinsic::ID id = call->getIntrinsicID();
  if (id == Intrinsic::maximum || id == Intrinsic::minimum)
    return createExtremum(b, id == Intrinsic::maximum, call->getArgOperand(0),
                          call->getArgOperand(1));
  if (id != Intrinsic::vector_reduce_fmaximum &&
      id != Intrinsic::vector_reduce_fminimum)
    return nullptr;
  llvm::Value *vector = call->getArgOperand(0);
  auto *type = dyn_cast<FixedVectorType>(vector->getType());
  if (!type)
    return nullptr;
  llvm::Value *result = b.CreateExtractElement(vector, uint64_t{0});
  for (uint64_t i = 1; i < type->getNumElements(); ++i)
    result = createExtremum(b, id == Intrinsic::vector_reduce_fmaximum, result,
                            b.CreateExtractElement(vector, i));
  return result;
}

static llvm::Value *expandAtomic(IRBuilder<> &b, AtomicRMWInst *atomic) {
  bool isMax = atomic->getOperation() == AtomicRMWInst::FMaximum;
  if (!isMax && atomic->getOperation() != AtomicRMWInst::FMinimum)
    return nullptr;
  BasicBlock *before = atomic->getParent();
  BasicBlock *loop = before->splitBasicBlock(atomic);
  BasicBlock *after = loop->splitBasicBlock(atomic);
  loop->getTerminator()->eraseFromParent();
  b.SetInsertPoint(loop);
  // A wrong first guess only costs a turn.
  PHINode *expected = b.CreatePHI(b.getInt64Ty(), 2);
  expected->addIncoming(b.getInt64(0), before);
  llvm::Value *old = b.CreateBitCast(expected, atomic->getType());
  llvm::Value *desired = createExtremum(b, isMax, old, atomic->getValOperand());
  llvm::Value *pair = b.CreateAtomicCmpXchg(
      atomic->getPointerOperand(), expected,
      b.CreateBitCast(desired, b.getInt64Ty()), atomic->getAlign(),
      atomic->getOrdering(), AtomicOrdering::Monotonic);
  expected->addIncoming(b.CreateExtractValue(pair, 0), loop);
  b.CreateCondBr(b.CreateExtractValue(pair, 1), after, loop);
  return old;
}

/// On AArch64, the vector forms break ties by an operand's last bit. On x86,
/// this lays the rounding open to `roundToBFloatInline`.
static llvm::Value *widenBFloat(IRBuilder<> &b, BinaryOperator *op) {
  llvm::Type *wide = op->getType()->getWithNewType(b.getFloatTy());
  llvm::Value *x = b.CreateFPExt(op->getOperand(0), wide);
  llvm::Value *y = b.CreateFPExt(op->getOperand(1), wide);
  return b.CreateFPTrunc(b.CreateBinOp(op->getOpcode(), x, y), op->getType());
}

/// With SVE, LLVM takes masked accesses of bf16 as legal, but cannot select
/// them.
static llvm::Value *accessAsIntegers(IRBuilder<> &b, IntrinsicInst *call) {
  auto retype = [&](llvm::Type *type) {
    return type->getScalarType()->isBFloatTy()
               ? type->getWithNewType(b.getInt16Ty())
               : type;
  };
  if (!is_contained({Intrinsic::masked_load, Intrinsic::masked_store,
                     Intrinsic::masked_gather, Intrinsic::masked_scatter},
                    call->getIntrinsicID()) ||
      all_of(call->args(), [&](llvm::Value *operand) {
        return retype(operand->getType()) == operand->getType();
      }))
    return nullptr;
  SmallVector<llvm::Value *> operands;
  for (llvm::Value *operand : call->args())
    operands.push_back(b.CreateBitCast(operand, retype(operand->getType())));
  CallInst *access = b.CreateIntrinsic(retype(call->getType()),
                                       call->getIntrinsicID(), operands);
  for (unsigned i = 0; i < call->arg_size(); ++i)
    if (MaybeAlign alignment = call->getParamAlign(i))
      access->addParamAttr(
          i, llvm::Attribute::getWithAlignment(b.getContext(), *alignment));
  return b.CreateBitCast(access, call->getType());
}

/// The same integer, of which the back end then knows nothing.
static llvm::Value *hide(IRBuilder<> &b, llvm::Value *value) {
  auto *type =
      llvm::FunctionType::get(value->getType(), value->getType(), false);
  CallInst *hidden =
      b.CreateCall(InlineAsm::get(type, "", "=r,0", false), value);
  hidden->setDoesNotAccessMemory();
  return hidden;
}

/// On x86, LLVM makes a permutation of elements that are picked by the elements
/// of another vector, and miscounts those if they are wider.
static llvm::Value *hideIndex(IRBuilder<> &b, ExtractElementInst *pick) {
  using namespace PatternMatch;
  llvm::Value *index = pick->getIndexOperand(), *source = index;
  for (llvm::Value *inner;
       match(source, m_CombineOr(m_ZExtOrSExt(m_Value(inner)),
                                 m_And(m_Value(inner), m_Constant())));)
    source = inner;
  if (!isa<ExtractElementInst>(source) ||
      source->getType()->getScalarSizeInBits() <=
          pick->getType()->getScalarSizeInBits())
    return nullptr;
  return b.CreateExtractElement(pick->getVectorOperand(), hide(b, index));
}

/// Returns what replaces `instruction`, or null.
static llvm::Value *rewrite(Instruction *instruction, const Triple &triple) {
  llvm::Type *type = instruction->getType();
  IRBuilder<> b(instruction);
  if (triple.isArch32Bit() && type->getScalarType()->isDoubleTy()) {
    if (auto *call = dyn_cast<IntrinsicInst>(instruction))
      return expandCall(b, call);
    if (auto *atomic = dyn_cast<AtomicRMWInst>(instruction))
      return expandAtomic(b, atomic);
  }
  if (auto *pick = dyn_cast<ExtractElementInst>(instruction))
    return triple.isX86() ? hideIndex(b, pick) : nullptr;
  // On x86, LLVM may fail to select code that uses only the sign of these bits.
  if (triple.isX86() && isa<BitCastInst>(instruction) && type->isIntegerTy() &&
      instruction->getOperand(0)->getType()->is16bitFPTy())
    return hide(b, b.CreateBitCast(instruction->getOperand(0), type));
  if (auto *call = dyn_cast<IntrinsicInst>(instruction))
    return triple.isAArch64() ? accessAsIntegers(b, call) : nullptr;
  auto *op = dyn_cast<BinaryOperator>(instruction);
  if (op && type->getScalarType()->isBFloatTy() &&
      (triple.isX86() || (triple.isAArch64() && type->isVectorTy())))
    return widenBFloat(b, op);
  return nullptr;
}

void mlir::disc_ral::avoidBackendFaults(Module &module,
                                        const TargetMachine &machine) {
  for (Function &function : module) {
    roundIntegersToBFloatOnce(function);
    for (Instruction *instruction :
         llvm::to_vector(llvm::make_pointer_range(instructions(function)))) {
      if (llvm::Value *result =
              rewrite(instruction, module.getTargetTriple())) {
        instruction->replaceAllUsesWith(result);
        instruction->eraseFromParent();
      }
    }
    if (module.getTargetTriple().isX86())
      roundToBFloatInline(function, machine);
  }
}
