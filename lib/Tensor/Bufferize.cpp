//===- Bufferize.cpp - The other tensors, and deallocation ----------------===//

#include "Checks.h"
#include "Lowering.h"
#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "disc-ral/Support/Rewrites.h"
#include "disc-ral/Support/Structure.h"
#include "mlir/Dialect/Bufferization/IR/BufferDeallocationOpInterface.h"
#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Bufferization/Transforms/Transforms.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::disc_ral;
using bufferization::BufferizationDialect;

static LogicalResult checkSupported(Operation *root) {
  auto isTensor = llvm::IsaPred<TensorType>;
  WalkResult result = root->walk([&](Operation *op) {
    if (isa<bufferization::BufferizableOpInterface>(op) ||
        (llvm::none_of(op->getOperandTypes(), isTensor) &&
         llvm::none_of(op->getResultTypes(), isTensor)))
      return WalkResult::advance();
    emitError(op->getLoc())
        << "'" << op->getName() << "' is not supported on tensors";
    return WalkResult::interrupt();
  });
  return failure(result.wasInterrupted());
}

/// Groups each dimension that a slice drops with one that it keeps.
static SmallVector<ReassociationIndices>
groupDimensions(const llvm::SmallBitVector &dropped) {
  SmallVector<ReassociationIndices> groups(dropped.size() - dropped.count());
  for (size_t i = 0, next = 0; i < dropped.size() && !groups.empty(); ++i) {
    groups[std::min(next, groups.size() - 1)].push_back(i);
    next += !dropped[i];
  }
  return groups;
}

/// Upstream tells which dimensions a view drops from its strides, and crashes
/// where those are dynamic. So a reshape drops them instead.
static void keepRanksOfSlices(func::FuncOp function) {
  function.walk([](OffsetSizeAndStrideOpInterface op) {
    if (!isa<tensor::ExtractSliceOp, tensor::InsertSliceOp,
             tensor::ParallelInsertSliceOp>(*op))
      return;
    Value part =
        isa<tensor::ExtractSliceOp>(*op) ? op->getResult(0) : op->getOperand(0);
    auto type = cast<RankedTensorType>(part.getType());
    RankedTensorType full = type.clone(op.getStaticSizes());
    if (full == type)
      return;
    auto groups = groupDimensions(
        TypeSwitch<Operation *, llvm::SmallBitVector>(op)
            .Case<tensor::ExtractSliceOp, tensor::InsertSliceOp,
                  tensor::ParallelInsertSliceOp>(
                [](auto slice) { return slice.getDroppedDims(); }));
    ImplicitLocOpBuilder b(op.getLoc(), op);
    if (isa<tensor::ExtractSliceOp>(*op)) {
      b.setInsertionPointAfter(op);
      part.setType(full);
      auto collapse = tensor::CollapseShapeOp::create(b, type, part, groups);
      return part.replaceAllUsesExcept(collapse, collapse);
    }
    if (isa<tensor::ParallelInsertSliceOp>(*op))
      b.setInsertionPoint(op->getParentOp());
    op->setOperand(0, tensor::ExpandShapeOp::create(b, full, part, groups,
                                                    op.getMixedSizes()));
  });
}

static void setManual(Operation *op) {
  op->setAttr(BufferizationDialect::kManualDeallocation,
              UnitAttr::get(op->getContext()));
}

void disc_ral::keepOwnAllocations(func::FuncOp function) {
  function.walk([](Operation *op) {
    if (isa<memref::AllocOp, memref::DeallocOp, gpu::AllocOp, gpu::DeallocOp>(
            op))
      setManual(op);
  });
}

/// Frees each buffer that stays in its block after its last use, so that the
/// runtime's allocator can hand it out again. Returns whether any is left that
/// could pile up: one that a loop or a branch yields.
static bool freeLocalBuffers(func::FuncOp function) {
  BufferViewFlowAnalysis flow(function);
  bool mayPileUp = false;
  SmallVector<std::pair<memref::AllocOp, Operation *>> frees;
  function.walk([&](memref::AllocOp alloc) {
    if (alloc->hasAttr(BufferizationDialect::kManualDeallocation))
      return;
    Block *block = alloc->getBlock();
    Operation *last = alloc;
    for (Value alias : flow.resolve(alloc)) {
      for (Operation *user : alias.getUsers()) {
        Operation *here = block->findAncestorOpInBlock(*user);
        // The execution releases what it is sent.
        if (isa<SendOutputOp>(user))
          return setManual(alloc);
        if (!here || here == block->getTerminator() ||
            (isa<CallOpInterface, DispatchOp>(user) &&
             llvm::any_of(user->getResultTypes(),
                          llvm::IsaPred<BaseMemRefType>))) {
          mayPileUp |= block != &function.front();
          return;
        }
        last = last->isBeforeInBlock(here) ? here : last;
      }
    }
    frees.emplace_back(alloc, last);
  });
  for (auto [alloc, last] : frees) {
    ImplicitLocOpBuilder b(alloc.getLoc(), alloc.getContext());
    b.setInsertionPointAfter(last);
    setManual(memref::DeallocOp::create(b, alloc));
    setManual(alloc);
  }
  return mayPileUp;
}

