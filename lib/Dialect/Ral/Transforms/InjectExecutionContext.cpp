//===- InjectExecutionContext.cpp - Entries and the context ---------------===//

#include "disc-ral/Analysis/Transfers.h"
#include "disc-ral/Dialect/Ral/IR/BladeDiscOps.h"
#include "disc-ral/Dialect/Ral/IR/CallNames.h"
#include "disc-ral/Dialect/Ral/IR/Downstream.h"
#include "disc-ral/Dialect/Ral/IR/Names.h"
#include "disc-ral/Dialect/Ral/IR/RuntimeOps.h"
#include "disc-ral/Dialect/Ral/IR/Stored.h"
#include "disc-ral/Dialect/Ral/Transforms/Passes.h"
#include "disc-ral/Support/Structure.h"
#include "disc-ral/Support/Symbols.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_INJECTEXECUTIONCONTEXTPASS
#include "disc-ral/Dialect/Ral/Transforms/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
struct InjectExecutionContextPass
    : disc_ral::impl::InjectExecutionContextPassBase<
          InjectExecutionContextPass> {
  using Base::Base;
  void runOnOperation() override;
  FailureOr<SmallVector<func::FuncOp>> selectEntries();
};
} // namespace

/// The functions that gain a context.
static CallGraph::Functions findInjected(ModuleOp module,
                                         const CallGraph &calls,
                                         ArrayRef<func::FuncOp> entries) {
  CallGraph::Functions injected, pinned = calls.findPinned();
  for (auto function : module.getOps<func::FuncOp>())
    function.walk([&](Operation *op) {
      if (needsRuntime(op) || isDownstreamOp(op))
        injected.insert(function);
    });
  injected.insert_range(entries);
  calls.addCallees(injected);
  injected.remove_if([&](Operation *op) {
    auto function = dyn_cast<func::FuncOp>(op);
    return !function || function.isExternal() || pinned.contains(op);
  });
  calls.addCallers(injected);
  injected.remove_if(
      [](Operation *op) { return getContextArgument(cast<func::FuncOp>(op)); });
  return injected;
}

/// Returns a type of `function` that an entry cannot have, or null.
static Type findForeignType(func::FuncOp function) {
  for (Type type : function.getArgumentTypes())
    if (!isa<ContextType, TensorType>(type) && !isEntryType(type))
      return type;
  for (Type type : function.getResultTypes())
    if (!isa<TensorType>(type) && !isEntryType(type))
      return type;
  return nullptr;
}

FailureOr<SmallVector<func::FuncOp>>
InjectExecutionContextPass::selectEntries() {
  SmallVector<func::FuncOp> candidates;
  llvm::StringSet<> existing;
  for (auto function : getOperation().getOps<func::FuncOp>()) {
    if (EntryAttr entry = getEntry(function))
      existing.insert(entry.getName());
    else if (!function.isExternal() &&
             (entryFuncName.empty()
                  ? function.isPublic() &&
                        !function->hasAttr(kBladeCpuKernelAttr)
                  : getOriginalName(function).getValue() == entryFuncName))
      candidates.push_back(function);
  }
  // A module that has entries has been here before, and its other public
  // functions were left out on purpose.
  if (entryFuncName.empty() ? !existing.empty()
                            : existing.contains(entryFuncName))
    return SmallVector<func::FuncOp>();
  if (!entryFuncName.empty() && candidates.empty())
    return emitError(getOperation().getLoc())
           << "the entry '" << entryFuncName
           << "' is not a function with a body in this module";

  auto entries = llvm::filter_to_vector(
      candidates, [](func::FuncOp f) { return !findForeignType(f); });
  for (func::FuncOp function : candidates) {
    Type type = findForeignType(function);
    if (!type || function->hasAttr(kOriginalAttr))
      continue;
    (entries.empty() ? emitError(function.getLoc())
                     : emitWarning(function.getLoc()))
        << "'" << function.getName() << "' cannot be an entry: " << type
        << " is neither a scalar nor a ranked, strided memref of numbers";
    if (entries.empty())
      return failure();
  }
  return entries;
}

/// Passes the caller's context first at each of `calls`.
static void addContextOperands(ArrayRef<Operation *> calls) {
  for (Operation *call : calls) {
    call->insertOperands(
        0, getContextArgument(call->getParentOfType<func::FuncOp>()));
    auto op = cast<func::CallOp>(call);
    if (ArrayAttr attrs = op.getArgAttrsAttr()) {
      SmallVector<Attribute> shifted{DictionaryAttr::get(op.getContext())};
      llvm::append_range(shifted, attrs);
      op.setArgAttrsAttr(ArrayAttr::get(op.getContext(), shifted));
    }
  }
}

