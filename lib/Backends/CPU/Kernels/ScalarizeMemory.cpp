//===- ScalarizeMemory.cpp - Buffers, addresses and accesses as scalars ---===//

#include "Scalarizer.h"
#include "disc-ral/Support/MemorySpaces.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// CUDA's limit for a thread, and for a block far more than any GPU has.
static constexpr int64_t kMaxPrivateBytes = 512 * 1024;
static constexpr int64_t kMaxWorkgroupBytes = 256 * 1024 * 1024;

Value Scalarizer::addBuffer(CpuBufferKind kind, Type type, int64_t count,
                            uint64_t alignment) {
  alignment = std::max(alignment, layout.getAlignment(type));
  Value argument = kernel.getBody().addArgument(b.getPointerType(), b.getLoc());
  kernel.buffers.push_back(
      {argument, kind,
       static_cast<int64_t>(std::min<uint64_t>(
           llvm::SaturatingMultiply<uint64_t>(count, layout.getSize(type)),
           INT32_MAX)),
       static_cast<int64_t>(alignment)});
  return argument;
}

LogicalResult Scalarizer::checkBuffers() {
  for (auto [kind, limit] :
       {std::pair(CpuBufferKind::Private, kMaxPrivateBytes),
        std::pair(CpuBufferKind::Workgroup, kMaxWorkgroupBytes)}) {
    int64_t bytes = 0;
    for (const Buffer &buffer : kernel.buffers)
      bytes += buffer.kind == kind ? buffer.bytes : 0;
    if (bytes > limit)
      return emitError(source.getLoc())
             << "the kernel needs more than the limit of " << limit
             << " bytes of "
             << (kind == CpuBufferKind::Private ? "private" : "workgroup")
             << " memory";
  }
  return success();
}

Values Scalarizer::copyAlloca(LLVM::AllocaOp op) {
  std::optional<int64_t> count = getConstantIntValue(op.getArraySize());
  if (!count)
    return refuse(op, "a thread's memory needs a static size");
  return {addBuffer(CpuBufferKind::Private, op.getElemType(), *count,
                    op.getAlignment().value_or(1))};
}

Values Scalarizer::copyGlobal(LLVM::AddressOfOp op) {
  if (op.getType().getAddressSpace() != kWorkgroupSpace)
    return copyElementwise(op);
  auto global = SymbolTable::lookupNearestSymbolFrom<LLVM::GlobalOp>(
      op, op.getGlobalNameAttr());
  Value &buffer = sharedGlobals[op.getGlobalNameAttr()];
  if (!buffer)
    buffer = addBuffer(layout.getSize(global.getType()) == 0
                           ? CpuBufferKind::Dynamic
                           : CpuBufferKind::Workgroup,
                       global.getType(), 1, global.getAlignment().value_or(1));
  return {buffer};
}

Values Scalarizer::copyAddress(LLVM::GEPOp op) {
  auto pick = [&](Value value, size_t lane) {
    const Values &all = scalars.at(value);
    return all[all.size() == 1 ? 0 : lane];
  };
  Values results;
  for (size_t lane = 0; lane < layout.getLeaves(op.getType()).size(); ++lane) {
    Value bytes = b.i64(0);
    Type type = LLVM::LLVMArrayType::get(op.getElemType(), 0);
    for (auto index : op.getIndices()) {
      auto constant = dyn_cast<IntegerAttr>(index);
      if (auto structure = dyn_cast<LLVM::LLVMStructType>(type)) {
        bytes = b.add(
            bytes, b.i64(layout.getFieldOffset(structure, constant.getInt())));
        type = structure.getBody()[constant.getInt()];
        continue;
      }
      auto array = dyn_cast<LLVM::LLVMArrayType>(type);
      type = array ? array.getElementType() : getElementTypeOrSelf(type);
      Value count = constant ? b.i64(constant.getInt())
                             : b.resize(pick(cast<Value>(index), lane),
                                        b.getI64Type(), /*isSigned=*/true);
      Value step = b.mul(count, b.i64(layout.getSize(type)));
      bytes = matchPattern(bytes, m_Zero()) ? step : b.add(bytes, step);
    }
    results.push_back(b.offset(pick(op.getBase(), lane), bytes));
  }
  return results;
}

