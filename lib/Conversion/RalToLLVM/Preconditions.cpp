//===- Preconditions.cpp - What the lowering refuses ----------------------===//

#include "Lowering.h"
#include "disc-ral/Dialect/Ral/IR/CallNames.h"

using namespace mlir;
using namespace mlir::disc_ral;

static LogicalResult checkKernelModule(ModuleLowering &lowering,
                                       gpu::GPUModuleOp module) {
  Attribute blob = module->getAttr(kBlobAttr);
  if (blob && (!isa<StringAttr>(blob) || cast<StringAttr>(blob).empty()))
    return module.emitOpError()
           << "needs its '" << kBlobAttr << "' to be a string of code";

  for (auto function : module.getOps<FunctionOpInterface>()) {
    if (blob && !function.isExternal()) {
      InFlightDiagnostic error =
          module.emitOpError()
          << "has both a '" << kBlobAttr
          << "' and function bodies, which can disagree; keep one of them";
      error.attachNote(function.getLoc()) << "this function has a body";
      return error;
    }
    KernelOp compiled = lowering.kernels.lookup(
        SymbolRefAttr::get(module.getSymNameAttr(),
                           FlatSymbolRefAttr::get(function.getNameAttr())));
    if (!blob && !(compiled && compiled.getRuns()))
      return module.emitOpError()
             << "has no '" << kBlobAttr << "' attribute: the kernels of '"
             << module.getName() << "' are not compiled"
             << (function.isExternal()
                     ? ", and have no bodies to compile"
                     : "; use the 'disc-lower-to-llvm' pipeline");
  }
  return success();
}

static LogicalResult checkLaunch(ModuleLowering &lowering,
                                 gpu::LaunchFuncOp op) {
  if (op.getAsyncObject())
    return op.emitOpError("cannot name a stream: the execution owns it");
  for (auto [i, type] : llvm::enumerate(op.getKernelOperands().getTypes()))
    if (isa<UnrankedMemRefType, ContextType>(type))
      return op.emitOpError() << "cannot pass its operand " << i << ", of type "
                              << type << ", which points into host memory";

  Operation *container = lowering.symbols.lookup(op.getKernelModuleName());
  bool onCuda = lowering.getFrame(op)->device == &lowering.cuda;
  if (isPrecompiled(container) != onCuda)
    return op.emitOpError()
           << "is in host code for " << (onCuda ? "CUDA" : "the CPU")
           << ", but " << op.getKernel() << " is compiled for the other device";
  return success();
}

static LogicalResult checkDispatch(DispatchOp op) {
  for (Type type : llvm::concat<Type>(llvm::to_vector(op.getArgs().getTypes()),
                                      llvm::to_vector(op.getResultTypes())))
    if (!getTypeSpelling(type))
      return op.emitOpError()
             << "cannot pass a " << type
             << ": handlers take scalars, pointers and ranked, strided memrefs "
                "of scalars";
  return success();
}

bool disc_ral::needsRuntime(Operation *op) {
  return isa<AllocOp, CopyOp, DispatchOp, GetContextOp, GetGlobalOp,
             RecvInputOp, SendOutputOp, WaitOp, memref::AllocOp,
             memref::DeallocOp, cf::AssertOp, gpu::LaunchFuncOp, gpu::AllocOp,
             gpu::DeallocOp, gpu::MemcpyOp, gpu::MemsetOp, gpu::WaitOp,
             gpu::HostRegisterOp, gpu::HostUnregisterOp, gpu::PrintfOp,
             gpu::SetDefaultDeviceOp>(op);
}

static LogicalResult checkOp(ModuleLowering &lowering, Operation *op) {
  if (isa<gpu::LaunchOp>(op))
    return op->emitOpError(
        "is not compiled; use the 'disc-lower-to-llvm' pipeline");
  auto isSparseHandle =
      llvm::IsaPred<gpu::SparseDnTensorHandleType, gpu::SparseSpMatHandleType,
                    gpu::SparseSpGEMMOpHandleType>;
  if (isa_and_present<gpu::GPUDialect>(op->getDialect()) &&
      (llvm::any_of(op->getOperandTypes(), isSparseHandle) ||
       llvm::any_of(op->getResultTypes(), isSparseHandle)))
    return op->emitOpError(
        "is one of the sparse library ops, which are not supported; dispatch "
        "to a handler that calls the library instead");
  if (needsRuntime(op) && !lowering.getFrame(op)) {
    InFlightDiagnostic error =
        op->emitOpError("needs the runtime, but its function has no context");
    error.attachNote() << "'disc-ral-inject-execution-context' gives one to "
                          "each func.func, unless its address is taken or a "
                          "kernel calls it";
    return error;
  }
  if (isa<AllocOp, memref::AllocOp, gpu::AllocOp>(op)) {
    auto type = cast<MemRefType>(op->getResult(0).getType());
    if (!type.getLayout().isIdentity())
      return op->emitOpError()
             << "needs the identity layout, but allocates a " << type;
  }
  if (auto constant = dyn_cast<func::ConstantOp>(op);
      constant && lowering.frames.contains(constant.getValueAttr().getAttr()))
    return op->emitOpError("cannot take the address of a function that takes a "
                           "context, since that function returns a status");
  if (auto global = dyn_cast<memref::GlobalOp>(op);
      global && global.isExternal() && !global.isPublic())
    return op->emitOpError()
           << "'" << global.getSymName()
           << "' has no initial value, and is private, so that no library can "
              "define it; give it one, or 'uninitialized'";
  if (auto launch = dyn_cast<gpu::LaunchFuncOp>(op))
    return checkLaunch(lowering, launch);
  if (auto dispatch = dyn_cast<DispatchOp>(op))
    return checkDispatch(dispatch);
  return success();
}

LogicalResult disc_ral::checkPreconditions(ModuleLowering &lowering) {
  for (auto kernels : lowering.module.getOps<gpu::GPUModuleOp>())
    if (failed(checkKernelModule(lowering, kernels)))
      return failure();

  for (Operation &op : *lowering.module.getBody()) {
    if (isa<gpu::GPUModuleOp>(op))
      continue;
    if (isa<ModuleOp>(op))
      return op.emitOpError("cannot be nested in the module that is lowered");
    WalkResult result = op.walk<WalkOrder::PreOrder>([&](Operation *nested) {
      return WalkResult(checkOp(lowering, nested));
    });
    if (result.wasInterrupted())
      return failure();
  }
  return success();
}