/// Creates the function that receives `inner`'s inputs and sends its results.
static func::FuncOp createWrapper(func::FuncOp inner, StringAttr name,
                                  SymbolTable &symbols) {
  ImplicitLocOpBuilder builder(inner.getLoc(), inner);
  auto wrapper = func::FuncOp::create(
      builder, name,
      builder.getFunctionType(builder.getType<ContextType>(), {}));
  if (DeviceAttr device = getDevice(inner))
    setDevice(wrapper, device);
  symbols.insert(wrapper);
  builder.setInsertionPointToStart(wrapper.addEntryBlock());
  Value context = wrapper.getArgument(0);

  SmallVector<Value> operands;
  int64_t numInputs = 0;
  for (Type type : inner.getArgumentTypes()) {
    if (isa<ContextType>(type)) {
      operands.push_back(context);
      continue;
    }
    Value index = arith::ConstantIndexOp::create(builder, numInputs++);
    operands.push_back(RecvInputOp::create(builder, type, context, index));
  }
  auto call = func::CallOp::create(builder, inner, operands);
  for (OpResult result : call.getResults()) {
    Value index =
        arith::ConstantIndexOp::create(builder, result.getResultNumber());
    SendOutputOp::create(builder, context, index, result);
  }
  func::ReturnOp::create(builder);
  return wrapper;
}

/// Frees `function`'s name for its wrapper.
static void hide(func::FuncOp function, ArrayRef<Operation *> users,
                 SymbolTable &symbols) {
  StringAttr name = getUnusedName(symbols, function.getName() + "_impl");
  symbols.remove(function);
  function.setName(name);
  function.setPrivate();
  function->removeAttr("llvm.emit_c_interface");
  symbols.insert(function);
  for (Operation *user : users) {
    if (auto call = dyn_cast<func::CallOp>(user))
      call.setCallee(name);
    else
      cast<func::ConstantOp>(user).setValue(name);
  }
}

static bool hasTensors(const TransferFinder &finder, func::FuncOp entry) {
  return llvm::any_of(finder.getTransfers(entry), [](const Transfer &t) {
    return isa<TensorType>(t.value.getType());
  });
}

/// A wrapper sends what its function returns last, over any earlier value.
static LogicalResult checkSentOnce(const TransferFinder &finder,
                                   func::FuncOp wrapper) {
  auto numReturned = llvm::range_size(wrapper.getOps<SendOutputOp>());
  for (const Transfer &transfer : finder.getTransfers(wrapper)) {
    std::optional<int64_t> index = transfer.getConstantIndex();
    if (transfer.isInput || wrapper->isAncestor(transfer.op) || !index ||
        uint64_t(*index) >= numReturned)
      continue;
    InFlightDiagnostic error =
        transfer.op->emitOpError()
        << "sends result " << *index << ", which the entry "
        << Attribute(getEntry(wrapper).getName()) << " also returns";
    error.attachNote(wrapper.getLoc())
        << "its returned values are the first results; send from index "
        << numReturned << " on";
    return error;
  }
  return success();
}

void InjectExecutionContextPass::runOnOperation() {
  ModuleOp module = getOperation();
  if (failed(convertStoredAttributes(module)))
    return signalPassFailure();
  SymbolTable symbols(module);
  FailureOr<SmallVector<func::FuncOp>> entries = selectEntries();
  if (failed(entries))
    return signalPassFailure();

  CallGraph calls(symbols);
  CallGraph::Functions injected = findInjected(module, calls, *entries);
  moveKernelsToFront(module);

  Type contextType = ContextType::get(&getContext());
  DenseSet<Operation *> keepsName;
  for (func::FuncOp entry : *entries)
    if (getContextArgument(entry))
      keepsName.insert(entry);
  for (Operation *op : injected)
    (void)cast<func::FuncOp>(op).insertArgument(0, contextType, {},
                                                op->getLoc());
  for (Operation *op : injected)
    addContextOperands(calls.getUses(op));
  for (auto function : module.getOps<func::FuncOp>()) {
    if (Value context = getContextArgument(function))
      function.walk([&](GetContextOp op) {
        op.replaceAllUsesWith(context);
        op.erase();
      });
  }

  SmallVector<func::FuncOp> wrappers;
  for (func::FuncOp &entry : *entries) {
    StringAttr name = entry.getSymNameAttr();
    auto known = EntryAttr::get(&getContext(), getOriginalName(entry), {}, {});
    func::FuncOp original = entry;
    FailureOr<ArrayAttr> names = takeNames(entry);
    if (failed(names))
      return signalPassFailure();
    if (!keepsName.contains(entry)) {
      hide(entry, calls.getUses(entry), symbols);
      entry = createWrapper(entry, name, symbols);
    } else if (!hasEntryType(entry)) {
      entry = createWrapper(
          entry, getUnusedName(symbols, name.getValue() + "_entry"), symbols);
    }
    setEntry(entry, known);
    if (*names)
      entry->setAttr(kNamesAttr, *names);
    if (entry != original)
      wrappers.push_back(entry);
  }

  // Record the types now, while unused inputs are still received. Tensors will
  // change, so theirs are left for the lowering to infer.
  TransferFinder finder(symbols);
  for (func::FuncOp wrapper : wrappers)
    if (failed(checkSentOnce(finder, wrapper)))
      return signalPassFailure();
  for (func::FuncOp entry : *entries) {
    if (hasTensors(finder, entry))
      continue;
    FailureOr<FunctionType> signature = finder.inferSignature(entry);
    if (failed(signature))
      return signalPassFailure();
    setEntry(entry, EntryAttr::get(&getContext(), getEntry(entry).getName(),
                                   *signature, {}));
  }
}
