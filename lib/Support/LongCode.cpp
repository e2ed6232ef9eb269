//===- LongCode.cpp - Keeps LLVM's time linear in long functions ----------===//
//
// The vectorizers, instruction selection and the scheduler all compare each
// memory access of a block with the others.
//
//===----------------------------------------------------------------------===//

#include "disc-ral/Support/LongCode.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"

using namespace llvm;

/// In the units of `getWeight`. A block is cut only if it makes several pieces,
/// so that an unrolled inner loop stays whole.
static constexpr uint64_t kPieceWeight = 1024, kMaxBlockWeight = 4096;
/// More calls of the runtime than this in one function are not inlined.
static constexpr size_t kMaxInlinedCalls = 64;
static constexpr size_t kMaxLoopsInRow = 64;

/// Roughly the machine instructions, with those that touch memory doubled.
static uint64_t getWeight(const Instruction &instruction) {
  llvm::Type *type = isa<StoreInst>(instruction)
                         ? instruction.getOperand(0)->getType()
                         : instruction.getType();
  uint64_t registers =
      divideCeil(type->getPrimitiveSizeInBits().getKnownMinValue(), 256);
  return std::max<uint64_t>(registers, 1) *
         (instruction.mayReadOrWriteMemory() ? 2 : 1);
}

/// An `asm goto` with no code and no other label is a branch that no pass
/// removes.
static void cutBefore(Instruction *instruction) {
  BasicBlock *first = instruction->getParent();
  BasicBlock *second = first->splitBasicBlock(instruction);
  first->getTerminator()->eraseFromParent();
  IRBuilder<> b(first);
  auto *type = llvm::FunctionType::get(b.getVoidTy(), false);
  CallBrInst *cut = b.CreateCallBr(
      type, InlineAsm::get(type, "", "", /*hasSideEffects=*/true), second, {});
  cut->setDoesNotThrow();
  cut->setOnlyAccessesInaccessibleMemory();
  cut->addFnAttr(llvm::Attribute::WillReturn);
}

static bool cutLongBlocks(Function &function) {
  SmallVector<Instruction *> cuts;
  for (BasicBlock &block : function) {
    size_t before = cuts.size();
    uint64_t total = 0, piece = 0;
    for (Instruction &instruction :
         make_range(block.getFirstInsertionPt(), block.end())) {
      // An alloca is static only in the entry block.
      if (isa<AllocaInst>(instruction) && block.isEntryBlock()) {
        cuts.truncate(before);
        total = piece = 0;
      }
      if (piece >= kPieceWeight && !instruction.isTerminator()) {
        cuts.push_back(&instruction);
        piece = 0;
      }
      total += getWeight(instruction);
      piece += getWeight(instruction);
    }
    if (total <= kMaxBlockWeight || block.getTerminatingMustTailCall())
      cuts.truncate(before);
  }
  // From the end, so that each instruction moves once.
  for (Instruction *instruction : reverse(cuts))
    cutBefore(instruction);
  return !cuts.empty();
}

/// Inlining saves a nanosecond per call, and makes ten times the code.
static void keepManyCalls(Module &module) {
  // The calling convention's function, and all that reach it.
  SetVector<Function *> callees;
  for (Function &function : module)
    if (function.getName().ends_with(".disc_ral_call"))
      callees.insert(&function);
  DenseMap<Function *, SmallVector<CallInst *>> calls;
  for (size_t i = 0; i < callees.size(); ++i) {
    for (User *user : callees[i]->users()) {
      if (auto *call = dyn_cast<CallInst>(user)) {
        calls[call->getFunction()].push_back(call);
        callees.insert(call->getFunction());
      }
    }
  }
  for (ArrayRef<CallInst *> own : make_second_range(calls)) {
    if (own.size() <= kMaxInlinedCalls)
      continue;
    for (CallInst *call : own) {
      call->setIsNoInline();
      if (call->getCalledFunction() == callees[0])
        if (auto *pack = dyn_cast<CallInst>(call->getArgOperand(2)))
          pack->setIsNoInline();
    }
  }
}

static void findManyLoops(ArrayRef<Loop *> siblings,
                          SmallVectorImpl<Loop *> &found) {
  if (siblings.size() > kMaxLoopsInRow)
    return append_range(found, siblings);
  for (Loop *loop : siblings)
    findManyLoops(loop->getSubLoops(), found);
}

/// A kernel has a loop between each two barriers, and a change to one loop
/// revisits all the others. So each of a long row becomes a function.
static void outlineManyLoops(Function &function) {
  DominatorTree dominance(function);
  LoopInfo loops(dominance);
  SmallVector<Loop *> found;
  findManyLoops(loops.getTopLevelLoops(), found);
  if (found.empty())
    return;
  // Extracting a loop may split its header, but changes no other loop.
  CodeExtractorAnalysisCache cache(function);
  for (Loop *loop : found)
    if (Function *outlined =
            CodeExtractor(loop->getBlocks()).extractCodeRegion(cache))
      outlined->addFnAttr(llvm::Attribute::NoInline);
}

namespace {
struct CutLongBlocks : PassInfoMixin<CutLongBlocks> {
  PreservedAnalyses run(Function &function, FunctionAnalysisManager &) {
    return cutLongBlocks(function) ? PreservedAnalyses::none()
                                   : PreservedAnalyses::all();
  }
};

struct KeepFunctionsSmall : PassInfoMixin<KeepFunctionsSmall> {
  PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
    keepManyCalls(module);
    for (Function *function : to_vector(make_pointer_range(module)))
      if (!function->isDeclaration())
        outlineManyLoops(*function);
    return PreservedAnalyses::none();
  }
};
} // namespace

void mlir::disc_ral::guardAgainstLongCode(PassBuilder &builder) {
  builder.registerPipelineEarlySimplificationEPCallback(
      [](ModulePassManager &passes, OptimizationLevel level,
         ThinOrFullLTOPhase) {
        if (level != OptimizationLevel::O0)
          passes.addPass(KeepFunctionsSmall());
      });
  // Inlining and unrolling make new long blocks, so this runs several times.
  builder.registerPeepholeEPCallback(
      [](FunctionPassManager &passes, OptimizationLevel) {
        passes.addPass(CutLongBlocks());
      });
  builder.registerOptimizerLastEPCallback(
      [](ModulePassManager &passes, OptimizationLevel, ThinOrFullLTOPhase) {
        passes.addPass(createModuleToFunctionPassAdaptor(CutLongBlocks()));
      });
}
