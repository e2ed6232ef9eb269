//===- LoweredModule.cpp - Input that is lowered already ------------------===//

#include "LoweredModule.h"

#include "AbiRecord.h"
#include "disc-ral/Backends/Backend.h"
#include "disc-ral/Backends/Passes.h"
#include "disc-ral/Compiler/Lowered.h"
#include "disc-ral/Dialect/Ral/IR/CallNames.h"
#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
/// The positions of fields in module.h, whose structs only grow.
enum ModulePosition {
  kMagic = 1,
  kAbiVersion,
  kNamesBytes = 7,
  kNames,
  kDevices,
  kTriple = 11,
  kCpu,
  kFeatures,
  kWeights = 16,
  kRegistration
};
enum DevicePosition { kDevice = 1, kEntries = 7, kImports };
enum EntryPosition {
  kNumInputs = 1,
  kNumResults,
  kEntryName,
  kEntryLocation,
  kTypes,
  kAccess,
  kFunction
};
enum TypePosition { kTypeText = 6 };
enum ImportPosition { kImportName = 2, kImportFlags = 4 };
enum WeightsPosition { kFile = 1, kFileBytes, kDigestLow, kDigestHigh };
} // namespace

static SmallVector<LLVM::GlobalOp> findDescriptors(ModuleOp module) {
  return llvm::filter_to_vector(
      module.getOps<LLVM::GlobalOp>(), [](LLVM::GlobalOp global) {
        return global.getSymName().ends_with(DISC_RAL_MODULE_SYMBOL) &&
               global.getLinkage() == LLVM::Linkage::External &&
               global.getInitializerBlock();
      });
}

bool disc_ral::isLowered(ModuleOp module) {
  return !findDescriptors(module).empty();
}

static LogicalResult reportDamage(Location loc, const Twine &what) {
  return emitError(loc)
         << "the module's descriptor is not as 'disc-ral-to-llvm' made it: "
         << what;
}

static LogicalResult checkDescriptor(Location loc,
                                     ArrayRef<AbiRecord> records) {
  if (records.size() != 1 ||
      records[0].getInteger(kMagic) != DISC_RAL_MODULE_MAGIC)
    return reportDamage(loc, "it lacks the magic number");
  const AbiRecord &descriptor = records[0];
  if (uint64_t version = descriptor.getInteger(kAbiVersion);
      version != DISC_RAL_ABI_VERSION)
    return emitError(loc) << "the module was lowered for ABI " << version
                          << ", but this compiler has ABI "
                          << DISC_RAL_ABI_VERSION << "; lower it again";
  if (!descriptor.get(kRegistration) ||
      !descriptor.get(kRegistration)->getType()->isPointerTy() ||
      !descriptor.get(kNames)->getType()->isPointerTy() ||
      !descriptor.get(kNamesBytes)->getType()->isIntegerTy(32))
    return reportDamage(loc, "its fields have other types");
  return success();
}

static LogicalResult checkOptions(Location loc, const AbiRecord &descriptor,
                                  CompileOptions options) {
  // It knows the back ends, and no op of the module has loaded it.
  loc.getContext()->loadDialect<RalDialect>();
  for (const std::string &name : options.devices) {
    const Backend *backend =
        findBackend(loc.getContext(), name, [&] { return emitError(loc); });
    if (!backend)
      return failure();
    if (llvm::none_of(descriptor.getRecords(kDevices),
                      [&](const AbiRecord &device) {
                        return int32_t(device.getInteger(kDevice)) ==
                               backend->getRuntimeDevice();
                      }))
      return emitError(loc)
             << "the module is lowered already, and has no code for the device "
             << name;
  }
  // What is left of these would have had to be given to the passes.
  options.name = options.cudaToolkit = "";
  options.devices = options.libraries = {};
  // disc-run passes this one for the stand-in driver.
  llvm::erase(options.vendorLibraries, "none");
  options.optLevel = disc_ral_options::defaultLevel;
  options.embedWeights &= descriptor.getGlobal(kWeights) != nullptr;
  if (llvm::Triple::normalize(options.target.triple) ==
      descriptor.getString(kTriple))
    options.target.triple.clear();
  if (options.target.cpu == descriptor.getString(kCpu))
    options.target.cpu.clear();
  std::vector<std::string> flags = options.getFlags();
  if (!flags.empty())
    return emitError(loc) << "the module is lowered already, so '"
                          << flags.front()
                          << "' comes too late; choose that when you lower it";
  return success();
}

