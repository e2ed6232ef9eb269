//===- Sums.cpp - Long reductions, over all the GPU -----------------------===//

#include "Sums.h"

#include "Backends/Common/Warps.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// The depth is cut into parts until there are so many blocks, but each thread
/// keeps about `kTermsPerThread` terms.
static constexpr int64_t kWantedBlocks = 1024, kTermsPerThread = 32;
/// The most outputs that a block takes if they are adjacent.
static constexpr int64_t kMaxColumns = 128;
/// The most terms that a thread loads at once for outputs that share loads.
static constexpr int64_t kSharedTerms = 64;
static constexpr int64_t kMaxTotalBytes = 128;
static constexpr int64_t kUnroll = 4;

namespace {
/// One kernel. Its values are indices, from outside any variant.
struct Stage {
  void launch(GridEmitter &e) const;
  void launchAlongDepth(GridEmitter &e, int64_t width) const;
  void launchAcross(GridEmitter &e, int64_t width) const;
  Values sumAlongDepth(GridEmitter &e, ArrayRef<Value> outputs, Value begin,
                       Value end, Value member, Value members,
                       int64_t width) const;
  /// `output`, or if there is none another, whose terms need not be loaded.
  Value limit(GridEmitter &e, Value output) const;
  /// Combines `count` sets of totals in `slots`, from `first` on.
  Values gather(GridEmitter &e, ArrayRef<Value> slots, Value first, Value step,
                Value count) const;
  /// Hands on a part's totals, which go to `position` if there are several.
  void deliver(GridEmitter &e, Value output, Value position,
               ValueRange totals) const;

  const Sums &sums;
  /// Emits the depth in the current variant.
  std::function<Value()> getDepth;
  Value parts;
  /// A block takes only every so many rows of adjacent outputs.
  Value phases;
  Value partials = nullptr;
};
} // namespace

static bool hasShortRows(const Sums &sums) {
  return !sums.sharesLoads &&
         sums.depth.getConstant().value_or(INT64_MAX) <= kShortRow;
}

static int64_t getSectorElements(const Sums &sums) {
  return llvm::divideCeil(kSectorBytes, sums.bytes);
}

/// The outputs that each thread works on together.
static int64_t getSharers(const Sums &sums, int64_t width) {
  if (!sums.sharesLoads)
    return 1;
  int64_t count = llvm::PowerOf2Ceil(sums.neutral.size());
  int64_t sharers = std::clamp<int64_t>(kSharedTerms / width / count, 8, 16);
  // Each total takes registers.
  return std::min(sharers,
                  kMaxTotalBytes / count / getBytes(sums.neutral[0].getType()));
}

static int64_t getTermsPerOutput(const Sums &sums) {
  return sums.sharesLoads
             ? std::max(kSharedTerms / getSharers(sums, sums.widest),
                        sums.widest)
             : kTermsPerThread;
}

Value disc_ral::combineLanes(GridEmitter &e, gpu::AllReduceOperation kind,
                             Value value, Value thread, Value lanes) {
  Value lane = e.divide(thread, kWarpLanes).second;
  for (int64_t bit = 1; bit < kWarpLanes; bit *= 2) {
    Value isNeeded = e.isBelow(e.index(bit), lanes);
    if (matchPattern(isNeeded, m_Zero()))
      break;
    Value other = e.exchange(value, lane, bit);
    value =
        e.select(isNeeded, combine(e, e.getLoc(), kind, value, other), value);
  }
  return value;
}

Value Stage::limit(GridEmitter &e, Value output) const {
  Value outputs = e.size(sums.outputs),
        last = e.min(output, e.sub(outputs, e.index(1)));
  return sums.hasChecks ? last : e.guard(last, e.isBelow(output, outputs));
}

Values Stage::gather(GridEmitter &e, ArrayRef<Value> slots, Value first,
                     Value step, Value count) const {
  return e.loop(
      e.index(0), count, 1, sums.neutral, [&](Value i, ValueRange running) {
        Values next;
        for (auto [total, buffer] : llvm::zip_equal(running, slots))
          next.push_back(combine(e, e.getLoc(), sums.kind, total,
                                 e.load(buffer, e.add(first, e.mul(i, step)))));
        return next;
      });
}

