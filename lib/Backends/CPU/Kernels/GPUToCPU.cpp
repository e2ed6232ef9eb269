//===- GPUToCPU.cpp - Kernels as vectorised host functions ----------------===//

#include "Checks.h"
#include "KernelFunctions.h"
#include "disc-ral/Backends/CPU/Passes.h"
#include "disc-ral/Support/HostTarget.h"
#include "disc-ral/Support/Symbols.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/MC/MCSubtargetInfo.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_GPUTOCPUPASS
#include "disc-ral/Backends/CPU/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

/// A kernel is compiled for each block size that it is launched with, up to
/// this many; beyond that, once for all.
static constexpr size_t kMaxVariants = 4;

namespace {
/// Launches that share one compilation of their kernel.
struct Variant : KernelOptions {
  SmallVector<gpu::LaunchFuncOp> launches;
};

/// The base target, and then the levels.
using Machines = SmallVector<std::unique_ptr<llvm::TargetMachine>>;

/// Compiles the kernels of one `gpu.module` into the host module.
class ModuleCompiler {
public:
  ModuleCompiler(gpu::GPUModuleOp module, SymbolTable &host,
                 StringTable &strings, const Machines &machines, bool checked)
      : module(module), symbols(module), host(host), strings(strings),
        machines(machines), checked(checked) {}
  LogicalResult compile(ArrayRef<gpu::LaunchFuncOp> launches);

private:
  LogicalResult compile(gpu::GPUFuncOp kernel, const Variant &variant,
                        KernelOp record);
  void importSymbols(Operation *root, const SymbolTable &flattened,
                     DenseMap<StringAttr, StringAttr> &local);

  gpu::GPUModuleOp module;
  SymbolTable symbols;
  SymbolTable &host;
  StringTable &strings;
  const Machines &machines;
  bool checked;
  /// The host's names for the module's symbols, which its kernels share at
  /// every level. A kernel passes only scalars to a function, so the base
  /// target's code serves them all.
  DenseMap<StringAttr, StringAttr> imported;
};

struct GPUToCPUPass : disc_ral::impl::GPUToCPUPassBase<GPUToCPUPass> {
  using Base::Base;
  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    registry.insert<affine::AffineDialect>();
  }
  void runOnOperation() override;
};
} // namespace

/// Sizes that the runtime will refuse count as unknown.
static Extents getKnownSizes(gpu::KernelDim3 sizes, int64_t limit) {
  Extents known;
  for (auto [size, value] :
       llvm::zip_equal(known, std::array{sizes.x, sizes.y, sizes.z})) {
    size = getConstantIntValue(value).value_or(0);
    size = size > 0 && size <= limit ? size : 0;
  }
  return known;
}

static void merge(Variant &into, const Variant &other) {
  for (unsigned axis = 0; axis < 3; ++axis) {
    into.block[axis] *= into.block[axis] == other.block[axis];
    into.grid[axis] *= into.grid[axis] == other.grid[axis];
  }
  for (auto [own, theirs] :
       llvm::zip_equal(into.bufferBytes, other.bufferBytes))
    own = own < 0 || theirs < 0 ? -1 : std::max(own, theirs);
  llvm::append_range(into.launches, other.launches);
}

static SmallVector<Variant> findVariants(ArrayRef<gpu::LaunchFuncOp> launches,
                                         bool checked) {
  SmallVector<Variant> variants;
  bool tooMany = false;
  for (gpu::LaunchFuncOp launch : launches) {
    Variant own{{getKnownSizes(launch.getBlockSizeOperandValues(), 1024),
                 getKnownSizes(launch.getGridSizeOperandValues(), INT32_MAX),
                 checked},
                {launch}};
    if (checked)
      own.bufferBytes = findBufferBytes(launch);
    auto *same = llvm::find_if(variants, [&](const Variant &variant) {
      return tooMany || (variant.block == own.block &&
                         variant.bufferBytes == own.bufferBytes);
    });
    if (same != variants.end()) {
      merge(*same, own);
      continue;
    }
    variants.push_back(own);
    tooMany = variants.size() > kMaxVariants;
    while (tooMany && variants.size() > 1)
      merge(variants.front(), variants.pop_back_val());
  }
  return variants;
}

