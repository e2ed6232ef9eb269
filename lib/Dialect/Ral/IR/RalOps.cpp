//===- RalOps.cpp - Verifiers and effects of the ops ----------------------===//

#include "disc-ral/Dialect/Ral/IR/RalOps.h"

#include "disc-ral-c/module.h"
#include "disc-ral/Dialect/Ral/IR/CallNames.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::disc_ral;

#define GET_OP_CLASSES
#include "disc-ral/Dialect/Ral/IR/RalOps.cpp.inc"

/// Verifies the index and the value of an input or a result. Tensors pass, so
/// that a compiler may inject the context before it bufferizes.
static LogicalResult verifyTransfer(Operation *op, Value index, Type type) {
  APInt constant;
  if (matchPattern(index, m_ConstantInt(&constant)) && constant.isNegative())
    return op->emitOpError()
           << "has the negative index " << constant.getSExtValue();
  if (!isEntryType(type) && !isa<TensorType>(type))
    return op->emitOpError()
           << "takes a scalar or a ranked, strided memref of one, but got "
           << type;
  return success();
}

LogicalResult RecvInputOp::verify() {
  return verifyTransfer(*this, getIndex(), getType());
}

LogicalResult SendOutputOp::verify() {
  return verifyTransfer(*this, getIndex(), getValue().getType());
}

StringRef DispatchOp::getDeviceOrDefault() {
  StringRef device = getDevice().value_or("");
  return device.empty() ? StringRef(kCpuDevice) : device;
}

LogicalResult DispatchOp::verify() {
  StringRef target = getCallTargetName();
  if (target.empty())
    return emitOpError("needs a 'call_target_name' that is not empty");
  for (StringRef part : {target, getDeviceOrDefault()})
    if (part.contains("___") || part.contains('\0'))
      return emitOpError("cannot have '___' or a NUL in its target or device, "
                         "since they delimit the call name");
  if (getBackendConfig().value_or("").contains('\0'))
    return emitOpError("cannot have a NUL in its 'backend_config', which "
                       "reaches the handler as a C string");

  bool receives = target == DISC_RAL_TARGET_RECV_INPUT;
  if (!receives && target != DISC_RAL_TARGET_SEND_OUTPUT)
    return success();
  if (getArgs().size() != (receives ? 1 : 2) ||
      getNumResults() != (receives ? 1 : 0) ||
      !(getArgs()[0].getType().isIndex() ||
        getArgs()[0].getType().isInteger(64)))
    return emitOpError() << "to '" << target << "' must have the type "
                         << (receives ? "(index) -> T" : "(index, T) -> ()");
  return verifyTransfer(*this, getArgs()[0],
                        (receives ? getResult(0) : getArgs()[1]).getType());
}

void DispatchOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  // DISC prints `has_side_effect = false` on copies and waits too, so the
  // attribute alone cannot be trusted.
  if (!getHasSideEffect().value_or(true) && getNumResults() != 0 &&
      llvm::none_of(getArgs().getTypes(),
                    llvm::IsaPred<BaseMemRefType, LLVM::LLVMPointerType>))
    return;
  effects.emplace_back(MemoryEffects::Read::get());
  effects.emplace_back(MemoryEffects::Write::get());
}
