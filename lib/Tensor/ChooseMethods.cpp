//===- ChooseMethods.cpp - How each product is computed -------------------===//

#include "Attention.h"
#include "Library.h"
#include "TensorPass.h"
#include "disc-ral/Backends/Backend.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_TENSORCHOOSEMETHODSPASS
#include "disc-ral/Tensor/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
struct TensorChooseMethodsPass
    : TensorPass<disc_ral::impl::TensorChooseMethodsPassBase<
          TensorChooseMethodsPass>> {
  LogicalResult runOnFunction(func::FuncOp function) override;
};
} // namespace

static Tile chooseTile(const Contraction &c, Tile tile, Type element) {
  if (element.getIntOrFloatBitWidth() == 64)
    (tile.groups > 1 ? tile.groups : tile.lanes) /= 2;
  std::optional<int64_t> columns = c.columns.size.getConstant();
  // A narrower tile loads more for each product, so it must save a lot.
  if (tile.groups > 1 && columns &&
      llvm::alignTo(*columns, tile.lanes) * 8 <
          llvm::alignTo(*columns, tile.getWidth()) * 7)
    tile = {8, 1, tile.lanes};
  int64_t count = getExtent(c.rows).getConstant().value_or(0), most = tile.rows;
  if (count > 0)
    tile.rows = llvm::divideCeil(count, llvm::divideCeil(count, most));
  // Few rows leave registers for longer runs of an operand that is not packed.
  if (c.columns.right == 1 && !c.hasConstantWeights())
    while (tile.rows * 2 <= most &&
           c.columns.size.divide(tile.getWidth() * 2)) {
      tile.groups *= 2;
      most /= 2;
    }
  return tile;
}

/// Whether nearly all of a GPU's tile would be padding.
static bool isTiny(const Contraction &c) {
  auto isAtMost = [](const Size &size, int64_t most) {
    return size.getConstant().value_or(most + 1) <= most;
  };
  return isAtMost(getExtent(c.sums), 4) ||
         isAtMost(getExtent(c.rows) * c.columns.size, 64);
}

/// A depthwise convolution is a plain reduction, with a channel in each lane.
static void alignFilterWithLanes(Graph &graph, linalg::GenericOp op) {
  AffineExpr channels = findChannelLoop(op);
  OpOperand *filter = op.getDpsInputOperand(1);
  std::optional<unsigned> dimension =
      channels ? op.getMatchingIndexingMap(filter).getResultPosition(channels)
               : std::nullopt;
  if (dimension && graph[filter->get()].view.strides[*dimension] != 1)
    graph.insertCopy(*filter, *dimension);
}

/// A constant is best on the right, where it is packed.
static std::optional<Contraction> orderOperands(Graph &graph,
                                                linalg::GenericOp op) {
  if (!llvm::all_of(op->getOperandTypes(), llvm::IsaPred<TensorType>))
    return std::nullopt;
  auto isConstant = [&](unsigned i) -> bool {
    return graph[op.getOperand(i)].view.base->constant != nullptr;
  };
  bool isSwapped = isConstant(0) && !isConstant(1);
  std::optional<Contraction> c = matchContraction(graph, op, isSwapped);
  // The filter of a depthwise convolution has no columns, but its image does.
  if (c || findChannelLoop(op))
    return c;
  return matchContraction(graph, op, !isSwapped);
}

/// Adds a `disc_ral.product` for `op`, or returns false if no method suits it.
static bool chooseMethod(Graph &graph, linalg::GenericOp op, DeviceAttr device,
                         Tile largest) {
  std::optional<Contraction> c = orderOperands(graph, op);
  if (!c)
    return false;
  ImplicitLocOpBuilder b(op.getLoc(), op->getNextNode());
  auto decide = [&](StringAttr library, DenseI64ArrayAttr tile) {
    ProductOp::create(b, op.getResult(0), library, tile,
                      c->winograd ? b.getI64IntegerAttr(c->winograd->size)
                                  : nullptr,
                      c->leftOperand->getOperandNumber() != 0);
    return true;
  };
  const TensorBackend &backend = device.getBackend().getTensorBackend();
  for (const VendorLibrary &library : backend.getLibraries())
    if (device.hasLibrary(library.name) &&
        matchLibraryCall(graph, *c, library, Copies::Insert))
      return decide(b.getStringAttr(library.name), nullptr);

  if (backend.sharesTiles())
    return !isTiny(*c) && matchSharedTiles(graph, *c, Copies::Insert) &&
           decide(nullptr, nullptr);
  // One row uses each weight once, so a warp does better to sum along them.
  if (c->rows.empty() && !c->hasConstantWeights() && c->sums.size() == 1 &&
      c->sums[0].right == 1 && c->sums[0].left == 1 && c->columns.right != 1)
    return false;
  Tile tile = c->tile =
      chooseTile(*c, largest, graph[op.getResult(0)].getElementType());
  if (matchWinograd(graph, *c, Copies::Insert) ||
      matchTiles(graph, *c, Copies::Insert))
    return decide(nullptr,
                  b.getDenseI64ArrayAttr({tile.rows, tile.groups, tile.lanes}));
  return false;
}

/// Gives the second product of each attention its decision, and returns the
/// first ones, which get none.
static DenseSet<Operation *> chooseAttention(Graph &graph) {
  DenseSet<Operation *> scores;
  for (Operation *op : graph.getOps()) {
    if (graph.isDead(op) || !isSumOfProducts(graph, op) || !sharesTiles(op))
      continue;
    std::optional<Contraction> c =
        orderOperands(graph, cast<linalg::GenericOp>(op));
    auto decision = findDecision<ProductOp>(op->getResult(0));
    if (!c || (decision && decision.getLibrary()) || !matchAttention(graph, *c))
      continue;
    scores.insert(c->attention->scores.op);
    ImplicitLocOpBuilder b(op->getLoc(), op->getNextNode());
    if (!decision)
      ProductOp::create(b, op->getResult(0), nullptr, nullptr, nullptr,
                        c->leftOperand->getOperandNumber() != 0);
  }
  return scores;
}

LogicalResult TensorChooseMethodsPass::runOnFunction(func::FuncOp function) {
  Sizes sizes = inferSizes(function);
  FailureOr<ProductTuning> tuning;
  for (Block *block : getHostBlocks(function)) {
    Graph graph(*block, sizes);
    DenseSet<Operation *> scores = chooseAttention(graph);
    for (Operation *op : graph.getOps()) {
      if (graph.isDead(op) || scores.contains(op) ||
          !isSumOfProducts(graph, op) ||
          findDecision<ProductOp>(op->getResult(0)))
        continue;
      auto generic = cast<linalg::GenericOp>(op);
      DeviceAttr device = requireDevice(op);
      if (device && failed(tuning))
        tuning = device.getBackend().getTensorBackend().getTuning(
            function.getLoc(), device);
      if (failed(tuning))
        return failure();
      if (!chooseMethod(graph, generic, device, tuning->tile))
        alignFilterWithLanes(graph, generic);
    }
  }
  return success();
}
