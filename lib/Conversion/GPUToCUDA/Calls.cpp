//===- Calls.cpp - The calls between lowered device functions -------------===//

#include "Calls.h"

#include "Kernels.h"
#include "disc-ral/Support/KernelReports.h"

using namespace mlir;
using namespace mlir::disc_ral;

DeviceCalls::DeviceCalls(gpu::GPUModuleOp module) : indirect(module) {
  SymbolTable symbols(module);
  auto addEdge = [&](Operation *caller, Operation *callee) {
    callers[callee].push_back(caller);
    ++open[caller];
  };
  auto find = [&](StringRef name) -> Operation * {
    auto function = symbols.lookup<LLVM::LLVMFuncOp>(name);
    return function && !function.isExternal() ? function.getOperation()
                                              : nullptr;
  };
  module.walk([&](Operation *op) {
    if (auto address = dyn_cast<LLVM::AddressOfOp>(op)) {
      if (Operation *function = find(address.getGlobalName())) {
        addressed.push_back(function);
        addEdge(indirect, function);
      }
    } else if (auto call = dyn_cast<LLVM::CallOp>(op)) {
      Operation *callee = call.getCallee() ? find(*call.getCallee()) : indirect;
      if (!callee)
        return;
      callees[call] = callee;
      addEdge(call->getParentOfType<LLVM::LLVMFuncOp>(), callee);
    }
  });

  SmallVector<Operation *> ending;
  for (Operation *node : llvm::make_first_range(callers))
    if (!mayRecurse(node))
      ending.push_back(node);
  while (!ending.empty())
    for (Operation *caller : callers.lookup(ending.pop_back_val()))
      if (--open[caller] == 0)
        ending.push_back(caller);
}

void DeviceCalls::addCallers(SetVector<Operation *> &nodes) const {
  for (size_t i = 0; i < nodes.size(); ++i) {
    nodes.insert_range(callers.lookup(nodes[i]));
    if (nodes[i] == indirect)
      nodes.insert_range(addressed);
  }
}

void disc_ral::recordStackFrames(ArrayRef<gpu::LaunchFuncOp> launches,
                                 StringRef log) {
  auto recursing = llvm::filter_to_vector(
      launches, [](Operation *launch) { return launch->hasAttr(kStackAttr); });
  if (recursing.empty())
    return;
  int64_t ofKernel = 0, ofFunctions = 0, largest = 0;
  for (StringRef rest :
       llvm::drop_begin(llvm::split(log, "Function properties for "))) {
    auto [name, figures] = rest.split('\n');
    int64_t bytes = 0;
    figures.ltrim().take_while(llvm::isDigit).getAsInteger(10, bytes);
    if (log.contains(("entry function '" + name + "'").str())) {
      ofKernel = std::max(ofKernel, bytes);
    } else {
      ofFunctions += bytes;
      largest = std::max(largest, bytes);
    }
  }
  // Each architecture has its own frames.
  for (gpu::LaunchFuncOp launch : recursing) {
    auto others = launch->getAttrOfType<DenseI64ArrayAttr>(kStackAttr);
    launch->setAttr(kStackAttr,
                    Builder(launch).getDenseI64ArrayAttr(
                        {std::max(others[0], ofKernel + ofFunctions),
                         std::max(others[1], largest)}));
  }
}
