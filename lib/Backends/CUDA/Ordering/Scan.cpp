//===- Scan.cpp - Scans along rows and along columns ----------------------===//
//
// If the lines alone cannot fill the GPU, each is cut into chunks. One launch
// finds the chunks' totals, a second scans those, and a third scans each chunk
// from the total before it. That reads the input twice, but no block waits for
// another, and the rounding depends only on the sizes.
//
//===----------------------------------------------------------------------===//

#include "Kernels.h"

using namespace mlir;
using namespace mlir::disc_ral;
using namespace mlir::disc_ral::ordering;

static constexpr int64_t kWarpSize = Routine::kWarpSize,
                         kBlockSize = Routine::kBlockSize,
                         kWarps = kBlockSize / kWarpSize;
/// The loads that a thread has in flight.
static constexpr int64_t kLoads = 4;
/// So many adjacent lanes fill a sector of memory with f32.
static constexpr int64_t kSectorLanes = 8;
/// A row is not cut if there are so many, or if it is no longer than this.
static constexpr int64_t kEnoughRows = 256, kShortRow = 4096;
/// What the chunks of rows should add up to.
static constexpr int64_t kWantedBlocks = 2048;
/// The same for columns, of which a thread takes one chunk.
static constexpr int64_t kWantedThreads = 65536, kShortColumn = 64;

namespace {
/// One launch over the chunks of some lines.
struct Step {
  StringRef kernel;
  Lines lines;
  Expr chunkLength, chunks, source;
  /// If null, the launch only stores `totals`.
  Expr result;
  /// A row of `chunks` values for each line. Unless the launch stores them,
  /// they have been scanned, or are null.
  Expr totals;
};

class Scanner {
public:
  Scanner(Routine &r, const Scan &op)
      : r(r), op(op), type(getElementType(op.source)) {
    if (type.isF16() || type.isBF16())
      type = r.getF32Type();
  }
  void scanRows();
  void scanColumns();

private:
  /// What has been combined so far. A sum of floats has a second value, its
  /// rounding error, by which Kahan's method corrects the next term.
  using Carry = Exprs;

  Expr neutral() { return getNeutral(r, op.combiner, type); }
  Expr join(Expr a, Expr b) { return combine(op.combiner, a, b); }
  Carry startCarry(const Step &step, Expr line, Expr chunk);
  Carry advance(const Carry &carry, Expr term);
  /// The neutral element if `position` is not below `end`.
  Expr read(const Step &step, Expr start, Expr position, Expr end);
  void write(const Step &step, Expr start, Expr position, Expr end, Expr value);

  Expr scanInGroup(Exprs &values, Expr thread, Expr group, Expr shared);
  void launchOnRows(const Step &step);
  void launchOnColumns(const Step &step);
  void scanInChunks(Expr chunkLength, void (Scanner::*launch)(const Step &),
                    StringRef kernel);

  Routine &r;
  const Scan &op;
  Type type;
};
} // namespace

Scanner::Carry Scanner::startCarry(const Step &step, Expr line, Expr chunk) {
  Carry carry{neutral()};
  if (step.result.value && step.totals.value)
    carry = r.choose(
        chunk > 0,
        [&] { return Exprs{step.totals[line * step.chunks + chunk - 1]}; },
        [&] { return carry; });
  if (op.combiner == Combiner::add && isa<FloatType>(type))
    carry.push_back(r.real(type, 0));
  return carry;
}

Scanner::Carry Scanner::advance(const Carry &carry, Expr term) {
  if (carry.size() == 1)
    return {join(carry[0], term)};
  Expr corrected = r.make<arith::SubFOp>(term, carry[1]);
  Expr sum = join(carry[0], corrected);
  Expr error =
      r.make<arith::SubFOp>(r.make<arith::SubFOp>(sum, carry[0]), corrected);
  Expr isFinite = r.make<arith::CmpFOp>(arith::CmpFPredicate::OLT,
                                        r.make<math::AbsFOp>(error),
                                        r.real(type, INFINITY));
  return {sum, select(isFinite, error, r.real(type, 0))};
}

