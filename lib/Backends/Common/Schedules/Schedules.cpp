//===- Schedules.cpp - From fusions to launches and dispatches ------------===//

#include "Schedules.h"

#include "disc-ral/Support/Symbols.h"

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
class Scheduler {
public:
  Scheduler(ModuleOp module, Schedule schedule)
      : symbols(module), schedule(schedule) {}
  LogicalResult replace(FusionOp op, func::FuncOp caller);

private:
  /// Adds `function` to the module, or returns an equal one that is there.
  func::FuncOp add(OwningOpRef<func::FuncOp> function, func::FuncOp caller);

  SymbolTable symbols;
  Schedule schedule;
  DenseMap<size_t, SmallVector<func::FuncOp, 1>> functions;
  llvm::StringMap<unsigned> counts;
};
} // namespace

func::FuncOp Scheduler::add(OwningOpRef<func::FuncOp> function,
                            func::FuncOp caller) {
  DeviceAttr device = getDevice(caller);
  simplifyMath(*function);
  llvm::hash_code hash = hash_value(function->getFunctionType());
  function->getBody().walk([&](Operation *op) {
    hash = llvm::hash_combine(hash, op->getName(), op->hashProperties());
    // A failure must name its own op.
    if (isa<cf::AssertOp>(op))
      hash = llvm::hash_combine(hash, op->getLoc());
  });
  auto &similar = functions[size_t(hash) >> 1];
  for (func::FuncOp other : similar)
    if (getDevice(other) == device &&
        OperationEquivalence::isRegionEquivalentTo(
            &other.getBody(), &function->getBody(),
            OperationEquivalence::IgnoreLocations))
      return other;

  StringRef kind = function->getName();
  std::string name = (kind + "_" + Twine(counts[kind]++)).str();
  // It is named as the copy that calls it is.
  if (caller->hasAttr(kOriginalAttr))
    name += "_" + device.getName().str();
  function->setName(getUnusedName(symbols, name));
  setDevice(*function, device);
  symbols.insert(similar.emplace_back(function.release()));
  return similar.back();
}

LogicalResult Scheduler::replace(FusionOp op, func::FuncOp caller) {
  Fusion fusion;
  if (failed(fusion.read(op)))
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value size = fusion.sizes.emit(b, fusion.root->capacity), result;
  if (isa<tensor::EmptyOp>(fusion.root->getOp())) {
    result = tensor::EmptyOp::create(b, op.getType(), size);
  } else {
    Scheduled made = schedule(fusion, b);
    func::FuncOp function = add(std::move(made.function), caller);
    result = ComputeOp::create(b, op.getType(), function.getName(),
                               made.operands, size);
  }
  op.replaceAllUsesWith(result);
  fusion.erase();
  return success();
}

FailureOr<bool> disc_ral::scheduleFusions(ModuleOp module,
                                          const Backend &backend,
                                          Schedule schedule) {
  SmallVector<std::pair<FusionOp, func::FuncOp>> fusions;
  for (auto function : module.getOps<func::FuncOp>())
    if (DeviceAttr device = getDevice(function);
        device && &device.getBackend() == &backend)
      for (Block *block : getHostBlocks(function))
        for (auto op : block->getOps<FusionOp>())
          fusions.emplace_back(op, function);
  if (fusions.empty())
    return false;
  Scheduler scheduler(module, schedule);
  for (auto [op, function] : fusions)
    if (failed(scheduler.replace(op, function)))
      return failure();
  return true;
}
