//===- Dispatch.cpp - Emits the calls of vendor libraries -----------------===//

#include "Schedules.h"
#include "Tensor/Constants.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace mlir::disc_ral;

static Value createView(KernelEmitter &e, Value buffer, const View &view,
                        ArrayRef<Size> shape) {
  auto emit = [&](ArrayRef<Size> sizes) {
    return llvm::map_to_vector(sizes, [&](const Size &s) { return e.size(s); });
  };
  SmallVector<int64_t> dynamic(shape.size(), ShapedType::kDynamic);
  auto type = MemRefType::get(
      dynamic, getElementTypeOrSelf(buffer),
      StridedLayoutAttr::get(e.getContext(), ShapedType::kDynamic, dynamic));
  return memref::ReinterpretCastOp::create(e, type, buffer, e.size(view.offset),
                                           emit(shape), emit(view.strides));
}

/// Lays constant weights out with each output channel's in one piece, scaled.
static ElementsAttr packWeights(const Contraction &c,
                                LibraryCall::Operand &weights) {
  auto step = [&](unsigned i) {
    return Step{*weights.shape[i].getConstant(),
                *weights.view.strides[i].getConstant()};
  };
  Packing packing;
  packing.offset = *weights.view.offset.getConstant();
  packing.scales = c.scales;
  SmallVector<unsigned> order{0, 2, 1};
  if (!c.call->isConvolution) {
    packing.outer = {step(0)};
    packing.columns = step(2);
    packing.inner = {step(1)};
  } else {
    order = {0, 2, 3, 1};
    packing.columns = step(0);
    packing.inner = {step(2), step(3), step(1)};
  }
  Size stride = 1;
  weights.view.offset = 0;
  for (unsigned i : llvm::reverse(order))
    weights.view.strides[i] = std::exchange(stride, stride * weights.shape[i]);
  return packing.apply(c.right.base->constant);
}

/// Appends the weights, their fingerprint, the bias and the addend.
static void addFactors(KernelEmitter &e, const Contraction &c,
                       const LibraryCall &call, Value output,
                       Values &operands) {
  LibraryCall::Operand weights = call.weights;
  Value buffer;
  uint64_t fingerprint = 0;
  if (c.hasConstantWeights()) {
    ElementsAttr packed = packWeights(c, weights);
    ArrayRef<char> bytes = cast<DenseResourceElementsAttr>(packed).getData();
    fingerprint = llvm::xxh3_64bits(StringRef(bytes.data(), bytes.size())) | 1;
    buffer = e.getBuffer(packed);
  } else {
    buffer = e.getBuffer(*weights.view.base);
  }
  operands.push_back(createView(e, buffer, weights.view, weights.shape));
  operands.push_back(e.pass(e.getI64IntegerAttr(fingerprint)));

  // What is absent is an empty view of the output.
  ArrayRef<double> bias = c.bias;
  operands.push_back(createView(
      e,
      bias.empty()
          ? output
          : e.getBuffer(createVector(getElementTypeOrSelf(output), bias)),
      {nullptr, 0, {1}}, Size(bias.size())));
  LibraryCall::Operand addend = call.output;
  if (call.addend)
    addend.view.offset = call.addend->offset;
  else
    addend.shape[0] = 0;
  operands.push_back(
      createView(e, call.addend ? e.getBuffer(*call.addend->base) : output,
                 addend.view, addend.shape));
}

StringRef disc_ral::emitDispatch(KernelEmitter &e) {
  const Contraction &c = *e.fusion.contraction;
  const LibraryCall &call = *c.call;
  Value output = e.getBuffer(*e.fusion.root);
  Values operands{createView(e, output, call.output.view, call.output.shape),
                  createView(e, e.getBuffer(*call.input.view.base),
                             call.input.view, call.input.shape)};
  addFactors(e, c, call, output, operands);
  for (int64_t number : call.window)
    operands.push_back(e.constant(e.getI64IntegerAttr(number)));

  StringRef name = call.isConvolution ? "conv" : "matmul";
  const VendorLibrary &library = *call.library;
  bool isTf32 =
      isFullPrecision(c.op) && library.usesTf32 &&
      library.usesTf32(getDevice(c.op->getParentOfType<func::FuncOp>()));
  auto dispatch =
      DispatchOp::create(e, TypeRange(), GetContextOp::create(e), operands,
                         e.getStringAttr("ral_" + library.name + "_" + name +
                                         (isTf32 ? "_tf32" : "")),
                         e.getStringAttr(kKernelDispatch), nullptr,
                         e.getStringAttr(call.activation));
  dispatch.addHandlerFlags(HandlerFlags::writes_first);
  return name;
}
