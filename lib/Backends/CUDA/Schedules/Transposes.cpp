//===- Transposes.cpp - Maps that read against the grain ------------------===//

#include "Schedules.h"

#include <numeric>

using namespace mlir;
using namespace mlir::disc_ral;

/// The side of a tile, and about how many elements a narrow one has.
static constexpr int64_t kSide = 64, kNarrowArea = 2048;
/// What any GPU gives a block.
static constexpr int64_t kMaxSharedBytes = 48 * 1024;

namespace {
/// The root is a matrix. The staged inputs are adjacent down its columns, and
/// the root itself along its rows. Axis 0 counts rows, and axis 1 columns.
class TransposeKernel {
public:
  TransposeKernel(GridEmitter &e, Node &root, size_t cut, const Size &run,
                  ArrayRef<Node *> staged);
  void emit(int64_t widest);

private:
  using Point = std::array<Value, 2>;

  void emitTile(Value block, Value thread, int64_t width);
  /// Calls `body` on the places of each vector of the tile along `axis`.
  void visit(unsigned axis, Value thread, int64_t width,
             function_ref<void(ArrayRef<Point>)> body);
  Value findShift(unsigned axis, Value across);
  Values locate(Point point);
  Value getSlot(Point point);

  GridEmitter &e;
  Node &root;
  MemoryOrder order;
  size_t cut;
  SmallVector<Node *> staged;
  /// Of the matrix, and of the runs of adjacent elements along each axis.
  std::array<Size, 2> extents, runs;
  std::array<int64_t, 2> sides{kSide, kSide};
  Point corner;
};
} // namespace

/// A whole word, so that any two elements are in different banks.
static Type getSlotType(Type element) {
  return IntegerType::get(element.getContext(),
                          8 * std::max<int64_t>(getBytes(element), 4));
}

static int64_t getSectorElements(const Node &node) {
  return llvm::divideCeil(kSectorBytes, getBytes(node.getElementType()));
}

TransposeKernel::TransposeKernel(GridEmitter &e, Node &root, size_t cut,
                                 const Size &run, ArrayRef<Node *> candidates)
    : e(e), root(root), order(root), cut(cut),
      extents{order.getExtent(0, cut),
              order.getExtent(cut, order.shape.size())},
      runs{run, extents[1]} {
  // A short side is taken whole, so that its runs join up in memory.
  for (unsigned axis : {1, 0}) {
    int64_t length = runs[axis].getConstant().value_or(kSide);
    if (length < 1 || length >= kSide)
      continue;
    sides[axis] = length;
    sides[1 - axis] = llvm::alignTo(kNarrowArea / length, kWarpLanes);
    break;
  }
  int64_t bytes = 0;
  for (Node *node : candidates) {
    bytes += (sides[0] * sides[1] + kNarrowArea / 8) *
             getBytes(getSlotType(node->getElementType()));
    if (bytes <= kMaxSharedBytes)
      staged.push_back(node);
  }
}

Values TransposeKernel::locate(Point point) {
  return order.locate(e, cut, e.add(corner[0], point[0]),
                      e.add(corner[1], point[1]));
}

/// Neither a run along the shorter side nor one across it meets a bank twice.
Value TransposeKernel::getSlot(Point point) {
  unsigned shorter = sides[1] <= sides[0];
  int64_t side = sides[shorter];
  if (side == kSide)
    return e.add(e.mul(point[1 - shorter], side + 1), point[shorter]);
  Value slot = e.add(e.mul(point[1 - shorter], side), point[shorter]);
  return side % 2
             ? slot
             : e.add(slot, e.divide(slot, std::lcm(side, kWarpLanes)).first);
}

/// How far into a sector the tile's line along `axis` starts.
Value TransposeKernel::findShift(unsigned axis, Value across) {
  Point start{e.index(0), e.index(0)};
  start[1 - axis] = across;
  std::pair<Node *, Values> place{&root, locate(start)};
  if (axis == 0)
    place = trace(
        e, root, [&](Node &node) { return &node == staged[0]; },
        [&](Elements &elements) { elements.get(root, locate(start)); });
  if (!place.first)
    return nullptr;
  Value address = e.address(place.first->view, place.second);
  return e.divide(address, getSectorElements(*place.first)).second;
}

void TransposeKernel::visit(unsigned axis, Value thread, int64_t width,
                            function_ref<void(ArrayRef<Point>)> body) {
  // A warp whose scalars start on a sector touches none twice.
  bool shifts = width == 1 && sides[axis] % kWarpLanes == 0 &&
                !runs[axis].divide(getSectorElements(axis ? root : *staged[0]));
  int64_t length = sides[axis] + (shifts ? kWarpLanes : 0);
  auto visitRun = [&](Value line, Value first, int64_t steps) {
    if (Value shift = shifts ? findShift(axis, line) : nullptr)
      first = e.sub(first, shift);
    Value exists =
        e.isBelow(e.add(corner[1 - axis], line), e.size(extents[1 - axis]));
    Value end =
        e.min(e.sub(e.size(extents[axis]), corner[axis]), e.index(sides[axis]));
    for (int64_t step = 0; step < steps; ++step) {
      Value start = e.add(first, step * kWarpLanes);
      e.when(e.both(exists, e.isBelow(start, end)), [&] {
        body(llvm::map_to_vector(llvm::seq(width), [&](int64_t i) {
          return axis ? Point{line, e.add(start, i)}
                      : Point{e.add(start, i), line};
        }));
      });
    }
    return Values();
  };

  if (sides[axis] != kSide) {
    e.loop(thread, e.index(length * sides[1 - axis]), kBlockThreads, {},
           [&](Value task, ValueRange) {
             auto [line, first] = e.divide(task, length);
             return visitRun(line, first, 1);
           });
    return;
  }
  // A warp takes 32 elements from each of `width` lines at a time.
  auto [line, lane] = e.divide(thread, kWarpLanes / width);
  e.loop(line, e.index(sides[1 - axis]), kBlockThreads / kWarpLanes * width, {},
         [&, lane = lane](Value own, ValueRange) {
           return visitRun(own, e.mul(lane, width), length / kWarpLanes);
         });
}

