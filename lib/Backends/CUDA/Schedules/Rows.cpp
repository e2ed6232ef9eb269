//===- Rows.cpp - Softmaxes and norms, with each row on chip --------------===//

#include "Reductions.h"

#include "Backends/Common/Warps.h"
#include "Sums.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// With more, a thread would have fewer than 128 registers.
static constexpr int64_t kMaxThreads = 512;
/// The registers that a thread's elements take, if it can choose and at most.
static constexpr int64_t kUsualWords = 32, kMaxWords = 64;
/// A block takes so many rows for each copy of their weights that it makes, as
/// long as that leaves so many blocks.
static constexpr int64_t kRowsPerCopy = 8, kMinBlocks = 32;

/// Each scalar also takes an address and a condition.
static int64_t getUsualWords(bool isWide) {
  return isWide ? kUsualWords : kUsualWords / 2;
}

namespace {
/// A group of threads holds a row in its registers, so that each reduction, and
/// the result after them, finds the elements there.
class RowKernel {
public:
  RowKernel(GridEmitter &e, Node &root, const Survey &survey);
  bool hasRows() const { return length.has_value(); }
  /// The longest row that it can take.
  int64_t getCapacity(bool isWide) const;
  void emit();

  std::optional<Size> length;
  int64_t widest = 1;

private:
  /// Some adjacent elements of a row. The condition is null if they all exist.
  struct Chunk {
    Value column, isInside;
  };

  void findInputs(const Survey &survey);
  /// Whether a warp's rows are so short that it loads them all in one piece.
  bool isShort() const {
    return length->getConstant().value_or(INT64_MAX) <= kShortRow;
  }
  /// Whether threads start early, so that a dense row's loads start on a
  /// sector.
  bool shifts() const {
    return width == 1 && !isShort() &&
           !length->divide(llvm::divideCeil(kSectorBytes, bytes));
  }
  void chooseGroups();
  void copyWeights(Value thread);
  void cutIntoChunks(Value row);
  void emitRow(Value row);
  Value reduce(Elements &elements, Node &node, ArrayRef<Value> indices);

  GridEmitter &e;
  Node &root;
  MemoryOrder order;
  /// The dimensions from here on are the row. There may be none.
  size_t cut;
  bool hasChecks;
  /// Inputs that all rows read alike, and the bytes that they have per column.
  SetVector<Node *> weights;
  int64_t weightBytes = 0;
  /// The size of the row's elements, and the registers that a column takes.
  int64_t bytes = 0, words = 0;

  // Of the current variant.
  int64_t width = 1, threads = 0, chunkCount = 0;
  Value members, thread, group, member;
  SmallVector<Chunk> chunks;
};
} // namespace

RowKernel::RowKernel(GridEmitter &e, Node &root, const Survey &survey)
    : e(e), root(root), order(root), cut(order.shape.size()),
      hasChecks(survey.hasChecks) {
  auto isAlongRow = [&](Value variable) {
    return llvm::none_of(survey.reductions, [&](const Survey::Reduction &each) {
      return getSlope(each.indices, variable).varies;
    });
  };
  while (cut > 0 && isAlongRow(survey.variables[cut - 1]))
    --cut;
  Size columns = order.getExtent(cut, order.shape.size());
  Size first = product(Terms(e.graph, *survey.reductions[0].node).shape);
  // One reduction alone needs no row on chip.
  if (root.multiple != 1 || first == 0 ||
      (columns == 1 ? survey.reductions.size() < 2 : columns != first) ||
      llvm::any_of(survey.reductions, [&](const Survey::Reduction &each) {
        return !matchRowReduction(e.graph, *each.node) ||
               product(Terms(e.graph, *each.node).shape) != first;
      }))
    return;
  length = first;
  findInputs(survey);
}

void RowKernel::findInputs(const Survey &survey) {
  bool storesRows = order.getExtent(cut, order.shape.size()) != 1;
  widest = storesRows ? getVectorWidth(root.getElementType()) : kVectorBytes;
  bool hasManyRows = order.getExtent(0, cut).getConstant().value_or(
                         kRowsPerCopy) >= kRowsPerCopy;
  SetVector<Node *> inputs;
  for (const Survey::Read &read : survey.reads) {
    Node &base = *read.node->view.base;
    Type type = base.getElementType();
    if (!read.isInLoop &&
        !(storesRows && getSlope(read.address, survey.variables.back()).varies))
      continue;
    widest = std::min(widest, getVectorWidth(type));
    if (hasManyRows && base.capacity == *length && getVectorWidth(type) > 1) {
      weightBytes += weights.insert(&base) ? getBytes(type) : 0;
    } else if (inputs.insert(read.node)) {
      bytes = std::max(bytes, getBytes(type));
      words += llvm::divideCeil(getBytes(type), 4);
    }
  }
  bytes = bytes ? bytes : getBytes(root.getElementType());
  for (const Survey::Reduction &each : survey.reductions)
    words = std::max<int64_t>(
        words, llvm::divideCeil(getBytes(each.node->getElementType()), 4));
  // Inputs are usually added up at once, but their loads overlap.
  words = std::min<int64_t>(llvm::PowerOf2Ceil(words), 4);
  if (widest == kVectorBytes && inputs.empty())
    widest = 1;
}

