//===- RowElements.h - Elements that the lanes of a warp share ------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CPU_SCHEDULES_ROWELEMENTS_H
#define DISC_RAL_LIB_BACKENDS_CPU_SCHEDULES_ROWELEMENTS_H

#include "Backends/Common/Schedules/Elements.h"
#include "TaskEmitter.h"
#include "Tensor/Rows.h"

namespace mlir::disc_ral {

class RowElements : public Elements {
public:
  /// Without a `lane`, each thread does its reductions alone.
  RowElements(TaskEmitter &e, Node &root, Value lane)
      : Elements(e, root), lane(lane), rowScope(e.getScope()) {}

  /// Tells the `indices` of the root's element that is about to be stored,
  /// where the lanes run along `dimension`.
  void setPlace(ArrayRef<Value> indices, unsigned dimension);

private:
  /// A costly node that a reduction visits, such as a softmax's `exp`, waits in
  /// the root's own row until the same lane needs it again.
  struct Stash {
    Values place;
    unsigned dimension = 0;
    /// The column of a loop over the whole row, while its body is emitted.
    Value sweep;
    KernelEmitter::Scope *scope = nullptr;
    Node *node = nullptr;
    /// The sweep that stores `node`, until it is complete. A reduction that it
    /// needs runs ahead of it.
    KernelEmitter::Scope *filler = nullptr;
  };

  Value produce(Node &node, ArrayRef<Value> indices) override;
  bool isAtColumn(ArrayRef<Value> indices, Value column) const;
  void stashIfCostly(Node &node, ArrayRef<Value> indices, Value element);
  Value reduceRow(Node &node, const RowReduction &row, Values loops);

  Value lane;
  /// Where all lanes of the warp are together.
  KernelEmitter::Scope &rowScope;
  Stash stash;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CPU_SCHEDULES_ROWELEMENTS_H
