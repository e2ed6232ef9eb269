//===- Graph.cpp - The tensors of one block -------------------------------===//

#include "Graph.h"

#include "Constants.h"
#include "disc-ral/Analysis/SizeRules.h"

using namespace mlir;
using namespace mlir::disc_ral;

unsigned disc_ral::getLastRealDimension(ArrayRef<Size> shape) {
  for (unsigned i = shape.size(); i-- > 0;)
    if (shape[i] != 1)
      return i;
  return 0;
}

bool disc_ral::hasSameLayout(const Node &a, const Node &b) {
  return a.shape == b.shape &&
         llvm::all_of(llvm::seq(a.shape.size()), [&](size_t i) {
           return a.shape[i] == 1 || a.view.strides[i] == b.view.strides[i];
         });
}

bool disc_ral::isReshape(Operation *op) {
  return isa<RelayoutOp, tensor::CastOp, tensor::CollapseShapeOp,
             tensor::ExpandShapeOp, tensor::ReshapeOp>(op);
}

SmallVector<unsigned> disc_ral::getReducedLoops(linalg::GenericOp op,
                                                unsigned result) {
  AffineMap map = op.getIndexingMapMatchingResult(op->getResult(result));
  return llvm::filter_to_vector(
      llvm::seq(op.getNumLoops()),
      [&](unsigned loop) { return !map.isFunctionOfDim(loop); });
}

void Node::layOut(Sizes &sizes, unsigned dimension, int64_t padding) {
  innermost = dimension;
  multiple = padding;
  view = {this, 0, Shape(shape.size(), 1)};
  paddedSize = capacity =
      shape.empty() ? 1 : sizes.ceilDiv(shape[innermost], multiple) * multiple;
  for (unsigned i = shape.size(); i-- > 0;) {
    if (i == innermost)
      continue;
    view.strides[i] = capacity;
    capacity = capacity * shape[i];
  }
}

LayoutAttrs Node::getLayout() const {
  if (multiple == 1 && innermost == getLastRealDimension(shape))
    return {};
  Builder b(value.getContext());
  return {b.getI64IntegerAttr(innermost),
          multiple == 1 ? nullptr : b.getI64IntegerAttr(multiple)};
}

SmallVector<Block *> disc_ral::getHostBlocks(func::FuncOp function) {
  SmallVector<Block *> blocks;
  function.walk([&](Block *block) {
    Operation *parent = block->getParentOp();
    if (isa<func::FuncOp, scf::ExecuteRegionOp, scf::ForOp, scf::IfOp,
            scf::IndexSwitchOp, scf::WhileOp>(parent) &&
        !parent->getParentOfType<gpu::LaunchOp>() &&
        !parent->getParentOfType<scf::ForallOp>())
      blocks.push_back(block);
  });
  return blocks;
}

bool disc_ral::canFuse(Operation *op) {
  auto isPlain = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && !tensor.getEncoding() && tensor.getRank() < 64 &&
           tensor.getElementType().isIntOrIndexOrFloat();
  };
  if (op->getNumResults() == 0 ||
      !llvm::all_of(op->getResultTypes(), isPlain) ||
      llvm::any_of(op->getOperandTypes(), [&](Type type) {
        return isa<ShapedType>(type) && !isPlain(type);
      }))
    return false;
  for (Region &region : op->getRegions())
    for (Operation &nested : region.getOps())
      if (isa<tensor::ExtractOp>(nested)
              ? !isPlain(nested.getOperand(0).getType())
              : nested.getNumRegions() != 0 ||
                    !(isMemoryEffectFree(&nested) ||
                      isa<cf::AssertOp>(nested)) ||
                    llvm::any_of(nested.getOperandTypes(),
                                 llvm::IsaPred<ShapedType>))
        return false;

  if (auto generic = dyn_cast<linalg::GenericOp>(op))
    return llvm::all_of(op->getResults(), [&](OpResult result) {
      AffineMap map = generic.getIndexingMapMatchingResult(result);
      return map.isProjectedPermutation(/*allowZeroInResults=*/true) &&
             getReducedLoops(generic, result.getResultNumber()) ==
                 getReducedLoops(generic, 0) &&
             llvm::all_of(
                 llvm::zip(map.getResults(),
                           cast<ShapedType>(result.getType()).getShape()),
                 [](auto pair) {
                   return isa<AffineDimExpr>(std::get<0>(pair)) ||
                          std::get<1>(pair) == 1;
                 });
    });
  if (auto reshape = dyn_cast<tensor::ReshapeOp>(op))
    return getListedSizes(reshape.getShape()).has_value();
  return isReshape(op) ||
         isa<tensor::ConcatOp, tensor::EmptyOp, tensor::ExtractSliceOp,
             tensor::FromElementsOp, tensor::GenerateOp, tensor::PadOp,
             tensor::SplatOp>(op);
}

