//===- RalDialect.cpp - The dialect, its type and its attributes ----------===//

#include "disc-ral/Dialect/Ral/IR/CallNames.h"
#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "disc-ral/Support/KernelReports.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::disc_ral;

#include "disc-ral/Dialect/Ral/IR/RalDialect.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "disc-ral/Dialect/Ral/IR/RalTypes.cpp.inc"

namespace {
struct RalInlinerInterface : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
};
} // namespace

void RalDialect::initialize() {
  addTypes<ContextType>();
  addOperations<DispatchOp, RecvInputOp, SendOutputOp>();
  addInterfaces<RalInlinerInterface>();
}

static bool isOneOf(Attribute value, ArrayRef<StringRef> choices) {
  auto string = dyn_cast_or_null<StringAttr>(value);
  return string && llvm::is_contained(choices, string.getValue());
}

static bool isSignature(Attribute value) {
  auto attr = dyn_cast<TypeAttr>(value);
  auto type = attr ? dyn_cast<FunctionType>(attr.getValue()) : nullptr;
  auto fits = [](Type t) { return isa<NoneType>(t) || isEntryType(t); };
  return type && llvm::all_of(type.getInputs(), fits) &&
         llvm::all_of(type.getResults(), fits);
}

static bool isCpuKernel(Attribute value) {
  auto fields = dyn_cast<DictionaryAttr>(value);
  auto block = fields ? fields.getAs<DenseI32ArrayAttr>("block") : nullptr;
  auto hasFunctions = [](Attribute attr) {
    auto code = dyn_cast<DictionaryAttr>(attr);
    return code && code.getAs<StringAttr>("plan") &&
           code.getAs<StringAttr>("run");
  };
  if (!block || block.size() != 3 || !hasFunctions(fields))
    return false;
  auto levels = fields.getAs<ArrayAttr>("levels");
  return !levels || llvm::all_of(levels, hasFunctions);
}

static bool isLongArray(Attribute value, int64_t size) {
  auto array = dyn_cast_or_null<DenseI64ArrayAttr>(value);
  return array && array.size() == size;
}

static bool isPrint(Attribute value) {
  auto pair = dyn_cast<ArrayAttr>(value);
  return pair && pair.size() == 2 &&
         llvm::all_of(pair, llvm::IsaPred<StringAttr>);
}

static bool isWeights(Attribute value) {
  auto fields = dyn_cast<DictionaryAttr>(value);
  return fields && fields.getAs<StringAttr>("file") &&
         isLongArray(fields.get("header"), 3);
}

LogicalResult RalDialect::verifyOperationAttribute(Operation *op,
                                                   NamedAttribute attr) {
  StringRef name = attr.getName();
  Attribute value = attr.getValue();
  auto require = [&](bool holds, StringRef what) -> LogicalResult {
    if (holds)
      return success();
    return op->emitError() << "'" << name << "' must be " << what;
  };
  if (name == kEntryAttr || name == kKernelNameAttr)
    return require(isa<StringAttr>(value), "a string");
  if (name == kSignatureAttr)
    return require(isSignature(value),
                   "a function type of scalars and strided memrefs");
  if (name == kAccessAttr)
    return require(isa<DenseI32ArrayAttr>(value), "an array<i32>");
  if (name == kDeviceAttr)
    return require(isOneOf(value, {kCpuDevice, kCudaDevice}),
                   R"("cpu" or "cuda")");
  if (name == kMemoryAttr)
    return require(isOneOf(value, {kDeviceMemory, kManagedMemory}),
                   R"("device" or "managed")");
  if (name == kAssertionsAttr)
    return require(
        isa<ArrayAttr>(value) &&
            llvm::all_of(cast<ArrayAttr>(value), llvm::IsaPred<NameLoc>),
        "an array of named locations");
  if (name == kPrintsAttr)
    return require(isa<ArrayAttr>(value) &&
                       llvm::all_of(cast<ArrayAttr>(value), isPrint),
                   "an array of pairs of strings");
  if (name == kStackAttr)
    return require(isLongArray(value, 2), "an array<i64> of two");
  if (name == kCpuKernelAttr)
    return require(isCpuKernel(value),
                   "a dictionary with 'plan', 'run' and 'block'");
  if (name == kKernelLocAttr)
    return require(isa<LocationAttr>(value), "a location");
  if (name == kLinkedAttr)
    return require(isa<IntegerAttr>(value), "an integer");
  if (name == kWeightAttr) {
    auto module = op->getParentOfType<ModuleOp>();
    return require(isLongArray(value, 2) && module &&
                       module->hasAttr(kWeightsAttr),
                   "an array<i64> of two, in a module with weights");
  }
  if (name == kWeightsAttr)
    return require(isWeights(value), "a dictionary with 'file' and 'header'");
  return op->emitError() << "unknown attribute '" << name << "'";
}

Value disc_ral::getContextArgument(FunctionOpInterface function) {
  if (function.isExternal())
    return nullptr;
  for (Value argument : function.getArguments())
    if (isa<ContextType>(argument.getType()))
      return argument;
  return nullptr;
}

StringRef disc_ral::getAssignedDevice(Operation *op) {
  auto device = op->getAttrOfType<StringAttr>(kDeviceAttr);
  return device ? device.getValue() : "";
}

bool disc_ral::isPrecompiled(Operation *op) {
  return isa<gpu::BinaryOp>(op) ||
         (isa<gpu::GPUModuleOp>(op) && op->hasAttr(kBlobAttr));
}
