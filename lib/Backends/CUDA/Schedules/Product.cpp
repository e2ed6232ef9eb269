//===- Product.cpp - A matmul or a convolution, as matrices ---------------===//

#include "Product.h"

#include "Schedules.h"
#include "Sums.h"
#include "Tensor/SharedTiles.h"
#include "WarpTile.h"

using namespace mlir;
using namespace mlir::disc_ral;

using Loop = Contraction::Loop;

/// Has the depth run along the shortest steps in the left operand's buffer.
void MatrixProduct::sortSums() {
  DenseMap<unsigned, int64_t> steps;
  e.rehearse([&] {
    Values loops;
    for (unsigned i = 0; i < c.op.getNumLoops(); ++i)
      loops.push_back(e.createVariable());
    Value address = findElement(e, *c.leftOperand, loops).address;
    for (const Loop &loop : c.sums)
      steps[loop.position] =
          getSlope(address, loops[loop.position]).step.value_or(INT64_MAX);
  });
  llvm::sort(c.sums, [&](const Loop &a, const Loop &b) {
    return std::pair(steps[a.position], b.position) >
           std::pair(steps[b.position], a.position);
  });
}

/// Gives each column's weights one run, unless they have it already.
void MatrixProduct::readWeights(Factor &weights) {
  Size stride = 1;
  bool isDense = c.scales.empty();
  for (const Loop &loop : llvm::reverse(c.sums))
    isDense &= loop.right == std::exchange(stride, stride * loop.size);
  if (isDense) {
    weights.buffer = e.getBuffer(*c.right.base);
    return;
  }
  weights.buffer = packWeights(e, c, /*width=*/1);
  weights.locate = [this](Value matrix, Value column, Value position) {
    Value run = e.add(e.mul(matrix, e.size(c.columns.size)), column);
    return Factor::Place{e.add(e.mul(run, e.size(depth)), position), nullptr};
  };
}

MatrixProduct::MatrixProduct(GridEmitter &e)
    : e(e), c(*e.fusion.contraction), batch(getExtent(c.outer)),
      depth(getExtent(c.sums)),
      sumType(getSumType(getElementTypeOrSelf(c.op.getResult(0)))),
      sides{c.rows, {c.columns}}, epilogue(e, c) {
  // So few products of bytes fit the 32 bits that tensor cores have.
  if (sumType.isInteger(64) &&
      depth.getConstant().value_or(INT64_MAX) <= 1 << 15 &&
      llvm::all_of(c.op.getRegionInputArgs(),
                   [](Value factor) { return factor.getType().isInteger(8); }))
    sumType = e.getI32Type();
  sortSums();
  std::array<OpOperand *, 2> uses{c.leftOperand, c.rightOperand};
  const Node &result = e.graph[c.op.getResult(0)];
  if (!c.rows.empty() &&
      c.op.getIndexingMapsArray().back().getResult(result.innermost) ==
          getAffineDimExpr(c.rows.back().position, e.getContext())) {
    std::swap(sides[0], sides[1]);
    std::swap(uses[0], uses[1]);
  }
  for (auto [side, use] : llvm::enumerate(uses)) {
    Factor &factor = factors.emplace_back(
        e, c, *use, sides[side], c.sums,
        [this, side = side](Value matrix, Value line, Value position) {
          Value first = this->e.index(0);
          return getLoops(matrix, side ? first : line, side ? line : first,
                          position);
        });
    if (use == c.rightOperand && c.hasConstantWeights())
      readWeights(factor);
    else
      factor.buffer = findBuffer(e, *use);
    factor.survey(e);
  }
}

Values MatrixProduct::getLoops(Value matrix, Value row, Value column,
                               Value position) const {
  Values loops(c.op.getNumLoops(), e.index(0));
  setLoops(e, loops, c.outer, matrix);
  setLoops(e, loops, sides[0], row);
  setLoops(e, loops, sides[1], column);
  setLoops(e, loops, c.sums, position);
  return loops;
}

void MatrixProduct::finish(Value sum, Value matrix, Value row, Value column) {
  Values loops = getLoops(matrix, row, column, e.index(0));
  sum = convert(e, sum, getSumType(getElementTypeOrSelf(c.op.getResult(0))));
  epilogue.store(
      sum, Elements(e, *c.end).getIndices(*c.op.getDpsInitOperand(0), loops),
      loops[c.columns.position]);
}

/// Multiplies each line of one factor by the `count` lines of that on the side
/// `few`. It reads the first just once, and needs no tiles.
static void emitFewRows(MatrixProduct &p, unsigned few, int64_t count) {
  GridEmitter &e = p.e;
  const Factor &vectors = p.factors[few], &matrix = p.factors[1 - few];
  Shape shape{p.batch, matrix.lineCount};
  Sums sums;
  sums.outputs = product(shape);
  sums.depth = p.depth;
  sums.isAlongDepth = matrix.isAlongDepth;
  sums.run = matrix.isAlongDepth ? matrix.depthRun : matrix.lineRun;
  sums.bytes = getBytes(matrix.type);
  sums.widest = getVectorWidth(matrix.type);
  if (matrix.isAlongDepth)
    sums.widest = std::min(sums.widest, getVectorWidth(vectors.type));
  sums.sharesLoads = true;
  sums.neutral.assign(count, e.constant(e.getZeroAttr(p.sumType)));
  sums.add = [&](Value output, Value position, ValueRange running) {
    Values at = e.split(output, shape), next;
    Value weight =
        matrix.load(e, matrix.locate(at[0], at[1], position), p.sumType);
    for (auto [i, sum] : llvm::enumerate(running))
      next.push_back(multiplyAdd(
          e,
          vectors.load(e, vectors.locate(at[0], e.index(i), position),
                       p.sumType),
          weight, sum));
    return next;
  };
  sums.finish = [&](Value output, ValueRange totals) {
    Values at = e.split(output, shape);
    for (auto [i, sum] : llvm::enumerate(totals))
      p.finish(sum, at[0], few ? at[1] : e.index(i), few ? e.index(i) : at[1]);
  };
  sums.launch(e);
}

void disc_ral::emitProduct(GridEmitter &e) {
  MatrixProduct p(e);
  for (unsigned side : {0, 1})
    if (int64_t count = p.factors[side].lineCount.getConstant().value_or(0);
        count > 0 && count <= kFewRows)
      return emitFewRows(p, side, count);

  // A decoder has one row, and one compilation serves its prompts too.
  const Size &rows = p.factors[0].lineCount;
  if (findChannelLoop(p.c.op) || rows.getTerms().size() != 1 ||
      rows.getTerms().begin()->second != 1)
    return emitTiles(p);
  // Where vectors are nearly certain, the tiles stand in for the other tiers.
  const Factor &matrix = p.factors[1];
  bool hasVectors = (matrix.isAlongDepth ? matrix.depthRun : matrix.lineRun)
                        .divide(getVectorWidth(matrix.type))
                        .has_value();
  using Tier = GridEmitter::Tier;
  e.choose({{hasVectors ? Tier::Wide : Tier::Open,
             e.isBelow(e.size(rows - 1), 1), [&] { emitFewRows(p, 0, 1); }},
            {Tier::Open, nullptr, [&] { emitTiles(p); }}});
}