Graph::Graph(Block &block, Sizes &sizes,
             function_ref<void(Graph &, Node &)> visit)
    : block(block), sizes(sizes) {
  for (Operation &op : llvm::reverse(block))
    if (llvm::all_of(op.getUsers(),
                     [&](Operation *user) { return isDead(user); }) &&
        wouldOpBeTriviallyDead(&op))
      dead.insert(&op);

  for (Operation &op : block) {
    if (!canFuse(&op))
      continue;
    owned.insert(&op);
    for (OpResult result : op.getResults())
      if (Node &node = add(result); visit && node.kind != Node::Alias)
        visit(*this, node);
  }
}

Node &Graph::operator[](Value tensor) {
  if (Node *known = nodes.lookup(tensor))
    return *known;
  Node &node = *(nodes[tensor] = &storage.emplace_back());
  node.value = tensor;
  node.shape = sizes.getShape(tensor);
  node.layOut(sizes, getLastRealDimension(node.shape));
  node.isStored = true;
  if (ElementsAttr elements;
      matchPattern(tensor, m_Constant(&elements)) && isReadable(elements)) {
    node.kind = Node::Constant;
    node.constant = elements;
  } else if (auto view = tensor.getDefiningOp<ViewOp>()) {
    node.layOutAs(sizes, view);
  }
  return node;
}

SmallVector<Operation *> Graph::getOps() const {
  return llvm::filter_to_vector(llvm::make_pointer_range(block),
                                [&](Operation *op) { return owns(op); });
}

SmallVector<OpOperand *> Graph::getLiveUses(const Node &node) const {
  return llvm::filter_to_vector(
      llvm::make_pointer_range(node.value.getUses()),
      [&](OpOperand *use) { return !isDead(use->getOwner()); });
}

Shape Graph::getLoopSizes(linalg::GenericOp op) {
  Shape loops(op.getNumLoops());
  for (OpOperand &operand : op->getOpOperands())
    for (auto [i, index] :
         llvm::enumerate(op.getMatchingIndexingMap(&operand).getResults()))
      if (auto loop = dyn_cast<AffineDimExpr>(index))
        loops[loop.getPosition()] = (*this)[operand.get()].shape[i];
  return loops;
}

/// Adds `index * stride` to `view`, which has a stride for each loop.
static bool addIndex(View &view, AffineExpr index, const Size &stride) {
  if (auto loop = dyn_cast<AffineDimExpr>(index)) {
    Size &sum = view.strides[loop.getPosition()];
    sum = sum + stride;
    return true;
  }
  if (auto constant = dyn_cast<AffineConstantExpr>(index)) {
    view.offset = view.offset + stride * constant.getValue();
    return true;
  }
  auto binary = dyn_cast<AffineBinaryOpExpr>(index);
  if (index.getKind() == AffineExprKind::Add)
    return addIndex(view, binary.getLHS(), stride) &&
           addIndex(view, binary.getRHS(), stride);
  if (index.getKind() != AffineExprKind::Mul)
    return false;
  auto factor = dyn_cast<AffineConstantExpr>(binary.getRHS());
  return factor && addIndex(view, binary.getLHS(), stride * factor.getValue());
}

/// Whether `view` plainly leaves a constant. An assertion then fails the run,
/// but the compiler must not read there either.
static bool leavesConstant(const View &view, ArrayRef<Size> shape) {
  if (!view.base->constant || !view.offset.getConstant())
    return false;
  double low = *view.offset.getConstant(), high = low;
  for (auto [size, stride] : llvm::zip_equal(shape, view.strides)) {
    double reach = std::max(size.getConstant().value_or(1) - 1.0, 0.0) *
                   stride.getConstant().value_or(0);
    (reach < 0 ? low : high) += reach;
  }
  return low < 0 || high >= view.base->constant.getNumElements();
}

std::optional<View> Graph::getLoopView(OpOperand &operand) {
  if (!isa<RankedTensorType>(operand.get().getType()))
    return std::nullopt;
  auto op = cast<linalg::GenericOp>(operand.getOwner());
  AffineMap map = op.getMatchingIndexingMap(&operand);
  const Node &node = (*this)[operand.get()];
  View view{node.view.base, node.view.offset, Shape(map.getNumDims())};
  for (auto [index, size, stride] :
       llvm::zip_equal(map.getResults(), node.shape, node.view.strides))
    if (size != 1 && !addIndex(view, index, stride))
      return std::nullopt;
  if (view.base->constant && leavesConstant(view, getLoopSizes(op)))
    return std::nullopt;
  return view;
}

