//===- RowElements.cpp - Elements that the lanes of a warp share ----------===//

#include "RowElements.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::disc_ral;

Value RowElements::produce(Node &node, ArrayRef<Value> indices) {
  if (&node == stash.node && !stash.filler &&
      (isAtColumn(indices, stash.place[stash.dimension]) ||
       isAtColumn(indices, stash.sweep)))
    return e.load(root.view, indices);
  if (isLoaded(node))
    return Elements::produce(node, indices);
  if (lane && &e.getScope() == &rowScope)
    if (std::optional<RowReduction> row = matchRowReduction(graph, node))
      return reduceRow(node, *row, getLoops(node, indices));
  Value computed = Elements::produce(node, indices);
  stashIfCostly(node, indices, computed);
  return computed;
}

void RowElements::setPlace(ArrayRef<Value> indices, unsigned dimension) {
  stash.place = Values(indices);
  stash.dimension = dimension;
}

bool RowElements::isAtColumn(ArrayRef<Value> indices, Value column) const {
  return llvm::all_of(llvm::seq(indices.size()), [&](size_t i) {
    return indices[i] == (i == stash.dimension ? column : stash.place[i]);
  });
}

void RowElements::stashIfCostly(Node &node, ArrayRef<Value> indices,
                                Value element) {
  auto op = dyn_cast<linalg::GenericOp>(node.getOp());
  if (stash.node || stash.scope != &e.getScope() || !op ||
      node.kind != Node::Map || node.shape != root.shape ||
      node.getElementType() != root.getElementType() ||
      !isAtColumn(indices, stash.sweep) || graph.getLiveUses(node).size() < 2 ||
      llvm::none_of(*op.getBody(), [](Operation &nested) {
        return isa<math::MathDialect>(nested.getDialect());
      }))
    return;
  memref::StoreOp::create(e, element, e.getBuffer(root),
                          e.address(root.view, indices));
  stash.node = &node;
  stash.filler = stash.scope;
}

/// Each lane takes every 32nd element, and then the lanes are combined.
Value RowElements::reduceRow(Node &node, const RowReduction &row,
                             Values loops) {
  auto op = cast<linalg::GenericOp>(node.getOp());
  Size size = graph.getLoopSizes(op)[row.loop];
  SmallVector<unsigned> others = getReducedLoops(op, 0);
  llvm::erase(others, row.loop);
  bool isSweep = !stash.place.empty() && others.empty() &&
                 size == root.shape[stash.dimension];
  auto visit = [&](ValueRange running) {
    llvm::SaveAndRestore column(stash.sweep,
                                isSweep ? loops[row.loop] : nullptr);
    llvm::SaveAndRestore scope(stash.scope, isSweep ? &e.getScope() : nullptr);
    Values next = accumulate(op, loops, running);
    if (stash.filler == stash.scope)
      stash.filler = nullptr;
    return next;
  };
  auto visitRow = [&](ValueRange running) {
    return e.loop(
        e.index(0), e.size(size), kLanes, running,
        [&](Value first, ValueRange carried) {
          Value column = loops[row.loop] = e.add(first, lane);
          return e.branch(
              size.divide(kLanes) ? nullptr : e.isBelow(column, e.size(size)),
              carried.getTypes(), /*isPinned=*/false,
              [&] { return visit(carried); }, [&] { return Values(carried); });
        });
  };
  Value part = reduce(op, others, loops, getNeutral(node), visitRow)[0];
  return finish(node, loops,
                gpu::SubgroupReduceOp::create(e, part, row.kind,
                                              /*uniform=*/true, std::nullopt));
}
