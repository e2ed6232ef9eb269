//===- GridEmitter.h - Builds the launches of one fusion ------------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CUDA_SCHEDULES_GRIDEMITTER_H
#define DISC_RAL_LIB_BACKENDS_CUDA_SCHEDULES_GRIDEMITTER_H

#include "Backends/Common/Schedules/KernelEmitter.h"

namespace mlir::disc_ral {

constexpr int64_t kWarpLanes = 32, kBlockThreads = 256;
/// The widest access, and the unit in which global memory moves.
constexpr int64_t kVectorBytes = 16, kSectorBytes = 32;

/// The bytes that an element takes in memory.
int64_t getBytes(Type element);
/// How many such elements the widest access holds.
int64_t getVectorWidth(Type element);
/// `type`, or its vector, without the sign that an entry's integers may have.
Type getSignless(Type type);
/// `value` as a `type` that differs from its own at most by such a sign.
Value castSign(ImplicitLocOpBuilder &b, Value value, Type type);

/// A schedule writes scalar loads and stores, at positions of which the emitter
/// keeps each as some value plus a constant. Adjacent ones then become vectors.
class GridEmitter final : public KernelEmitter {
public:
  /// What a kernel takes for granted, and the function tests before its launch.
  enum class Tier {
    /// As `Narrow`, and that buffers and rows are aligned for vectors.
    Wide,
    /// That 32 bits hold each position.
    Narrow,
    General,
    /// Nothing yet: the variant goes on to choose among others.
    Open,
  };
  struct Variant {
    Tier tier;
    /// What else must hold, or null.
    Value condition;
    std::function<void()> emit;
  };

  GridEmitter(Fusion &fusion, ImplicitLocOpBuilder &caller, bool hasAmpere,
              bool allowsTf32);

  // Indices.cpp

  Value toIndex(Value position) override;
  Value fromIndex(Value index) override;
  void reach(const Size &extent) override;
  Value index(int64_t value) override;
  Value size(const Size &size) override;
  Value add(Value a, Value b) override;
  Value sub(Value a, Value b) override;
  Value mul(Value a, Value b) override;
  Value isBelow(Value a, Value b) override;
  std::pair<Value, Value> divide(Value a, Value b) override;

  Value add(Value a, int64_t b) { return add(a, index(b)); }
  Value mul(Value a, int64_t b) { return mul(a, index(b)); }
  Value isBelow(Value a, int64_t b) { return isBelow(a, index(b)); }
  std::pair<Value, Value> divide(Value a, int64_t b) {
    return divide(a, index(b));
  }
  using KernelEmitter::ceilDiv;
  Value ceilDiv(Value a, int64_t b) { return ceilDiv(a, index(b)); }
  Value roundUp(Value a, int64_t b) { return mul(ceilDiv(a, b), b); }
  Value clamp(Value a, int64_t least, int64_t most) {
    return min(max(a, index(least)), index(most));
  }
  Value select(Value condition, Value a, Value b) {
    return condition ? createOrFold<arith::SelectOp>(condition, a, b) : a;
  }
  /// The first of `least`, twice that and so on, that is at least `a` or
  /// `most`.
  Value roundUpByDoubling(Value a, int64_t least, int64_t most);
  /// `position` as a value plus a constant.
  std::pair<Value, int64_t> peel(Value position);
  /// The largest power of two that is known to divide `position`.
  int64_t getMultiple(Value position);
  bool prefersGuards(const Size &boundary) override;
  Value guard(Value position, Value condition) override;

  // Variants.cpp

