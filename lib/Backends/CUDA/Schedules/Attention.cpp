//===- Attention.cpp - Attention as one kernel ----------------------------===//
//
// A block takes some queries, and goes through the keys tile by tile. Each row
// keeps its greatest logit so far, and weighs the values relative to that. When
// it grows, the sums so far are scaled down. So no score is ever stored.
//
//===----------------------------------------------------------------------===//

#include "Tensor/Attention.h"

#include "Backends/Common/Schedules/Epilogue.h"
#include "Backends/Common/Warps.h"
#include "Schedules.h"
#include "Sums.h"
#include "WarpTile.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// Each warp takes 16 queries.
static constexpr int64_t kWarps = 4, kQueries = 16 * kWarps;
/// A deeper head is taken in pieces.
static constexpr int64_t kMaxDepth = 128;
/// With as few queries as a decoder has, blocks take parts of the keys, until
/// there are so many blocks or a part has so few keys.
static constexpr int64_t kFewQueries = 16, kWantedBlocks = 256,
                         kMinPartKeys = 256;

namespace {
class AttentionKernel {
public:
  explicit AttentionKernel(GridEmitter &e);
  void emit();

private:
  /// What a lane has for each of its two queries so far, and its outputs.
  struct State {
    explicit State(ValueRange all)
        : maxima(all.take_front(2)), totals(all.slice(2, 2)),
          outputs(all.drop_front(4)) {}
    Values join() const {
      return llvm::to_vector(
          llvm::concat<const Value>(maxima, totals, outputs));
    }
    Values maxima, totals, outputs;
  };

  Values getLoops(Value batch, Value query, Value column, Value key) const;
  Values findIndices(Node &node, Value batch, Value query, Value key) const;
  void emitBlock(Value block);
  Values computeLogits(const WarpTile &tile, ValueRange scores, Value firstKey);
  Values weigh(const WarpTile &tile, ValueRange logits, const WarpTile &results,
               State &state);
  Value combineRow(gpu::AllReduceOperation kind, Value value) {
    return combineLanes(e, kind, value, thread, e.index(4));
  }
  void finish(const WarpTile &results, const State &state, Value firstColumn);
  void store(Value sum, Value matrix, Value query, Value column);
  Value countTiles();
  /// Where the partial outputs of a query lie. Its maximum and its total
  /// follow.
  Value locatePartials(Value own, Value matrix, Value query);
  void joinParts();
  Value getShift(Value maximum);
  Value getDivisor(Value total);
  Value power(Value x, Value shift) {
    return math::ExpOp::create(e, arith::SubFOp::create(e, x, shift));
  }
  Value number(float value) { return e.constant(e.getF32FloatAttr(value)); }

  GridEmitter &e;
  Contraction &c;
  Attention &attention;
  Loops batchLoops, queryLoops;
  std::optional<Factor> queries, keys, values;
  Epilogue epilogue;
  /// Of a tile: the depth of queries and keys, the keys, and a value's columns.
  int64_t depth, keyCount, columns;
  /// The number of parts of the keys, and the buffer for their sums, if any.
  Value parts, partials;

  // Of the block that is being emitted.
  Value thread, batch, part, firstQuery, warpRow;
  /// For each of a lane's queries, if the program zeroes some rows.
  Values areZeroed;
};
} // namespace

Values AttentionKernel::getLoops(Value matrix, Value query, Value column,
                                 Value key) const {
  Values loops(c.op.getNumLoops(), e.index(0));
  setLoops(e, loops, batchLoops, matrix);
  setLoops(e, loops, queryLoops, query);
  setLoops(e, loops, {c.columns}, column);
  setLoops(e, loops, c.sums, key);
  return loops;
}

/// The indices of a score in the scores or in the logits.
Values AttentionKernel::findIndices(Node &node, Value matrix, Value query,
                                    Value key) const {
  Values loops = getLoops(matrix, query, e.index(0), key);
  Node &weights = e.graph[c.leftOperand->get()];
  // The softmax's reductions are of no interest.
  return trace(
             e, *c.end, [&](Node &each) { return &each == &node; },
             [&](Elements &traced) {
               traced.get(weights, traced.getIndices(*c.leftOperand, loops));
             },
             [&](Node &each) {
               return each.kind == Node::Reduction ||
                      !attention.nodes.contains(&each);
             })
      .second;
}

