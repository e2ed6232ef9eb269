//===- Launches.cpp - Blocks, their memory and their loops ----------------===//

#include "GridEmitter.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// What the runtime gives any allocation of ours.
static constexpr int64_t kBufferAlignment = 64;

static MemRefType getSharedType(Type element) {
  return MemRefType::get(
      {ShapedType::kDynamic}, element, MemRefLayoutAttrInterface(),
      gpu::AddressSpaceAttr::get(element.getContext(),
                                 gpu::AddressSpace::Workgroup));
}

void GridEmitter::launch(Value blocks, int64_t threads,
                         function_ref<void(Value, Value)> body) {
  Value one = constant(getIndexAttr(1));
  auto op = gpu::LaunchOp::create(*this, toIndex(blocks), one, one,
                                  constant(getIndexAttr(threads)), one, one);
  auto atEnd = OpBuilder::atBlockEnd(&op.getBody().front());
  gpu::TerminatorOp::create(atEnd, getLoc());
  fill(op, op.getBody().front(), /*isPinned=*/true, [&] {
    sharedMemory =
        gpu::DynamicSharedMemoryOp::create(*this, getSharedType(getI8Type()));
    sharedBytes = sharedEnd = index(0);
    body(fromIndex(op.getBlockIds().x), fromIndex(op.getThreadIds().x));
    if (sharedBytes != index(0))
      op.getDynamicSharedMemorySizeMutable().assign(
          cast(sharedBytes, getI32Type()));
    return Values();
  });
  mergeAccesses();
}

Value GridEmitter::share(Type element, Value count) {
  Value start = sharedEnd;
  sharedEnd = add(start, roundUp(mul(count, getBytes(element)), kVectorBytes));
  sharedBytes = max(sharedBytes, sharedEnd);
  return memref::ViewOp::create(*this, getSharedType(element), sharedMemory,
                                toIndex(start), toIndex(count));
}

Value GridEmitter::reinterpret(Value buffer, Type element) {
  auto view = buffer.getDefiningOp<memref::ViewOp>();
  Value bytes = mul(fromIndex(view.getSizes()[0]),
                    getBytes(view.getType().getElementType()));
  return memref::ViewOp::create(
      *this, getSharedType(element), sharedMemory, view.getByteShift(),
      toIndex(divide(bytes, getBytes(element)).first));
}

void GridEmitter::barrier() {
  gpu::BarrierOp::create(*this);
  ++phase;
}

Value GridEmitter::exchange(Value value, Value lane, int64_t bits) {
  Value partner = cast(binary<arith::XOrIOp>(lane, index(bits)), getI32Type());
  return gpu::ShuffleOp::create(*this, value, partner,
                                constant(getI32IntegerAttr(kWarpLanes)),
                                gpu::ShuffleMode::IDX)
      .getShuffleResult();
}

Value GridEmitter::allocate(Type element, Value count) {
  return memref::AllocOp::create(
      *this, MemRefType::get({ShapedType::kDynamic}, element), toIndex(count),
      getI64IntegerAttr(kBufferAlignment));
}

void GridEmitter::release(Value buffer) {
  memref::DeallocOp::create(*this, buffer);
}

void GridEmitter::setBuffer(Node &node, Value buffer) {
  node.isStored = true;
  captured[&node] = buffer;
}

Values
GridEmitter::stride(Value begin, Value end, Value step, int64_t unroll,
                    ValueRange initial,
                    function_ref<Values(ArrayRef<Value>, ValueRange)> body) {
  Values running = initial;
  if (unroll > 1) {
    Value leap = mul(step, unroll);
    running.push_back(begin);
    running = loop(begin, sub(end, mul(step, unroll - 1)), leap, running,
                   [&](Value first, ValueRange carried) {
                     Values positions;
                     for (int64_t i = 0; i < unroll; ++i)
                       positions.push_back(add(first, mul(step, i)));
                     Values next = body(positions, carried.drop_back());
                     next.push_back(add(first, leap));
                     return next;
                   });
    int64_t multiple = std::min(getMultiple(begin), getMultiple(step));
    begin = running.pop_back_val();
    multiples[begin] = multiple;
  }
  return loop(begin, end, step, running,
              [&](Value position, ValueRange carried) {
                return body(position, carried);
              });
}
