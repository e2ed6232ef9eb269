//===- Tiles.cpp - Products in tiles that a block shares ------------------===//

#include "Product.h"

#include "Backends/Common/Warps.h"
#include "WarpTile.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// A line of a tile is one line of the cache.
static constexpr int64_t kLineBytes = 128;
/// With so many tiles, most multiprocessors of a large GPU have work.
static constexpr int64_t kEnoughTiles = 128;
/// With fewer, the depth is cut into parts of at least so many bytes per line.
static constexpr int64_t kMinPartBytes = 1024;
/// The least number of products that each loaded element should serve.
static constexpr int64_t kMinReuse = 36;
/// Blocks take the tiles of so many rows column by column, to share the cache.
static constexpr int64_t kRowsPerGroup = 8;

namespace {
/// The rows and columns of results that a block and each of its warps keep.
struct Shapes {
  int64_t getThreads() const {
    return block[0] / warp[0] * block[1] / warp[1] * kWarpLanes;
  }

  std::array<int64_t, 2> block, warp;
};

class TileKernel {
public:
  explicit TileKernel(MatrixProduct &p);
  void emit();

private:
  Value countTiles(const Shapes &shapes, unsigned side) {
    return e.ceilDiv(e.size(p.factors[side].lineCount), shapes.block[side]);
  }
  Value countTiles(const Shapes &shapes) {
    return e.mul(e.size(p.batch),
                 e.mul(countTiles(shapes, 0), countTiles(shapes, 1)));
  }
  void launch(const Shapes &shapes, Value count);
  void findTile(const Shapes &shapes, Value block, Value count);
  Values sum(const Shapes &shapes, const WarpTile &tile, Value count);
  void finish(const Shapes &shapes, const WarpTile &tile, ValueRange sums,
              Value count);
  void joinParts();

  MatrixProduct &p;
  GridEmitter &e;
  int64_t bytes;
  Shapes small, large;
  /// The number of parts of the depth, and the buffer for their sums, if any.
  Value parts, partials;

  // Of the block that is being emitted.
  Value thread, matrix, part;
  std::array<Value, 2> corner, warpCorner;
};
} // namespace

TileKernel::TileKernel(MatrixProduct &p)
    : p(p), e(p.e), bytes(std::max(getBytes(p.factors[0].type),
                                   getBytes(p.factors[1].type))) {
  bool isNarrow =
      p.factors[1].lineCount.getConstant().value_or(INT64_MAX) <= 64;
  small = {{64, 128}, {64, 32}};
  large = {{128, 128}, {64, 32}};
  if (isNarrow) {
    small.block = {128, 64};
    large.block = {256, 64};
  }
  // Ragged runs waste sectors, and so do few columns in a wide tile.
  auto estimateLoads = [&](unsigned side) {
    const Factor &factor = p.factors[side];
    int64_t run = (factor.isAlongDepth ? factor.depthRun : factor.lineRun)
                      .getConstant()
                      .value_or(0);
    int64_t others = p.factors[1 - side].lineCount.getConstant().value_or(0),
            width = small.block[1 - side];
    return (run * getBytes(factor.type) % kSectorBytes ? 1.25 : 1) *
           (others > 64 ? double(llvm::divideCeil(others, width)) / others
                        : 1.0 / width);
  };
  if (estimateLoads(0) + estimateLoads(1) > 1.0 / kMinReuse)
    small.block = large.block;
  if (WarpTile::hasTensorCores(e, p.factors[0].type, p.factors[1].type,
                               p.sumType))
    large.warp = {64, 64};
  // Older GPUs lack the shared memory for more, and wider sums the registers.
  if (!e.hasAmpere || getBytes(p.sumType) == 8) {
    small.block = {isNarrow ? 128 : 64, isNarrow ? 64 : 128};
    if (getBytes(p.sumType) == 8)
      small = {e.hasAmpere ? small.block : std::array<int64_t, 2>{64, 64},
               {32, 32}};
    large = small;
  }
}