/// It has the instruction sets that a load checks for, and no others of those.
static std::unique_ptr<llvm::TargetMachine>
createMachine(Location loc, const AbiRecord &descriptor) {
  HostTarget target{descriptor.getString(kTriple).str(),
                    descriptor.getString(kCpu).str(), ""};
  std::unique_ptr<llvm::TargetMachine> plain = target.createMachine(loc);
  if (!plain)
    return nullptr;
  SmallVector<StringRef> wanted,
      usual = getCheckedFeatures(*plain->getMCSubtargetInfo());
  descriptor.getString(kFeatures).split(wanted, ',', /*MaxSplit=*/-1,
                                        /*KeepEmpty=*/false);
  SmallVector<std::string> changes;
  for (StringRef feature : usual)
    if (!llvm::is_contained(wanted, feature))
      changes.push_back(("-" + feature).str());
  for (StringRef feature : wanted)
    changes.push_back(("+" + feature).str());
  target.features = llvm::join(changes, ",");
  return target.createMachine(loc);
}

/// The inverse of formatLocation.
static Location parseLocation(MLIRContext *context, StringRef text) {
  auto [rest, columnText] = text.rsplit(':');
  auto [file, lineText] = rest.rsplit(':');
  unsigned line = 0, column = 0;
  if (lineText.getAsInteger(10, line) || columnText.getAsInteger(10, column))
    return UnknownLoc::get(context);
  return FileLineColLoc::get(context, file, line, column);
}

static FailureOr<FunctionType> readSignature(Location loc,
                                             const AbiRecord &entry) {
  SmallVector<Type> types;
  uint64_t numInputs = entry.getInteger(kNumInputs);
  for (const AbiRecord &record : entry.getRecords(kTypes)) {
    Type type = parseType(record.getString(kTypeText), loc.getContext());
    if (!type || !(isEntryType(type) ||
                   (isa<NoneType>(type) && types.size() < numInputs)))
      return reportDamage(loc, "an entry has the type '" +
                                   record.getString(kTypeText) + "'");
    types.push_back(type);
  }
  if (types.size() < numInputs ||
      types.size() - numInputs != entry.getInteger(kNumResults))
    return reportDamage(loc, "an entry lacks its types");
  return FunctionType::get(loc.getContext(),
                           ArrayRef(types).take_front(numInputs),
                           ArrayRef(types).drop_front(numInputs));
}

/// Every device has the same entries, in one order.
static LogicalResult readEntries(Location loc, const AbiRecord &device,
                                 StringRef prefix, LoweredModule &lowered) {
  ArrayRef<const Backend *> backends = getBackends();
  const auto *backend = llvm::find_if(backends, [&](const Backend *one) {
    return one->getRuntimeDevice() == int32_t(device.getInteger(kDevice));
  });
  if (backend == backends.end())
    return reportDamage(loc, "it has an unknown device");
  for (auto [index, entry] : llvm::enumerate(device.getRecords(kEntries))) {
    if (index == lowered.entries.size()) {
      FailureOr<FunctionType> signature = readSignature(loc, entry);
      if (failed(signature))
        return failure();
      lowered.entries.push_back(
          {entry.getString(kEntryName).str(), *signature,
           parseLocation(loc.getContext(), entry.getString(kEntryLocation)),
           SmallVector<int32_t>(signature->getNumInputs())});
    }
    EntryFacts &facts = lowered.entries[index];
    SmallVector<int32_t> access = entry.getIntegers(kAccess);
    for (auto [all, bits] : llvm::zip(facts.access, access))
      all |= bits;
    auto *function = dyn_cast_if_present<llvm::Function>(entry.get(kFunction));
    if (!function)
      return reportDamage(loc, "an entry lacks its function");
    std::string start = (prefix + ".").str();
    StringRef symbol = function->getName();
    symbol.consume_front(start);
    lowered.reports.push_back({facts.name,
                               facts.loc,
                               (*backend)->getName(),
                               {},
                               start + symbol.str()});
  }
  return success();
}

