//===- MarkLinkedHandlers.cpp - Dispatches to linked handlers -------------===//

#include "disc-ral/Dialect/Ral/IR/CallNames.h"
#include "disc-ral/Dialect/Ral/Transforms/Passes.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_MARKLINKEDHANDLERSPASS
#include "disc-ral/Dialect/Ral/Transforms/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
struct MarkLinkedHandlersPass
    : disc_ral::impl::MarkLinkedHandlersPassBase<MarkLinkedHandlersPass> {
  using Base::Base;
  void runOnOperation() override;
};
} // namespace

void MarkLinkedHandlersPass::runOnOperation() {
  llvm::MapVector<StringRef, HandlerFlags> flags;
  for (const std::string &name : handlers)
    flags[name] = HandlerFlags::linked;
  for (const std::string &name : handlersWithData)
    flags[name] = HandlerFlags::linked | HandlerFlags::has_data;

  llvm::StringSet<> used;
  getOperation().walk([&](DispatchOp op) {
    auto *found = hasCallName(op) ? flags.find(getCallName(op)) : flags.end();
    if (found == flags.end())
      return;
    op.addHandlerFlags(found->second);
    used.insert(found->first);
  });
  for (StringRef name : llvm::make_first_range(flags)) {
    if (used.contains(name))
      continue;
    emitError(getOperation().getLoc())
        << "no dispatch calls the linked handler '" << name << "'";
    return signalPassFailure();
  }
}