Expr Scanner::read(const Step &step, Expr start, Expr position, Expr end) {
  return r.choose(
      position < end,
      [&] {
        return Exprs{step.source[start + position * step.lines.inner].to(type)};
      },
      [&] { return Exprs{neutral()}; })[0];
}

void Scanner::write(const Step &step, Expr start, Expr position, Expr end,
                    Expr value) {
  r.when(position < end, [&] {
    step.result.set(start + position * step.lines.inner,
                    value.to(getElementType(step.result)));
  });
}

/// Scans the `values` of `group` adjacent threads, and returns their total. The
/// order is by warp, then by value, then by lane.
Expr Scanner::scanInGroup(Exprs &values, Expr thread, Expr group, Expr shared) {
  Expr lastLane = min(group, kWarpSize) - 1, total;
  for (Expr &value : values) {
    for (int64_t distance = 1; distance < kWarpSize; distance *= 2) {
      Expr before = r.shuffle(gpu::ShuffleMode::UP, value, r.index(distance));
      value =
          select((thread & lastLane) >= distance, join(before, value), value);
    }
    if (total.value)
      value = join(total, value);
    total =
        r.shuffle(gpu::ShuffleMode::IDX, value, thread % kWarpSize | lastLane);
  }

  auto joinWarps = [&] {
    Expr warp = thread / kWarpSize, warps = group / kWarpSize;
    r.when(thread % kWarpSize == 0, [&] { shared.set(warp, total); });
    r.barrier();
    Expr first = warp & ~(warps - 1);
    Exprs sums =
        r.loop(r.index(0), warps, 1, {neutral(), neutral()},
               [&](Expr number, Exprs sums) {
                 Expr all = join(sums[1], shared[first + number]);
                 return Exprs{select(first + number < warp, all, sums[0]), all};
               });
    r.barrier();
    return sums;
  };
  Exprs sums = r.choose(group > kWarpSize, joinWarps,
                        [&] { return Exprs{neutral(), total}; });
  for (Expr &value : values)
    value = join(sums[0], value);
  return sums[1];
}

/// A group of threads takes each chunk: part of a warp if it is short, and up
/// to a whole block if it is long.
void Scanner::launchOnRows(const Step &step) {
  const Lines &rows = step.lines;
  Expr padded = r.index(1) << log2Ceil(step.chunkLength);
  Expr group = max(min(padded, kSectorLanes), min(padded / kLoads, kBlockSize));
  Expr shift = log2Ceil(group), tasks = rows.outer * step.chunks;
  Expr blocks = ceilDiv(tasks * group, kBlockSize);
  r.launch(step.kernel, blocks, kBlockSize, [&](Expr block, Expr thread) {
    Expr shared = r.allocateShared(type, kWarps);
    // A group past the end has an empty chunk, so that it meets the barriers.
    Expr number = (block * kBlockSize + thread) >> shift;
    Expr task = min(number, tasks - 1);
    Expr row = task / step.chunks, chunk = task % step.chunks;
    Expr first = chunk * step.chunkLength, start = row * rows.length + first;
    Expr end =
        select(number < tasks, min(rows.length - first, step.chunkLength), 0);
    Expr member = thread & (group - 1), lanes = min(group, kWarpSize);
    Expr own = member / kWarpSize * (kWarpSize * kLoads) + member % kWarpSize;
    auto readAll = [&](Expr offset) {
      Exprs values;
      for (int64_t i = 0; i < kLoads; ++i)
        values.push_back(read(step, start, offset + own + lanes * i, end));
      return values;
    };

    auto onlyAdd = [&](Expr offset, Carry carry) {
      for (Expr value : readAll(offset))
        carry = advance(carry, value);
      return carry;
    };
    auto scan = [&](Expr offset, const Carry &carry) {
      Exprs values = readAll(offset);
      Expr total = scanInGroup(values, thread, group, shared);
      for (auto [i, value] : llvm::enumerate(values))
        write(step, start, offset + own + lanes * i, end,
              join(carry[0], value));
      return advance(carry, total);
    };
    auto walk = [&](function_ref<Carry(Expr, Carry)> body) {
      return r.loop(r.index(0), step.chunkLength, group * kLoads,
                    startCarry(step, row, chunk), body)[0];
    };
    if (step.result.value) {
      walk(scan);
      return;
    }
    Exprs sums{walk(onlyAdd)};
    Expr total = scanInGroup(sums, thread, group, shared);
    r.when((member == 0) & (number < tasks),
           [&] { step.totals.set(task, total); });
  });
}

