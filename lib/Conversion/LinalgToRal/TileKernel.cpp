//===- TileKernel.cpp - Matmuls and convolutions as kernels ---------------===//
//
// A warp keeps a tile of results in registers. Its lanes are adjacent columns,
// so on the CPU each step loads a few vectors of the right operand, broadcasts
// a few elements of the left one, and multiplies each by each. A convolution is
// the same, with the pixels as rows.
//
//===----------------------------------------------------------------------===//

#include "Constants.h"
#include "KernelEmitter.h"

using namespace mlir;
using namespace mlir::disc_ral;
using Loop = Contraction::Loop;

/// Weights that are no larger stay in a core's cache while it takes all rows.
static constexpr int64_t kCachedWeightBytes = 256 * 1024;
/// How many tiles share the prefetching of a panel.
static constexpr int64_t kFetchParts = 8;

namespace {
class TileKernel {
public:
  TileKernel(KernelEmitter &e, Node &node)
      : e(e), node(node), c(*node.contraction), tile(c.tile),
        type(c.op.getBody()->getArgument(0).getType()), outer(c.outer),
        sums(c.sums) {}
  void emit();

private:
  void prepareRightOperand();
  void emitTile(Value outerIndex, Value panel, Value rowTile, Value lane);
  Values sum(ArrayRef<Loop> loops, Value leftAt, Value rightAt, Value fetched,
             ValueRange running);
  void finish(Value sum, Values loops);

  KernelEmitter &e;
  Node &node;
  Contraction &c;
  Target::Tile tile;
  Type type;
  /// As the contraction's, with the strides of the packed weights.
  SmallVector<Loop> outer, sums;
  Size rightOffset, panelStride, panels, rows;
  bool isCached = true;
  Value left, right, bias;
  /// Where the tile starts to prefetch, or null.
  Value ahead;
  /// Where each of the tile's rows starts in the left operand.
  Values rowStarts;
};
} // namespace

static Shape collect(ArrayRef<Loop> loops, Size Loop::*field) {
  return llvm::map_to_vector<4>(loops,
                                [&](const Loop &loop) { return loop.*field; });
}

void TileKernel::prepareRightOperand() {
  panels = e.graph.sizes.ceilDiv(c.columns.size, tile.getWidth());
  if (!c.hasConstantWeights()) {
    right = e.getBuffer(*c.right.base);
    rightOffset = c.right.offset;
    panelStride = tile.getWidth();
    return;
  }
  auto toStep = [](const Loop &loop) {
    return Step{*loop.size.getConstant(), *loop.right.getConstant()};
  };
  right = e.getBuffer(Packing{*c.right.offset.getConstant(),
                              llvm::map_to_vector(outer, toStep),
                              llvm::map_to_vector(sums, toStep),
                              toStep(c.columns), tile.getWidth(), c.scales}
                          .apply(c.right.base->constant));
  Size stride = tile.getWidth();
  for (Loop &loop : llvm::reverse(sums))
    loop.right = std::exchange(stride, stride * loop.size);
  panelStride = std::exchange(stride, stride * panels);
  for (Loop &loop : llvm::reverse(outer))
    loop.right = std::exchange(stride, stride * loop.size);
}

Values TileKernel::sum(ArrayRef<Loop> loops, Value leftAt, Value rightAt,
                       Value fetched, ValueRange running) {
  if (!loops.empty())
    return e.loop(
        e.index(0), e.size(loops[0].size), 1, running,
        [&](Value k, ValueRange carried) {
          return sum(
              loops.drop_front(),
              e.add(leftAt, e.mul(k, e.size(loops[0].left))),
              e.add(rightAt, e.mul(k, e.size(loops[0].right))),
              ahead
                  ? e.add(fetched,
                          e.mul(k, e.size(*loops[0].right.divide(kFetchParts))))
                  : nullptr,
              carried);
        });

  // Weights come from memory once, and the first tile of a panel would wait for
  // them. So the tiles of one panel fetch the next, each a part of it.
  if (ahead)
    memref::PrefetchOp::create(e, right, e.add(ahead, fetched),
                               /*isWrite=*/false,
                               /*localityHint=*/2, /*isDataCache=*/true);
  Values columns, next;
  for (int64_t group = 0; group < tile.groups; ++group)
    columns.push_back(memref::LoadOp::create(
        e, right, e.add(rightAt, e.index(group * tile.lanes))));
  constexpr auto contract = arith::FastMathFlags::contract;
  for (Value start : rowStarts) {
    Value element = memref::LoadOp::create(e, left, e.add(start, leftAt));
    for (Value column : columns)
      next.push_back(arith::AddFOp::create(
          e, arith::MulFOp::create(e, element, column, contract),
          running[next.size()], contract));
  }
  return next;
}

/// Computes and stores the element of `node` that comes from one sum.
void TileKernel::finish(Value sum, Values loops) {
  Elements elements(e, node);
  Values indices;
  for (AffineExpr index : c.op.getIndexingMapsArray().back().getResults()) {
    auto loop = dyn_cast<AffineDimExpr>(index);
    indices.push_back(loop ? loops[loop.getPosition()] : e.index(0));
  }
  if (bias)
    sum = arith::AddFOp::create(
        e, sum, memref::LoadOp::create(e, bias, loops[c.columns.position]));
  if (c.initial)
    sum = arith::AddFOp::create(e, sum, elements.get(*c.initial, indices));
  elements.supply(*c.start, sum);
  indices = e.reshape(indices, e.graph[c.op.getResult(0)].shape, node.shape);
  memref::StoreOp::create(e, elements.get(node, indices), e.getBuffer(node),
                          e.address(node.view, indices));
}

