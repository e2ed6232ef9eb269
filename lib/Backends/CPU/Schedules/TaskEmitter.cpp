//===- TaskEmitter.cpp - Builds a kernel whose warps work alone -----------===//

#include "TaskEmitter.h"

using namespace mlir;
using namespace mlir::disc_ral;

void TaskEmitter::launch(const Size &warps, int64_t lanes,
                         int64_t warpsPerBlock,
                         function_ref<void(Value, Value)> body) {
  launch(size(warps), lanes, warpsPerBlock, body,
         warps.divide(warpsPerBlock).has_value());
}

void TaskEmitter::launch(Value warps, int64_t lanes, int64_t warpsPerBlock,
                         function_ref<void(Value, Value)> body,
                         bool fillsBlocks) {
  Value one = index(1), height = index(warpsPerBlock);
  Value blocks = ceilDiv(warps, height);
  auto op =
      gpu::LaunchOp::create(*this, blocks, one, one, index(lanes), height, one);
  auto atEnd = OpBuilder::atBlockEnd(&op.getBody().front());
  gpu::TerminatorOp::create(atEnd, getLoc());
  fill(op, op.getBody().front(), /*isPinned=*/true, [&] {
    taskScope = &getScope();
    Value task = op.getBlockIds().x;
    if (warpsPerBlock != 1)
      task = add(mul(task, height), op.getThreadIds().y);
    return branch(fillsBlocks || warpsPerBlock == 1 ? nullptr
                                                    : isBelow(task, warps),
                  {}, /*isPinned=*/true, [&] {
                    body(task, op.getThreadIds().x);
                    return Values();
                  });
  });
}

void TaskEmitter::prefetch(Value buffer, Value position, bool isWrite) {
  memref::PrefetchOp::create(*this, buffer, position, isWrite,
                             /*localityHint=*/2, /*isDataCache=*/true);
}

Value TaskEmitter::reserve(int64_t rows, int64_t columns, Type element) {
  return emitIn(*taskScope, [&] {
    return memref::AllocaOp::create(*this,
                                    MemRefType::get({rows, columns}, element));
  });
}

Value TaskEmitter::keep(ArrayRef<Value> values, int64_t columns) {
  Value array =
      reserve(int64_t(values.size()) / columns, columns, values[0].getType());
  for (auto [i, value] : llvm::enumerate(values))
    memref::StoreOp::create(*this, value, array,
                            ValueRange{index(i / columns), index(i % columns)});
  return array;
}