AttentionKernel::AttentionKernel(GridEmitter &e)
    : e(e), c(*e.fusion.contraction), attention(*c.attention),
      batchLoops(c.outer), epilogue(e, c) {
  batchLoops.append(c.rows);
  if (!c.rows.empty())
    queryLoops = {batchLoops.pop_back_val()};
  Contraction &first = attention.scores;
  auto getScoreLoops = [this, &first](Value matrix, Value query, Value key,
                                      Value position) {
    Node &scores = this->e.graph[first.op.getResult(0)];
    Values loops =
        Elements(this->e, *c.end)
            .getLoops(scores, findIndices(scores, matrix, query, key));
    setLoops(this->e, loops, first.sums, position);
    return loops;
  };
  queries.emplace(e, first, *first.leftOperand, queryLoops, first.sums,
                  [=, &e](Value matrix, Value query, Value position) {
                    return getScoreLoops(matrix, query, e.index(0), position);
                  });
  keys.emplace(e, first, *first.rightOperand, c.sums, first.sums,
               [=, &e](Value matrix, Value key, Value position) {
                 return getScoreLoops(matrix, e.index(0), key, position);
               });
  values.emplace(e, c, *c.rightOperand, Loops{c.columns}, c.sums,
                 [this, &e](Value matrix, Value column, Value key) {
                   return getLoops(matrix, e.index(0), column, key);
                 });
  int64_t bytes = 0;
  for (auto [factor, use] : {std::pair(&queries, first.leftOperand),
                             {&keys, first.rightOperand},
                             {&values, c.rightOperand}}) {
    (*factor)->buffer = findBuffer(e, *use);
    (*factor)->survey(e);
    bytes = std::max(bytes, getBytes((*factor)->type));
  }
  // All of it must fit the shared memory of any GPU of these generations.
  int64_t most = e.hasAmpere ? kMaxDepth : kMaxDepth / 2;
  auto fit = [&](const Size &size) {
    return std::clamp<int64_t>(
        llvm::alignTo(size.getConstant().value_or(kMaxDepth / 2), 16), 16,
        most);
  };
  depth = fit(queries->depthCount);
  columns = fit(values->lineCount);
  keyCount = bytes > 2 ? 32 : 64;
}

Values AttentionKernel::computeLogits(const WarpTile &tile, ValueRange scores,
                                      Value firstKey) {
  // A score does not show in the indices, so nothing may move ahead of it.
  e.getScope().isPinned = true;
  Node &source = e.graph[attention.scores.op.getResult(0)];
  Value one = e.index(1), count = e.size(keys->lineCount);
  Values logits;
  for (auto [i, score] : llvm::enumerate(scores)) {
    Value query = e.add(e.add(firstQuery, warpRow), tile.getRow(i));
    Value key = e.add(firstKey, tile.getColumn(i));
    // What lies past the end is read at the end.
    Values indices =
        findIndices(*attention.logits, batch,
                    e.min(query, e.sub(e.size(queries->lineCount), one)),
                    e.min(key, e.sub(count, one)));
    Elements elements(e, *c.end);
    elements.supply(source, convert(e, score, source.getElementType()));
    Value logit =
        convert(e, elements.get(*attention.logits, indices), e.getF32Type());
    if (attention.isZeroed)
      logit = e.select(areZeroed[tile.getOwnRow(i)], number(-INFINITY), logit);
    logits.push_back(e.select(e.isBelow(key, count), logit, number(-INFINITY)));
  }
  return logits;
}

/// A row may be masked so far, and have keys later.
Value AttentionKernel::getShift(Value maximum) {
  return e.select(arith::CmpFOp::create(e, arith::CmpFPredicate::OEQ, maximum,
                                        number(-INFINITY)),
                  number(0), maximum);
}

/// A sum of no terms is zero, as is that of a row which is zeroed.
Value AttentionKernel::getDivisor(Value total) {
  Value isZero = attention.zeroesEmptyRows
                     ? arith::CmpFOp::create(e, arith::CmpFPredicate::OEQ,
                                             total, number(0))
                     : e.isBelow(e.size(keys->lineCount), 1);
  return e.select(isZero, number(1), total);
}

