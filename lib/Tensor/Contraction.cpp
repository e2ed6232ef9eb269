//===- Contraction.cpp - Matmuls and convolutions -------------------------===//
//
// Both are recognised by their strides, whatever op they were written as.
//
//===----------------------------------------------------------------------===//

#include "Attention.h"
#include "Library.h"
#include "Rows.h"
#include "disc-ral/Backends/Backend.h"

using namespace mlir;
using namespace mlir::disc_ral;
using Loop = Contraction::Loop;

/// The most elements of a panel that each thread copies.
static constexpr int64_t kMaxCopied = 32768;
/// Rows that are this many elements apart share few sets of a cache.
static constexpr int64_t kFarStride = 256;
/// With fewer rows, a panel is used too few times to repay a needless copy.
static constexpr int64_t kMinRowsToCopy = 32;

Size disc_ral::getExtent(ArrayRef<Loop> loops) {
  Size extent = 1;
  for (const Loop &loop : loops)
    extent = extent * loop.size;
  return extent;
}

AffineExpr disc_ral::findChannelLoop(linalg::GenericOp op) {
  if (op.getNumDpsInputs() != 2 || op.getNumDpsInits() != 1 ||
      op.getIndexingMapsArray()[0].isProjectedPermutation(true))
    return nullptr;
  FailureOr<linalg::ConvolutionDimensions> dims =
      linalg::inferConvolutionDims(op);
  if (failed(dims))
    return nullptr;
  SmallVector<int64_t> ranges = op.getStaticLoopRanges();
  for (ArrayRef<unsigned> loops : {dims->outputChannel, dims->depth})
    if (!loops.empty() && ranges[loops.back()] != 1)
      return getAffineDimExpr(loops.back(), op.getContext());
  return nullptr;
}

bool disc_ral::isSumOfProducts(Graph &graph, Operation *candidate) {
  auto op = dyn_cast_or_null<linalg::GenericOp>(candidate);
  if (!op || !graph.owns(op) || op.getNumDpsInputs() != 2 ||
      op.getNumDpsInits() != 1 ||
      graph[op.getResult(0)].kind != Node::Reduction)
    return false;
  auto isOrdinary = [](Type type) {
    return type.isF16() || type.isBF16() || type.isF32() || type.isF64() ||
           llvm::any_of(ArrayRef{8, 16, 32, 64}, [&](int width) {
             return type.isSignlessInteger(width);
           });
  };
  Block &body = *op.getBody();
  Operation *sum = findCombiner(op);
  if (!isa_and_present<arith::AddFOp, arith::AddIOp>(sum) ||
      !llvm::all_of(body.getArgumentTypes(), isOrdinary))
    return false;
  Operation *term = sum->getOperand(sum->getOperand(0) == body.getArgument(2))
                        .getDefiningOp();
  if (!isa_and_present<arith::MulFOp, arith::MulIOp>(term))
    return false;
  size_t count = 3;
  auto factors = llvm::map_to_vector(term->getOperands(), [&](Value factor) {
    Operation *widening = factor.getDefiningOp();
    if (!isa_and_present<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(
            widening))
      return factor;
    ++count;
    return widening->getOperand(0);
  });
  return body.getOperations().size() == count &&
         llvm::is_contained(factors, body.getArgument(0)) &&
         llvm::is_contained(factors, body.getArgument(1));
}

bool disc_ral::isFullPrecision(linalg::GenericOp op) {
  Type type = op.getBody()->getArgument(2).getType();
  return (type.isF32() || type.isF64()) &&
         llvm::all_equal(op.getBody()->getArgumentTypes());
}

Type disc_ral::getSumType(Type type) {
  Builder b(type.getContext());
  return type.getIntOrFloatBitWidth() >= 32 ? type
         : isa<FloatType>(type)             ? Type(b.getF32Type())
                                            : b.getI32Type();
}

