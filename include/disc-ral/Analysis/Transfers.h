//===- Transfers.h - An entry's inputs and results ------------------------===//

#ifndef DISC_RAL_ANALYSIS_TRANSFERS_H
#define DISC_RAL_ANALYSIS_TRANSFERS_H

#include "disc-ral/Analysis/CallGraph.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <optional>

namespace mlir::disc_ral {

/// One input received or result sent, by the op or by its dispatch form.
struct Transfer {
  Operation *op;
  bool isInput;
  Value index;
  Value value;

  static std::optional<Transfer> match(Operation *op);
  std::optional<int64_t> getConstantIndex() const;
};

/// Finds the transfers of functions, through their calls.
class TransferFinder {
public:
  explicit TransferFinder(const SymbolTable &symbols);

  /// The transfers in `function` and in all that it calls.
  SmallVector<Transfer> getTransfers(func::FuncOp function) const;

  /// The inputs and results of the entry `function`, with `none` for a gap.
  /// Reports an index that is not constant, or that has two types.
  FailureOr<FunctionType> inferSignature(func::FuncOp function) const;

private:
  DenseMap<Operation *, SmallVector<Transfer>> ownTransfers;
  CallGraph calls;
  /// So that entries which share a deep call graph do not each walk it.
  CallGraph::Functions transferring;
};

/// Whether `function` has the type `(!disc_ral.context) -> ()`.
bool hasEntryType(func::FuncOp function);

} // namespace mlir::disc_ral

#endif // DISC_RAL_ANALYSIS_TRANSFERS_H