/// Returns each logit's weight, relative to the greatest of its row so far, and
/// rescales `state` to that.
Values AttentionKernel::weigh(const WarpTile &tile, ValueRange logits,
                              const WarpTile &results, State &state) {
  Values greatest = state.maxima, shifts, factors, weights;
  for (auto [i, logit] : llvm::enumerate(logits)) {
    Value &own = greatest[tile.getOwnRow(i)];
    own = combine(e, e.getLoc(), attention.maximum, own, logit);
  }
  for (auto [own, before, total] :
       llvm::zip_equal(greatest, state.maxima, state.totals)) {
    own = combineRow(attention.maximum, own);
    shifts.push_back(getShift(own));
    factors.push_back(power(std::exchange(before, own), shifts.back()));
    total = arith::MulFOp::create(e, total, factors.back());
  }
  for (auto [i, logit] : llvm::enumerate(logits)) {
    size_t row = tile.getOwnRow(i);
    Value weight = power(logit, shifts[row]);
    state.totals[row] = arith::AddFOp::create(e, state.totals[row], weight);
    weights.push_back(
        convert(e, weight, getElementTypeOrSelf(c.leftOperand->get())));
  }
  for (auto [i, output] : llvm::enumerate(state.outputs))
    output = arith::MulFOp::create(e, output, factors[results.getOwnRow(i)]);
  return weights;
}

void AttentionKernel::store(Value sum, Value matrix, Value query,
                            Value column) {
  Values loops = getLoops(matrix, query, column, e.index(0));
  epilogue.store(
      sum, Elements(e, *c.end).getIndices(*c.op.getDpsInitOperand(0), loops),
      column);
}

Value AttentionKernel::locatePartials(Value own, Value matrix, Value query) {
  Value row =
      e.add(e.mul(e.add(e.mul(own, e.size(getExtent(batchLoops))), matrix),
                  e.size(queries->lineCount)),
            query);
  return e.mul(row, e.size(values->lineCount + 2));
}

void AttentionKernel::finish(const WarpTile &results, const State &state,
                             Value firstColumn) {
  Value count = e.size(values->lineCount),
        allQueries = e.size(queries->lineCount);
  Value isWhole = partials ? e.isBelow(e.fromIndex(parts), 2) : nullptr;
  Values totals;
  for (auto [i, maximum, own] : llvm::enumerate(state.maxima, state.totals)) {
    Value total = combineRow(gpu::AllReduceOperation::ADD, own);
    totals.push_back(e.select(isWhole, getDivisor(total), number(1)));
    if (!partials)
      continue;
    Value query = e.add(e.add(firstQuery, warpRow), results.getRow(2 * i));
    Value isFirst = e.isBelow(e.add(firstColumn, results.getColumn(0)), 1);
    e.when(e.both(e.both(e.isBelow(e.index(1), e.fromIndex(parts)), isFirst),
                  e.isBelow(query, allQueries)),
           [&, maximum = maximum] {
             Value place = e.add(locatePartials(part, batch, query), count);
             e.store(maximum, partials, place);
             e.store(total, partials, e.add(place, 1));
           });
  }
  e.barrier();
  e.reuseShared();
  int64_t pitch = llvm::alignTo(columns, 32) + 8;
  Value staged = e.share(e.getF32Type(), e.index(kQueries * pitch));
  for (auto [i, output] : llvm::enumerate(state.outputs))
    e.store(arith::DivFOp::create(e, output, totals[results.getOwnRow(i)]),
            staged,
            e.add(e.mul(e.add(warpRow, results.getRow(i)), pitch),
                  results.getColumn(i)));
  e.barrier();

  int64_t width = std::min<int64_t>(4, e.getMultiple(count));
  e.loop(
      e.mul(thread, width), e.index(kQueries * columns),
      kWarps * kWarpLanes * width, {}, [&](Value position, ValueRange) {
        Value row, own;
        std::tie(row, own) = e.divide(position, columns);
        Value query = e.add(firstQuery, row), column = e.add(firstColumn, own);
        e.when(
            e.both(e.isBelow(query, allQueries), e.isBelow(column, count)),
            [&] {
              auto sums = llvm::map_to_vector(llvm::seq(width), [&](int64_t i) {
                return e.load(staged, e.add(e.mul(row, pitch), e.add(own, i)));
              });
              e.branch(
                  isWhole, {}, /*isPinned=*/true,
                  [&] {
                    for (auto [i, sum] : llvm::enumerate(sums))
                      store(sum, batch, query, e.add(column, i));
                    return Values();
                  },
                  [&] {
                    for (auto [i, sum] : llvm::enumerate(sums))
                      e.store(sum, partials,
                              e.add(locatePartials(part, batch, query),
                                    e.add(column, i)));
                    return Values();
                  });
            });
        return Values();
      });
}