bool disc_ral::sharesTiles(Operation *op) {
  DeviceAttr device = getDevice(op->getParentOfType<func::FuncOp>());
  return device && device.getBackend().getTensorBackend().sharesTiles();
}

bool Contraction::isUnsigned(OpOperand *factor) const {
  return isa<arith::ExtUIOp>(
      *linalg::GenericOp(op).getMatchingBlockArgument(factor).user_begin());
}

bool Contraction::hasConstantWeights() const {
  auto isStatic = [](const Loop &loop) {
    return loop.size.getConstant() && loop.right.getConstant();
  };
  return right.base->constant && right.offset.getConstant() &&
         isStatic(columns) && llvm::all_of(outer, isStatic) &&
         llvm::all_of(sums, isStatic);
}

bool Contraction::isPlainConvolution() const {
  return leftOperand->getOperandNumber() == 0 && outer.empty() &&
         findChannelLoop(op) ==
             getAffineDimExpr(columns.position, op->getContext());
}

/// Sorts the loops of `c.op` by how its operands vary along them.
static bool classifyLoops(Graph &graph, Contraction &c) {
  std::optional<View> left = graph.getLoopView(*c.leftOperand);
  std::optional<View> right = graph.getLoopView(*c.rightOperand);
  if (!left || !right)
    return false;
  c.left = *left;
  c.right = *right;
  c.outer = c.rows = c.sums = {};
  Shape sizes = graph.getLoopSizes(c.op);
  auto getLoop = [&](unsigned i) {
    return Loop{i, sizes[i], left->strides[i], right->strides[i]};
  };

  const Node &result = graph[c.op.getResult(0)];
  std::optional<Loop> columns;
  bool isInnermost = false;
  for (auto [i, index] :
       llvm::enumerate(c.op.getIndexingMapsArray().back().getResults())) {
    if (result.shape[i] == 1)
      continue;
    Loop loop = getLoop(cast<AffineDimExpr>(index).getPosition());
    if (loop.right == 0) {
      c.rows.push_back(loop);
    } else if (loop.left != 0 || isInnermost) {
      c.outer.push_back(loop);
    } else {
      if (columns)
        c.outer.push_back(*columns);
      columns = loop;
      isInnermost = i == result.innermost;
    }
  }
  if (!columns)
    return false;
  c.columns = *columns;

  for (unsigned i : getReducedLoops(c.op, 0))
    if (sizes[i] != 1)
      c.sums.push_back(getLoop(i));
  // The innermost loop takes the left operand's shortest steps.
  llvm::sort(c.sums, [](const Loop &a, const Loop &b) {
    return std::pair(a.left.getConstant().value_or(INT64_MAX), b.position) >
           std::pair(b.left.getConstant().value_or(INT64_MAX), a.position);
  });
  return true;
}

std::optional<Contraction>
disc_ral::matchContraction(Graph &graph, linalg::GenericOp op, bool isSwapped) {
  Contraction c;
  c.op = op;
  c.leftOperand = op.getDpsInputOperand(isSwapped);
  c.rightOperand = op.getDpsInputOperand(!isSwapped);
  if (!classifyLoops(graph, c))
    return std::nullopt;
  findInitialValue(graph, c);
  return c;
}

