//===- MoveToHost.cpp - Emitted kernels as functions of the host ----------===//

#include "KernelModule.h"
#include "disc-ral/Support/Symbols.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_CPUMOVETOHOSTPASS
#include "disc-ral/Backends/CPU/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
/// Moves symbols of one `gpu.module`, each once.
class Mover {
public:
  Mover(KernelModule &module, SymbolTable &host) : module(module), host(host) {}
  void moveKernel(CpuKernelOp kernel);

private:
  /// Moves `name` to `place`, and what it uses in front of the module. Returns
  /// the host's name for it.
  StringAttr move(StringAttr name, Block::iterator place);

  KernelModule &module;
  SymbolTable &host;
  DenseMap<StringAttr, StringAttr> moved;
};

struct CPUMoveToHostPass
    : disc_ral::impl::CPUMoveToHostPassBase<CPUMoveToHostPass> {
  void runOnOperation() override;
};
} // namespace

StringAttr Mover::move(StringAttr name, Block::iterator place) {
  if (StringAttr known = moved.lookup(name))
    return known;
  Operation *symbol = module.symbols.lookup(name);
  auto function = dyn_cast<LLVM::LLVMFuncOp>(symbol);
  if (function && function.isExternal())
    return declareLibraryFunction(host, name, function.getFunctionType())
        .getSymNameAttr();

  StringAttr unique =
      getUnusedName(host, module.op.getName() + "_" + name.getValue());
  moved[name] = unique;
  module.symbols.remove(symbol);
  symbol->remove();
  SymbolTable::setSymbolName(symbol, unique);
  host.insert(symbol, place);
  if (auto global = dyn_cast<LLVM::GlobalOp>(symbol);
      global && (global.getValueOrNull() || global.getInitializerBlock()))
    global.setLinkage(LLVM::Linkage::Internal);

  auto moveUsed = [&](FlatSymbolRefAttr used) {
    return move(used.getAttr(), module.op->getIterator()).getValue();
  };
  symbol->walk([&](Operation *op) {
    if (auto address = dyn_cast<LLVM::AddressOfOp>(op))
      address.setGlobalName(moveUsed(address.getGlobalNameAttr()));
    else if (auto call = dyn_cast<LLVM::CallOp>(op); call && call.getCallee())
      call.setCallee(moveUsed(call.getCalleeAttr()));
  });
  return unique;
}

void Mover::moveKernel(CpuKernelOp kernel) {
  Block *body = module.op->getBlock();
  auto b = OpBuilder::atBlockEnd(body);
  auto record = KernelOp::create(
      b, kernel.getLoc(),
      SymbolRefAttr::get(module.op.getSymNameAttr(), kernel.getFunctionAttr()),
      getSourceName(module.op, kernel.getOriginal()));
  auto moveToEnd = [&](Attribute name) {
    return FlatSymbolRefAttr::get(
        move(cast<FlatSymbolRefAttr>(name).getAttr(), body->end()));
  };
  SmallVector<Attribute> plans, runs;
  for (auto [plan, run] :
       llvm::zip_equal(kernel.getPlansAttr(), kernel.getRunsAttr())) {
    runs.push_back(moveToEnd(run));
    plans.push_back(moveToEnd(plan));
  }
  record.setPlansAttr(b.getArrayAttr(plans));
  record.setRunsAttr(b.getArrayAttr(runs));
  record.setBlock(llvm::to_vector_of<int32_t>(kernel.getBlock()));
  record.setFiguresAttr(kernel.getFiguresAttr());
}

void CPUMoveToHostPass::runOnOperation() {
  SmallVector<gpu::GPUModuleOp> modules = getCpuModules(getOperation());
  if (modules.empty())
    return markAllAnalysesPreserved();
  SymbolTable host(getOperation());
  for (gpu::GPUModuleOp op : modules) {
    KernelModule module(op);
    if (failed(module.require(CpuKernelForm::Emitted)))
      return signalPassFailure();
    Mover mover(module, host);
    DenseSet<Operation *> declarations;
    for (CpuKernelOp kernel : module.kernels) {
      mover.moveKernel(kernel);
      declarations.insert(module.getFunction<LLVM::LLVMFuncOp>(kernel));
    }
    for (Operation &rest : llvm::make_early_inc_range(*op.getBody())) {
      if (declarations.contains(&rest))
        continue;
      rest.dropAllUses();
      rest.erase();
    }
    op->removeAttr(kDeviceAttr);
  }
}