void Stage::deliver(GridEmitter &e, Value output, Value position,
                    ValueRange totals) const {
  e.branch(
      partials ? e.isBelow(e.mul(e.fromIndex(parts), e.fromIndex(phases)), 2)
               : nullptr,
      {}, /*isPinned=*/true,
      [&] {
        sums.finish(output, totals);
        return Values();
      },
      [&] {
        for (auto [i, total] : llvm::enumerate(totals))
          e.store(total, partials, e.add(e.mul(position, totals.size()), i));
        return Values();
      });
}

Values Stage::sumAlongDepth(GridEmitter &e, ArrayRef<Value> outputs,
                            Value begin, Value end, Value member, Value members,
                            int64_t width) const {
  size_t count = sums.neutral.size();
  Values running;
  for (size_t i = 0; i < outputs.size(); ++i)
    running.append(sums.neutral);
  auto sweep = [&](Value from, Value to, int64_t vector, int64_t unroll) {
    running = e.stride(
        e.add(from, e.mul(member, vector)), to, e.mul(members, vector), unroll,
        running, [&](ArrayRef<Value> positions, ValueRange carried) {
          Values next;
          for (Value output : outputs) {
            Values totals = carried.slice(next.size(), count);
            for (Value position : positions)
              for (int64_t i = 0; i < vector; ++i)
                totals = sums.add(output, e.add(position, i), totals);
            next.append(totals);
          }
          return next;
        });
  };

  int64_t unit = getSectorElements(sums);
  Value depth = getDepth();
  if (width == 1 && sums.run && !hasShortRows(sums) &&
      e.getMultiple(depth) < unit) {
    // A dense row's other terms then start on a sector.
    Value past = e.divide(e.mul(outputs[0], depth), unit).second;
    Value head = e.min(
        e.add(begin, e.divide(e.sub(e.index(unit), past), unit).second), end);
    sweep(std::exchange(begin, head), head, 1, 1);
  }
  bool hasTail = e.getMultiple(end) < width;
  Value whole =
      hasTail ? e.max(begin, e.mul(e.divide(end, width).first, width)) : end;
  sweep(begin, whole, width, outputs.size() == 1 ? kUnroll : 1);
  if (hasTail)
    sweep(whole, end, 1, 1);
  return running;
}

void Stage::launchAlongDepth(GridEmitter &e, int64_t width) const {
  Value depth = getDepth(), outputs = e.size(sums.outputs),
        count = e.fromIndex(parts);
  Value length = e.roundUp(e.ceilDiv(depth, count), kBlockThreads);
  // A group of threads takes some outputs. Those that share loads are equally
  // far into their sectors.
  int64_t sharers = getSharers(sums, width);
  int64_t spread = width == 1 && sharers > 1 ? getSectorElements(sums) : 1;
  Value members = e.roundUpByDoubling(
      e.ceilDiv(e.ceilDiv(depth, count), getTermsPerOutput(sums)),
      width == 1 ? kWarpLanes : 8, kBlockThreads);
  if (hasShortRows(sums))
    members = e.roundUpByDoubling(e.ceilDiv(depth, width), 1, kWarpLanes);
  Value groups = e.divide(e.index(kBlockThreads), members).first;
  Value allGroups = e.mul(e.ceilDiv(outputs, sharers * spread), spread);
  e.launch(
      e.mul(e.ceilDiv(allGroups, groups), count), kBlockThreads,
      [&](Value block, Value thread) {
        Value tile, part, group, member;
        std::tie(tile, part) = e.divide(block, count);
        std::tie(group, member) = e.divide(thread, members);
        auto getOutput = [&](Value own, Value sharer) {
          auto [high, low] = e.divide(e.add(e.mul(tile, groups), own), spread);
          return e.add(e.mul(e.add(e.mul(high, sharers), sharer), spread), low);
        };
        Value isBusy = e.isBelow(getOutput(group, e.index(0)), outputs);
        Values own;
        for (int64_t i = 0; i < sharers; ++i)
          own.push_back(e.getMultiple(outputs) >= sharers && spread == 1
                            ? e.add(e.min(getOutput(group, e.index(0)),
                                          e.sub(outputs, e.index(sharers))),
                                    i)
                            : limit(e, getOutput(group, e.index(i))));
        Value begin = e.mul(part, length);
        Value end =
            e.select(isBusy, e.min(e.add(begin, length), depth), e.index(0));
        Values totals =
            sumAlongDepth(e, own, begin, end, member, members, width);

        Values slots;
        for (Value neutral : sums.neutral)
          slots.push_back(
              e.share(neutral.getType(),
                      e.index(hasShortRows(sums) ? kBlockThreads
                                                 : kWarpLanes * sharers)));
        for (Value &total : totals)
          total = combineLanes(e, sums.kind, total, thread, members);
        Value perWarp = e.mul(groups, sharers);
        auto [warp, lane] = e.divide(member, kWarpLanes);
        e.when(e.isBelow(lane, 1), [&, warp = warp] {
          Value first = e.add(e.mul(warp, perWarp), e.mul(group, sharers));
          for (auto [i, total] : llvm::enumerate(totals))
            e.store(total, slots[i % slots.size()],
                    e.add(first, i / slots.size()));
        });
        e.barrier();
        e.loop(thread, perWarp, kBlockThreads, {}, [&](Value slot, ValueRange) {
          auto [which, sharer] = e.divide(slot, sharers);
          Value output = getOutput(which, sharer);
          e.when(e.isBelow(output, outputs), [&] {
            deliver(e, output, e.add(e.mul(output, count), part),
                    gather(e, slots, slot, perWarp,
                           e.ceilDiv(members, kWarpLanes)));
          });
          return Values();
        });
      });
}