void TileKernel::findTile(const Shapes &shapes, Value block, Value count) {
  Value down = countTiles(shapes, 0), across = countTiles(shapes, 1), tile;
  std::tie(block, tile) = e.divide(block, e.mul(down, across));
  std::tie(matrix, part) = e.divide(block, count);
  if (p.batch == 1)
    matrix = e.index(0);
  auto [group, inGroup] = e.divide(tile, e.mul(across, kRowsPerGroup));
  Value first = e.mul(group, kRowsPerGroup);
  auto [column, row] =
      e.divide(inGroup, e.min(e.sub(down, first), e.index(kRowsPerGroup)));
  corner = {e.mul(e.add(first, row), shapes.block[0]),
            e.mul(column, shapes.block[1])};
  auto [warpRow, warpColumn] = e.divide(e.divide(thread, kWarpLanes).first,
                                        shapes.block[1] / shapes.warp[1]);
  warpCorner = {e.mul(warpRow, shapes.warp[0]),
                e.mul(warpColumn, shapes.warp[1])};
}

/// While the warps multiply one stage of the tiles, the other is on its way.
Values TileKernel::sum(const Shapes &shapes, const WarpTile &tile,
                       Value count) {
  int64_t step = kLineBytes / bytes;
  Value depth = e.size(p.depth),
        length = e.roundUp(e.ceilDiv(depth, count), step);
  Value begin = e.mul(part, length), end = e.min(e.add(begin, length), depth);
  SmallVector<SharedTile, 2> tiles;
  for (auto [factor, lines] : llvm::zip_equal(p.factors, shapes.block))
    tiles.emplace_back(e, factor.type, factor.isAlongDepth, lines, step,
                       /*stages=*/2);
  auto fetch = [&](Value stage, Value from) {
    e.when(e.isBelow(from, end), [&] {
      for (auto [own, factor, line] : llvm::zip_equal(tiles, p.factors, corner))
        own.fetch(factor, stage, thread, shapes.getThreads(), matrix, line,
                  from, end);
    });
  };

  fetch(e.index(0), begin);
  Values state = tile.getZeros();
  state.push_back(e.index(0));
  state = e.loop(begin, end, step, state, [&](Value from, ValueRange running) {
    Value stage = running.back(), other = e.sub(e.index(1), stage);
    awaitTiles(e);
    fetch(other, e.add(from, step));
    Values next =
        tile.multiply({tiles[0], p.factors[0].isUnsigned, stage, warpCorner[0]},
                      {tiles[1], p.factors[1].isUnsigned, stage, warpCorner[1]},
                      running.drop_back());
    next.push_back(other);
    return next;
  });
  state.pop_back();
  return state;
}

/// Through shared memory, so that a thread gets adjacent results, and the code
/// for them is there only once.
void TileKernel::finish(const Shapes &shapes, const WarpTile &tile,
                        ValueRange sums, Value count) {
  e.barrier();
  e.reuseShared();
  int64_t pitch = shapes.block[1] + 8;
  Value results = e.share(p.sumType, e.index(shapes.block[0] * pitch));
  for (auto [i, sum] : llvm::enumerate(sums))
    e.store(sum, results,
            e.add(e.mul(e.add(warpCorner[0], tile.getRow(i)), pitch),
                  e.add(warpCorner[1], tile.getColumn(i))));
  e.barrier();

  Value rows = e.size(p.factors[0].lineCount),
        columns = e.size(p.factors[1].lineCount);
  int64_t width = std::min(getVectorWidth(p.sumType),
                           getVectorWidth(p.c.end->getElementType()));
  if (e.isWide() && !p.factors[1].lineCount.getConstant())
    e.assumeMultiple(p.factors[1].lineCount, width);
  width = std::min(width, e.getMultiple(columns));
  int64_t chunks = shapes.block[1] / width;
  auto [firstRow, chunk] = e.divide(thread, chunks);
  Value own = e.mul(chunk, width), column = e.add(corner[1], own);
  auto forEachResult =
      [&, firstRow = firstRow](function_ref<void(Value, Value, Value)> body) {
        Value height = e.min(e.sub(rows, corner[0]), e.index(shapes.block[0]));
        return e.loop(
            firstRow, height, shapes.getThreads() / chunks, {},
            [&](Value row, ValueRange) {
              for (int64_t i = 0; i < width; ++i)
                body(e.load(results, e.add(e.mul(row, pitch), e.add(own, i))),
                     e.add(corner[0], row), e.add(column, i));
              return Values();
            });
      };
  e.when(e.isBelow(column, columns), [&] {
    e.branch(
        count == e.index(1) ? nullptr : e.isBelow(count, 2), {},
        /*isPinned=*/true,
        [&] {
          return forEachResult([&](Value sum, Value row, Value at) {
            p.finish(sum, matrix, row, at);
          });
        },
        [&] {
          Value first =
              e.mul(e.add(e.mul(part, e.size(p.batch)), matrix), rows);
          return forEachResult([&](Value sum, Value row, Value at) {
            e.store(sum, partials,
                    e.add(e.mul(e.add(first, row), columns), at));
          });
        });
  });
}

