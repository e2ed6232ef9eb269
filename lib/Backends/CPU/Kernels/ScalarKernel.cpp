//===- ScalarKernel.cpp - A kernel as one thread's scalar code ------------===//

#include "ScalarKernel.h"

#include "KernelModule.h"
#include "Threads.h"

using namespace mlir;
using namespace mlir::disc_ral;

static bool isScalar(Type type) {
  return type.isSignlessIntOrFloat() || isPlainPointer(type);
}

/// Whether `op` runs lane by lane, and gives a struct that is only taken apart.
static bool givesFields(Operation *op) {
  auto type = op && op->getNumResults() == 1
                  ? dyn_cast<LLVM::LLVMStructType>(op->getResult(0).getType())
                  : nullptr;
  return type && llvm::all_of(type.getBody(), isScalar) &&
         isa<LLVM::LLVMDialect>(op->getDialect()) &&
         !isa<LLVM::LoadOp, LLVM::PoisonOp, LLVM::UndefOp>(op) &&
         llvm::all_of(op->getUsers(), llvm::IsaPred<LLVM::ExtractValueOp>);
}

/// Upstream's fold moves a constant offset into the op. This takes it out.
static void restoreOffset(LLVM::GEPOp address) {
  if (!address.getElemType().isInteger(8) || address.getIndices().size() != 1 ||
      !address.getDynamicIndices().empty())
    return;
  KernelBuilder b(address.getLoc(), address);
  address.getDynamicIndicesMutable().assign(
      b.i64(address.getRawConstantIndices()[0]));
  address.setRawConstantIndices({LLVM::GEPOp::kDynamicIndex});
}

static bool isScalarOp(Operation *op) {
  if (!isThreadOp(op) && !isa<CpuParameterOp, func::ReturnOp>(op))
    return false;
  if (auto address = dyn_cast<LLVM::GEPOp>(op))
    return address.getElemType().isInteger(8) &&
           address.getIndices().size() == 1 &&
           address.getDynamicIndices()[0].getType().isInteger(64) &&
           isScalar(address.getType());
  if (auto buffer = dyn_cast<CpuBufferOp>(op))
    return buffer.getElement().isInteger(8) && buffer.getCount() <= INT32_MAX;
  if (auto field = dyn_cast<LLVM::ExtractValueOp>(op))
    return field.getPosition().size() == 1 &&
           givesFields(field.getContainer().getDefiningOp());
  if (isa<LLVM::AllocaOp>(op) ||
      (op->getNumRegions() != 0 && !isa<scf::IfOp, scf::WhileOp>(op)))
    return false;
  return llvm::all_of(op->getResultTypes(), isScalar) || givesFields(op);
}

FailureOr<ScalarKernel> ScalarKernel::open(const KernelModule &module,
                                           CpuKernelOp kernel) {
  ScalarKernel opened;
  opened.function = module.getFunction<func::FuncOp>(kernel);
  llvm::copy(kernel.getJammedBlock().value_or(kernel.getBlock()),
             opened.block.begin());
  llvm::copy(kernel.getGrid(), opened.grid.begin());
  opened.checked = isChecked(module.device);
  if (failed(restoreThreadOps(opened.function)))
    return failure();

  Block &body = opened.getBody();
  SmallVector<Operation *> inputs;
  WalkResult result = body.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto address = dyn_cast<LLVM::GEPOp>(op))
      restoreOffset(address);
    if (!isScalarOp(op))
      return WalkResult(emitError(op->getLoc())
                        << "cannot lower '" << op->getName()
                        << "' for the CPU: it is not as 'disc-cpu-scalarize' "
                           "leaves a thread's ops");
    if (isa<CpuParameterOp, CpuBufferOp>(op))
      inputs.push_back(op);
    return WalkResult::advance();
  });
  if (result.wasInterrupted())
    return failure();

  for (Operation *op : inputs) {
    Value argument = body.addArgument(op->getResult(0).getType(), op->getLoc());
    if (auto buffer = dyn_cast<CpuBufferOp>(op)) {
      opened.buffers.push_back({argument, buffer.getKind(),
                                static_cast<int64_t>(buffer.getCount()),
                                static_cast<int64_t>(buffer.getAlignment()),
                                static_cast<int64_t>(buffer.getLaneStride()),
                                buffer.getInterleaved()});
    } else {
      auto parameter = cast<CpuParameterOp>(op);
      opened.parameters.push_back(
          {argument, static_cast<int32_t>(parameter.getIndex()),
           static_cast<int32_t>(parameter.getOffset())});
    }
    op->getResult(0).replaceAllUsesWith(argument);
    op->erase();
  }
  return opened;
}

void ScalarKernel::close() {
  Block &body = getBody();
  auto b = OpBuilder::atBlockBegin(&body);
  for (auto [argument, index, offset] : parameters)
    if (!argument.use_empty())
      argument.replaceAllUsesWith(CpuParameterOp::create(
          b, argument.getLoc(), argument.getType(), index, offset));
  for (Buffer &buffer : buffers)
    buffer.argument.replaceAllUsesWith(CpuBufferOp::create(
        b, buffer.argument.getLoc(), buffer.argument.getType(), buffer.kind,
        buffer.bytes, b.getI8Type(), buffer.alignment, buffer.laneStride,
        buffer.isInterleaved));
  body.eraseArguments(kNumIds, body.getNumArguments() - kNumIds);
  parameters.clear();
  buffers.clear();
}

const Buffer *ScalarKernel::findBuffer(Value pointer) const {
  while (auto address = pointer.getDefiningOp<LLVM::GEPOp>())
    pointer = address.getBase();
  const auto *found = llvm::find_if(buffers, [&](const Buffer &buffer) {
    return buffer.argument == pointer;
  });
  return found == buffers.end() ? nullptr : found;
}