void Stage::launchAcross(GridEmitter &e, int64_t width) const {
  Value depth = getDepth(), outputs = e.size(sums.outputs);
  Value count = e.fromIndex(parts), together = e.fromIndex(phases);
  Value length = e.mul(e.ceilDiv(e.ceilDiv(depth, together), count), together);
  // A thread takes a vector of outputs, or a few that lie a warp apart.
  int64_t unit = getSectorElements(sums), own = width;
  if (width == 1 && sums.run &&
      sums.outputs.getConstant().value_or(kMaxColumns) > kWarpLanes)
    own = kMaxColumns / kWarpLanes;
  Value across = e.clamp(e.divide(outputs, width).first, 1,
                         std::min(kWarpLanes, kMaxColumns / own));
  // Short rows follow each other within a warp, and each turn starts on a
  // sector.
  Value down = e.mul(e.divide(e.index(kBlockThreads / 8), across).first, 8);
  Value span = e.mul(across, own);
  Value spare =
      e.select(e.isBelow(together, 2), e.index(0), e.index(unit - width));
  Value tiles = e.ceilDiv(e.add(outputs, spare), span);
  e.launch(
      e.mul(tiles, e.mul(count, together)), kBlockThreads,
      [&](Value block, Value thread) {
        Value piece, tile, part, phase, row, place;
        std::tie(piece, tile) = e.divide(block, tiles);
        std::tie(part, phase) = e.divide(piece, together);
        std::tie(row, place) = e.divide(thread, across);
        // All of the block's rows are equally far into a sector.
        Value first = e.sub(e.mul(tile, span),
                            e.divide(e.mul(phase, outputs), unit).second);
        Value column = e.add(first, e.mul(place, width)),
              isBusy = e.isBelow(row, down);
        Values columns, running;
        for (int64_t i = 0; i < own; ++i) {
          columns.push_back(
              width > 1
                  ? e.add(e.min(column, e.sub(outputs, e.index(width))), i)
                  : limit(e, e.add(column, e.mul(across, i))));
          running.append(sums.neutral);
        }
        if (width > 1)
          isBusy = e.both(isBusy, e.isBelow(column, outputs));
        Value begin = e.mul(part, length);
        running = e.stride(
            e.add(e.add(begin, phase), e.mul(row, together)),
            e.select(isBusy, e.min(e.add(begin, length), depth), e.index(0)),
            e.mul(down, together), own > width ? kUnroll / 2 : kUnroll, running,
            [&](ArrayRef<Value> positions, ValueRange carried) {
              Values next;
              for (Value output : columns) {
                Values totals = carried.slice(next.size(), sums.neutral.size());
                for (Value position : positions)
                  totals = sums.add(output, position, totals);
                next.append(totals);
              }
              return next;
            });

        // Each of a thread's outputs has a plane, whose banks start a little
        // later.
        int64_t plane = kBlockThreads + kWarpLanes / own;
        Values slots;
        for (Value neutral : sums.neutral)
          slots.push_back(e.share(neutral.getType(), e.index(plane * own)));
        for (auto [i, total] : llvm::enumerate(running))
          e.store(total, slots[i % slots.size()],
                  e.add(thread, i / slots.size() * plane));
        e.barrier();
        Value output = e.add(first, thread);
        e.when(e.both(e.isBelow(thread, span), e.isBelow(output, outputs)),
               [&] {
                 auto [owner, which] =
                     e.divide(thread, width > 1 ? e.index(width) : across);
                 if (width == 1)
                   std::swap(owner, which);
                 deliver(e, output, e.add(e.mul(piece, outputs), output),
                         gather(e, slots, e.add(owner, e.mul(which, plane)),
                                across, down));
               });
      });
}

