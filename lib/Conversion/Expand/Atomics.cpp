//===- Atomics.cpp - Atomics as compare-and-swap loops --------------------===//
//
// Upstream's lowering of memref.generic_atomic_rmw makes branches, which cannot
// stand in a structured kernel, and it refuses floats.
//

#include "Atomics.h"

#include "Expand.h"
#include "disc-ral/Support/MemorySpaces.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::disc_ral;

static Value getElementPointer(ImplicitLocOpBuilder &b, Value memref,
                               ValueRange indices, unsigned bytes,
                               unsigned space) {
  auto metadata = memref::ExtractStridedMetadataOp::create(b, memref);
  // Folding would make these constants too, but unknown to a conversion.
  auto get = [&](OpFoldResult value) {
    return getValueOrCreateConstantIndexOp(b, b.getLoc(), value);
  };
  Value offset = get(metadata.getConstifiedMixedOffset());
  for (auto [index, stride] :
       llvm::zip_equal(indices, metadata.getConstifiedMixedStrides()))
    offset = arith::AddIOp::create(
        b, offset, arith::MulIOp::create(b, index, get(stride)));
  offset = arith::MulIOp::create(b, offset,
                                 arith::ConstantIndexOp::create(b, bytes));
  Value base = memref::ExtractAlignedPointerAsIndexOp::create(
      b, metadata.getBaseBuffer());
  Value address = arith::IndexCastOp::create(
      b, b.getI64Type(), arith::AddIOp::create(b, base, offset));
  return LLVM::IntToPtrOp::create(b, b.getType<LLVM::LLVMPointerType>(space),
                                  address);
}

std::optional<MemRefAtomic> MemRefAtomic::match(Operation *op) {
  if (auto rmw = dyn_cast<memref::AtomicRMWOp>(op))
    return MemRefAtomic{op, rmw.getMemref(), rmw.getIndices()};
  if (auto generic = dyn_cast<memref::GenericAtomicRMWOp>(op))
    return MemRefAtomic{op, generic.getMemref(), generic.getIndices()};
  return std::nullopt;
}

Value MemRefAtomic::update(ImplicitLocOpBuilder &b, Value old) const {
  if (auto rmw = dyn_cast<memref::AtomicRMWOp>(op))
    return rmw.getKind() == arith::AtomicRMWKind::assign
               ? rmw.getValue()
               : arith::getReductionOp(rmw.getKind(), b, b.getLoc(), old,
                                       rmw.getValue());
  Block &body = op->getRegion(0).front();
  IRMapping mapping;
  mapping.map(body.getArgument(0), old);
  for (Operation &nested : body.without_terminator())
    b.clone(nested, mapping);
  return mapping.lookupOrDefault(body.getTerminator()->getOperand(0));
}

bool MemRefAtomic::needsLoop() const {
  auto rmw = dyn_cast<memref::AtomicRMWOp>(op);
  return !rmw || rmw.getKind() == arith::AtomicRMWKind::mulf ||
         rmw.getKind() == arith::AtomicRMWKind::muli;
}

void MemRefAtomic::replaceWithLoop(StringRef scope) const {
  Type type = op->getResult(0).getType();
  unsigned width = type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 0;
  if (width < 8 || width > 64 || !llvm::isPowerOf2_32(width) ||
      !memref.getType().isStrided())
    return;

  ImplicitLocOpBuilder b(op->getLoc(), op);
  bool shared = isWorkgroupMemory(memref.getType()) &&
                op->getParentOfType<gpu::GPUModuleOp>();
  Value pointer = getElementPointer(b, memref, indices, width / 8,
                                    shared ? kWorkgroupSpace : kGenericSpace);
  Type bits = b.getIntegerType(width);
  auto relaxed = LLVM::AtomicOrdering::monotonic;
  Value first;
  if (scope.empty())
    first = b.createOrFold<arith::BitcastOp>(
        bits, memref::LoadOp::create(b, memref, indices));
  else
    first = LLVM::LoadOp::create(b, bits, pointer, width / 8, false, false,
                                 false, false, relaxed, scope);
  auto swap = [&](Value old, Value desired) -> SmallVector<Value, 2> {
    Value pair = LLVM::AtomicCmpXchgOp::create(
        b, pointer, old, desired,
        scope.empty() ? LLVM::AtomicOrdering::acq_rel : relaxed, relaxed,
        scope);
    Value again =
        arith::XOrIOp::create(b, LLVM::ExtractValueOp::create(b, pair, 1),
                              arith::ConstantIntOp::create(b, 1, 1));
    return {again, LLVM::ExtractValueOp::create(b, pair, 0)};
  };
  auto turn = [&](Value old) -> SmallVector<Value, 2> {
    Value desired = b.createOrFold<arith::BitcastOp>(
        bits, update(b, b.createOrFold<arith::BitcastOp>(type, old)));
    if (scope.empty())
      return swap(old, desired);
    // An update that changes nothing need not contend with the others.
    Value changes =
        arith::CmpIOp::create(b, arith::CmpIPredicate::ne, desired, old);
    auto branch = scf::IfOp::create(b, {b.getI1Type(), bits}, changes, true);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(branch.thenBlock());
    scf::YieldOp::create(b, swap(old, desired));
    b.setInsertionPointToStart(branch.elseBlock());
    scf::YieldOp::create(b, ValueRange{changes, old});
    return branch.getResults();
  };
  auto loop = scf::WhileOp::create(
      b, bits, first,
      [&](OpBuilder &, Location, ValueRange old) {
        SmallVector<Value, 2> next = turn(old[0]);
        scf::ConditionOp::create(b, next[0], next[1]);
      },
      [&](OpBuilder &, Location, ValueRange seen) {
        scf::YieldOp::create(b, seen);
      });
  op->getResult(0).replaceAllUsesWith(
      b.createOrFold<arith::BitcastOp>(type, loop.getResult(0)));
  op->erase();
}

void disc_ral::expandAtomic(Operation *op) {
  std::optional<MemRefAtomic> atomic = MemRefAtomic::match(op);
  if (atomic && atomic->needsLoop() && !isKept(op, Backend::Kept::AtomicLoops))
    atomic->replaceWithLoop();
}