/// An i1 in memory is a byte.
Value Scalarizer::load(Type type, Value pointer, uint64_t alignment) {
  if (!type.isInteger(1))
    return LLVM::LoadOp::create(b, type, pointer, alignment);
  return b.resize(LLVM::LoadOp::create(b, b.getI8Type(), pointer), type);
}

void Scalarizer::store(Value value, Value pointer, uint64_t alignment) {
  if (value.getType().isInteger(1))
    value = b.resize(value, b.getI8Type());
  LLVM::StoreOp::create(b, value, pointer, alignment);
}

uint64_t Scalarizer::getLeafAlignment(std::optional<uint64_t> whole,
                                      const Leaf &leaf) {
  uint64_t own = layout.getAlignment(leaf.type);
  return whole ? std::min(own, llvm::MinAlign(*whole, leaf.offset)) : own;
}

/// Masked, gathering and compressing accesses: one branch per element.
Values Scalarizer::copyMasked(Operation *op) {
  bool loads = op->getNumResults() != 0;
  bool packs = isa<LLVM::masked_expandload, LLVM::masked_compressstore>(op);
  OperandRange operands = op->getOperands();
  Values pointers = get(operands[loads ? 0 : 1]);
  Values mask = get(operands[loads ? 1 : 2]);
  SmallVector<Leaf> leaves =
      layout.getLeaves((loads ? op->getResult(0) : operands[0]).getType());
  Values data;
  if (!loads || operands.size() > 2)
    data = get(operands[loads ? 2 : 0]);

  Values results;
  Value packed = pointers[0];
  for (auto [i, leaf] : llvm::enumerate(leaves)) {
    Value pointer = packs                  ? packed
                    : pointers.size() == 1 ? b.offset(pointers[0], leaf.offset)
                                           : pointers[i];
    Type type = leaf.type;
    Value other = data.empty() ? b.zero(type) : data[i];
    if (loads)
      results.push_back(b.ifElse(
          mask[i], [&] { return Values{load(type, pointer, 1)}; },
          [&] { return Values{other}; })[0]);
    else
      b.ifThen(mask[i], [&] { store(other, pointer, 1); });
    if (packs)
      packed = b.offset(
          packed, b.select(mask[i], b.i64(layout.getSize(type)), b.i64(0)));
  }
  return results;
}

Values Scalarizer::copyLoad(LLVM::LoadOp op) {
  if (isPackedVector(op.getType()))
    return refuse(op, "its elements are not whole bytes");
  if (op.getVolatile_() || op.getOrdering() != LLVM::AtomicOrdering::not_atomic)
    return copyElementwise(op);
  Values results;
  for (Leaf leaf : layout.getLeaves(op.getType()))
    results.push_back(load(leaf.type,
                           b.offset(getOne(op.getAddr()), leaf.offset),
                           getLeafAlignment(op.getAlignment(), leaf)));
  return results;
}

Values Scalarizer::copyStore(LLVM::StoreOp op) {
  if (isPackedVector(op.getValue().getType()))
    return refuse(op, "its elements are not whole bytes");
  if (op.getVolatile_() || op.getOrdering() != LLVM::AtomicOrdering::not_atomic)
    return copyElementwise(op);
  for (auto [leaf, value] : llvm::zip_equal(
           layout.getLeaves(op.getValue().getType()), get(op.getValue())))
    store(value, b.offset(getOne(op.getAddr()), leaf.offset),
          getLeafAlignment(op.getAlignment(), leaf));
  return Values();
}
