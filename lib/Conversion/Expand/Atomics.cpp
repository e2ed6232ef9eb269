//===- Atomics.cpp - Atomics as compare-and-swap loops --------------------===//
//
// Upstream's lowering of memref.generic_atomic_rmw makes branches, which cannot
// stand in a structured kernel, and it refuses floats.
//

#include "Expand.h"
#include "disc-ral/Support/MemorySpaces.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::disc_ral;

static Value getElementPointer(ImplicitLocOpBuilder &b, Value memref,
                               ValueRange indices, unsigned bytes,
                               unsigned space) {
  auto metadata = memref::ExtractStridedMetadataOp::create(b, memref);
  Value offset = metadata.getOffset();
  for (auto [index, stride] : llvm::zip_equal(indices, metadata.getStrides()))
    offset = arith::AddIOp::create(b, offset,
                                   arith::MulIOp::create(b, index, stride));
  offset = arith::MulIOp::create(b, offset,
                                 arith::ConstantIndexOp::create(b, bytes));
  Value base = memref::ExtractAlignedPointerAsIndexOp::create(
      b, metadata.getBaseBuffer());
  Value address = arith::IndexCastOp::create(
      b, b.getI64Type(), arith::AddIOp::create(b, base, offset));
  return LLVM::IntToPtrOp::create(b, b.getType<LLVM::LLVMPointerType>(space),
                                  address);
}

/// Replaces `op` by a loop that stores `update(old)`, and returns `old`.
static void
replaceWithLoop(Operation *op, Value memref, ValueRange indices,
                function_ref<Value(ImplicitLocOpBuilder &, Value)> update) {
  Type type = op->getResult(0).getType();
  auto memrefType = cast<MemRefType>(memref.getType());
  unsigned width = type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 0;
  if (width < 8 || width > 64 || !llvm::isPowerOf2_32(width) ||
      !memrefType.isStrided())
    return;

  ImplicitLocOpBuilder b(op->getLoc(), op);
  bool shared =
      isWorkgroupMemory(memrefType) && op->getParentOfType<gpu::GPUModuleOp>();
  Value pointer = getElementPointer(b, memref, indices, width / 8,
                                    shared ? kWorkgroupSpace : kGenericSpace);
  Type bits = b.getIntegerType(width);
  Value first = memref::LoadOp::create(b, memref, indices);
  auto loop = scf::WhileOp::create(
      b, type, first,
      [&](OpBuilder &, Location, ValueRange old) {
        Value desired = update(b, old[0]);
        Value pair = LLVM::AtomicCmpXchgOp::create(
            b, pointer, b.createOrFold<arith::BitcastOp>(bits, old[0]),
            b.createOrFold<arith::BitcastOp>(bits, desired),
            LLVM::AtomicOrdering::acq_rel, LLVM::AtomicOrdering::monotonic);
        Value seen = b.createOrFold<arith::BitcastOp>(
            type, LLVM::ExtractValueOp::create(b, pair, 0));
        Value stored = LLVM::ExtractValueOp::create(b, pair, 1);
        Value again = arith::XOrIOp::create(
            b, stored, arith::ConstantIntOp::create(b, 1, 1));
        scf::ConditionOp::create(b, again, seen);
      },
      [&](OpBuilder &, Location, ValueRange seen) {
        scf::YieldOp::create(b, seen);
      });
  op->replaceAllUsesWith(loop);
  op->erase();
}

void disc_ral::expandAtomic(Operation *op) {
  if (auto generic = dyn_cast<memref::GenericAtomicRMWOp>(op)) {
    replaceWithLoop(op, generic.getMemref(), generic.getIndices(),
                    [&](ImplicitLocOpBuilder &b, Value old) {
                      Block &body = generic.getAtomicBody().front();
                      IRMapping mapping;
                      mapping.map(generic.getCurrentValue(), old);
                      for (Operation &nested : body.without_terminator())
                        b.clone(nested, mapping);
                      return mapping.lookupOrDefault(
                          body.getTerminator()->getOperand(0));
                    });
    return;
  }
  auto rmw = dyn_cast<memref::AtomicRMWOp>(op);
  if (!rmw || (rmw.getKind() != arith::AtomicRMWKind::mulf &&
               rmw.getKind() != arith::AtomicRMWKind::muli))
    return;
  replaceWithLoop(op, rmw.getMemref(), rmw.getIndices(),
                  [&](ImplicitLocOpBuilder &b, Value old) {
                    return arith::getReductionOp(rmw.getKind(), b, b.getLoc(),
                                                 old, rmw.getValue());
                  });
}