/// Gives the host a copy of each symbol of `flattened` that `root` uses.
void ModuleCompiler::importSymbols(Operation *root,
                                   const SymbolTable &flattened,
                                   DenseMap<StringAttr, StringAttr> &local) {
  auto import = [&](FlatSymbolRefAttr reference) {
    StringAttr name = reference.getAttr();
    Operation *original = flattened.lookup(name);
    auto function = dyn_cast<LLVM::LLVMFuncOp>(original);
    if (function && function.isExternal())
      return declareLibraryFunction(host, name, function.getFunctionType())
          .getSymNameAttr();
    auto &names = symbols.lookup(name) ? imported : local;
    if (StringAttr known = names.lookup(name))
      return known;

    Operation *copy = original->clone();
    StringAttr unique =
        getUnusedName(host, module.getName() + "_" + name.getValue());
    SymbolTable::setSymbolName(copy, unique);
    host.insert(copy, module->getIterator());
    names[name] = unique;
    if (auto global = dyn_cast<LLVM::GlobalOp>(copy);
        global && (global.getValueOrNull() || global.getInitializerBlock()))
      global.setLinkage(LLVM::Linkage::Internal);
    importSymbols(copy, flattened, local);
    return unique;
  };
  root->walk([&](Operation *op) {
    if (auto address = dyn_cast<LLVM::AddressOfOp>(op))
      address.setGlobalName(import(address.getGlobalNameAttr()));
    else if (auto call = dyn_cast<LLVM::CallOp>(op); call && call.getCallee())
      call.setCallee(import(call.getCalleeAttr()).getValue());
  });
}

static DictionaryAttr describe(Builder &b, const KernelReport &report) {
  return b.getDictionaryAttr(
      {b.getNamedAttr("vector_width", b.getI64IntegerAttr(report.vectorWidth)),
       b.getNamedAttr("gathers", b.getI64IntegerAttr(report.gathers)),
       b.getNamedAttr("scalarized_ops",
                      b.getI64IntegerAttr(report.scalarizedOps))});
}

static LLVM::TargetFeaturesAttr
listFeatures(MLIRContext *context, const llvm::TargetMachine &machine) {
  SmallVector<StringAttr> features;
  for (const llvm::SubtargetFeatureKV &feature :
       machine.getMCSubtargetInfo()->getEnabledProcessorFeatures())
    features.push_back(StringAttr::get(context, Twine("+") + feature.Key));
  return LLVM::TargetFeaturesAttr::get(context, features);
}

LogicalResult ModuleCompiler::compile(gpu::GPUFuncOp kernel,
                                      const Variant &variant, KernelOp record) {
  llvm::DataLayout layout = machines[0]->createDataLayout();
  OwningOpRef<ModuleOp> flat = flatten(kernel, symbols, variant, layout);
  if (!flat)
    return failure();
  SymbolTable flattened(*flat);
  DenseMap<StringAttr, StringAttr> local;
  Builder b(kernel);
  SmallVector<Attribute> plans, runs;
  for (auto [i, machine] : llvm::enumerate(machines)) {
    FailureOr<ScalarKernel> scalar =
        scalarize(flattened.lookup<LLVM::LLVMFuncOp>(kernel.getName()), layout);
    if (failed(scalar))
      return failure();
    scalar->block = variant.block;
    scalar->grid = variant.grid;
    scalar->checked = checked;
    importSymbols(*scalar->function, flattened, local);

    std::string name = (module.getName() + "_" + kernel.getName()).str();
    if (i != 0)
      name += "_" + toIdentifier(machine->getTargetCPU());
    FailureOr<KernelFunctions> functions =
        emitKernelFunctions(*scalar, host, strings, name, *machine);
    if (failed(functions))
      return failure();
    plans.push_back(SymbolRefAttr::get(functions->plan));
    runs.push_back(SymbolRefAttr::get(functions->run));
    if (i == 0) {
      record.setFiguresAttr(describe(b, functions->report));
      continue;
    }
    // A function that lists no features gets those of the base target.
    for (LLVM::LLVMFuncOp function : {functions->plan, functions->run})
      function.setTargetFeaturesAttr(listFeatures(b.getContext(), *machine));
  }
  record.setPlansAttr(b.getArrayAttr(plans));
  record.setRunsAttr(b.getArrayAttr(runs));
  record.setBlock(llvm::to_vector_of<int32_t>(variant.block));
  return success();
}

