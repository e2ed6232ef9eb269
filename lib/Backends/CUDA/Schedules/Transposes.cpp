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
  TransposeKernel(GridEmitter &e, Node &root, size_t cut,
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
  Order order;
  size_t cut;
  SmallVector<Node *> staged;
  std::array<Size, 2> extents;
  std::array<int64_t, 2> sides{kSide, kSide};
  Point corner;
};
} // namespace

/// A whole word, so that any two elements are in different banks.
static Type getSlotType(Type element) {
  return IntegerType::get(element.getContext(),
                          8 * std::max<int64_t>(getBytes(element), 4));
}

TransposeKernel::TransposeKernel(GridEmitter &e, Node &root, size_t cut,
                                 ArrayRef<Node *> candidates)
    : e(e), root(root), order(root), cut(cut),
      extents{order.getExtent(0, cut),
              order.getExtent(cut, order.shape.size())} {
  // A short side is taken whole, so that its runs join up in memory.
  for (auto [axis, run] :
       {std::pair(1, extents[1]), {0, order.shape[cut - 1]}}) {
    int64_t length = run.getConstant().value_or(kSide);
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
  int64_t unit =
      llvm::divideCeil(kSectorBytes, getBytes(place.first->getElementType()));
  return e.divide(address, unit).second;
}

void TransposeKernel::visit(unsigned axis, Value thread, int64_t width,
                            function_ref<void(ArrayRef<Point>)> body) {
  // A warp whose scalars start on a sector touches none twice.
  const Size &run = axis ? extents[1] : order.shape[cut - 1];
  bool shifts = width == 1 && sides[axis] % kWarpLanes == 0 &&
                !run.divide(kWarpLanes / 2);
  int64_t length = sides[axis] + (shifts ? kWarpLanes : 0);
  e.loop(thread, e.index(length * sides[1 - axis] / width), kBlockThreads, {},
         [&](Value task, ValueRange) {
           Point point;
           if (width == 1) {
             std::tie(point[1 - axis], point[axis]) = e.divide(task, length);
           } else {
             // A warp takes 32 elements from each of `width` lines.
             Values digits = e.split(task, {kSide / width, kSide / kWarpLanes,
                                            width, kWarpLanes / width});
             point[1 - axis] = e.add(e.mul(digits[0], width), digits[2]);
             point[axis] =
                 e.add(e.mul(digits[1], kWarpLanes), e.mul(digits[3], width));
           }
           Value isInside;
           if (Value shift =
                   shifts ? findShift(axis, point[1 - axis]) : nullptr)
             point[axis] = e.sub(point[axis], shift);
           if (shifts)
             isInside = e.isBelow(point[axis], sides[axis]);
           for (unsigned i : {0, 1})
             isInside = e.both(isInside, e.isBelow(e.add(corner[i], point[i]),
                                                   e.size(extents[i])));
           e.when(isInside, [&] {
             body(llvm::map_to_vector(llvm::seq(width), [&](int64_t i) {
               Point next = point;
               next[axis] = e.add(point[axis], i);
               return next;
             }));
           });
           return Values();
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
      e.store(
          convert(e,
                  e.createOrFold<arith::BitcastOp>(getBitsType(node), element),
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
    return tile ? e.createOrFold<arith::BitcastOp>(
                      node.getElementType(),
                      convert(e, e.load(tile, slot), getBitsType(node)))
                : Value();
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
      e.assumeMultiple(order.shape[cut - 1], width);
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
  SmallVector<Node *> staged;
  for (const Survey::Read &read : survey.reads) {
    Slope along = getSlope(read.address, survey.variables.back());
    Type type = read.node->getElementType();
    if (read.isInLoop || along.step == 0 || along.step == 1 ||
        along.step == -1 || !type.isSignlessIntOrFloat() ||
        getBytes(type) > 8 ||
        llvm::count_if(survey.reads, [&](const Survey::Read &other) {
          return other.node == read.node;
        }) > 1)
      continue;
    for (size_t i = survey.variables.size() - 1; i-- > 0;) {
      if (!getSlope(read.address, survey.variables[i]).isUnit() ||
          adjacent.value_or(i) != i)
        continue;
      adjacent = i;
      staged.push_back(read.node);
    }
  }
  if (adjacent)
    TransposeKernel(e, root, *adjacent + 1, staged)
        .emit(
            survey.chooseWidth(survey.variables.back(), root.getElementType()));
  return adjacent.has_value();
}
