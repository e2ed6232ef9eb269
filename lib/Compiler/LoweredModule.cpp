//===- LoweredModule.cpp - Input that is lowered already ------------------===//

#include "LoweredModule.h"

#include "CompiledDescriptor.h"
#include "disc-ral/Backends/Backend.h"
#include "disc-ral/Backends/Passes.h"
#include "disc-ral/Compiler/Lowered.h"
#include "disc-ral/Dialect/Ral/IR/CallNames.h"
#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::disc_ral;

using Descriptor = disc_ral_module_descriptor_t;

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

/// The `count` structs at `first`, or none if that is null.
template <typename T>
static ArrayRef<T> getRecords(const T *first, size_t count) {
  return {first, first ? count : 0};
}

static ArrayRef<disc_ral_device_code_t> getDevices(const Descriptor &module) {
  return getRecords(module.devices, module.num_devices);
}

static LogicalResult checkDescriptor(Location loc,
                                     const CompiledDescriptor &compiled) {
  const Descriptor &descriptor = compiled.get();
  if (descriptor.magic != DISC_RAL_MODULE_MAGIC)
    return reportDamage(loc, "it lacks the magic number");
  if (descriptor.abi_version != DISC_RAL_ABI_VERSION)
    return emitError(loc) << "the module was lowered for ABI "
                          << descriptor.abi_version
                          << ", but this compiler has ABI "
                          << DISC_RAL_ABI_VERSION << "; lower it again";
  if (!compiled.isWhole() || !compiled.getTarget(descriptor.names))
    return reportDamage(loc, "its records cannot be read");
  return success();
}

