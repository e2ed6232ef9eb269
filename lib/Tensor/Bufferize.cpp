//===- Bufferize.cpp - From tensors to buffers ----------------------------===//

#include "Bufferize.h"

#include "Checks.h"
#include "Contraction.h"
#include "LongChains.h"
#include "TensorPass.h"
#include "disc-ral/Dialect/Ral/IR/Placement.h"
#include "disc-ral/Support/Rewrites.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Bufferization/Transforms/Transforms.h"
#include "mlir/Transforms/Passes.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_TENSORBUFFERIZEPASS
#include "disc-ral/Tensor/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;
using bufferization::BufferizationDialect;

/// That of the widest vector that a CUDA schedule loads or stores.
static constexpr uint64_t kAlignment = 16;

namespace {
struct TensorBufferizePass
    : disc_ral::impl::TensorBufferizePassBase<TensorBufferizePass> {
  void runOnOperation() override;
  LogicalResult bufferize(ArrayRef<func::FuncOp> functions);
};
} // namespace

static LogicalResult checkScheduled(func::FuncOp function) {
  WalkResult result = function.walk([](FusionOp op) {
    if (requireDevice(op))
      emitError(op.getLoc(), "this fusion has no schedule; run its back end's "
                             "pass on it first");
    return WalkResult::interrupt();
  });
  return failure(result.wasInterrupted());
}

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

/// Whether `tensor` stands for a buffer that the program allows to be written.
static bool isWritable(Value tensor) {
  while (Operation *op = tensor.getDefiningOp()) {
    if (auto source = dyn_cast<bufferization::ToTensorOp>(op))
      return source.getWritable();
    if (auto update = dyn_cast<DestinationStyleOpInterface>(op))
      tensor = update.getTiedOpOperand(cast<OpResult>(tensor))->get();
    else if (isa<tensor::CastOp, tensor::CollapseShapeOp, tensor::ExpandShapeOp,
                 tensor::ExtractSliceOp>(op))
      tensor = op->getOperand(0);
    else
      return false;
  }
  auto argument = cast<BlockArgument>(tensor);
  Operation *owner = argument.getOwner()->getParentOp();
  if (auto loop = dyn_cast<LoopLikeOpInterface>(owner)) {
    OpOperand *initial = loop.getTiedLoopInit(argument);
    return initial && isWritable(initial->get());
  }
  auto function = dyn_cast<func::FuncOp>(owner);
  return function && argument.getOwner()->isEntryBlock() &&
         function.getArgAttr(argument.getArgNumber(),
                             BufferizationDialect::kWritableAttrName) ==
             BoolAttr::get(owner->getContext(), true);
}

/// The caller's tensors keep their values: the function writes none, and no
/// memref that it writes may overlap one.
static void protectArguments(func::FuncOp function) {
  Builder b(function);
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {
    if (!isa<TensorType>(type))
      continue;
    if (!function.getArgAttr(index, BufferizationDialect::kWritableAttrName))
      function.setArgAttr(index, BufferizationDialect::kWritableAttrName,
                          b.getBoolAttr(false));
    if (!function.isPublic())
      continue;
    function.setArgAttr(index, kExclusiveAttr, b.getUnitAttr());
    if (!isWritable(function.getArgument(index)))
      function.setArgAttr(index, kReadOnlyAttr, b.getUnitAttr());
  }
}

/// To materialize in any other tensor only yields the source's value. Upstream
/// would insist on that tensor's buffer, and fail if it is read-only or in use.
static void dropUnseenDestinations(func::FuncOp function) {
  function.walk([](bufferization::MaterializeInDestinationOp op) {
    if (!op.getResult() || isWritable(op.getDest()))
      return;
    ImplicitLocOpBuilder b(op.getLoc(), op);
    Value value = op.getSource();
    if (value.getType() != op.getResult().getType())
      value = tensor::CastOp::create(b, op.getResult().getType(), value);
    op.getResult().replaceAllUsesWith(value);
    op.erase();
  });
}

/// Whether all reads of `tensor` are by ops in `quiet`, into their own memory.
static bool isReadOnlyBy(Value tensor, const DenseSet<Operation *> &quiet) {
  return llvm::all_of(tensor.getUsers(), [&](Operation *user) {
    if (isa<ViewOp, tensor::CastOp, tensor::CollapseShapeOp,
            tensor::ExpandShapeOp, tensor::ExtractSliceOp>(user))
      return isReadOnlyBy(user->getResult(0), quiet);
    return isa<tensor::DimOp>(user) ||
           (isa<ComputeOp, tensor::ExtractOp>(user) && quiet.contains(user));
  });
}

/// A tensor was copied out of a buffer that may change, since fusion delays
/// reads. That was needless if they have all stayed ahead of the first change.
static void dropNeedlessCopies(func::FuncOp function) {
  function.walk([](bufferization::AllocTensorOp copy) {
    auto source =
        copy.getCopy()
            ? copy.getCopy().getDefiningOp<bufferization::ToTensorOp>()
            : nullptr;
    if (!source || source.getWritable())
      return;
    DenseSet<Operation *> quiet;
    for (Operation *op = source;
         op && (isMemoryEffectFree(op) ||
                isa<ComputeOp, bufferization::AllocTensorOp,
                    bufferization::ToTensorOp, cf::AssertOp>(op));
         op = op->getNextNode())
      quiet.insert(op);
    if (!isReadOnlyBy(copy, quiet))
      return;
    copy.replaceAllUsesWith(copy.getCopy());
    copy.erase();
  });
}

/// Asks for no more alignment than kernels assume, so that a caller's array can
/// take the place of an allocation. The runtime's own memory has more anyway.
static void relaxAlignments(func::FuncOp function) {
  function.walk([](memref::AllocOp op) {
    if (!op->hasAttr(BufferizationDialect::kManualDeallocation))
      op.setAlignment(kAlignment);
  });
}

LogicalResult TensorBufferizePass::bufferize(ArrayRef<func::FuncOp> functions) {
  ModuleOp module = getOperation();
  for (func::FuncOp function : functions) {
    if (failed(checkScheduled(function)))
      return failure();
    keepOwnAllocations(function);
    dropUnseenDestinations(function);
    dropNeedlessCopies(function);
  }
  bufferizeComputes(module, functions);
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
  options.memCpyFn = [](OpBuilder &b, Location loc, Value from, Value to) {
    copyTensor(b, loc, from, to);
    return success();
  };
  bufferization::BufferizationState state;
  if (failed(bufferization::runOneShotModuleBufferize(module, options, state)))
    return failure();

  // No earlier, since each `to_buffer` tells upstream when its tensor is read.
  OpPassManager share(func::FuncOp::getOperationName());
  share.addPass(createCSEPass());
  for (func::FuncOp function : functions) {
    relaxAlignments(function);
    if (failed(runPipeline(share, function)))
      return failure();
  }
  return deallocate(module, functions);
}

void TensorBufferizePass::runOnOperation() {
  auto functions =
      llvm::filter_to_vector(getOperation().getOps<func::FuncOp>(), hasTensors);
  if (functions.empty())
    return markAllAnalysesPreserved();
  llvm::erase_if(functions,
                 [](func::FuncOp function) { return function.isExternal(); });
  if (failed(bufferize(functions)))
    signalPassFailure();
}