/// A thread takes each chunk, and its neighbours take adjacent columns.
void Scanner::launchOnColumns(const Step &step) {
  const Lines &lines = step.lines;
  r.launchEach(step.kernel, lines.getCount() * step.chunks, [&](Expr task) {
    Expr column = task % lines.inner, slab = task / lines.inner;
    Expr outer = slab / step.chunks, chunk = slab % step.chunks;
    Expr line = outer * lines.inner + column, first = chunk * step.chunkLength;
    Expr start = (outer * lines.length + first) * lines.inner + column;
    Expr end = min(lines.length - first, step.chunkLength);
    auto body = [&](Expr offset, Carry carry) {
      Exprs values;
      for (int64_t i = 0; i < kLoads; ++i)
        values.push_back(read(step, start, offset + i, end));
      for (auto [i, value] : llvm::enumerate(values)) {
        carry = advance(carry, value);
        if (step.result.value)
          write(step, start, offset + i, end, carry[0]);
      }
      return carry;
    };
    Expr total =
        r.loop(r.index(0), end, kLoads, startCarry(step, line, chunk), body)[0];
    if (!step.result.value)
      step.totals.set(line * step.chunks + chunk, total);
  });
}

void Scanner::scanInChunks(Expr chunkLength,
                           void (Scanner::*launch)(const Step &),
                           StringRef kernel) {
  const Lines &lines = op.lines;
  Expr one = r.index(1), chunks = ceilDiv(lines.length, chunkLength);
  std::string totalsKernel = (kernel + "_totals").str(),
              carriesKernel = (kernel + "_carries").str();
  Expr size = select(chunks > 1, lines.getCount() * chunks, 0);
  r.withScratch(type, size, [&](Exprs scratch) {
    Expr totals = scratch[0];
    r.when(chunks > 1, [&] {
      (this->*launch)(
          {totalsKernel, lines, chunkLength, chunks, op.source, {}, totals});
      Lines rows{lines.getCount(), chunks, one};
      launchOnRows({carriesKernel, rows, chunks, one, totals, totals, {}});
    });
    (this->*launch)(
        {kernel, lines, chunkLength, chunks, op.source, op.result, totals});
  });
}

void Scanner::scanRows() {
  Expr rows = op.lines.outer, length = op.lines.length;
  int64_t perStep = kBlockSize * kLoads;
  Expr share = ceilDiv(rows * length, kWantedBlocks * perStep) * perStep;
  scanInChunks(
      select((rows >= kEnoughRows) | (length <= kShortRow), length, share),
      &Scanner::launchOnRows, "rows");
}

void Scanner::scanColumns() {
  Expr length = op.lines.length;
  Expr share = ceilDiv(op.lines.getCount() * length, kWantedThreads);
  scanInChunks(min(max(share, kShortColumn), length), &Scanner::launchOnColumns,
               "columns");
}

void ordering::emitCudaScan(Routine &r, const Scan &op) {
  r.when(
      op.lines.inner == 1,
      [&] {
        Scan rows = op;
        rows.lines.inner = r.index(1);
        Scanner(r, rows).scanRows();
      },
      [&] { Scanner(r, op).scanColumns(); });
}
