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
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

/// In the units of `getWeight`. A block is cut only if it makes several pieces,
/// so that an unrolled inner loop stays whole.
static constexpr uint64_t kPieceWeight = 1024, kMaxBlockWeight = 4096;
/// More calls of the runtime than this in one function are not inlined.
static constexpr size_t kMaxInlinedCalls = 64;
/// A function that has more than this, with little between them and no loop, is
/// not optimized. Its time is that of the calls.
static constexpr size_t kMaxOptimizedCalls = 256, kMaxInstructionsPerCall = 32;
static constexpr size_t kMaxLoopsInRow = 64, kMaxLoopDepth = 16;
/// A value is far from a use that comes so many instructions later.
static constexpr uint64_t kFar = 1024, kMaxFarValues = 256;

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

/// InstCombine sinks a value to the block that uses it, and then its operands,
/// so that a chain would creep across every cut. A use in front stops that.
static void pinResults(BasicBlock &piece) {
  IRBuilder<> b(piece.getTerminator());
  for (Instruction &instruction : piece) {
    llvm::Type *scalar = instruction.getType()->getScalarType();
    if ((scalar->isIntegerTy() || scalar->isFloatingPointTy()) &&
        !instruction.use_empty() && !instruction.isUsedInBasicBlock(&piece))
      b.CreateIntrinsic(b.getVoidTy(), Intrinsic::fake_use, {&instruction});
  }
}

static void unpin(Function &function) {
  for (BasicBlock &block : function)
    if (isa<CallBrInst>(block.getTerminator()))
      for (Instruction &instruction : make_early_inc_range(block))
        if (auto *call = dyn_cast<IntrinsicInst>(&instruction);
            call && call->getIntrinsicID() == Intrinsic::fake_use)
          call->eraseFromParent();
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
  for (Instruction *instruction : cuts)
    pinResults(*instruction->getParent()->getSinglePredecessor());
  return !cuts.empty();
}

/// Range analysis and register allocation follow each value through every block
/// in which it lives. If many live long, they would be spilled anyway.
static bool spillFarValues(Function &function) {
  if (function.getInstructionCount() <= kFar)
    return false;
  DenseMap<const User *, uint64_t> positions;
  for (BasicBlock &block : function)
    for (Instruction &instruction : block)
      positions.try_emplace(&instruction, positions.size());
  SmallVector<Instruction *> far;
  for (BasicBlock &block : function) {
    for (Instruction &instruction : block) {
      llvm::Type *type = instruction.getType();
      uint64_t limit = positions.lookup(&instruction) + kFar;
      if ((type->isIntOrPtrTy() || type->isFloatingPointTy()) &&
          !isa<AllocaInst, GetElementPtrInst, PHINode>(instruction) &&
          !instruction.isTerminator() &&
          any_of(instruction.users(), [&](const User *user) {
            return !isa<PHINode>(user) && positions.lookup(user) > limit;
          }))
        far.push_back(&instruction);
    }
  }
  if (far.size() <= kMaxFarValues)
    return false;
  for (Instruction *instruction : far)
    DemoteRegToStack(*instruction, /*VolatileLoads=*/true);
  return true;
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
  for (const auto &[function, own] : calls) {
    if (own.size() <= kMaxInlinedCalls)
      continue;
    for (CallInst *call : own)
      call->setIsNoInline();
    if (own.size() > kMaxOptimizedCalls &&
        function->getInstructionCount() <=
            own.size() * kMaxInstructionsPerCall &&
        !function->hasFnAttribute(llvm::Attribute::AlwaysInline) &&
        LoopInfo(DominatorTree(*function)).empty()) {
      function->addFnAttr(llvm::Attribute::NoInline);
      function->addFnAttr(llvm::Attribute::OptimizeNone);
    }
  }
}

static void findManyLoops(ArrayRef<Loop *> siblings,
                          SmallVectorImpl<Loop *> &found) {
  if (siblings.size() > kMaxLoopsInRow ||
      (!siblings.empty() && siblings[0]->getLoopDepth() > kMaxLoopDepth))
    return append_range(found, siblings);
  for (Loop *loop : siblings)
    findManyLoops(loop->getSubLoops(), found);
}

/// A kernel has a loop between each two barriers, and a change to one loop
/// revisits all the others. So each of a long row becomes a function, and so
/// does the inner part of a deep nest.
static void outlineManyLoops(Function &function) {
  DominatorTree dominance(function);
  LoopInfo loops(dominance);
  SmallVector<Loop *> found;
  findManyLoops(loops.getTopLevelLoops(), found);
  if (found.empty())
    return;
  // Extracting a loop may split its header, but changes no other loop.
  CodeExtractorAnalysisCache cache(function);
  for (Loop *loop : found) {
    if (Function *outlined =
            CodeExtractor(loop->getBlocks()).extractCodeRegion(cache)) {
      outlined->addFnAttr(llvm::Attribute::NoInline);
      if (!loop->isInnermost())
        outlineManyLoops(*outlined);
    }
  }
}

namespace {
struct CutLongBlocks : PassInfoMixin<CutLongBlocks> {
  PreservedAnalyses run(Function &function, FunctionAnalysisManager &) {
    bool changed = spillFarValues(function);
    changed |= cutLongBlocks(function);
    if (isLast)
      unpin(function);
    return changed || isLast ? PreservedAnalyses::none()
                             : PreservedAnalyses::all();
  }

  bool isLast = false;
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
  builder.registerOptimizerLastEPCallback([](ModulePassManager &passes,
                                             OptimizationLevel,
                                             ThinOrFullLTOPhase) {
    passes.addPass(createModuleToFunctionPassAdaptor(CutLongBlocks{{}, true}));
  });
}
