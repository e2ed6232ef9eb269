//===- Computes.cpp - The buffers of scheduled fusions --------------------===//

#include "Bufferize.h"
#include "Constants.h"
#include "disc-ral/Support/Symbols.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace mlir::disc_ral;

static constexpr int64_t kAlignment = 64;
/// So much of a resource is hashed, to find those that may be equal to it.
static constexpr size_t kHashedBytes = 4096;

namespace {
class Buffers {
public:
  explicit Buffers(ModuleOp module) : symbols(module) {}
  void lower(func::FuncOp function);

private:
  ElementsAttr findEqual(ElementsAttr constant);
  Value getGlobal(ImplicitLocOpBuilder &b, ElementsAttr constant);
  /// The elements of `tensor`, as a buffer of rank one.
  Value getBuffer(ImplicitLocOpBuilder &b, Value tensor);
  void lower(ViewOp op);

  SymbolTable symbols;
  DenseMap<Attribute, memref::GlobalOp> globals;
  DenseMap<size_t, SmallVector<DenseResourceElementsAttr, 1>> resources;
  /// By the result of a `disc_ral.compute`.
  DenseMap<Value, Value> allocations;
};
} // namespace

/// Each device packs its own weights, and two may pack them alike.
ElementsAttr Buffers::findEqual(ElementsAttr constant) {
  auto resource = dyn_cast<DenseResourceElementsAttr>(constant);
  if (!resource)
    return constant;
  ArrayRef<char> data = resource.getData();
  size_t hash =
      llvm::hash_combine(resource.getType(), data.take_front(kHashedBytes));
  auto &similar = resources[hash >> 1];
  for (DenseResourceElementsAttr other : similar)
    if (other == resource ||
        (other.getType() == resource.getType() && other.getData() == data))
      return other;
  return similar.emplace_back(resource);
}

Value Buffers::getGlobal(ImplicitLocOpBuilder &b, ElementsAttr constant) {
  ElementsAttr flat = findEqual(flatten(constant));
  memref::GlobalOp &global = globals[flat];
  if (!global) {
    OpBuilder outside(b.getContext());
    global = memref::GlobalOp::create(
        outside, b.getLoc(),
        getUnusedName(symbols, "constant_" + Twine(globals.size() - 1)),
        b.getStringAttr("private"),
        MemRefType::get(flat.getNumElements(), flat.getElementType()), flat,
        /*constant=*/true, b.getI64IntegerAttr(kAlignment));
    symbols.insert(global);
  }
  return memref::CastOp::create(
      b, getBufferType(flat.getType()),
      memref::GetGlobalOp::create(b, global.getType(), global.getName()));
}

Value Buffers::getBuffer(ImplicitLocOpBuilder &b, Value tensor) {
  if (Value allocation = allocations.lookup(tensor))
    return allocation;
  if (ElementsAttr constant;
      matchPattern(tensor, m_Constant(&constant)) && isReadable(constant))
    return getGlobal(b, constant);

  // Anew for each call, since upstream takes this op for the read.
  auto type = cast<RankedTensorType>(tensor.getType());
  Value shaped = bufferization::ToBufferOp::create(
      b, MemRefType::get(type.getShape(), type.getElementType()), tensor,
      /*read_only=*/true);
  Value size = arith::ConstantIndexOp::create(b, 1);
  for (int64_t i = 0; i < type.getRank(); ++i)
    size = arith::MulIOp::create(b, size, tensor::DimOp::create(b, tensor, i));
  return memref::ReinterpretCastOp::create(
      b, cast<MemRefType>(getBufferType(type)), shaped, b.getIndexAttr(0),
      OpFoldResult(size), OpFoldResult(b.getIndexAttr(1)));
}

static Value createTensor(ImplicitLocOpBuilder &b, Type type, Value buffer) {
  return bufferization::ToTensorOp::create(b, type, buffer, /*restrict=*/true,
                                           /*writable=*/false);
}

void Buffers::lower(ViewOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  RankedTensorType type = op.getType();
  auto dense = MemRefType::get(type.getShape(), type.getElementType());
  SmallVector<OpFoldResult> sizes =
      getMixedValues(type.getShape(), op.getSizes(), b);
  SmallVector<int64_t> known = dense.getStridesAndOffset().first;
  SmallVector<OpFoldResult> strides(sizes.size());
  for (size_t i = sizes.size(); i-- > 0;) {
    auto getInner = [&](ArrayRef<OpFoldResult> list) {
      return getValueOrCreateConstantIndexOp(b, b.getLoc(), list[i + 1]);
    };
    if (ShapedType::isStatic(known[i])) {
      strides[i] = b.getIndexAttr(known[i]);
      continue;
    }
    Value stride = getInner(strides);
    strides[i] = arith::MulIOp::create(b, stride, getInner(sizes)).getResult();
  }
  Value shaped =
      memref::ReinterpretCastOp::create(b, dense, getBuffer(b, op.getStorage()),
                                        b.getIndexAttr(0), sizes, strides);
  op.replaceAllUsesWith(createTensor(b, type, shaped));
  op.erase();
}

void Buffers::lower(func::FuncOp function) {
  SmallVector<ComputeOp> computes;
  function.walk([&](ComputeOp op) {
    ImplicitLocOpBuilder b(op.getLoc(), op);
    allocations[op] = memref::AllocOp::create(
        b, cast<MemRefType>(getBufferType(op.getType())), op.getSize());
    computes.push_back(op);
  });
  function.walk([&](ViewOp op) { lower(op); });
  for (ComputeOp op : computes) {
    ImplicitLocOpBuilder b(op.getLoc(), op);
    SmallVector<Value> operands{allocations.at(op)};
    for (Value input : op.getInputs())
      operands.push_back(isa<TensorType>(input.getType()) ? getBuffer(b, input)
                                                          : input);
    func::CallOp::create(b, op.getCalleeAttr(), TypeRange(), operands);
    op->setOperands({});
  }
  for (ComputeOp op : computes) {
    ImplicitLocOpBuilder b(op.getLoc(), op);
    if (!op->use_empty())
      op.replaceAllUsesWith(createTensor(b, op.getType(), allocations.at(op)));
    op.erase();
  }
  allocations.clear();
}

void disc_ral::bufferizeComputes(ModuleOp module,
                                 ArrayRef<func::FuncOp> functions) {
  Buffers buffers(module);
  for (func::FuncOp function : functions)
    buffers.lower(function);
}