/// Has upstream track who owns each buffer at run time. Where it cannot, the
/// buffers last until the run ends.
static void freeYieldedBuffers(func::FuncOp function) {
  OwningOpRef<func::FuncOp> attempt = function.clone();
  SymbolTableCollection symbols;
  {
    ScopedDiagnosticHandler silence(function.getContext(),
                                    [](Diagnostic &) { return success(); });
    function->getBlock()->push_back(*attempt);
    LogicalResult result =
        bufferization::deallocateBuffersOwnershipBased(*attempt, {}, symbols);
    attempt.get()->remove();
    if (failed(result))
      return;
  }
  function.getBody().takeBody(attempt->getBody());
  RewritePatternSet patterns(function.getContext());
  bufferization::DeallocOp::getCanonicalizationPatterns(patterns,
                                                        function.getContext());
  simplify(function, std::move(patterns));
}

static LogicalResult lowerDeallocations(ModuleOp module) {
  bufferization::DeallocHelperMap helpers;
  module.walk([&](bufferization::DeallocOp op) {
    if (op.getMemrefs().size() <= 1)
      return WalkResult::advance();
    SymbolTable symbols(module);
    auto b = OpBuilder::atBlockBegin(module.getBody());
    helpers[module] = bufferization::buildDeallocationLibraryFunction(
        b, module.getLoc(), symbols);
    return WalkResult::interrupt();
  });
  RewritePatternSet patterns(module.getContext());
  bufferization::populateBufferizationDeallocLoweringPattern(patterns, helpers);
  ConversionTarget target(*module.getContext());
  target.addIllegalOp<bufferization::DeallocOp>();
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  return convertWithoutFolds(module.getOperation(), target,
                             std::move(patterns));
}

/// The caller's tensors keep their values: the function writes none, and no
/// memref that it writes may overlap one.
static void protectArguments(func::FuncOp function) {
  Builder b(function);
  bool takesMemRefs =
      llvm::any_of(function.getArgumentTypes(), llvm::IsaPred<BaseMemRefType>);
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {
    if (!isa<TensorType>(type))
      continue;
    if (!function.getArgAttr(index, BufferizationDialect::kWritableAttrName))
      function.setArgAttr(index, BufferizationDialect::kWritableAttrName,
                          b.getBoolAttr(false));
    if (takesMemRefs && function.isPublic())
      function.setArgAttr(index, kExclusiveAttr, b.getUnitAttr());
  }
}

LogicalResult disc_ral::bufferize(ModuleOp module,
                                  ArrayRef<func::FuncOp> functions,
                                  RunPipeline run) {
  for (func::FuncOp function : functions) {
    checkRemainingPads(function);
    keepRanksOfSlices(function);
    bufferizeLongInsertions(function);
    protectArguments(function);
    RewritePatternSet patterns(module.getContext());
    bufferization::populateEmptyTensorToAllocTensorPattern(patterns);
    simplify(function, std::move(patterns));
  }
  // Upstream refuses a region with several exits, with or without tensors.
  WalkResult lifted = module.walk([](scf::ExecuteRegionOp op) {
    return WalkResult(op.getRegion().hasOneBlock()
                          ? success()
                          : liftToStructuredControlFlow(op));
  });
  if (lifted.wasInterrupted() || failed(checkSupported(module)))
    return failure();

  bufferization::OneShotBufferizationOptions options;
  options.bufferizeFunctionBoundaries = true;
  options.allowReturnAllocsFromLoops = true;
  options.setFunctionBoundaryTypeConversion(
      bufferization::LayoutMapOption::IdentityLayoutMap);
  bufferization::BufferizationState state;
  if (failed(bufferization::runOneShotModuleBufferize(module, options, state)))
    return failure();

  // No earlier, since each `to_buffer` tells upstream when its tensor is read.
  OpPassManager share(func::FuncOp::getOperationName());
  share.addPass(createCSEPass());
  bool tracksOwners = false;
  for (func::FuncOp function : functions) {
    if (failed(run(share, function)))
      return failure();
    if (!freeLocalBuffers(function))
      continue;
    tracksOwners = true;
    freeYieldedBuffers(function);
  }
  if (tracksOwners && failed(lowerDeallocations(module)))
    return failure();
  for (func::FuncOp function : functions)
    function.walk([](Operation *op) {
      op->removeAttr(BufferizationDialect::kManualDeallocation);
    });
  return success();
}