void TileKernel::emitTile(Value outerIndex, Value panel, Value rowTile,
                          Value lane) {
  Value firstRow = e.mul(rowTile, e.index(tile.rows));
  Values outerIndices = e.split(outerIndex, collect(outer, &Loop::size));
  Shape rowShape = collect(c.rows, &Loop::size);
  Value leftStart = e.add(e.dot(outerIndices, collect(outer, &Loop::left)),
                          e.size(c.left.offset));
  // Past the last row, a tile computes that row again.
  for (int64_t i = 0; i < tile.rows; ++i) {
    Value row = e.add(firstRow, e.index(i));
    if (i != 0 && !rows.divide(tile.rows))
      row = e.min(row, e.size(rows - 1));
    rowStarts.push_back(
        e.add(e.dot(e.split(row, rowShape), collect(c.rows, &Loop::left)),
              leftStart));
  }
  Value rightStart =
      e.add(e.add(e.dot(outerIndices, collect(outer, &Loop::right)),
                  e.mul(panel, e.size(panelStride))),
            e.size(rightOffset));
  if (c.hasConstantWeights() && !isCached && e.lowering.target.hasCpu &&
      tile.getWidth() % kFetchParts == 0)
    ahead = e.add(e.add(rightStart, e.size(panelStride)),
                  e.mul(e.min(rowTile, e.index(kFetchParts - 1)),
                        e.size(*panelStride.divide(kFetchParts))));
  Values results =
      sum(sums, e.index(0), e.add(rightStart, lane), e.index(0),
          Values(tile.rows * tile.groups, e.constant(e.getZeroAttr(type))));

  // Through memory, so that the epilogue's code is there once for all rows.
  Value kept = memref::AllocaOp::create(
      e, MemRefType::get({tile.rows, tile.groups}, type));
  for (auto [i, result] : llvm::enumerate(results))
    memref::StoreOp::create(
        e, result, kept,
        ValueRange{e.index(i / tile.groups), e.index(i % tile.groups)});

  Values loops(c.op.getNumLoops(), e.index(0));
  for (auto [loop, index] : llvm::zip_equal(outer, outerIndices))
    loops[loop.position] = index;
  Value firstColumn = e.add(e.mul(panel, e.index(tile.getWidth())), lane);
  auto finishGroup = [&](Value i, Value group) {
    Value column = e.add(firstColumn, e.mul(group, e.index(tile.lanes)));
    loops[c.columns.position] = column;
    e.getScope().isPinned = true;
    e.branch(c.columns.size.divide(tile.getWidth())
                 ? nullptr
                 : e.isBelow(column, e.size(c.columns.size)),
             {}, /*isPinned=*/true, [&] {
               finish(memref::LoadOp::create(e, kept, ValueRange{i, group}),
                      loops);
               return Values();
             });
  };
  Value count = e.min(e.sub(e.size(rows), firstRow), e.index(tile.rows));
  e.loop(e.index(0), count, 1, {}, [&](Value i, ValueRange) {
    for (auto [loop, index] :
         llvm::zip_equal(c.rows, e.split(e.add(firstRow, i), rowShape)))
      loops[loop.position] = index;
    return e.loop(e.index(0), e.index(tile.groups), 1, {},
                  [&](Value group, ValueRange) {
                    finishGroup(i, group);
                    return Values();
                  });
  });
}

void TileKernel::emit() {
  left = e.getBuffer(*c.left.base);
  prepareRightOperand();
  if (!c.bias.empty())
    bias = e.getBuffer(createVector(type, c.bias));
  for (size_t i = sums.size(); i-- > 1;) {
    if (sums[i - 1].left != sums[i].left * sums[i].size ||
        sums[i - 1].right != sums[i].right * sums[i].size)
      continue;
    sums[i].size = sums[i].size * sums[i - 1].size;
    sums.erase(&sums[i - 1]);
  }

  rows = product(collect(c.rows, &Loop::size));
  Size tiles = e.graph.sizes.ceilDiv(rows, tile.rows);
  Size weights = product(collect(sums, &Loop::size)) * c.columns.size *
                 (type.getIntOrFloatBitWidth() / 8);
  isCached = weights.getConstant().value_or(0) <= kCachedWeightBytes;
  Shape tasks{product(collect(outer, &Loop::size)), isCached ? tiles : panels,
              isCached ? panels : tiles};
  e.launch(product(tasks), tile.lanes, e.lowering.target.hasCpu ? 1 : 4,
           [&](Value task, Value lane) {
             Values at = e.split(task, tasks);
             emitTile(at[0], at[isCached ? 2 : 1], at[isCached ? 1 : 2], lane);
           });
}

StringRef disc_ral::emitTileKernel(KernelEmitter &e, Node &node) {
  TileKernel(e, node).emit();
  return findChannelLoop(node.contraction->op) ? "conv" : "matmul";
}
