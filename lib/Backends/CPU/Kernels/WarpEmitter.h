//===- WarpEmitter.h - Emits a thread's code for a whole group ------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CPU_KERNELS_WARPEMITTER_H
#define DISC_RAL_LIB_BACKENDS_CPU_KERNELS_WARPEMITTER_H

#include "Backends/Common/Builder.h"
#include "Schedule.h"
#include "llvm/ADT/ScopedHashTable.h"

namespace mlir::disc_ral {

/// The lanes that are on. Code runs only while one is, so uniform ops need no
/// mask. Both members are null when all are on.
struct Mask {
  Value lanes;
  /// An i32 with one bit per lane.
  Value bits;
  bool isFull() const { return !lanes; }
};

/// The scalars of a value whose shape is linear.
struct Line {
  Value base;
  /// Null if the shape has the stride.
  Value stride = nullptr;
  /// Null if the shape is not guarded.
  Value guard = nullptr;
};

/// Emits the ops of a ScalarKernel, other than barriers, for `width` threads at
/// once. "Value" parameters named for their role are the scalar kernel's.
class WarpEmitter {
public:
  WarpEmitter(KernelBuilder &b, const ScalarKernel &kernel,
              const ShapeAnalysis &shapes, const Schedule &schedule,
              bool hasAvx512)
      : b(b), kernel(kernel), shapes(shapes), width(schedule.width),
        isCompact(schedule.isCompact), hasAvx512(hasAvx512) {}

  /// What is emitted while a scope lives is forgotten with it. Every region
  /// that is built needs one.
  struct Scope {
    explicit Scope(WarpEmitter &e) : lines(e.lines), vectors(e.vectors) {}
    llvm::ScopedHashTableScope<Value, Line> lines;
    llvm::ScopedHashTableScope<Value, Value> vectors;
  };

  // Values: WarpValues.cpp

  Line getLine(Value source);
  Value getVector(Value source);
  void bind(Value source, Line line) { lines.insert(source, line); }

  /// The types that carry `source` through control flow or memory.
  SmallVector<Type> getPackedTypes(Value source);
  /// Each of `sources`, in the form that its partner in `targets` is carried.
  Values pack(ValueRange sources, ValueRange targets);
  /// Binds `targets` to what `pack` made for them.
  void unpack(ValueRange targets, ValueRange packed);
  /// Zeros in the form of `targets`.
  Values packNothing(ValueRange targets);
  /// `chosen` in the lanes of `mask`, and `other` elsewhere.
  Values blend(Mask mask, ValueRange chosen, ValueRange other);

  // Control flow: WarpControl.cpp

  void emit(llvm::iterator_range<Block::iterator> ops, Mask mask);

  // Masks: WarpMasks.cpp

  Mask getMaskOfBits(Value bits);
  Value getBits(Mask mask);
  /// The lanes of `mask` in which the i1 `condition` has `value`.
  Mask restrict(Mask mask, Value condition, bool value = true);
  Value isAny(Mask mask);
  Value isAll(Value bits);

  /// Values that come from memory, whose operands are not at hand.
  DenseSet<Value> reloaded;
  /// The ops that went lane by lane or became gathers, even for a full group
  /// whose guards hold.
  DenseSet<Operation *> scalarized;

private:
  VectorType getVectorType(Type type) { return VectorType::get(width, type); }
  Type getStrideType(Value source);
  Value getStride(Value source, const Line &line);
  /// The value of the linear `source` in the lane whose i64 number is `lane`.
  Value getAtLane(Value source, const Line &line, Value lane);
  Line applyRule(Operation *op, Rule rule);
  Line applyMonotoneRule(Operation *op, Rule rule, Line result, Values bases);
  Value widen(Operation *op);

  Mask getMaskOfLanes(Value lanes);
  /// The lanes that have `condition`, if scalar code can tell; otherwise null.
  Value findScalarBits(Value condition, unsigned depth = 0);

  Values emitBranch(Block *block, ValueRange results, Mask mask);
  Values emitMaskedIf(scf::IfOp op, Mask mask);
  /// Whether all lanes agree on `condition`, and if so, on what.
  std::pair<Value, Value> findAgreement(Value condition);
  /// Whether `op` only overwrites what was just loaded from the block's memory,
  /// which is safe with no lane on, and cheaper than finding out.
  bool isUpdateInPlace(scf::IfOp op);
  void emitIf(scf::IfOp op, Mask mask);
  Values emitLoopBody(scf::WhileOp op, ValueRange packed, Mask mask);
  Values emitFullIterations(scf::WhileOp op, Values carried);
  void emitWhile(scf::WhileOp op, Mask mask);

  // Memory: WarpMemory.cpp

  /// Each way to emit an access returns the loaded vector, or nothing.
  struct Access {
    Operation *op;
    Mask mask;
    Value address;
    /// Null for a load.
    Value stored;
    VectorType type;
    int64_t bytes;
    unsigned alignment;
  };

  void emitAccess(Operation *op, Mask mask);
  Values emitConsecutive(const Access &access, Value address);
  Values emitStrided(const Access &access, const Line &line);
  Values emitScattered(const Access &access);
  void emitAtomic(LLVM::AtomicRMWOp op, Mask mask);

  // Accesses at `i ^ distance`: WarpButterflies.cpp

  Value exchangeLanes(Value vector, Value distance);
  /// None if the access is of another kind.
  std::optional<Values> emitButterfly(const Access &access);
  /// The lanes that have `condition`, if it is `i & bits == 0` or compares
  /// `i ^ distance` with `i`; otherwise null.
  Value findBitTest(Value condition);

  // Across lanes, and lane by lane: WarpLanes.cpp

  /// Loops over the lanes of `mask`. `body` maps one lane's `sources` to its
  /// `results`, which come back as vectors.
  Values forEachLane(Mask mask, ValueRange sources, TypeRange results,
                     function_ref<Values(ValueRange)> body);
  Values emitPerLane(Operation *op, Mask mask);
  Value getLane(Value source, Value lane);
  Value getFirstLane(Mask mask);
  /// Combines the lanes of `mask` in clusters. All lanes give a scalar.
  Value reduce(gpu::AllReduceOperation kind, Value vector, Mask mask,
               unsigned size, unsigned stride = 1);
  void emitCollective(Operation *op, Mask mask);

  KernelBuilder &b;
  const ScalarKernel &kernel;
  const ShapeAnalysis &shapes;
  unsigned width;
  bool isCompact, hasAvx512;
  llvm::ScopedHashTable<Value, Line> lines;
  llvm::ScopedHashTable<Value, Value> vectors;
  /// How many unmasked copies of divergent code the current op is inside.
  unsigned unmaskedDepth = 0;
  /// Stack space for the loops over lanes, which never nest.
  DenseMap<Type, Values> laneBuffers;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CPU_KERNELS_WARPEMITTER_H