/// The bundle has a copy of the file, under its own name.
static LogicalResult takeWeights(ModuleOp module, const AbiRecord &record,
                                 StringRef name, LoweredModule &lowered) {
  auto source = module.getLoc()->findInstanceOf<FileLineColRange>();
  SmallString<128> path(llvm::sys::path::parent_path(
      source ? source.getFilename().getValue() : ""));
  llvm::sys::path::append(path, record.getString(kFile));
  if (failed(lowered.weights.open(
          module.getLoc(), path, record.getInteger(kFileBytes),
          {record.getInteger(kDigestLow), record.getInteger(kDigestHigh)})))
    return failure();
  record.set(kFile, llvm::IRBuilder<>(lowered.code->getContext())
                        .CreateGlobalString(getWeightsName(name),
                                            "disc_ral_weights_name", 0,
                                            lowered.code.get()));
  return success();
}

LogicalResult LoweredModule::read(ModuleOp module,
                                  const CompileOptions &options,
                                  StringRef prefix,
                                  llvm::LLVMContext &context) {
  SmallVector<LLVM::GlobalOp> globals = findDescriptors(module);
  Location loc = globals.back().getLoc();
  if (globals.size() > 1)
    return emitError(loc)
           << "a bundle holds one module, but there are the descriptors '"
           << globals[0].getSymName() << "' and '" << globals[1].getSymName()
           << "'";
  code = translateModuleToLLVMIR(module, context, prefix);
  if (!code)
    return failure();
  llvm::GlobalVariable *global = code->getNamedGlobal(globals[0].getSymName());
  global->setName(prefix + "_" DISC_RAL_MODULE_SYMBOL);
  if (getDescriptor(*code) != global)
    return emitError(loc) << "the module has another use for the name '"
                          << prefix << "_" DISC_RAL_MODULE_SYMBOL "'";
  SmallVector<AbiRecord, 0> records = AbiRecord::getAll(global);
  if (failed(checkDescriptor(loc, records)) ||
      failed(checkOptions(module.getLoc(), records[0], options)))
    return failure();
  const AbiRecord &descriptor = records[0];

  machine = createMachine(loc, descriptor);
  if (!machine)
    return failure();
  code->setTargetTriple(machine->getTargetTriple());
  code->setDataLayout(machine->createDataLayout());
  llvm::Type *pointer = llvm::PointerType::get(context, 0);
  auto *type =
      llvm::FunctionType::get(llvm::Type::getInt32Ty(context),
                              {pointer, pointer, pointer}, /*isVarArg=*/false);
  auto *call = dyn_cast<llvm::Function>(
      code->getOrInsertFunction("disc_ral_call", type).getCallee());
  if (!call || !call->isDeclaration() || call->getFunctionType() != type)
    return emitError(module.getLoc(),
                     "the name 'disc_ral_call' is the runtime's, so the module "
                     "may only declare it");

  for (const AbiRecord &device : descriptor.getRecords(kDevices))
    if (failed(readEntries(loc, device, prefix, *this)))
      return failure();
  if (entries.empty())
    return emitError(
        module.getLoc(),
        "the lowered module has no entry; run "
        "'disc-ral-inject-execution-context' before 'disc-ral-to-llvm'");
  SmallVector<AbiRecord, 0> files = descriptor.getRecords(kWeights);
  return files.empty() ? success()
                       : takeWeights(module, files[0], options.name, *this);
}

void LoweredModule::setImportFlags(function_ref<uint32_t(StringRef)> getFlags) {
  llvm::Type *type = llvm::Type::getInt32Ty(code->getContext());
  for (const AbiRecord &device :
       AbiRecord::getAll(getDescriptor(*code))[0].getRecords(kDevices))
    for (const AbiRecord &import : device.getRecords(kImports))
      import.set(kImportFlags,
                 llvm::ConstantInt::get(
                     type, getFlags(import.getString(kImportName))));
}

llvm::StringMap<unsigned> LoweredModule::countCalls() const {
  llvm::StringMap<unsigned> counts;
  for (llvm::User *user : code->getFunction("disc_ral_call")->users()) {
    auto *call = dyn_cast<llvm::CallInst>(user);
    StringRef name;
    if (call && call->arg_size() == 3 &&
        llvm::getConstantStringInfo(call->getArgOperand(1), name))
      ++counts[name];
  }
  return counts;
}
