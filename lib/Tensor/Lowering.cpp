//===- Lowering.cpp - From graphs to calls on buffers ---------------------===//

#include "Lowering.h"

#include "Constants.h"
#include "KernelEmitter.h"
#include "disc-ral/Support/Symbols.h"

using namespace mlir;
using namespace mlir::disc_ral;

static constexpr int64_t kAlignment = 64;

static MemRefType getFlatType(Type element) {
  return MemRefType::get({ShapedType::kDynamic}, element);
}

StringAttr Lowering::getName(StringRef prefix) {
  return getUnusedName(symbols, prefix + "_" + Twine(counts[prefix]++));
}

Value Lowering::getBuffer(ImplicitLocOpBuilder &b, ElementsAttr constant) {
  memref::GlobalOp &global = globals[constant];
  if (!global) {
    OpBuilder outside(b.getContext());
    global = memref::GlobalOp::create(
        outside, b.getLoc(), getName("constant"), b.getStringAttr("private"),
        MemRefType::get(constant.getNumElements(), constant.getElementType()),
        flatten(constant), /*constant=*/true, b.getI64IntegerAttr(kAlignment));
    symbols.insert(global);
  }
  return memref::CastOp::create(
      b, getFlatType(constant.getElementType()),
      memref::GetGlobalOp::create(b, global.getType(), global.getName()));
}

Value Lowering::getBuffer(ImplicitLocOpBuilder &b, Graph &graph, Node &node) {
  if (node.constant)
    return getBuffer(b, node.constant);
  if (node.kind != Node::Outside)
    return node.buffer;
  // Anew for each call, since upstream takes this op for the read.
  auto type = cast<RankedTensorType>(node.value.getType());
  Value shaped = bufferization::ToBufferOp::create(
      b, MemRefType::get(type.getShape(), type.getElementType()), node.value,
      /*read_only=*/true);
  OpFoldResult size = graph.sizes.emit(b, node.capacity);
  return memref::ReinterpretCastOp::create(
      b, getFlatType(type.getElementType()), shaped, b.getIndexAttr(0), size,
      OpFoldResult(b.getIndexAttr(1)));
}

func::FuncOp Lowering::addFunction(OwningOpRef<func::FuncOp> function) {
  simplifyMath(*function);
  llvm::hash_code hash = hash_value(function->getFunctionType());
  function->getBody().walk([&](Operation *op) {
    hash = llvm::hash_combine(hash, op->getName(), op->hashProperties());
    // A failure must name its own op.
    if (isa<cf::AssertOp>(op))
      hash = llvm::hash_combine(hash, op->getLoc());
  });
  auto &similar = functions[size_t(hash) >> 1];
  for (func::FuncOp other : similar)
    if (OperationEquivalence::isRegionEquivalentTo(
            &other.getBody(), &function->getBody(),
            OperationEquivalence::IgnoreLocations))
      return other;
  function->setName(getName(function->getName()));
  symbols.insert(similar.emplace_back(function.release()));
  return similar.back();
}

/// Hands the buffer of `node` to the ops that are left to upstream.
static Value createTensor(ImplicitLocOpBuilder &b, Sizes &sizes,
                          const Node &node, Value buffer) {
  auto type = cast<RankedTensorType>(node.value.getType());
  SmallVector<OpFoldResult> extents, strides;
  auto emit = [&](const Size &size, bool isStatic) -> OpFoldResult {
    if (isStatic)
      return b.getIndexAttr(*size.getConstant());
    return sizes.emit(b, size);
  };
  auto dense = MemRefType::get(type.getShape(), type.getElementType());
  for (auto [i, stride] : llvm::enumerate(dense.getStridesAndOffset().first)) {
    extents.push_back(emit(node.shape[i], !type.isDynamicDim(i)));
    strides.push_back(emit(product(ArrayRef(node.shape).drop_front(i + 1)),
                           ShapedType::isStatic(stride)));
  }
  Value shaped = memref::ReinterpretCastOp::create(
      b, dense, buffer, b.getIndexAttr(0), extents, strides);
  return bufferization::ToTensorOp::create(b, type, shaped, /*restrict=*/true,
                                           /*writable=*/false);
}

void Lowering::lower(Block &block, Sizes &sizes, Graveyard &graveyard) {
  Graph graph(block, sizes);
  findContractions(graph, target);
  planFusion(graph);

  SmallVector<std::pair<Value, Value>> escaped;
  for (Operation *op : graph.getOps()) {
    ImplicitLocOpBuilder b(op->getLoc(), op);
    for (Value result : op->getResults()) {
      Node &node = graph[result];
      if (node.isStored && !node.constant) {
        node.buffer = memref::AllocOp::create(
            b, getFlatType(node.getElementType()), sizes.emit(b, node.capacity),
            b.getI64IntegerAttr(kAlignment));
        KernelEmitter e(*this, graph, b);
        if (!isa<tensor::EmptyOp>(op))
          e.finish(node.call          ? emitDispatch(e, node)
                   : node.contraction ? emitTileKernel(e, node)
                                      : emitRowKernel(e, node));
      }
      if (node.escapes)
        escaped.emplace_back(
            result,
            createTensor(b, sizes, node, getBuffer(b, graph, *node.view.base)));
    }
  }
  for (auto [result, tensor] : escaped) {
    sizes.setShape(tensor, graph[result].shape);
    result.replaceAllUsesWith(tensor);
  }
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (graph.owns(&op) || (graph.isDead(&op) && op.use_empty()))
      graveyard.bury(&op);
}

void Lowering::lower(func::FuncOp function) {
  Sizes sizes;
  Graveyard graveyard;
  splitLongConcats(function);
  simplifySizes(function, sizes, graveyard);
  // Inner blocks first, so that their uses are plain to the outer ones.
  SmallVector<Block *> blocks;
  function.walk([&](Block *block) {
    Operation *parent = block->getParentOp();
    if (isa<func::FuncOp, scf::ExecuteRegionOp, scf::ForOp, scf::IfOp,
            scf::IndexSwitchOp, scf::WhileOp>(parent) &&
        !parent->getParentOfType<gpu::LaunchOp>() &&
        !parent->getParentOfType<scf::ForallOp>())
      blocks.push_back(block);
  });
  for (Block *block : blocks)
    lower(*block, sizes, graveyard);
}