void TileKernel::launch(const Shapes &shapes, Value given) {
  Value count = e.fromIndex(given);
  e.launch(e.mul(countTiles(shapes), count), shapes.getThreads(),
           [&](Value block, Value own) {
             thread = own;
             findTile(shapes, block, count);
             WarpTile tile(e, e.divide(thread, kWarpLanes).second, p.sumType,
                           shapes.warp[0], shapes.warp[1]);
             finish(shapes, tile, sum(shapes, tile, count), count);
           });
}

/// Each thread adds up the parts of one result, in their order.
void TileKernel::joinParts() {
  Shape shape{p.batch, p.factors[0].lineCount, p.factors[1].lineCount};
  Value count = e.size(product(shape));
  e.launch(e.ceilDiv(count, kBlockThreads), kBlockThreads,
           [&](Value block, Value own) {
             Value position = e.add(e.mul(block, kBlockThreads), own);
             e.when(e.isBelow(position, count), [&] {
               Value total = e.loop(
                   e.index(0), parts, 1, e.constant(e.getZeroAttr(p.sumType)),
                   [&](Value i, ValueRange running) {
                     Value next =
                         e.load(partials, e.add(e.mul(i, count), position));
                     return Values{combine(e, e.getLoc(),
                                           gpu::AllReduceOperation::ADD,
                                           running[0], next)};
                   })[0];
               Values at = e.split(position, shape);
               p.finish(total, at[0], at[1], at[2]);
             });
           });
}

void TileKernel::emit() {
  using Tier = GridEmitter::Tier;
  Value one = e.index(1), tiles = countTiles(small);
  Value most =
      e.divide(e.size(p.depth), kMinPartBytes / std::min<int64_t>(bytes, 4))
          .first;
  parts =
      getConstantIntValue(most).value_or(2) < 2
          ? one
          : e.select(
                e.isBelow(tiles, kEnoughTiles),
                e.max(e.min(most,
                            e.divide(e.index(2 * kEnoughTiles), tiles).first),
                      one),
                one);
  Value isSplit = e.isBelow(one, parts);
  if (parts != one) {
    Value results =
        e.size(p.batch * p.factors[0].lineCount * p.factors[1].lineCount);
    partials = e.allocate(p.sumType,
                          e.select(isSplit, e.mul(parts, results), e.index(0)));
  }

  SmallVector<GridEmitter::Variant> variants;
  if (large.block != small.block)
    variants.push_back(
        {Tier::Wide,
         e.both(e.isBelow(e.index(kEnoughTiles - 1), countTiles(large)),
                e.isBelow(e.index(large.block[0] / 2),
                          e.size(p.factors[0].lineCount))),
         [&] { launch(large, one); }});
  variants.push_back({Tier::Wide, nullptr, [&] { launch(small, parts); }});
  // Scalars that are not aligned waste some of each sector, so the tile is
  // large.
  variants.push_back({Tier::General, nullptr,
                      [&] { launch({large.block, small.warp}, parts); }});
  e.choose(variants);
  if (!partials)
    return;
  e.when(isSplit, [&] { joinParts(); });
  e.release(partials);
}

void disc_ral::emitTiles(MatrixProduct &product) { TileKernel(product).emit(); }
