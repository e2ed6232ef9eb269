//===- Outline.cpp - Copies the ops of one kernel into a fusion -----------===//

#include "Constants.h"
#include "Fusions.h"

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
class Outliner {
public:
  Outliner(Graph &graph, Node &root, function_ref<Value(Node &)> getStorage)
      : graph(graph), root(root), getStorage(getStorage),
        b(root.value.getLoc(), root.value.getContext()) {
    b.setInsertionPointToEnd(body.get());
  }
  FusionOp run();

private:
  /// How the body gets an operand.
  enum class Source { Computed, Stored, Splat, ShapeOnly, Size, Scalar };

  Source classify(OpOperand &use);
  SmallVector<Operation *> collect();
  void clone(Operation *op);
  Value getOperand(OpOperand &use);
  Value getStored(Node &node);
  Value getInput(Value value);
  Value getSize(const Size &size);
  SmallVector<Value> getDynamicSizes(const Node &node);

  Graph &graph;
  Node &root;
  function_ref<Value(Node &)> getStorage;
  std::unique_ptr<Block> body = std::make_unique<Block>();
  ImplicitLocOpBuilder b;
  /// The body's arguments. The unknowns come first, and keep their order.
  std::map<Size, Value> unknowns;
  SmallVector<Value> inputs;
  /// What stands in the body for a value outside.
  DenseMap<Value, Value> clones, views, captured;
  std::map<Size, Value> sizes;
};
} // namespace

/// The operands of `op`, and those inside it that come from outside.
static SmallVector<OpOperand *> getOuterUses(Operation *op) {
  SmallVector<OpOperand *> uses;
  op->walk<WalkOrder::PreOrder>([&](Operation *user) {
    for (OpOperand &use : user->getOpOperands())
      if (use.get().getParentBlock()->getParentOp() != op)
        uses.push_back(&use);
  });
  return uses;
}

Outliner::Source Outliner::classify(OpOperand &use) {
  Operation *op = use.getOwner();
  bool isNested = !graph.owns(op);
  if (!isa<TensorType>(use.get().getType()))
    return isNested || isa<linalg::GenericOp, tensor::FromElementsOp>(op) ||
                   (isa<tensor::SplatOp>(op) && use.getOperandNumber() == 0)
               ? Source::Scalar
               : Source::Size;
  Node::Kind user = isNested ? Node::Map : graph[op->getResult(0)].kind;
  if (auto generic = dyn_cast<linalg::GenericOp>(op);
      generic ? !generic.payloadUsesValueFromOperand(&use) &&
                    !(generic.isDpsInit(&use) && user == Node::Reduction)
              : isa<tensor::ReshapeOp>(op) && use.getOperandNumber() == 1)
    return Source::ShapeOnly;

  Node &node = graph[use.get()];
  if (Contraction *c = root.contraction) {
    // The product does the padding itself, even if another op needs it stored.
    if (llvm::any_of(c->buffered,
                     [&](OpOperand *under) {
                       return node.getOp() == under->getOwner();
                     }) &&
        (&use == c->leftOperand || &use == c->rightOperand))
      return Source::Computed;
    if (llvm::is_contained(c->buffered, &use))
      return node.isStored ? Source::Stored : Source::Computed;
    // So does a library with the widening of its addend.
    if (c->call && node.getOp() == c->buffered.back()->getOwner())
      return Source::Computed;
  }
  if (user != Node::Alias && node.view.base->isStored &&
      !node.view.base->constant)
    if (TypedAttr splat = getSplat(graph, node);
        splat && splat.getType().isSignlessIntOrIndexOrFloat())
      return Source::Splat;
  return node.isStored ? Source::Stored : Source::Computed;
}

/// The ops that the kernel computes, in order.
SmallVector<Operation *> Outliner::collect() {
  SetVector<Operation *> ops;
  ops.insert(root.getOp());
  for (size_t i = 0; i < ops.size(); ++i)
    for (OpOperand *use : getOuterUses(ops[i]))
      if (classify(*use) == Source::Computed)
        ops.insert(use->get().getDefiningOp());
  SmallVector<Operation *> sorted(ops.getArrayRef());
  llvm::sort(sorted,
             [](Operation *x, Operation *y) { return x->isBeforeInBlock(y); });
  return sorted;
}