/// The strides of `source` under the shape `to`, if it has any.
static std::optional<Shape> reshapeStrides(const Node &source,
                                           ArrayRef<Size> to) {
  Shape strides(to.size());
  for (const ReshapeGroup &group : matchReshape(source.shape, to)) {
    std::optional<Size> stride, next;
    for (unsigned i = group.from + group.numFrom; i-- > group.from;) {
      if (source.shape[i] == 1)
        continue;
      if (next && *next != source.view.strides[i])
        return std::nullopt;
      stride = stride.value_or(source.view.strides[i]);
      next = source.view.strides[i] * source.shape[i];
    }
    Size step = stride.value_or(0);
    for (unsigned i = group.to + group.numTo; i-- > group.to;)
      strides[i] = std::exchange(step, step * to[i]);
  }
  return strides;
}

std::optional<View> Graph::findView(Node &node) {
  Operation *op = node.getOp();
  if (isa<RelayoutOp>(op))
    return std::nullopt;
  if (isReshape(op)) {
    const Node &source = (*this)[op->getOperand(0)];
    if (std::optional<Shape> strides = reshapeStrides(source, node.shape))
      return View{source.view.base, source.view.offset, *strides};
    // A cast keeps each dimension, even where the sizes do not show that.
    return isa<tensor::CastOp>(op) ? std::optional(source.view) : std::nullopt;
  }
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op)) {
    const View &whole = (*this)[slice.getSource()].view;
    View view{whole.base, whole.offset, {}};
    llvm::SmallBitVector dropped = slice.getDroppedDims();
    for (auto [i, stride, offset, step] : llvm::enumerate(
             whole.strides, slice.getMixedOffsets(), slice.getMixedStrides())) {
      view.offset = view.offset + stride * sizes.get(offset);
      if (!dropped[i])
        view.strides.push_back(stride * sizes.get(step));
    }
    return view;
  }

  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic || node.kind != Node::Map || op->getNumResults() != 1 ||
      !llvm::hasSingleElement(*generic.getBody()))
    return std::nullopt;
  auto copied =
      dyn_cast<BlockArgument>(generic.getBody()->back().getOperand(0));
  if (!copied || copied.getOwner() != generic.getBody())
    return std::nullopt;
  std::optional<View> loops =
      getLoopView(*generic.getMatchingOpOperand(copied));
  if (!loops)
    return std::nullopt;
  View view{loops->base, loops->offset, {}};
  for (AffineExpr index : generic.getIndexingMapsArray().back().getResults()) {
    auto loop = dyn_cast<AffineDimExpr>(index);
    view.strides.push_back(loop ? loops->strides[loop.getPosition()] : 0);
  }
  return view;
}

Node &Graph::add(OpResult result) {
  Node &node = (*this)[result];
  auto generic = dyn_cast<linalg::GenericOp>(result.getOwner());
  node.isStored = false;
  node.kind =
      generic && !getReducedLoops(generic, result.getResultNumber()).empty()
          ? Node::Reduction
          : Node::Map;
  if (std::optional<View> view = findView(node)) {
    node.kind = Node::Alias;
    node.view = *view;
    for (auto [i, stride] : llvm::enumerate(view->strides))
      if (stride == 1 && node.shape[i] != 1)
        node.innermost = i;
  } else if (auto copy = result.getDefiningOp<RelayoutOp>()) {
    node.layOutAs(sizes, copy);
  } else if (auto layout = findDecision<LayoutOp>(result)) {
    node.layOut(sizes, layout.getInnermost());
  }
  return node;
}

Node &Graph::insertCopy(OpOperand &use, unsigned innermost, int64_t multiple) {
  Value source = use.get();
  ImplicitLocOpBuilder b(source.getLoc(), source.getContext());
  // Never ahead of the assertions at the function's start.
  if (source.getDefiningOp() && source.getParentBlock() == &block &&
      !(*this)[source].constant)
    b.setInsertionPointAfterValue(source);
  else
    b.setInsertionPoint(use.getOwner());
  auto copy = RelayoutOp::create(b, source.getType(), source, IntegerAttr(),
                                 IntegerAttr());
  sizes.setShape(copy, (*this)[source].shape);
  use.set(copy);
  owned.insert(copy);
  Node &node = (*this)[copy];
  node.kind = Node::Map;
  node.layOut(sizes, innermost, multiple);
  copy.setInnermostAttr(node.getLayout().innermost);
  copy.setMultipleAttr(node.getLayout().multiple);
  return node;
}
