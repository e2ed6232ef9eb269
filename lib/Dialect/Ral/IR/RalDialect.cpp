//===- RalDialect.cpp - The dialect, its type and its attributes ----------===//

#include "disc-ral/Backends/Backend.h"
#include "disc-ral/Dialect/Ral/IR/BladeDiscOps.h"
#include "disc-ral/Dialect/Ral/IR/BlobFiles.h"
#include "disc-ral/Dialect/Ral/IR/CallNames.h"
#include "disc-ral/Dialect/Ral/IR/CallOps.h"
#include "disc-ral/Dialect/Ral/IR/CpuOps.h"
#include "disc-ral/Dialect/Ral/IR/Names.h"
#include "disc-ral/Dialect/Ral/IR/OrderingOps.h"
#include "disc-ral/Dialect/Ral/IR/Placement.h"
#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "disc-ral/Dialect/Ral/IR/Stored.h"
#include "disc-ral/Dialect/Ral/IR/TensorOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::disc_ral;

#include "disc-ral/Dialect/Ral/IR/RalOpsDialect.cpp.inc"
#include "disc-ral/Dialect/Ral/IR/RalOpsEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "disc-ral/Dialect/Ral/IR/RalOpsAttributes.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "disc-ral/Dialect/Ral/IR/RalOpsTypes.cpp.inc"

namespace {
struct RalInlinerInterface : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
};

struct RalAsmInterface : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;
  AliasResult getAlias(Attribute attr, raw_ostream &out) const final {
    auto device = dyn_cast<DeviceAttr>(attr);
    if (!device)
      return AliasResult::NoAlias;
    out << device.getName().getValue();
    return AliasResult::FinalAlias;
  }
};
} // namespace

void RalDialect::initialize() {
  addTypes<ContextType>();
  addAttributes<
#define GET_ATTRDEF_LIST
#include "disc-ral/Dialect/Ral/IR/RalOpsAttributes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "disc-ral/Dialect/Ral/IR/TensorOps.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "disc-ral/Dialect/Ral/IR/BladeDiscOps.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "disc-ral/Dialect/Ral/IR/RalOps.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "disc-ral/Dialect/Ral/IR/CallOps.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "disc-ral/Dialect/Ral/IR/CpuOps.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "disc-ral/Dialect/Ral/IR/OrderingOps.cpp.inc"
      >();
  addInterfaces<RalAsmInterface, RalInlinerInterface>();
}

static LogicalResult verifyBlobFile(Operation *op, Attribute value) {
  auto fail = [&] { return op->emitError() << "'" << kBlobFileAttr << "' "; };
  if (!isa<gpu::GPUModuleOp>(op))
    return fail() << "must be on a 'gpu.module'";
  if (op->hasAttr(kBlobAttr))
    return fail() << "cannot stand beside '" << kBlobAttr << "'";
  // A list of dependencies has one path on each line.
  auto path = dyn_cast<StringAttr>(value);
  if (!path || path.empty() || path.getValue().contains('\n') ||
      path.getValue().contains('\0'))
    return fail() << "must be a path, on one line";
  return success();
}

static bool listsArguments(Operation *op, Attribute value) {
  auto dispatch = dyn_cast<DispatchOp>(op);
  auto positions = dyn_cast<DenseI32ArrayAttr>(value);
  return dispatch && positions &&
         llvm::all_of(positions.asArrayRef(), [&](int32_t position) {
           return position >= 0 && position + 1u < op->getNumOperands();
         });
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
  if (std::optional<LogicalResult> stored = verifyStoredAttribute(op, attr))
    return *stored;
  if (name == kDeviceAttr)
    return require(isa<DeviceAttr>(value), "a #disc_ral.device");
  if (name == kEntryAttr)
    return require(isa<EntryAttr>(value), "a #disc_ral.entry");
  if (name == kNamesAttr)
    return verifyNames(op, value);
  if (name == kNameAttr)
    return require(false, "on an argument or a result of a function");
  if (name == kHandlerAttr)
    return require(isa<HandlerFlagsAttr>(value), "a #disc_ral.handler");
  if (name == kReadOnlyAttr)
    return require(listsArguments(op, value),
                   "an array<i32> of positions among a dispatch's arguments");
  if (name == kBlobFileAttr)
    return verifyBlobFile(op, value);
  if (name == kLaunchesAttr)
    return require(isa<ArrayAttr>(value), "an array");
  if (name == kScheduledAttr)
    return require(isa<UnitAttr>(value) && isa<FunctionOpInterface>(op),
                   "a unit attribute of a function");
  if (name == kOriginalAttr)
    return require(isa<StringAttr>(value), "a string");
  if (name == kResidentAttr)
    return require(isa<UnitAttr>(value), "a unit attribute");
  return op->emitError() << "unknown attribute '" << name << "'";
}