Value Outliner::getInput(Value value) {
  Value &inside = captured[value];
  if (inside)
    return inside;
  if (matchPattern(value, m_Constant()) &&
      (isa<TensorType>(value.getType())
           ? graph[value].constant != nullptr
           : isa<arith::ConstantOp>(value.getDefiningOp())))
    return inside = b.clone(*value.getDefiningOp())->getResult(0);
  inputs.push_back(value);
  return inside = body->addArgument(value.getType(), value.getLoc());
}

Value Outliner::getSize(const Size &size) {
  Value &value = sizes[size];
  if (value)
    return value;
  return value = graph.sizes.emit(b, size, [&](const Size &unknown) {
    auto [found, added] = unknowns.try_emplace(unknown);
    if (added)
      found->second = body->insertArgument(
          std::distance(unknowns.begin(), found), b.getIndexType(), b.getLoc());
    return found->second;
  });
}

SmallVector<Value> Outliner::getDynamicSizes(const Node &node) {
  SmallVector<Value> values;
  for (auto [i, size] : llvm::enumerate(node.shape))
    if (cast<ShapedType>(node.value.getType()).isDynamicDim(i))
      values.push_back(getSize(size));
  return values;
}

Value Outliner::getStored(Node &node) {
  if (node.constant)
    return getInput(node.value);
  Value &view = views[node.value];
  if (view)
    return view;
  Value storage = getInput(getStorage(node));
  LayoutAttrs layout = node.getLayout();
  return view = ViewOp::create(b, node.value.getType(), storage,
                               getDynamicSizes(node), layout.innermost,
                               layout.multiple);
}

Value Outliner::getOperand(OpOperand &use) {
  Value value = use.get();
  switch (classify(use)) {
  case Source::Computed:
    return clones.at(value);
  case Source::Stored:
    return getStored(graph[value]);
  case Source::Size:
    return getSize(graph.sizes.get(value));
  case Source::Scalar:
    return getInput(value);
  case Source::Splat: {
    Value element = arith::ConstantOp::create(b, getSplat(graph, graph[value]));
    return tensor::SplatOp::create(b, element, value.getType(),
                                   getDynamicSizes(graph[value]));
  }
  case Source::ShapeOnly:
    break;
  }
  if (auto reshape = dyn_cast<tensor::ReshapeOp>(use.getOwner())) {
    auto list = llvm::map_to_vector(
        graph[reshape].shape, [&](const Size &size) { return getSize(size); });
    return tensor::FromElementsOp::create(
        b, RankedTensorType::get(list.size(), b.getIndexType()), list);
  }
  if (Value same = clones.lookup(value))
    return same;
  return tensor::EmptyOp::create(b, value.getType(),
                                 getDynamicSizes(graph[value]));
}

void Outliner::clone(Operation *op) {
  b.setLoc(op->getLoc());
  auto operands = llvm::map_to_vector(
      getOuterUses(op), [&](OpOperand *use) { return getOperand(*use); });
  Operation *copy = b.clone(*op);
  for (auto [use, operand] : llvm::zip_equal(getOuterUses(copy), operands))
    use->set(operand);

  for (auto [outside, inside] :
       llvm::zip_equal(op->getResults(), copy->getResults())) {
    clones[outside] = inside;
    Node &node = graph[outside];
    if (IntegerAttr innermost = node.getLayout().innermost;
        innermost && &node != &root && node.kind != Node::Alias)
      LayoutOp::create(b, inside, innermost);
  }
  if (root.contraction && root.contraction->op == op)
    b.clone(*root.contraction->decision)->setOperand(0, copy->getResult(0));
}

FusionOp Outliner::run() {
  for (Operation *op : collect())
    clone(op);
  LayoutAttrs layout = root.getLayout();
  FusionYieldOp::create(b, clones.at(root.value), layout.innermost,
                        layout.multiple);

  b.setInsertionPoint(root.getOp());
  SmallVector<Value> operands;
  for (const Size &unknown : llvm::make_first_range(unknowns))
    operands.push_back(graph.sizes.emit(b, unknown));
  auto fusion = FusionOp::create(
      b, RankedTensorType::get({ShapedType::kDynamic}, root.getElementType()),
      operands, inputs, root.hasRowReduction);
  fusion.getBody().push_back(body.release());
  return fusion;
}

FusionOp disc_ral::outlineFusion(Graph &graph, Node &root,
                                 function_ref<Value(Node &)> getStorage) {
  return Outliner(graph, root, getStorage).run();
}