void Stage::launch(GridEmitter &e) const {
  int64_t width = e.isWide() ? sums.widest : 1;
  if (width > 1) {
    e.insistOnVectors();
    if (sums.run)
      e.assumeMultiple(*sums.run, width);
  }
  if (sums.isAlongDepth)
    launchAlongDepth(e, width);
  else
    launchAcross(e, width);
}

/// Joins what a stage with the same direction has left in `partials`.
static void join(GridEmitter &e, Sums sums, Value partials, Value parts) {
  int64_t count = sums.neutral.size();
  sums.run.reset();
  sums.sharesLoads = false;
  sums.widest = 1;
  sums.add = [&](Value output, Value part, ValueRange running) {
    Value first = e.mul(sums.isAlongDepth
                            ? e.add(e.mul(output, parts), part)
                            : e.add(e.mul(part, e.size(sums.outputs)), output),
                        count);
    Values next;
    for (auto [i, total] : llvm::enumerate(running))
      next.push_back(combine(e, e.getLoc(), sums.kind, total,
                             e.load(partials, e.add(first, i))));
    return next;
  };
  e.when(e.isBelow(e.index(1), parts), [&] {
    Stage{sums, [&] { return parts; }, e.index(1), e.index(1)}.launch(e);
  });
}

void Sums::launch(GridEmitter &e) const {
  Value terms = e.size(depth), all = e.size(outputs), phases = e.index(1);
  Value most, blocks;
  int64_t wanted = kWantedBlocks;
  if (isAlongDepth) {
    int64_t sharers = getSharers(*this, widest);
    most = e.ceilDiv(terms, kBlockThreads * getTermsPerOutput(*this));
    blocks = e.ceilDiv(all, sharers);
    wanted /= sharesLoads ? 4 : 1;
  } else {
    int64_t unit = getSectorElements(*this);
    if (run == outputs && !outputs.divide(unit))
      phases = e.select(
          e.both(e.both(e.isBelow(e.index(0), e.divide(all, unit).second),
                        e.isBelow(e.index(kWarpLanes), all)),
                 e.isBelow(e.index(kBlockThreads), terms)),
          e.index(unit), phases);
    most = e.ceilDiv(
        e.mul(e.ceilDiv(terms, phases), e.min(all, e.index(kMaxColumns))),
        kBlockThreads * kTermsPerThread);
    blocks = e.mul(e.ceilDiv(all, kMaxColumns), phases);
  }
  Value parts =
      getConstantIntValue(most).value_or(2) < 2
          ? e.index(1)
          : e.max(e.min(most, e.ceilDiv(e.index(wanted), blocks)), e.index(1));

  Stage stage{*this, [&] { return e.size(depth); }, parts, phases};
  Value pieces = e.mul(parts, phases);
  if (pieces != e.index(1))
    stage.partials =
        e.allocate(neutral[0].getType(),
                   e.select(e.isBelow(pieces, 2), e.index(0),
                            e.mul(e.mul(pieces, all), neutral.size())));
  e.specialize(widest > 1, [&] { stage.launch(e); });
  if (!stage.partials)
    return;
  join(e, *this, stage.partials, pieces);
  e.release(stage.partials);
}