void AttentionKernel::emitBlock(Value block) {
  Value zero = e.index(0), queryTile, columnTile;
  std::tie(block, part) = e.divide(block, e.fromIndex(parts));
  std::tie(block, columnTile) =
      e.divide(block, e.ceilDiv(e.size(values->lineCount), columns));
  std::tie(batch, queryTile) =
      e.divide(block, e.ceilDiv(e.size(queries->lineCount), kQueries));
  firstQuery = e.mul(queryTile, kQueries);
  Value firstColumn = e.mul(columnTile, columns);
  Value warp, lane;
  std::tie(warp, lane) = e.divide(thread, kWarpLanes);
  warpRow = e.mul(warp, 16);

  Type f32 = e.getF32Type(),
       weightType = getElementTypeOrSelf(c.leftOperand->get());
  WarpTile scores(e, lane, f32, 16, keyCount),
      results(e, lane, f32, 16, columns);
  SharedTile q(e, queries->type, queries->isAlongDepth, kQueries, depth);
  SharedTile k(e, keys->type, keys->isAlongDepth, keyCount, depth);
  SharedTile v(e, values->type, values->isAlongDepth, columns, keyCount);
  std::optional<SharedTile> p;
  if (getBytes(weightType) != 2 ||
      !WarpTile::hasTensorCores(e, weightType, values->type, f32))
    p.emplace(e, weightType, /*isAlongDepth=*/true, kQueries, keyCount,
              /*stages=*/1,
              /*padding=*/
              WarpTile::hasTensorCores(e, weightType, values->type, f32)
                  ? 0
                  : 8 * getBytes(weightType));

  int64_t threads = kWarps * kWarpLanes;
  Value allDepth = e.size(queries->depthCount),
        allKeys = e.size(keys->lineCount);
  Value length = e.roundUp(e.ceilDiv(allKeys, e.fromIndex(parts)), keyCount);
  Value begin = e.mul(part, length), end = e.min(e.add(begin, length), allKeys);
  auto fetchQueries = [&](Value from) {
    q.fetch(*queries, zero, thread, threads, batch, firstQuery, from, allDepth);
  };
  auto fetchKeys = [&](Value firstKey, Value from) {
    k.fetch(*keys, zero, thread, threads, batch, firstKey, from, allDepth);
  };
  auto multiplyKeys = [&](ValueRange sums) {
    return scores.multiply({q, false, zero, warpRow}, {k, false, zero, zero},
                           sums);
  };
  // Usually the queries stay, and each tile is fetched while another is in use.
  bool isShallow =
      queries->depthCount.getConstant().value_or(INT64_MAX) <= depth;
  if (isShallow)
    e.when(e.isBelow(begin, end), [&] {
      fetchQueries(zero);
      fetchKeys(begin, zero);
    });

  Values initial(2, number(-INFINITY));
  initial.append(2, number(0));
  areZeroed.clear();
  for (size_t i = 0; attention.isZeroed && i < 2; ++i) {
    Value query = e.min(e.add(e.add(firstQuery, warpRow), scores.getRow(2 * i)),
                        e.size(queries->lineCount - 1));
    areZeroed.push_back(Elements(e, *c.end).get(
        *attention.isZeroed,
        findIndices(*attention.isZeroed, batch, query, zero)));
    // Such a row starts with one key, whose value is zero, and gets no more.
    initial[i] = e.select(areZeroed[i], number(0), initial[i]);
    initial[2 + i] = e.select(areZeroed[i], number(1), initial[2 + i]);
  }
  initial.append(results.getZeros());
  Values last = e.loop(
      begin, end, keyCount, initial, [&](Value firstKey, ValueRange carried) {
        Values sums = scores.getZeros();
        awaitTiles(e);
        v.fetch(*values, zero, thread, threads, batch, firstColumn, firstKey,
                allKeys);
        sums = isShallow ? multiplyKeys(sums)
                         : e.loop(zero, allDepth, depth, sums,
                                  [&](Value from, ValueRange running) {
                                    fetchQueries(from);
                                    fetchKeys(firstKey, from);
                                    awaitTiles(e);
                                    Values next = multiplyKeys(running);
                                    e.barrier();
                                    return next;
                                  });
        State state(carried);
        Values weights = weigh(scores, computeLogits(scores, sums, firstKey),
                               results, state);
        if (p)
          for (auto [i, weight] : llvm::enumerate(weights))
            e.store(weight, p->buffer,
                    p->locate(zero, e.add(warpRow, scores.getRow(i)),
                              scores.getColumn(i)));
        awaitTiles(e);
        Value nextKey = e.add(firstKey, keyCount);
        if (isShallow)
          e.when(e.isBelow(nextKey, end), [&] { fetchKeys(nextKey, zero); });
        WarpTile::Operand right{v, false, zero, zero};
        state.outputs = p ? results.multiply({*p, false, zero, warpRow}, right,
                                             state.outputs)
                          : results.multiply(weights, right, state.outputs);
        return state.join();
      });
  finish(results, State(last), firstColumn);
}