int64_t RowKernel::getCapacity(bool isWide) const {
  int64_t most = kMaxThreads *
                 (length->getConstant() ? kMaxWords : getUsualWords(isWide)) /
                 words;
  int64_t shared = e.hasAmpere ? 88 * 1024 : 56 * 1024;
  return std::min(most, shared / std::max<int64_t>(weightBytes, 1));
}

void RowKernel::chooseGroups() {
  int64_t unit = llvm::divideCeil(kSectorBytes, bytes);
  int64_t spare = shifts() ? unit - 1 : 0;
  int64_t least = std::max<int64_t>(width == 1 ? unit : 8, 8);
  chunkCount = std::max<int64_t>(getUsualWords(width > 1) / words / width, 1);
  std::optional<int64_t> known = length->getConstant();
  if (!known) {
    threads = kMaxThreads;
    members = e.roundUpByDoubling(
        e.ceilDiv(e.size(*length), chunkCount * width), least, threads);
    chunkCount += spare != 0;
    return;
  }
  int64_t all = llvm::divideCeil(*known + spare, width);
  int64_t count = std::max<int64_t>(
      std::min(llvm::alignTo(llvm::divideCeil(all, chunkCount), kWarpLanes),
               uint64_t(kMaxThreads)),
      kWarpLanes);
  // A short row leaves lanes for others.
  while (count > least && count <= kWarpLanes && all <= count * 2)
    count /= 2;
  if (isShort())
    count = llvm::PowerOf2Ceil(all);
  chunkCount = llvm::divideCeil(all, count);
  members = e.index(count);
  int64_t wanted = weights.empty()
                       ? kBlockThreads / 2
                       : std::max(kBlockThreads, count * kRowsPerCopy);
  threads = count * std::max<int64_t>(std::min(wanted, kMaxThreads) / count, 1);
}

/// Has the block read the weights from a copy in shared memory.
void RowKernel::copyWeights(Value thread) {
  for (Node *node : weights) {
    Value source = e.getBuffer(*node), count = e.size(*length);
    Value copy = e.share(node->getElementType(), count);
    e.loop(e.mul(thread, width), count, threads * width, {},
           [&](Value first, ValueRange) {
             for (int64_t i = 0; i < width; ++i)
               e.store(e.load(source, e.add(first, i)), copy, e.add(first, i));
             return Values();
           });
    e.settle(copy);
    e.setBuffer(*node, copy);
  }
  if (!weights.empty())
    e.barrier();
}

void RowKernel::cutIntoChunks(Value row) {
  Value count = e.size(*length), first = e.mul(member, width);
  int64_t unit = llvm::divideCeil(kSectorBytes, bytes);
  if (shifts())
    first = e.sub(first, e.divide(e.mul(row, count), unit).second);
  chunks.clear();
  for (int64_t i = 0; i < chunkCount; ++i) {
    Value column = e.add(first, e.mul(members, i * width));
    Value isInside = e.isBelow(column, count);
    if (std::optional<int64_t> known = length->getConstant();
        known && (i > 0 || !shifts()) &&
        (i + 1) * width * *getConstantIntValue(members) <= *known)
      isInside = nullptr;
    // Zeros in place of elements might fail a check.
    else
      column = hasChecks ? e.min(column, e.sub(count, e.index(width)))
                         : e.guard(column, isInside);
    chunks.push_back({column, isInside});
  }
}