void TransposeKernel::emitTile(Value block, Value thread, int64_t width) {
  auto [down, across] =
      e.divide(block, e.ceilDiv(e.size(extents[1]), sides[1]));
  corner = {e.mul(down, sides[0]), e.mul(across, sides[1])};
  DenseMap<Node *, Value> tiles;
  for (Node *node : staged)
    tiles[node] = e.share(getSlotType(node->getElementType()),
                          e.index(sides[0] * sides[1] + kNarrowArea / 8));
  auto getBitsType = [&](Node &node) {
    return e.getIntegerType(node.getElementType().getIntOrFloatBitWidth());
  };

  // Only the staged inputs survive of the first evaluation.
  Value slot;
  Steered filler(e, root, [&](Steered &self, Node &node, ArrayRef<Value> at) {
    Value element = self.proceed(node, at);
    if (Value tile = tiles.lookup(&node))
      e.store(convert(e,
                      e.createOrFold<arith::BitcastOp>(
                          getBitsType(node),
                          castSign(e, element, getSignless(element.getType()))),
                      getElementTypeOrSelf(tile), /*isUnsigned=*/true),
              tile, slot);
    return element;
  });
  visit(0, thread, width, [&](ArrayRef<Point> points) {
    for (Point point : points) {
      slot = getSlot(point);
      filler.get(root, locate(point));
    }
  });
  e.barrier();

  Steered reader(e, root, [&](Steered &, Node &node, ArrayRef<Value>) {
    Value tile = tiles.lookup(&node);
    if (!tile)
      return Value();
    Type type = node.getElementType();
    Value bits = convert(e, e.load(tile, slot), getBitsType(node));
    return castSign(
        e, e.createOrFold<arith::BitcastOp>(getSignless(type), bits), type);
  });
  visit(1, thread, width, [&](ArrayRef<Point> points) {
    for (Point point : points) {
      slot = getSlot(point);
      Values indices = locate(point);
      e.store(reader.get(root, indices), e.getBuffer(root),
              e.address(root.view, indices));
    }
  });
}

void TransposeKernel::emit(int64_t widest) {
  for (Node *node : staged)
    widest = std::min(widest, getVectorWidth(node->getElementType()));
  if (sides[0] != kSide || sides[1] != kSide)
    widest = 1;
  e.specialize(widest > 1, [&] {
    int64_t width = e.isWide() ? widest : 1;
    if (width > 1) {
      e.insistOnVectors();
      e.assumeMultiple(runs[0], width);
      e.assumeMultiple(extents[1], width);
    }
    e.launch(e.mul(e.ceilDiv(e.size(extents[0]), sides[0]),
                   e.ceilDiv(e.size(extents[1]), sides[1])),
             kBlockThreads, [&](Value block, Value thread) {
               emitTile(block, thread, width);
             });
  });
}

bool disc_ral::tryTranspose(GridEmitter &e, Node &root, const Survey &survey) {
  if (survey.variables.size() < 2 || root.multiple != 1)
    return false;
  std::optional<size_t> adjacent;
  Value first;
  SmallVector<Node *> staged;
  for (const Survey::Read &read : survey.reads) {
    Slope along = getSlope(read.address, survey.variables.back());
    Type type = read.node->getElementType();
    if (read.isInLoop || along.step == 0 || along.step == 1 ||
        along.step == -1 || !type.isIntOrFloat() || getBytes(type) > 8 ||
        llvm::count_if(survey.reads, [&](const Survey::Read &other) {
          return other.node == read.node;
        }) > 1)
      continue;
    for (size_t i = survey.variables.size() - 1; i-- > 0;) {
      if (!getSlope(read.address, survey.variables[i]).isUnit() ||
          adjacent.value_or(i) != i)
        continue;
      adjacent = i;
      first = first ? first : read.address;
      staged.push_back(read.node);
    }
  }
  if (!adjacent)
    return false;
  // A run may go on through the dimensions before, as pixels do through rows.
  MemoryOrder order(root);
  Size run = order.shape[*adjacent];
  for (size_t i : llvm::reverse(llvm::seq(*adjacent))) {
    if (!run.getConstant() ||
        getSlope(first, survey.variables[i]).step != run.getConstant())
      break;
    run = run * order.shape[i];
  }
  TransposeKernel(e, root, *adjacent + 1, run, staged)
      .emit(survey.chooseWidth(survey.variables.back(), root.getElementType()));
  return true;
}
