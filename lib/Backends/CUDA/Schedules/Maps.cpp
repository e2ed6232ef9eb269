//===- Maps.cpp - Elementwise ops and changes of layout -------------------===//

#include "Schedules.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// A thread takes this many rows for each input that they share, up to a limit.
static constexpr int64_t kTurnsPerInput = 8, kMaxTurns = 16;
/// A thread takes no more rows than leave the GPU this many threads.
static constexpr int64_t kMinThreads = 512 * kWarpLanes;
/// The loads that a thread has in flight, if each is a scalar or in a loop.
static constexpr int64_t kUnroll = 4;
/// Small blocks spread a small tensor over more of the GPU.
static constexpr int64_t kThreads = 128;

namespace {
class MapKernel {
public:
  MapKernel(GridEmitter &e, Node &root, const Survey &survey);
  void emit();

private:
  void findSharedInputs(const Survey &survey);
  void emitFlat(int64_t width);
  void emitByRows(int64_t width);
  void store(ArrayRef<Values> places);

  GridEmitter &e;
  Node &root;
  MemoryOrder order;
  int64_t widest = 1;
  /// Each input is read at the position that is written, or at just one.
  bool isFlat;
  /// Whether an element takes few enough instructions to emit several.
  bool isCheap;
  /// Inputs, such as a bias, that do not vary along the dimensions from
  /// `firstShared` up to `endShared`.
  int64_t sharedInputs = 0;
  size_t firstShared = 0, endShared = 0;
};
} // namespace

MapKernel::MapKernel(GridEmitter &e, Node &root, const Survey &survey)
    : e(e), root(root), order(root) {
  Survey flat(e, root, 1, [&](Elements &elements, ArrayRef<Value> position) {
    elements.get(root, order.locate(e, position[0]));
  });
  isFlat = llvm::all_of(flat.reads, [&](const Survey::Read &read) {
    Slope slope = getSlope(read.address, flat.variables[0]);
    return !slope.varies || (slope.isUnit() && !slope.hasJumps);
  });
  isCheap = llvm::none_of(
      survey.reads, [](const Survey::Read &read) { return read.isInLoop; });
  if (!isCheap || root.shape.empty() || root.multiple != 1)
    return;
  widest = survey.chooseWidth(survey.variables.back(), root.getElementType());
  findSharedInputs(survey);
}

void MapKernel::findSharedInputs(const Survey &survey) {
  for (const Survey::Read &read : survey.reads) {
    auto varies = [&](size_t i) {
      return getSlope(read.address, survey.variables[i]).varies;
    };
    size_t end = order.shape.size();
    if (!varies(end - 1))
      continue;
    if (sharedInputs) {
      sharedInputs += llvm::none_of(llvm::seq(firstShared, endShared), varies);
      continue;
    }
    while (end > 0 && (varies(end - 1) || order.shape[end - 1] == 1))
      --end;
    firstShared = endShared = end;
    while (firstShared > 0 && !varies(firstShared - 1))
      --firstShared;
    sharedInputs = end > 0;
  }
}

void MapKernel::store(ArrayRef<Values> places) {
  Elements elements(e, root);
  Type type = root.getElementType();
  auto values = llvm::map_to_vector(places, [&](const Values &indices) {
    return e.branch(
        root.multiple == 1 ? nullptr
                           : e.isBelow(indices[root.innermost],
                                       e.size(root.shape[root.innermost])),
        type, /*isPinned=*/true,
        [&] { return Values{elements.get(root, indices)}; },
        [&] { return Values{e.constant(e.getZeroAttr(type))}; })[0];
  });
  for (auto [value, indices] : llvm::zip_equal(values, places))
    e.store(value, e.getBuffer(root), e.address(root.view, indices));
}

