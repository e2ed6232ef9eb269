//===- Specialize.cpp - A copy of a kernel for its launches' sizes --------===//

#include "Checks.h"
#include "KernelModule.h"
#include "ScalarKernel.h"
#include "disc-ral/Support/Symbols.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_CPUSPECIALIZEPASS
#include "disc-ral/Backends/CPU/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

/// A kernel is compiled for each block size that it is launched with, up to
/// this many; beyond that, once for all.
static constexpr size_t kMaxVariants = 4;

namespace {
/// Launches that share one compilation of their kernel.
struct Variant {
  Extents block, grid;
  /// Empty unless the device is checked.
  SmallVector<int64_t> bufferBytes;
  SmallVector<gpu::LaunchFuncOp> launches;
};

struct CPUSpecializePass
    : disc_ral::impl::CPUSpecializePassBase<CPUSpecializePass> {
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
    Variant own{
        getKnownSizes(launch.getBlockSizeOperandValues(), kMaxCpuBlockSize),
        getKnownSizes(launch.getGridSizeOperandValues(), kMaxCpuGridSize),
        checked ? findBufferBytes(launch) : SmallVector<int64_t>(),
        {launch}};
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

static LogicalResult specialize(KernelModule &module,
                                ArrayRef<gpu::LaunchFuncOp> launches) {
  if (!module.kernels.empty())
    return emitError(module.kernels[0].getLoc())
           << "the kernel '" << module.kernels[0].getFunction()
           << "' is specialized already";
  llvm::MapVector<StringAttr, SmallVector<gpu::LaunchFuncOp>> byKernel;
  for (gpu::LaunchFuncOp launch : launches)
    byKernel[launch.getKernelName()].push_back(launch);

  bool checked = isChecked(module.device);
  auto b = OpBuilder::atBlockBegin(module.op.getBody());
  for (const auto &[name, own] : byKernel) {
    auto kernel = module.symbols.lookup<gpu::GPUFuncOp>(name);
    if (!kernel)
      return emitError(module.symbols.lookup(name)->getLoc())
             << "the kernel '" << name.getValue()
             << "' cannot run on the CPU, which needs it as a 'gpu.func' with "
                "a body; the module has no '"
             << kBlobAttr << "' either";
    Block::iterator place = std::next(kernel->getIterator());
    for (auto [i, variant] : llvm::enumerate(findVariants(own, checked))) {
      StringAttr unique = name;
      if (i != 0) {
        unique =
            getUnusedName(module.symbols, name.getValue() + "." + Twine(i));
        Operation *copy = kernel->clone();
        SymbolTable::setSymbolName(copy, unique);
        module.symbols.insert(copy, place);
      }
      module.kernels.push_back(
          CpuKernelOp::create(b, kernel.getLoc(), unique.getValue(),
                              name.getValue(), variant.block, variant.grid));
      if (checked)
        module.kernels.back().setBufferBytes(variant.bufferBytes);
      for (gpu::LaunchFuncOp launch : variant.launches)
        launch.setKernelAttr(SymbolRefAttr::get(
            module.op.getSymNameAttr(), FlatSymbolRefAttr::get(unique)));
    }
  }
  module.eraseUnusedSymbols();
  return success();
}

void CPUSpecializePass::runOnOperation() {
  ModuleOp host = getOperation();
  SmallVector<gpu::GPUModuleOp> modules = getCpuModules(host);
  if (modules.empty())
    return markAllAnalysesPreserved();
  DenseMap<StringAttr, SmallVector<gpu::LaunchFuncOp>> launches;
  host.walk([&](gpu::LaunchFuncOp launch) {
    if (launch->getParentOfType<ModuleOp>() == host)
      launches[launch.getKernelModuleName()].push_back(launch);
  });

  MachineCache machines;
  for (gpu::GPUModuleOp op : modules) {
    KernelModule module(op);
    ArrayRef<gpu::LaunchFuncOp> own = launches[op.getSymNameAttr()];
    // A bad target is reported here, once for all modules.
    if ((!own.empty() && failed(machines.get(host.getLoc(), module.device))) ||
        failed(specialize(module, own)))
      return signalPassFailure();
  }
}