static LogicalResult checkOptions(Location loc, const Descriptor &descriptor,
                                  CompileOptions options) {
  // It knows the back ends, and no op of the module has loaded it.
  loc.getContext()->loadDialect<RalDialect>();
  for (const std::string &name : options.devices) {
    const Backend *backend =
        findBackend(loc.getContext(), name, [&] { return emitError(loc); });
    if (!backend)
      return failure();
    if (llvm::none_of(getDevices(descriptor), [&](const auto &code) {
          return code.device == backend->getRuntimeDevice();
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
  options.embedWeights &= descriptor.weights != nullptr;
  if (llvm::Triple::normalize(options.target.triple) ==
      StringRef(descriptor.triple))
    options.target.triple.clear();
  if (options.target.cpu == StringRef(descriptor.cpu))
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
createMachine(Location loc, const Descriptor &descriptor) {
  HostTarget target{StringRef(descriptor.triple).str(),
                    StringRef(descriptor.cpu).str(), ""};
  std::unique_ptr<llvm::TargetMachine> plain = target.createMachine(loc);
  if (!plain)
    return nullptr;
  SmallVector<StringRef> wanted,
      usual = getCheckedFeatures(*plain->getMCSubtargetInfo());
  StringRef(descriptor.features)
      .split(wanted, ',', /*MaxSplit=*/-1,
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
                                             const disc_ral_entry_t &entry) {
  SmallVector<Type> types;
  uint64_t numInputs = entry.num_inputs;
  for (const disc_ral_type_t &record :
       getRecords(entry.types, entry.num_inputs + entry.num_results)) {
    StringRef text = record.text;
    Type type = parseType(text, loc.getContext());
    if (!type || !(isEntryType(type) ||
                   (isa<NoneType>(type) && types.size() < numInputs)))
      return reportDamage(loc, "an entry has the type '" + text + "'");
    types.push_back(type);
  }
  if (types.size() < numInputs || types.size() - numInputs != entry.num_results)
    return reportDamage(loc, "an entry lacks its types");
  return FunctionType::get(loc.getContext(),
                           ArrayRef(types).take_front(numInputs),
                           ArrayRef(types).drop_front(numInputs));
}

/// Every device has the same entries, in one order.
static LogicalResult readEntries(Location loc, CompiledDescriptor &compiled,
                                 const disc_ral_device_code_t &device,
                                 StringRef prefix, LoweredModule &lowered) {
  ArrayRef<const Backend *> backends = getBackends();
  const auto *backend = llvm::find_if(backends, [&](const Backend *one) {
    return one->getRuntimeDevice() == device.device;
  });
  if (backend == backends.end())
    return reportDamage(loc, "it has an unknown device");
  for (auto [index, entry] :
       llvm::enumerate(getRecords(device.entries, device.num_entries))) {
    if (index == lowered.entries.size()) {
      FailureOr<FunctionType> signature = readSignature(loc, entry);
      if (failed(signature))
        return failure();
      lowered.entries.push_back(
          {StringRef(entry.name).str(),
           *signature,
           parseLocation(loc.getContext(), entry.location),
           SmallVector<int32_t>(signature->getNumInputs()),
           {}});
      for (const disc_ral_type_t &type :
           getRecords(entry.types, entry.num_inputs + entry.num_results))
        lowered.entries.back().valueNames.push_back(StringRef(type.name).str());
    }
    EntryFacts &facts = lowered.entries[index];
    SmallVector<int32_t> access =
        compiled.getIntegers(entry.access, facts.access.size());
    for (auto [all, bits] : llvm::zip(facts.access, access))
      all |= bits;
    llvm::GlobalValue *function = entry.body
                                      ? compiled.getTarget(entry.body)
                                      : compiled.getTarget(entry.function);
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
static LogicalResult takeWeights(ModuleOp module, CompiledDescriptor &compiled,
                                 StringRef name, LoweredModule &lowered) {
  const disc_ral_weights_t &record = *compiled.get().weights;
  auto source = module.getLoc()->findInstanceOf<FileLineColRange>();
  SmallString<128> path(llvm::sys::path::parent_path(
      source ? source.getFilename().getValue() : ""));
  llvm::sys::path::append(path, StringRef(record.file));
  if (failed(lowered.weights.open(module.getLoc(), path, record.bytes,
                                  {record.digest_low, record.digest_high})))
    return failure();
  if (!compiled.setString(record.file, getWeightsName(name)))
    return reportDamage(module.getLoc(), "its weights lack their name");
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
  CompiledDescriptor compiled(*global);
  const Descriptor &descriptor = compiled.get();
  if (failed(checkDescriptor(loc, compiled)) ||
      failed(checkOptions(module.getLoc(), descriptor, options)))
    return failure();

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

  for (const disc_ral_device_code_t &device : getDevices(descriptor))
    if (failed(readEntries(loc, compiled, device, prefix, *this)))
      return failure();
  if (entries.empty())
    return emitError(
        module.getLoc(),
        "the lowered module has no entry; run "
        "'disc-ral-inject-execution-context' before 'disc-ral-to-llvm', while "
        "each entry is still a public 'func.func'");
  return descriptor.weights ? takeWeights(module, compiled, options.name, *this)
                            : success();
}

void LoweredModule::setImportFlags(function_ref<uint32_t(StringRef)> getFlags) {
  CompiledDescriptor compiled(*getDescriptor(*code));
  SmallVector<std::pair<const uint32_t *, uint32_t>> flags;
  for (const disc_ral_device_code_t &device : getDevices(compiled.get()))
    for (const disc_ral_import_t &import :
         getRecords(device.imports, device.num_imports))
      flags.emplace_back(&import.flags, getFlags(import.name));
  compiled.setNumbers(flags);
}

llvm::StringMap<unsigned> LoweredModule::countCalls() const {
  llvm::StringMap<unsigned> counts;
  for (llvm::User *user : code->getFunction("disc_ral_call")->users()) {
    auto *call = dyn_cast<llvm::CallInst>(user);
    StringRef name;
    // The lowering gives a name a function, which the code calls.
    if (call && call->arg_size() == 3 &&
        llvm::getConstantStringInfo(call->getArgOperand(1), name))
      counts[name] += call->getFunction()->getNumUses();
  }
  return counts;
}