  /// Runs the first variant that applies. The last one must always do so.
  void choose(ArrayRef<Variant> variants);
  /// Emits a variant for each tier that is needed. Within a variant, it only
  /// calls `emit`.
  void specialize(bool mayBeWide, const std::function<void()> &emit);
  bool isWide() const { return facts && facts->tier == Tier::Wide; }
  bool isNarrow() const { return facts && facts->tier != Tier::General; }
  /// Has the current wide variant run only if `width` divides `size`.
  void assumeMultiple(const Size &size, int64_t width);
  /// Drops the current wide variant if a thread loads adjacent elements one by
  /// one, since a warp then touches each sector several times.
  void insistOnVectors() { facts->insistsOnVectors = true; }
  /// Emits code that never runs, to see what it computes. Arithmetic on
  /// positions from outside stays valid afterwards.
  void rehearse(function_ref<void()> body);
  /// A position about which nothing is known, for a rehearsal.
  Value createVariable();

  // Launches.cpp

  void launch(Value blocks, int64_t threads,
              function_ref<void(Value block, Value thread)> body);
  /// A buffer in the shared memory of the current launch.
  Value share(Type element, Value count);
  /// Has the next buffers lie over those that are no longer needed.
  void reuseShared() { sharedEnd = index(0); }
  /// The shared `buffer`, with other elements.
  Value reinterpret(Value buffer, Type element);
  void barrier();
  /// Promises that nothing writes the shared `buffer` from now on.
  void settle(Value buffer) { settled.insert(buffer); }
  /// The `value` of the lane that differs from `lane` by these `bits`.
  Value exchange(Value value, Value lane, int64_t bits);
  /// Global memory, until it is released.
  Value allocate(Type element, Value count);
  void release(Value buffer);
  /// From now on, `node` is stored in `buffer`.
  void setBuffer(Node &node, Value buffer);
  /// Counts like `loop`, but gives `body` up to `unroll` positions at once, so
  /// that their loads overlap.
  Values stride(Value begin, Value end, Value step, int64_t unroll,
                ValueRange initial,
                function_ref<Values(ArrayRef<Value>, ValueRange)> body);

  // Accesses.cpp

  Value load(Value buffer, Value position) override;
  Value load(const View &view, ArrayRef<Value> indices) override;
  void store(Value element, Value buffer, Value position) override;
  /// Whether vectors of `buffer` are aligned. A wide variant sees to that.
  bool makeAligned(Value buffer);

  /// Whether every chip has what came with sm_80: `cp.async`, the larger
  /// `mma.sync`, and 99 KiB of shared memory for a block.
  const bool hasAmpere;
  const bool allowsTf32;

private:
  /// What the variant that is being emitted relies on.
  struct Facts {
    Tier tier;
    Scope *scope = nullptr;
    std::map<Size, Value> sizes;
    std::set<Size> extents;
    std::map<Size, int64_t> multiples;
    SetVector<Value> aligned;
    bool insistsOnVectors = false, isDropped = false;
  };
  struct Access {
    Operation *op;
    Value buffer, base, condition;
    /// `multiple` divides the base.
    int64_t offset, multiple;
    /// Counts the barriers before it.
    unsigned phase;
  };

  Value step(Value base, int64_t offset);
  Value cast(Value position, Type type);
  int64_t getMultiple(const Size &size);
  Value findCondition(Value position);
  Value testExtents(const Facts &needed);
  Value testAlignments(const Facts &needed);
  void record(Operation *op, Value buffer, Value position, Value condition);
  void mergeAccesses();
  void mergeRun(MutableArrayRef<Access> run);
  Operation *merge(ArrayRef<Access> adjacent);

  Facts *facts = nullptr;
  DenseMap<Value, Size> sizeOf;
  DenseMap<std::pair<Value, Type>, Value> casts;
  /// Multiples that the ops do not show.
  DenseMap<Value, int64_t> multiples;
  DenseMap<Value, Value> conditions;
  DenseSet<Value> guarded, settled;
  DenseMap<std::pair<Value, Value>, Value> copies;
  DenseMap<Value, Size> capacities;
  SmallVector<Access> accesses;
  unsigned phase = 0, rehearsals = 0;
  Value sharedMemory, sharedEnd, sharedBytes;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CUDA_SCHEDULES_GRIDEMITTER_H