/// A kernel reads whole panels of the right operand, with adjacent columns.
static bool prepareRightOperand(Graph &graph, Contraction &c, Copies copies) {
  int64_t width = c.tile.getWidth();
  if (c.hasConstantWeights())
    return true;
  int64_t depth = getExtent(c.sums).getConstant().value_or(0);
  bool canCopy = depth > 1 && depth <= kMaxCopied / c.tile.groups;
  if (c.columns.right == 1 && c.columns.size.divide(width)) {
    c.copiesPanels =
        canCopy && depth >= kFarStride &&
        c.sums.back().right.getConstant() >= kFarStride &&
        getExtent(c.rows).getConstant().value_or(INT64_MAX) >= kMinRowsToCopy;
    return true;
  }
  std::optional<unsigned> dimension =
      c.op.getMatchingIndexingMap(c.rightOperand)
          .getResultPosition(
              getAffineDimExpr(c.columns.position, c.op.getContext()));
  if (!dimension)
    return c.copiesPanels = canCopy;
  // Canonicalization may have put a cast after the copy.
  Value operand = c.rightOperand->get();
  if (auto cast = operand.getDefiningOp<tensor::CastOp>();
      cast && graph.owns(cast))
    operand = cast.getSource();
  const Node &right = graph[operand];
  if (right.innermost != *dimension || right.multiple % width != 0) {
    // What a kernel computes is better stored as it is needed, but an argument,
    // such as a weight, would go through memory once more.
    if (canCopy &&
        (copies == Copies::Refuse || c.right.base->kind == Node::Outside))
      return c.copiesPanels = true;
    if (copies == Copies::Refuse)
      return false;
    graph.insertCopy(*c.rightOperand, *dimension, width);
  }
  unsigned columns = c.columns.position;
  return classifyLoops(graph, c) && c.columns.position == columns &&
         c.columns.right == 1;
}

bool disc_ral::matchTiles(Graph &graph, Contraction &c, Copies copies) {
  c.buffered = {c.leftOperand, c.rightOperand};
  return prepareRightOperand(graph, c, copies);
}

DeviceAttr disc_ral::requireDevice(Operation *op) {
  auto function = op->getParentOfType<func::FuncOp>();
  if (DeviceAttr device = getDevice(function))
    return device;
  InFlightDiagnostic error =
      emitError(op->getLoc())
      << "this op on tensors is in a function without a device";
  error.attachNote(function.getLoc())
      << "'disc-ral-assign-devices' gives it one, unless a kernel calls it or "
         "its address is taken";
  return nullptr;
}

void disc_ral::warnOfPlainReduction(ProductOp decision) {
  emitWarning(decision.getLoc(), "this product does not suit the method that "
                                 "was chosen, so it runs as a plain reduction");
}

LogicalResult disc_ral::readContraction(Graph &graph, ProductOp decision,
                                        std::optional<Contraction> &c) {
  DeviceAttr device = requireDevice(decision);
  if (!device)
    return failure();
  const TensorBackend &backend = device.getBackend().getTensorBackend();
  std::optional<StringRef> name = decision.getLibrary();
  const VendorLibrary *library = name ? backend.findLibrary(*name) : nullptr;
  bool hasTile = decision.getTile().has_value();
  if (name                    ? !library
      : backend.sharesTiles() ? decision.getWinograd().has_value()
                              : !hasTile)
    return emitError(decision.getLoc())
           << "the device " << device.getName().getValue()
           << " cannot compute a product with "
           << name.value_or(hasTile ? "winograd" : "no tile or library");
  if (hasTile && backend.sharesTiles())
    emitWarning(decision.getLoc(),
                "a GPU picks its tiles at each launch, so this one is ignored");

  auto match = [&] {
    if (library)
      return matchLibraryCall(graph, *c, *library, Copies::Refuse);
    if (backend.sharesTiles())
      return matchAttention(graph, *c) ||
             matchSharedTiles(graph, *c, Copies::Refuse);
    ArrayRef<int64_t> tile = *decision.getTile();
    c->tile = {tile[0], tile[1], tile[2]};
    if (!decision.getWinograd())
      return matchTiles(graph, *c, Copies::Refuse);
    if (!matchWinograd(graph, *c, Copies::Refuse))
      return false;
    c->winograd->size = *decision.getWinograd();
    return true;
  };
  Operation *op = decision.getTensor().getDefiningOp();
  if (isSumOfProducts(graph, op))
    c = matchContraction(graph, cast<linalg::GenericOp>(op),
                         decision.getSwapped());
  if (c && match()) {
    c->decision = decision;
    return success();
  }
  c.reset();
  warnOfPlainReduction(decision);
  return success();
}