/// Each thread scales and adds up the parts of one output.
void AttentionKernel::joinParts() {
  Shape shape{getExtent(batchLoops), queries->lineCount, values->lineCount};
  Value count = e.size(product(shape));
  e.launch(
      e.ceilDiv(count, kBlockThreads), kBlockThreads,
      [&](Value block, Value own) {
        Value position = e.add(e.mul(block, kBlockThreads), own);
        e.when(e.isBelow(position, count), [&] {
          Values at = e.split(position, shape);
          Values sums = e.loop(
              e.index(0), parts, 1, {number(-INFINITY), number(0), number(0)},
              [&](Value i, ValueRange running) {
                Value row = locatePartials(i, at[0], at[1]),
                      last = e.add(row, e.size(shape[2]));
                Value maximum = e.load(partials, last);
                Value greatest = combine(e, e.getLoc(), attention.maximum,
                                         running[0], maximum);
                Value shift = getShift(greatest);
                Value before = power(running[0], shift),
                      scale = power(maximum, shift);
                auto add = [&](Value sum, Value place) {
                  return multiplyAdd(e, e.load(partials, place), scale,
                                     arith::MulFOp::create(e, sum, before));
                };
                return Values{greatest, add(running[1], e.add(last, 1)),
                              add(running[2], e.add(row, at[2]))};
              });
          store(arith::DivFOp::create(e, sums[2], getDivisor(sums[1])), at[0],
                at[1], at[2]);
        });
      });
}

Value AttentionKernel::countTiles() {
  return e.mul(e.size(getExtent(batchLoops)),
               e.mul(e.ceilDiv(e.size(queries->lineCount), kQueries),
                     e.ceilDiv(e.size(values->lineCount), columns)));
}

void AttentionKernel::emit() {
  Value one = e.index(1),
        most = e.divide(e.size(keys->lineCount), kMinPartKeys).first;
  parts =
      getConstantIntValue(most).value_or(2) < 2
          ? one
          : e.select(
                e.isBelow(e.size(queries->lineCount), kFewQueries + 1),
                e.max(
                    e.min(most,
                          e.divide(e.index(kWantedBlocks), countTiles()).first),
                    one),
                one);
  Value isSplit = e.isBelow(one, parts), zero = e.index(0);
  if (parts != one)
    partials =
        e.allocate(e.getF32Type(),
                   e.select(isSplit, locatePartials(parts, zero, zero), zero));
  auto launch = [&] {
    e.launch(e.mul(countTiles(), e.fromIndex(parts)), kWarps * kWarpLanes,
             [&](Value block, Value own) {
               thread = own;
               emitBlock(block);
             });
  };
  e.choose({{GridEmitter::Tier::Wide, nullptr, launch},
            {GridEmitter::Tier::General, nullptr, launch}});
  if (!partials)
    return;
  e.when(isSplit, [&] { joinParts(); });
  e.release(partials);
}

void disc_ral::emitAttention(GridEmitter &e) { AttentionKernel(e).emit(); }