void MapKernel::emitFlat(int64_t width) {
  Value count = e.size(root.capacity);
  auto [chunks, rest] = e.divide(count, width);
  Value whole = e.mul(chunks, width);
  int64_t turns = width == 1 && isCheap && e.isNarrow() ? kUnroll : 1;
  int64_t perBlock = kThreads * width * turns;
  e.launch(e.ceilDiv(count, perBlock), kThreads,
           [&, rest = rest](Value block, Value thread) {
             Value first = e.add(e.mul(block, perBlock), e.mul(thread, width));
             auto storeAt = [&](Value position, int64_t number, int64_t step) {
               store(llvm::map_to_vector(llvm::seq(number), [&](int64_t i) {
                 return order.locate(e, e.add(position, i * step));
               }));
               return Values();
             };
             if (turns > 1)
               return void(e.branch(
                   e.isBelow(e.add(first, perBlock - kThreads), count), {},
                   /*isPinned=*/true,
                   [&] { return storeAt(first, turns, kThreads); },
                   [&] {
                     return e.loop(first, count, kThreads, {},
                                   [&](Value position, ValueRange) {
                                     e.getScope().isPinned = true;
                                     return storeAt(position, 1, 0);
                                   });
                   }));
             e.when(e.isBelow(first, whole), [&] { storeAt(first, width, 1); });
             if (e.getMultiple(count) < width)
               e.when(e.both(e.isBelow(block, 1), e.isBelow(thread, rest)),
                      [&] { storeAt(e.add(whole, thread), 1, 0); });
           });
}

/// A thread keeps its columns, and so what it has loaded for them. The threads
/// are adjacent in memory, also from one row to the next.
void MapKernel::emitByRows(int64_t width) {
  ArrayRef<Size> shape = order.shape;
  Size outer = order.getExtent(0, firstShared);
  Value rows = e.size(order.getExtent(firstShared, endShared));
  Value columns = e.size(order.getExtent(endShared, shape.size()));
  Value turns =
      e.clamp(e.divide(e.size(root.capacity), width * kMinThreads).first, 1,
              std::min(kTurnsPerInput * sharedInputs, kMaxTurns));
  // Each turn then starts on a sector, whatever the length of a row.
  Value leap =
      e.min(e.roundUp(e.ceilDiv(rows, turns),
                      llvm::divideCeil(kSectorBytes,
                                       getBytes(root.getElementType()))),
            rows);
  Value chunks = e.mul(leap, e.divide(columns, width).first);
  Value all = e.mul(e.size(outer), chunks);
  e.launch(e.ceilDiv(all, kThreads), kThreads, [&](Value block, Value thread) {
    Value task = e.add(e.mul(block, kThreads), thread);
    e.when(e.isBelow(task, all), [&] {
      Value batch = e.index(0);
      if (outer != 1)
        std::tie(batch, task) = e.divide(task, chunks);
      auto [firstRow, column] = e.divide(e.mul(task, width), columns);
      e.stride(
          firstRow, rows, leap, e.isNarrow() ? kUnroll : 1, {},
          [&, column = column](ArrayRef<Value> some, ValueRange) {
            SmallVector<Values> places;
            for (Value row : some) {
              for (int64_t i = 0; i < width; ++i) {
                Values ordered = e.split(batch, shape.take_front(firstShared));
                ordered.append(e.split(
                    row, shape.slice(firstShared, endShared - firstShared)));
                ordered.append(
                    e.split(e.add(column, i), shape.drop_front(endShared)));
                places.push_back(order.place(ordered));
              }
            }
            store(places);
            return Values();
          });
    });
  });
}

void MapKernel::emit() {
  e.specialize(widest > 1, [&] {
    int64_t width = e.isWide() ? widest : 1;
    if (width > 1) {
      e.insistOnVectors();
      if (!isFlat)
        e.assumeMultiple(order.shape.back(), width);
    }
    if (sharedInputs && !isFlat)
      emitByRows(width);
    else
      emitFlat(width);
  });
}

void disc_ral::emitMap(GridEmitter &e, Node &root) {
  Survey survey(e, root, MemoryOrder(root));
  if (!tryTranspose(e, root, survey))
    MapKernel(e, root, survey).emit();
}