LogicalResult ModuleCompiler::compile(ArrayRef<gpu::LaunchFuncOp> launches) {
  llvm::MapVector<StringAttr, SmallVector<gpu::LaunchFuncOp>> byKernel;
  for (gpu::LaunchFuncOp launch : launches)
    byKernel[launch.getKernelName()].push_back(launch);

  Block declarations;
  auto b = OpBuilder::atBlockEnd(module.getBody());
  b.setInsertionPointToEnd(&declarations);
  for (const auto &[name, own] : byKernel) {
    auto kernel = symbols.lookup<gpu::GPUFuncOp>(name);
    if (!kernel)
      return emitError(symbols.lookup(name)->getLoc())
             << "the kernel '" << name.getValue()
             << "' cannot run on the CPU, which needs it as a 'gpu.func' with "
                "a "
                "body; the module has no '"
             << kBlobAttr << "' either";
    for (auto [i, variant] : llvm::enumerate(findVariants(own, checked))) {
      StringAttr unique =
          i == 0 ? name
                 : getUnusedName(symbols, name.getValue() + "." + Twine(i));
      auto declaration = LLVM::LLVMFuncOp::create(
          b, kernel.getLoc(), unique,
          LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(), {}));
      declaration->setAttr(gpu::GPUDialect::getKernelFuncAttrName(),
                           b.getUnitAttr());
      auto reference = SymbolRefAttr::get(module.getSymNameAttr(),
                                          FlatSymbolRefAttr::get(unique));
      auto end = OpBuilder::atBlockEnd(module->getBlock());
      if (failed(compile(kernel, variant,
                         KernelOp::create(end, kernel.getLoc(), reference,
                                          getSourceName(module, name)))))
        return failure();
      for (gpu::LaunchFuncOp launch : variant.launches)
        launch.setKernelAttr(reference);
    }
  }
  module.getBody()->clear();
  module.getBody()->getOperations().splice(module.getBody()->end(),
                                           declarations.getOperations());
  module->removeAttr(kDeviceAttr);
  return success();
}

void GPUToCPUPass::runOnOperation() {
  ModuleOp module = getOperation();
  SymbolTable symbols(module);
  llvm::MapVector<Operation *, SmallVector<gpu::LaunchFuncOp>> launches;
  bool hasLaunch = false;
  module.walk([&](gpu::LaunchFuncOp launch) {
    hasLaunch = true;
    Operation *container = symbols.lookup(launch.getKernelModuleName());
    if (container && getKernelBackend(container) == &getCpuBackend())
      launches[container].push_back(launch);
  });
  if (launches.empty() && hasLaunch && (checked || !levels.empty())) {
    emitError(module.getLoc())
        << (checked ? "checked mode is" : "target levels are")
        << " for CPU kernels, but cpu is not among the devices";
    return signalPassFailure();
  }
  if (launches.empty())
    return markAllAnalysesPreserved();

  Machines machines;
  machines.push_back(
      HostTarget{triple, cpu, features}.createMachine(module.getLoc()));
  if (!machines[0])
    return signalPassFailure();
  const llvm::Triple &resolved = machines[0]->getTargetTriple();
  if (!resolved.isLittleEndian()) {
    emitError(module.getLoc(), "the CPU device needs a little-endian target");
    return signalPassFailure();
  }
  for (const std::string &level : levels)
    if (!machines.emplace_back(
            HostTarget{resolved.str(), level, ""}.createMachine(
                module.getLoc())))
      return signalPassFailure();
  StringTable strings(symbols);
  for (const auto &[container, own] : launches)
    if (failed(ModuleCompiler(cast<gpu::GPUModuleOp>(container), symbols,
                              strings, machines, checked)
                   .compile(own)))
      return signalPassFailure();
}
