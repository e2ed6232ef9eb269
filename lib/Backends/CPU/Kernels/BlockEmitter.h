//===- BlockEmitter.h - Splits a block's code at its barriers -------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CPU_KERNELS_BLOCKEMITTER_H
#define DISC_RAL_LIB_BACKENDS_CPU_KERNELS_BLOCKEMITTER_H

#include "Schedule.h"
#include "WarpEmitter.h"

namespace mlir::disc_ral {

/// The sizes that a schedule gives one launch, as i64 values.
struct Geometry {
  /// Reads the launch; what the kernel is specialised for is a constant.
  Geometry(KernelBuilder &b, Value launch, const ScalarKernel &kernel,
           const Schedule &schedule);

  std::array<Value, 3> block, grid;
  /// Along each axis: the groups of an item, and the items of the launch.
  std::array<Value, 3> groups, items;
  Value numGroups, numItems, dynamicBytes;
};

/// Scratch memory holds the block's fixed part, one array over the groups for
/// each thing that they keep, and then the dynamic shared memory.
struct ScratchLayout {
  /// Room that a vector may touch beyond the lanes that are on.
  static constexpr int64_t kMargin = 256;

  int64_t fixedBytes = kMargin;
  int64_t groupBytes = 0;

  Value getDynamicOffset(KernelBuilder &b, const Geometry &geometry) const;
  Value getSize(KernelBuilder &b, const Geometry &geometry) const;
};

/// Keeps LLVM from unrolling or vectorising a loop.
LLVM::LoopAnnotationAttr getRolledLoopAnnotation(MLIRContext *context);

/// Emits one item. Between two barriers, it loops over the block's groups. The
/// control flow around barriers runs once for the block, with a mask per group.
class BlockEmitter {
public:
  BlockEmitter(KernelBuilder &b, WarpEmitter &warp, const ScalarKernel &kernel,
               const Schedule &schedule, const ShapeAnalysis &shapes,
               const Geometry &geometry, Value scratch);

  /// The ids of the block, and the parameters, must be bound.
  ScratchLayout emit();

private:
  /// One array over the groups.
  struct Slot {
    Type type;
    int64_t offset, bytes;
  };
  /// Where each group keeps its mask; none while all lanes are on.
  using MaskSlot = std::optional<Slot>;

  /// Ops without barriers, up to the `tail`: an op with one, or a terminator.
  struct Segment {
    llvm::iterator_range<Block::iterator> ops;
    Operation *tail;
  };
  /// What a segment does for its tail.
  struct Exit {
    /// Copied to the slots of `targets`.
    Values sources = {}, targets = {};
    /// If set, the lanes that have the condition, and those that do not. They
    /// are all lanes if there is no condition.
    Value condition = nullptr;
    MaskSlot whenTrue = {}, whenFalse = {};
    /// Flags that are set if there are any such lanes in the block.
    Value anyTrue = nullptr, anyFalse = nullptr;
  };

  SmallVector<Segment> getSegments(Block &block) const;
  SetVector<Value> findLiveIns(const Segment &segment) const;
  void findKeptValues(Block &block);

  Slot addSlot(Type type, int64_t bytes = 0);
  ArrayRef<Slot> getSlots(Value source);
  Value getAddress(const Slot &slot);
  Values load(ArrayRef<Slot> slots);
  void store(ArrayRef<Slot> slots, ValueRange values);
  Value createFlag();

  void placeBuffers();
  std::array<Value, 3> countBusyGroups(const Segment &segment);
  void forEachGroup(const std::array<Value, 3> &counts,
                    function_ref<void()> body);
  void emitSegment(const Segment &segment, MaskSlot mask, const Exit &exit);
  void emitSegmentBody(const Segment &segment, Mask mask, const Exit &exit);
  void addCopies(Exit &exit, ValueRange sources, ValueRange targets) const;
  Values packPerBlock(ValueRange sources, ValueRange targets);
  void unpackPerBlock(ValueRange targets, ValueRange packed);

  void emitBlock(Block &block, MaskSlot mask, const Exit &exit);
  void emitIf(const Segment &before, scf::IfOp op, MaskSlot mask);
  void emitWhile(const Segment &before, scf::WhileOp op, MaskSlot mask);

  KernelBuilder &b;
  WarpEmitter &warp;
  const ScalarKernel &kernel;
  const Schedule &schedule;
  const ShapeAnalysis &shapes;
  const Geometry &geometry;
  Value scratch;
  ScratchLayout layout;
  /// The values that some later segment needs, and that have no rule.
  DenseSet<Value> kept;
  DenseMap<Value, SmallVector<Slot, 2>> slots;
  SmallVector<std::pair<Value, Slot>> privateBuffers;
  /// The number of the current group.
  Value group;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CPU_KERNELS_BLOCKEMITTER_H
