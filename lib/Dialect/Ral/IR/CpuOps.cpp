//===- CpuOps.cpp - What the CPU back end's passes hand each other --------===//

#include "disc-ral/Dialect/Ral/IR/CpuOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::disc_ral;
using Form = CpuKernelForm;

#include "disc-ral/Dialect/Ral/IR/CpuEnums.cpp.inc"

#define GET_OP_CLASSES
#include "disc-ral/Dialect/Ral/IR/CpuOps.cpp.inc"

bool disc_ral::isPlainPointer(Type type) {
  auto pointer = dyn_cast<LLVM::LLVMPointerType>(type);
  return pointer && pointer.getAddressSpace() == 0;
}

LogicalResult CpuKernelOp::verify() {
  auto fits = [](ArrayRef<int64_t> sizes, int64_t limit) {
    return llvm::all_of(
        sizes, [&](int64_t size) { return size >= 0 && size <= limit; });
  };
  if (!fits(getBlock(), kMaxCpuBlockSize) ||
      !fits(getJammedBlock().value_or(getBlock()), kMaxCpuBlockSize) ||
      !fits(getGrid(), kMaxCpuGridSize))
    return emitOpError("has a size that no launch can have");

  bool hasLanes = getForm() >= Form::Grouped;
  if (getWidth().has_value() != hasLanes || getAxis().has_value() != hasLanes)
    return emitOpError("must have lanes just from the form 'grouped' on");
  if (hasLanes && (!llvm::isPowerOf2_32(*getWidth()) || *getWidth() > 32))
    return emitOpError("must have 1, 2, 4, 8, 16 or 32 lanes");
  if (getFlattensBlock() && getAxis() != CpuLaneAxis::ThreadX)
    return emitOpError("can flatten its block only along 'thread_x'");

  ArrayAttr plans = getPlansAttr(), runs = getRunsAttr();
  if (getForm() == Form::Emitted
          ? !plans || !runs || runs.empty() || plans.size() != runs.size()
          : plans || runs)
    return emitOpError(
        "must have as many 'plans' as 'runs', just in the form 'emitted'");
  return success();
}

static bool startsWithIds(ArrayRef<Type> types) {
  return types.size() >= kNumIds && isPlainPointer(types[kLaunch]) &&
         llvm::all_of(types.take_front(kLaunch),
                      [](Type type) { return type.isSignlessInteger(64); });
}

static bool hasForm(FunctionOpInterface function, Form form) {
  if (form == Form::Specialized)
    return isa<gpu::GPUFuncOp>(*function);
  if (form == Form::Emitted)
    return isa<LLVM::LLVMFuncOp>(*function) && function.isExternal();
  return (form == Form::Lowered ? isa<LLVM::LLVMFuncOp>(*function)
                                : isa<func::FuncOp>(*function)) &&
         function.getFunctionBody().hasOneBlock() &&
         function.getNumResults() == 0 &&
         startsWithIds(function.getArgumentTypes()) &&
         (form < Form::Scalar || function.getNumArguments() == kNumIds);
}

LogicalResult CpuKernelOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto function = symbols.lookupNearestSymbolFrom<FunctionOpInterface>(
      *this, getFunctionAttr());
  if (!function || !hasForm(function, getForm()))
    return emitOpError() << "names " << getFunctionAttr()
                         << ", which is not a function in the form '"
                         << stringifyEnum(getForm()) << "'";
  for (ArrayAttr names : {getPlansAttr(), getRunsAttr()}) {
    if (!names)
      continue;
    for (auto name : names.getAsRange<FlatSymbolRefAttr>()) {
      auto code =
          symbols.lookupNearestSymbolFrom<LLVM::LLVMFuncOp>(*this, name);
      if (!code || code.isExternal())
        return emitOpError() << "names " << name
                             << ", which is not an 'llvm.func' with a body";
    }
  }
  return success();
}

LogicalResult CpuBufferOp::verify() {
  if (!LLVM::isCompatibleType(getElement()) ||
      !LLVM::LLVMArrayType::isValidElementType(getElement()))
    return emitOpError("needs elements of a type that an LLVM array can have");
  if (!llvm::isPowerOf2_64(getAlignment()) || getAlignment() > UINT32_MAX)
    return emitOpError("needs an alignment that is a power of two");
  return success();
}
