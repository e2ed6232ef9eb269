//===- RowKernel.cpp - Elementwise ops and reductions ---------------------===//

#include "RowElements.h"

using namespace mlir;
using namespace mlir::disc_ral;

static constexpr int64_t kWarpsPerBlock = 4;
/// A longer row is shared between warps, unless it is summed.
static constexpr int64_t kPieceSize = 2048;

namespace {
/// A warp stores a row of a node, or a piece of a long one.
class RowKernel {
public:
  RowKernel(TaskEmitter &e);
  void emit();

private:
  void emitRow(Value row, Value begin, Value end, Value lane);

  TaskEmitter &e;
  Node &node;
  SmallVector<unsigned> rowDims, laneDims;
  Shape rowShape, laneShape;
  /// Without and with the padding.
  Size columns, width;
  int64_t lanes = kLanes;
};
} // namespace

RowKernel::RowKernel(TaskEmitter &e)
    : e(e), node(*e.fusion.root), laneDims(getLaneDimensions(e.graph, node)) {
  for (unsigned i : laneDims)
    laneShape.push_back(node.shape[i]);
  for (auto [i, size] : llvm::enumerate(node.shape)) {
    if (llvm::is_contained(laneDims, i))
      continue;
    rowDims.push_back(i);
    rowShape.push_back(size);
  }
  columns = product(laneShape);
  width = laneDims.size() == 1 ? node.paddedSize : columns;
  if (!node.hasRowReduction && !width.divide(kLanes) &&
      width.divide(kLanes / 2))
    lanes = kLanes / 2;
}

void RowKernel::emitRow(Value row, Value begin, Value end, Value lane) {
  Values indices(node.shape.size());
  for (auto [i, index] : llvm::zip_equal(rowDims, e.split(row, rowShape)))
    indices[i] = index;
  RowElements elements(e, node, lanes == kLanes ? lane : nullptr);
  auto store = [&](Value column) {
    for (auto [i, index] :
         llvm::zip_equal(laneDims, e.split(column, laneShape)))
      indices[i] = index;
    if (laneDims.size() == 1 && node.hasRowReduction)
      elements.setPlace(indices, laneDims[0]);
    Type type = node.getElementType();
    Value element = e.branch(
        width == columns ? nullptr : e.isBelow(column, e.size(columns)), type,
        /*isPinned=*/false, [&] { return Values{elements.get(node, indices)}; },
        [&] { return Values{e.constant(e.getZeroAttr(type))}; })[0];
    memref::StoreOp::create(e, element, e.getBuffer(node),
                            e.address(node.view, indices));
    return Values();
  };
  // The loop's bounds are the same for all lanes, which keeps them together.
  e.loop(begin, end, lanes, {}, [&](Value first, ValueRange) {
    Value column = e.add(first, lane);
    return e.branch(width.divide(lanes) ? nullptr : e.isBelow(column, end), {},
                    /*isPinned=*/false, [&] { return store(column); });
  });
}

void RowKernel::emit() {
  Size pieces =
      node.hasRowReduction ? Size(1) : e.graph.sizes.ceilDiv(width, kPieceSize);
  Size rows = product(rowShape);
  e.launch(rows * pieces, lanes, kWarpsPerBlock, [&](Value task, Value lane) {
    if (pieces == 1)
      return emitRow(task, e.index(0), e.size(width), lane);
    Values digits = e.split(task, {rows, pieces});
    Value begin = e.mul(digits[1], e.index(kPieceSize));
    emitRow(digits[0], begin,
            e.min(e.add(begin, e.index(kPieceSize)), e.size(width)), lane);
  });
}

StringRef disc_ral::emitRowKernel(TaskEmitter &e) {
  RowKernel(e).emit();
  const Node &node = *e.fusion.root;
  return node.hasRowReduction || node.kind == Node::Reduction ? "reduce"
                                                              : "map";
}
