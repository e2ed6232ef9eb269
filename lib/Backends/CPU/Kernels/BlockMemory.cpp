//===- BlockMemory.cpp - What a block keeps in scratch memory -------------===//

#include "BlockEmitter.h"
#include "LaunchLayout.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// Private memory up to this size, for a whole group, may live on the stack,
/// from where LLVM can move it to registers.
static constexpr int64_t kMaxStackBytes = 32 * 1024;

static int64_t alignForScratch(int64_t bytes) {
  return llvm::alignTo(bytes, DISC_RAL_SCRATCH_ALIGNMENT);
}

Geometry::Geometry(KernelBuilder &b, Value launch, const ScalarKernel &kernel,
                   const Schedule &schedule) {
  auto getSize = [&](LaunchField field, int64_t known, unsigned axis) -> Value {
    if (known != 0)
      return b.i64(known);
    // The mask changes nothing, but tells LLVM that ids cannot wrap.
    return LLVM::AndOp::create(b, loadLaunchField(b, launch, field, axis),
                               b.i64(INT32_MAX));
  };
  auto multiply = [&](const std::array<Value, 3> &sizes) {
    return b.createOrFold<arith::MulIOp>(
        b.createOrFold<arith::MulIOp>(sizes[0], sizes[1]), sizes[2]);
  };
  for (unsigned axis = 0; axis < 3; ++axis) {
    block[axis] = getSize(LaunchField::Block, kernel.block[axis], axis);
    grid[axis] = getSize(LaunchField::Grid, kernel.grid[axis], axis);
  }
  groups = block;
  items = grid;
  if (schedule.flattensBlock)
    groups = {multiply(block), b.i64(1), b.i64(1)};
  Value &along =
      (schedule.isAcrossBlocks() ? items : groups)[schedule.getAxis()];
  along = b.createOrFold<arith::DivUIOp>(
      b.createOrFold<arith::AddIOp>(along, b.i64(schedule.width - 1)),
      b.i64(schedule.width));
  numGroups = multiply(groups);
  numItems = multiply(items);
  dynamicBytes = b.resize(loadLaunchField(b, launch, LaunchField::DynamicBytes),
                          b.getI64Type());
}

Value ScratchLayout::getDynamicOffset(KernelBuilder &b,
                                      const Geometry &geometry) const {
  return b.add(b.i64(fixedBytes),
               b.mul(b.i64(alignForScratch(groupBytes)), geometry.numGroups));
}

Value ScratchLayout::getSize(KernelBuilder &b, const Geometry &geometry) const {
  return b.add(b.add(getDynamicOffset(b, geometry), geometry.dynamicBytes),
               b.i64(kMargin));
}

BlockEmitter::Slot BlockEmitter::addSlot(Type type, int64_t bytes) {
  if (type) {
    // A vector of i1 is stored as bits, and a pointer takes 8 bytes at most.
    bytes = llvm::PowerOf2Ceil(DataLayout().getTypeSize(type));
  }
  int64_t alignment =
      std::min<int64_t>(llvm::PowerOf2Ceil(std::max<int64_t>(bytes, 1)),
                        DISC_RAL_SCRATCH_ALIGNMENT);
  Slot slot{type,
            static_cast<int64_t>(llvm::alignTo(layout.groupBytes, alignment)),
            static_cast<int64_t>(llvm::alignTo(bytes, alignment))};
  layout.groupBytes = slot.offset + slot.bytes;
  return slot;
}

ArrayRef<BlockEmitter::Slot> BlockEmitter::getSlots(Value source) {
  auto [found, added] = slots.try_emplace(source);
  if (added)
    for (Type type : warp.getPackedTypes(source))
      found->second.push_back(addSlot(type));
  return found->second;
}

Value BlockEmitter::getAddress(const Slot &slot) {
  Value array = b.mul(b.i64(slot.offset), geometry.numGroups);
  return b.offset(b.offset(scratch, layout.fixedBytes),
                  b.add(array, b.mul(group, b.i64(slot.bytes))));
}

static unsigned getAlignment(int64_t bytes) {
  return std::min<int64_t>(bytes, DISC_RAL_SCRATCH_ALIGNMENT);
}

Values BlockEmitter::load(ArrayRef<Slot> slots) {
  Values values;
  for (const Slot &slot : slots)
    values.push_back(LLVM::LoadOp::create(b, slot.type, getAddress(slot),
                                          getAlignment(slot.bytes)));
  return values;
}

void BlockEmitter::store(ArrayRef<Slot> slots, ValueRange values) {
  for (auto [slot, value] : llvm::zip_equal(slots, values))
    LLVM::StoreOp::create(b, value, getAddress(slot), getAlignment(slot.bytes));
}

Value BlockEmitter::createFlag() {
  Value flag = b.allocate(b.getI1Type());
  LLVM::StoreOp::create(b, b.zero(b.getI1Type()), flag);
  return flag;
}

/// Binds all buffers but the dynamic one, and those that each group keeps.
void BlockEmitter::placeBuffers() {
  bool hasBarrier = llvm::any_of(
      kernel.getBody(), [&](Operation &op) { return shapes.hasBarrier(&op); });
  int64_t stackBytes = 0;
  for (const Buffer &buffer : kernel.buffers) {
    bool isPrivate = buffer.kind == CpuBufferKind::Private;
    int64_t bytes = buffer.bytes * (isPrivate ? schedule.width : 1);
    if (buffer.kind == CpuBufferKind::Dynamic || buffer.argument.use_empty())
      continue;
    bool fitsStack = !hasBarrier && stackBytes + bytes <= kMaxStackBytes;
    // To the checks, groups that take turns in scratch memory would be a race.
    if (isPrivate && !fitsStack && (hasBarrier || kernel.checked)) {
      privateBuffers.emplace_back(buffer.argument, addSlot(nullptr, bytes));
    } else if (isPrivate && fitsStack) {
      stackBytes += bytes;
      warp.bind(buffer.argument,
                {b.allocate(LLVM::LLVMArrayType::get(b.getI8Type(), bytes),
                            std::max<int64_t>(buffer.alignment, 64))});
    } else {
      warp.bind(buffer.argument, {b.offset(scratch, layout.fixedBytes)});
      layout.fixedBytes += alignForScratch(bytes);
    }
  }
}

ScratchLayout BlockEmitter::emit() {
  WarpEmitter::Scope scope(warp);
  placeBuffers();
  // Where dynamic memory starts is known only once all slots are.
  auto dynamic = b.offset(scratch, b.i64(0)).getDefiningOp<LLVM::GEPOp>();
  for (const Buffer &buffer : kernel.buffers)
    if (buffer.kind == CpuBufferKind::Dynamic)
      warp.bind(buffer.argument, {dynamic});

  findKeptValues(kernel.getBody());
  emitBlock(kernel.getBody(), std::nullopt, {});

  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(dynamic);
  dynamic->setOperand(1, layout.getDynamicOffset(b, geometry));
  return layout;
}
