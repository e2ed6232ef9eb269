//===- Transfers.cpp - An entry's inputs and results ----------------------===//

#include "disc-ral/Analysis/Transfers.h"

#include "disc-ral-c/module.h"
#include "disc-ral/Dialect/Ral/IR/CallNames.h"
#include "disc-ral/Dialect/Ral/IR/CallOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// Far above any real signature; it keeps a stray index from sizing a table.
static constexpr int64_t kMaxTransfers = 65536;

std::optional<Transfer> Transfer::match(Operation *op) {
  auto dispatch = dyn_cast<DispatchOp>(op);
  StringRef target = dispatch ? dispatch.getCallTargetName() : "";
  if (auto call = dyn_cast<CallOp>(op))
    target = call.getCallee();
  if (isa<RecvInputOp>(op) || target == DISC_RAL_TARGET_RECV_INPUT)
    return Transfer{op, true, op->getOperand(1), op->getResult(0)};
  if (isa<SendOutputOp>(op) || target == DISC_RAL_TARGET_SEND_OUTPUT)
    return Transfer{op, false, op->getOperand(1), op->getOperand(2)};
  return std::nullopt;
}

std::optional<int64_t> Transfer::getConstantIndex() const {
  return getConstantIntValue(index);
}

TransferFinder::TransferFinder(const SymbolTable &symbols) : calls(symbols) {
  transferring = calls.findReaching([&](Operation *op) {
    std::optional<Transfer> transfer = Transfer::match(op);
    if (transfer)
      ownTransfers[op->getParentOfType<FunctionOpInterface>()].push_back(
          *transfer);
    return transfer.has_value();
  });
}

SmallVector<Transfer>
TransferFinder::getTransfers(func::FuncOp function) const {
  SmallVector<Transfer> transfers;
  SetVector<Operation *> reached;
  reached.insert(function);
  for (size_t i = 0; i < reached.size(); ++i) {
    llvm::append_range(transfers, ownTransfers.lookup(reached[i]));
    for (Operation *callee : calls.getCallees(reached[i]))
      if (transferring.contains(callee))
        reached.insert(callee);
  }
  return transfers;
}

FailureOr<FunctionType>
TransferFinder::inferSignature(func::FuncOp function) const {
  Type none = NoneType::get(function.getContext());
  SmallVector<Type> inputs, results;
  for (const Transfer &transfer : getTransfers(function)) {
    Operation *op = transfer.op;
    std::optional<int64_t> index = transfer.getConstantIndex();
    if (!index || *index >= kMaxTransfers)
      return op->emitOpError()
             << "needs a constant index below " << kMaxTransfers
             << ", to give the entry '" << function.getName() << "' its type";
    Type type = transfer.value.getType();
    if (!isEntryType(type))
      return op->emitOpError()
             << "passes a " << type << "; bufferize the program first";
    SmallVector<Type> &types = transfer.isInput ? inputs : results;
    if (*index >= static_cast<int64_t>(types.size()))
      types.resize(*index + 1, none);
    if (types[*index] != none && types[*index] != type)
      return op->emitOpError()
             << "gives " << (transfer.isInput ? "input " : "result ") << *index
             << " of '" << function.getName() << "' the type " << type
             << ", but elsewhere it is " << types[*index];
    types[*index] = type;
  }
  if (auto *gap = llvm::find(results, none); gap != results.end())
    return emitError(function.getLoc())
           << "the entry '" << function.getName() << "' sends result "
           << results.size() - 1 << ", but never result "
           << gap - results.begin();
  return FunctionType::get(function.getContext(), inputs, results);
}

bool disc_ral::hasEntryType(func::FuncOp function) {
  return function.getNumArguments() == 1 && function.getNumResults() == 0 &&
         isa<ContextType>(function.getArgumentTypes()[0]);
}