const Backend *
disc_ral::findBackend(MLIRContext *context, StringRef name,
                      function_ref<InFlightDiagnostic()> emitError) {
  ArrayRef<const Backend *> all =
      context->getLoadedDialect<RalDialect>()->backends;
  for (const Backend *backend : all)
    if (backend->getName() == name)
      return backend;
  InFlightDiagnostic error = emitError() << "unknown device '" << name << "'; ";
  error << (all.empty() ? "no back end is registered" : "the devices are ");
  for (auto [i, backend] : llvm::enumerate(all))
    error << (i == 0                ? ""
              : i + 1 == all.size() ? " and "
                                    : ", ")
          << backend->getName();
  return nullptr;
}

LogicalResult DeviceAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 StringAttr name, StringAttr, ArrayAttr chips,
                                 StringAttr, ArrayAttr libraries,
                                 DictionaryAttr) {
  for (ArrayAttr names : {chips, libraries})
    if (names && !llvm::all_of(names, llvm::IsaPred<StringAttr>))
      return emitError() << "a device's chips and libraries must be strings";
  return success(findBackend(name.getContext(), name, emitError));
}

const Backend &DeviceAttr::getBackend() const {
  return *findBackend(getContext(), getName(), nullptr);
}

SmallVector<StringRef> DeviceAttr::getChipNames() const {
  if (!getChips())
    return {};
  return llvm::to_vector(getChips().getAsValueRange<StringAttr>());
}

bool DeviceAttr::hasLibrary(StringRef library) const {
  return getLibraries() &&
         llvm::is_contained(getLibraries().getAsValueRange<StringAttr>(),
                            library);
}

LogicalResult EntryAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                StringAttr, FunctionType signature,
                                DenseI32ArrayAttr) {
  auto fits = [](Type t) { return isa<NoneType>(t) || isEntryType(t); };
  if (signature && !(llvm::all_of(signature.getInputs(), fits) &&
                     llvm::all_of(signature.getResults(), fits)))
    return emitError()
           << "an entry's signature must have scalars and strided memrefs";
  return success();
}

Value disc_ral::getContextArgument(FunctionOpInterface function) {
  if (function.isExternal())
    return nullptr;
  for (Value argument : function.getArguments())
    if (isa<ContextType>(argument.getType()))
      return argument;
  return nullptr;
}

DeviceAttr disc_ral::getDevice(Operation *op) {
  auto device = op->getAttrOfType<DeviceAttr>(kDeviceAttr);
  return device ? device : getStoredDevice(op);
}

void disc_ral::setDevice(Operation *op, DeviceAttr device) {
  op->setAttr(kDeviceAttr, device);
}

const Backend *disc_ral::getKernelBackend(Operation *op) {
  if (!isa<gpu::GPUModuleOp>(op))
    op = op->getParentOfType<gpu::GPUModuleOp>();
  DeviceAttr device = op ? getDevice(op) : nullptr;
  return device ? &device.getBackend() : nullptr;
}

EntryAttr disc_ral::getEntry(Operation *function) {
  auto entry = function->getAttrOfType<EntryAttr>(kEntryAttr);
  return entry ? entry : getStoredEntry(function);
}

void disc_ral::setEntry(Operation *function, EntryAttr entry) {
  function->setAttr(kEntryAttr, entry);
}

StringAttr disc_ral::getOriginalName(Operation *symbol) {
  auto name = symbol->getAttrOfType<StringAttr>(kOriginalAttr);
  return name ? name : SymbolTable::getSymbolName(symbol);
}

std::string disc_ral::getSourceName(Operation *container, StringRef kernel) {
  return (getOriginalName(container).getValue() + "::" + kernel).str();
}

bool disc_ral::isPrecompiled(Operation *op) {
  return isa<gpu::BinaryOp>(op) ||
         (isa<gpu::GPUModuleOp>(op) &&
          (op->hasAttr(kBlobAttr) || op->hasAttr(kBlobFileAttr) ||
           llvm::any_of(op->getDiscardableAttrs(), isBladeBlob)));
}
