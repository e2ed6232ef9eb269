//===- Library.cpp - Ops that go to vendor libraries ----------------------===//

#include "Library.h"

#include "Constants.h"

using namespace mlir;
using namespace mlir::disc_ral;
using Loop = Contraction::Loop;

namespace {
/// Loops that step through each operand as one loop would.
struct Merged {
  Size size = 1, left, right, result;
};
} // namespace

static std::optional<Merged> merge(ArrayRef<Loop> loops, const Contraction &c,
                                   const Node &result) {
  AffineMap map = linalg::GenericOp(c.op).getIndexingMapsArray().back();
  Merged merged;
  for (const Loop &loop : llvm::reverse(loops)) {
    std::optional<unsigned> dimension = map.getResultPosition(
        getAffineDimExpr(loop.position, map.getContext()));
    Size stride = dimension ? result.view.strides[*dimension] : 0;
    if (merged.size == 1)
      merged = {1, loop.left, loop.right, stride};
    if (loop.left != merged.left * merged.size ||
        loop.right != merged.right * merged.size ||
        stride != merged.result * merged.size)
      return std::nullopt;
    merged.size = merged.size * loop.size;
  }
  return merged;
}

/// Gives dimensions of size one the strides of a dense matrix, and returns
/// whether the rows or the columns are then adjacent.
static bool isMatrix(LibraryCall::Operand &operand) {
  Shape &strides = operand.view.strides;
  if (operand.shape[2] == 1)
    strides[2] = 1;
  if (operand.shape[1] == 1)
    strides[1] = strides[2] == 1 ? operand.shape[2] : 1;
  if (operand.shape[0] == 1)
    strides[0] = operand.shape[1] * operand.shape[2] * strides[1] * strides[2];
  return !llvm::is_contained(strides, 0) &&
         (strides[1] == 1 || strides[2] == 1);
}

static std::optional<LibraryCall> matchMatmul(Graph &graph, Contraction &c) {
  const Node &result = graph[c.op.getResult(0)];
  std::optional<Merged> batch = merge(c.outer, c, result);
  std::optional<Merged> m = merge(c.rows, c, result);
  std::optional<Merged> n = merge(c.columns, c, result);
  std::optional<Merged> k = merge(c.sums, c, result);
  if (!batch || !m || !k || n->result != 1 ||
      !llvm::all_of(c.op.getIndexingMapsArray(), [](AffineMap map) {
        return map.isProjectedPermutation(/*allowZeroInResults=*/true);
      }))
    return std::nullopt;
  LibraryCall call;
  call.input = {{c.left.base, c.left.offset, {batch->left, m->left, k->left}},
                {batch->size, m->size, k->size}};
  call.weights = {
      {c.right.base, c.right.offset, {batch->right, k->right, n->right}},
      {batch->size, k->size, n->size}};
  call.output = {{nullptr, 0, {batch->result, m->result, 1}},
                 {batch->size, m->size, n->size}};
  if (!isMatrix(call.input) || !isMatrix(call.output) ||
      (!isMatrix(call.weights) && !c.hasConstantWeights()))
    return std::nullopt;
  c.buffered = {c.leftOperand, c.rightOperand};
  return call;
}

/// The strides of [n, c, h, w] with adjacent channels.
static Shape getImageStrides(ArrayRef<Size> shape) {
  return {shape[1] * shape[2] * shape[3], 1, shape[1] * shape[3], shape[1]};
}

static bool isImage(const Node &node, ArrayRef<unsigned> order) {
  return llvm::all_of(
      llvm::zip_equal(order, getImageStrides(permute(node.shape, order))),
      [&](const auto &pair) {
        auto [i, stride] = pair;
        return node.shape[i] == 1 || node.view.strides[i] == stride;
      });
}

static std::optional<LibraryCall> matchConvolution(Graph &graph, Contraction &c,
                                                   Copies copies) {
  if (!c.isPlainConvolution() || !c.hasConstantWeights())
    return std::nullopt;
  linalg::GenericOp op = c.op;
  std::optional<Image> image = matchImage(graph, op);
  const Node &result = graph[op.getResult(0)];
  if (!image || !isImage(result, image->result))
    return std::nullopt;
  // The libraries derive the result's size, which linalg leaves free.
  for (unsigned axis = 2; axis < 4; ++axis) {
    const int64_t *part = &image->window[4 * (axis - 2)];
    std::optional<int64_t> unused =
        (graph[op.getOperand(0)].shape[image->input[axis]] -
         (result.shape[image->result[axis]] - 1) * part[1] -
         ((part[0] - 1) * part[2] + 1))
            .getConstant();
    if (!unused || *unused < 0 || *unused >= part[1])
      return std::nullopt;
  }

  // A library skips the padding, whose zeros make NaNs of infinite weights.
  OpOperand &use = findMagnitudes(c.right.base->constant).areFinite
                       ? absorbPadding(graph, op->getOpOperand(0), *image)
                       : op->getOpOperand(0);
  Node *input = &graph[use.get()];
  if (!isImage(*input, image->input)) {
    if (copies == Copies::Refuse)
      return std::nullopt;
    input = &graph.insertCopy(use, image->input[1]);
  }
  c.buffered = {&use, c.rightOperand};
  LibraryCall call;
  call.isConvolution = true;
  call.window = image->window;
  Shape in = permute(input->shape, image->input);
  Shape out = permute(result.shape, image->result);
  call.input = {{input->view.base, input->view.offset, getImageStrides(in)},
                in};
  call.output = {{nullptr, 0, getImageStrides(out)}, out};
  Shape sizes = graph.getLoopSizes(c.op);
  SmallVector<unsigned, 4> loops = image->filterLoops;
  call.weights = {
      {c.right.base, c.right.offset, permute(c.right.strides, loops)},
      permute(sizes, loops)};
  return call;
}

/// Whether `library` has a call for the factors of `c`, and for what must be
/// stored of its sums.
static bool takesTypes(Graph &graph, const Contraction &c,
                       const VendorLibrary &library) {
  Type factor = getElementTypeOrSelf(c.leftOperand->get());
  Type sum = getElementTypeOrSelf(c.op->getResult(0));
  if (factor != getElementTypeOrSelf(c.rightOperand->get()) ||
      (sum != factor && !sum.isF32()))
    return false;
  if (factor.isF32())
    return true;
  return (factor.isF16() || factor.isBF16()) && library.takesHalves &&
         library.takesHalves(getDevice(c.op->getParentOfType<func::FuncOp>()),
                             factor) &&
         (library.widensHalves || canStoreRounded(graph, c, library));
}

bool disc_ral::matchLibraryCall(Graph &graph, Contraction &c,
                                const VendorLibrary &library, Copies copies) {
  const Node &result = graph[c.op.getResult(0)];
  bool isConvolution = findChannelLoop(c.op) != nullptr;
  if (!(isConvolution ? library.hasConvolution : library.hasMatmul) ||
      !takesTypes(graph, c, library) ||
      (c.initial && !hasSameLayout(*c.initial, result)))
    return false;
  c.call = isConvolution ? matchConvolution(graph, c, copies)
                         : matchMatmul(graph, c);
  if (!c.call)
    return false;
  c.call->library = &library;
  if (c.initial) {
    c.call->addend = c.initial->view;
    c.buffered.push_back(c.op.getDpsInitOperand(0));
  }
  return true;
}
