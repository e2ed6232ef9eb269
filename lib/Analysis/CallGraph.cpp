//===- CallGraph.cpp - Which functions call which -------------------------===//

#include "disc-ral/Analysis/CallGraph.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::disc_ral;

static auto getFunctions(Operation *module) {
  return module->getRegion(0).getOps<FunctionOpInterface>();
}

/// The symbol whose address `op` takes, or null.
static SymbolRefAttr getAddressedName(Operation *op) {
  if (auto constant = dyn_cast<func::ConstantOp>(op))
    return constant.getValueAttr();
  auto address = dyn_cast<LLVM::AddressOfOp>(op);
  return address ? address.getGlobalNameAttr() : nullptr;
}

CallGraph::CallGraph(const SymbolTable &symbols, bool throughPointers)
    : module(symbols.getOp()) {
  auto addEdge = [&](Operation *caller, Operation *callee) {
    callees[caller].push_back(callee);
    callers[callee].push_back(caller);
    ++open[caller];
  };
  auto addUse = [&](SymbolRefAttr name, Operation *use) -> Operation * {
    Operation *function = symbols.lookup(name.getRootReference());
    if (!isa_and_present<FunctionOpInterface>(function))
      return nullptr;
    uses[function].push_back(use);
    return function;
  };
  for (Operation &symbol : module->getRegion(0).getOps()) {
    if (symbol.hasTrait<OpTrait::SymbolTable>())
      continue;
    symbol.walk([&](Operation *op) {
      if (SymbolRefAttr name = getAddressedName(op)) {
        Operation *function = addUse(name, op);
        if (function && addressed.insert(function) && throughPointers)
          addEdge(module, function);
      } else if (isa<func::CallOp, func::CallIndirectOp, LLVM::CallOp>(op)) {
        auto name = dyn_cast<SymbolRefAttr>(
            cast<CallOpInterface>(op).getCallableForCallee());
        if (Operation *callee = name              ? addUse(name, op)
                                : throughPointers ? module
                                                  : nullptr)
          addEdge(&symbol, targets[op] = callee);
      }
    });
  }

  SmallVector<Operation *> ending;
  for (Operation *node : llvm::make_first_range(callers))
    if (!mayRecurse(node))
      ending.push_back(node);
  while (!ending.empty())
    for (Operation *caller : getCallers(ending.pop_back_val()))
      if (--open[caller] == 0)
        ending.push_back(caller);
}

template <typename Edges>
static ArrayRef<Operation *> follow(const Edges &edges, Operation *node) {
  auto found = edges.find(node);
  return found == edges.end() ? ArrayRef<Operation *>() : found->second;
}

ArrayRef<Operation *> CallGraph::getCallees(Operation *node) const {
  return follow(callees, node);
}

ArrayRef<Operation *> CallGraph::getCallers(Operation *node) const {
  return follow(callers, node);
}

ArrayRef<Operation *> CallGraph::getUses(Operation *function) const {
  return follow(uses, function);
}

void CallGraph::addCallees(Functions &nodes) const {
  for (size_t i = 0; i < nodes.size(); ++i)
    nodes.insert_range(getCallees(nodes[i]));
}

void CallGraph::addCallers(Functions &nodes) const {
  for (size_t i = 0; i < nodes.size(); ++i)
    nodes.insert_range(getCallers(nodes[i]));
}

CallGraph::Functions
CallGraph::findReaching(function_ref<bool(Operation *)> matches) const {
  Functions found;
  for (Operation *function : getFunctions(module))
    function->walk([&](Operation *op) {
      if (matches(op))
        found.insert(function);
    });
  addCallers(found);
  return found;
}

CallGraph::Functions CallGraph::findPinned() const {
  Functions pinned = addressed;
  for (Operation *function : getFunctions(module))
    if (llvm::any_of(getUses(function), [](Operation *use) {
          return use->getParentOfType<gpu::LaunchOp>() ||
                 !use->getParentOfType<func::FuncOp>();
        }))
      pinned.insert(function);
  addCallees(pinned);
  return pinned;
}

bool CallGraph::isRecursive(Operation *node) const {
  if (!mayRecurse(node))
    return false;
  Functions reached;
  reached.insert_range(getCallees(node));
  addCallees(reached);
  return reached.contains(node);
}