Value RowKernel::reduce(Elements &elements, Node &node,
                        ArrayRef<Value> indices) {
  Terms terms(e.graph, node);
  gpu::AllReduceOperation kind = terms.reduction.kind;
  Values loops = elements.getLoops(node, indices);
  Value neutral = elements.getNeutral(node), total = neutral;
  for (const Chunk &chunk : chunks) {
    Value next = total;
    for (int64_t i = 0; i < width; ++i)
      next = terms.add(e, elements, loops, e.add(chunk.column, i), next);
    total = e.select(chunk.isInside, next, total);
  }
  total = combineLanes(e, kind, total, thread, members);
  Value hasWarps = e.isBelow(e.index(kWarpLanes), members);
  if (matchPattern(hasWarps, m_Zero()))
    return elements.finish(node, loops, total);

  Value slots = e.share(total.getType(), e.index(threads / kWarpLanes));
  total = e.branch(
      hasWarps, total.getType(), /*isPinned=*/true,
      [&] {
        auto [warp, lane] = e.divide(thread, kWarpLanes);
        e.when(e.isBelow(lane, 1),
               [&, warp = warp] { e.store(total, slots, warp); });
        e.barrier();
        // Each lane takes one of the group's warps, or none.
        Value warps = e.divide(members, kWarpLanes).first;
        Value lanes = e.roundUpByDoubling(warps, 1, kMaxThreads / kWarpLanes);
        Value own = e.divide(thread, lanes).second;
        Value part = e.load(
            slots, e.add(e.mul(group, warps), e.min(own, e.add(warps, -1))));
        return Values{combineLanes(
            e, kind, e.select(e.isBelow(own, warps), part, neutral), thread,
            lanes)};
      },
      [&] { return Values{total}; })[0];
  return elements.finish(node, loops, total);
}

void RowKernel::emitRow(Value wanted) {
  KernelEmitter::Scope &scope = e.getScope();
  // The weights would otherwise wait in registers from one row to the next.
  scope.isPinned = true;
  // Past the last row, a group computes that row again.
  Value rows = e.size(order.getExtent(0, cut));
  Value exists = e.isBelow(wanted, rows),
        row = e.min(wanted, e.sub(rows, e.index(1)));
  cutIntoChunks(row);
  Steered elements(e, root, [&](Steered &self, Node &node, ArrayRef<Value> at) {
    bool isShared = &e.getScope() == &scope && !self.isLoaded(node) &&
                    matchLongReduction(e.graph, node);
    return isShared ? reduce(self, node, at) : Value();
  });

  bool storesRows = order.getExtent(cut, order.shape.size()) != 1;
  SmallVector<Chunk> stored = chunks;
  if (!storesRows)
    stored = {{e.index(0), e.isBelow(member, 1)}};
  for (const Chunk &chunk : stored) {
    SmallVector<std::pair<Value, Value>> results;
    for (int64_t i = 0; i < (storesRows ? width : 1); ++i) {
      Values indices = order.locate(e, cut, row, e.add(chunk.column, i));
      results.emplace_back(elements.get(root, indices),
                           e.address(root.view, indices));
    }
    e.when(e.both(exists, chunk.isInside), [&] {
      for (auto [element, address] : results)
        e.store(element, e.getBuffer(root), address);
    });
  }
}

void RowKernel::emit() {
  width = e.isWide() ? widest : 1;
  if (width > 1) {
    e.insistOnVectors();
    e.assumeMultiple(*length, width);
  }
  chooseGroups();
  Value rows = e.size(order.getExtent(0, cut));
  Value groups = e.divide(e.index(threads), members).first, turns = e.index(1);
  if (!weights.empty() &&
      getConstantIntValue(groups).value_or(0) < kRowsPerCopy)
    turns = e.max(e.min(e.ceilDiv(e.index(kRowsPerCopy), groups),
                        e.divide(rows, e.mul(groups, kMinBlocks)).first),
                  turns);
  auto sources = llvm::map_to_vector(
      weights, [&](Node *node) { return e.getBuffer(*node); });
  e.launch(e.ceilDiv(rows, e.mul(groups, turns)), threads,
           [&](Value block, Value own) {
             thread = own;
             std::tie(group, member) = e.divide(thread, members);
             copyWeights(thread);
             e.repeat(turns, [&](Value turn) {
               emitRow(e.add(e.mul(e.add(e.mul(block, turns), turn), groups),
                             group));
               if (turns != e.index(1))
                 e.barrier();
             });
           });
  for (auto [node, source] : llvm::zip_equal(weights, sources))
    e.setBuffer(*node, source);
}

SmallVector<GridEmitter::Variant> disc_ral::planRows(GridEmitter &e, Node &root,
                                                     const Survey &survey) {
  using Tier = GridEmitter::Tier;
  auto kernel = std::make_shared<RowKernel>(e, root, survey);
  if (!kernel->hasRows())
    return {};
  bool isStatic = kernel->length->getConstant().has_value();
  SmallVector<GridEmitter::Variant> variants;
  for (Tier tier : {Tier::Wide, Tier::Narrow, Tier::General}) {
    // No row is empty, so that there is always a last column.
    Value fits = e.isBelow(e.size(*kernel->length - 1),
                           kernel->getCapacity(tier == Tier::Wide));
    if (matchPattern(fits, m_Zero()))
      return {};
    if (tier == Tier::Wide ? kernel->widest > 1
                           : tier == Tier::Narrow || isStatic)
      variants.push_back(
          {tier, isStatic ? nullptr : fits, [=] { kernel->emit(); }});
  }
  return variants;
}
