//===- Program.h - A kernel, decoded ----------------------------*- C++ -*-===//

#ifndef DISC_RAL_STANDIN_PTX_PROGRAM_H
#define DISC_RAL_STANDIN_PTX_PROGRAM_H

#include "Syntax.h"

namespace ptx {

struct Warp;

inline constexpr unsigned warpSize = 32;
/// A bit for each lane.
using Mask = uint32_t;
inline constexpr Mask allLanes = ~Mask(0);
/// A register of each lane. The bits above its width may be anything.
using Lanes = std::array<uint64_t, warpSize>;

inline unsigned firstLane(Mask lanes) { return __builtin_ctz(lanes); }

template <typename Visit>
void forEachLane(Mask lanes, const Visit &visit) {
  if (lanes == allLanes) {
    for (unsigned lane = 0; lane < warpSize; ++lane)
      visit(lane);
    return;
  }
  for (; lanes; lanes &= lanes - 1)
    visit(firstLane(lanes));
}

/// Where an operand is.
struct Value {
  enum Bank : uint32_t { Frame, Constant, Special };
  Bank bank = Frame;
  uint32_t index = 0;
};

/// A frame's first registers: one for results that nobody wants, and one with
/// the frame's address in local memory.
inline constexpr Value sink{Value::Frame, 0}, framePointer{Value::Frame, 1};

/// A predicate operand. A frame's first is false, and its second is a sink.
struct Flag {
  uint32_t index = 0;
  Mask inversion = 0;
};

inline constexpr Flag always{0, allLanes}, flagSink{1, 0};

/// `base + offset`, cut to the width of the register.
struct Address {
  Value base;
  uint64_t offset = 0, mask = ~uint64_t(0);
};

/// Runs an instruction for some lanes.
using Handler = std::function<void(Warp &, Mask)>;

struct Instruction {
  enum Kind : uint8_t {
    Plain,
    /// The handler moves the current path, all of whose lanes take part.
    Control,
    /// As Control, but it may leave some lanes behind.
    Branch,
    /// Each lane waits for those in its `members`, which may come by way of
    /// another instruction with this opcode. All post their `offer` first.
    Members,
    /// Waits until all of the warp's live lanes are at this very instruction.
    Aligned,
  };

  Handler run;
  Flag guard = always;
  Kind kind = Plain;
  /// Whether `members` must name only lanes that take part.
  bool needsAllMembers = false;
  Value members;
  std::function<uint64_t(Warp &, unsigned lane)> offer;
  /// Where the paths from here meet again, or zero if they do not.
  uint32_t join = 0;
  const Statement *statement = nullptr;
};

struct Routine {
  const Function *function = nullptr;
  uint32_t start = 0;
  uint32_t numValues = 2, numFlags = 2;
  /// The values below this may be read before they are written.
  uint32_t numLasting = 2;
  /// For each of the function's registers, its index among those of its kind.
  std::vector<uint32_t> slots;
};

/// Each shared variable has its own range of addresses, far wider than it is.
/// Above those bits, an address has its block's rank in the cluster plus one,
/// or zero for the thread's own block.
inline constexpr unsigned sharedVariableShift = 18, sharedRankShift = 27;
/// A generic address is one of these plus the address in that space.
inline constexpr uint64_t sharedWindow = uint64_t(0x5a) << 56,
                          localWindow = uint64_t(0x5b) << 56;
/// The kernel's parameters are a part of the local space that all threads see.
inline constexpr uint64_t kernelParameters = 1 << 30;

struct SharedVariable {
  /// Its place within its range, which leaves room for accesses that fall
  /// short.
  uint64_t getOffset() const { return alignExactly(16 << 10, alignment); }

  std::string_view name;
  uint64_t alignment = 1, size = 0;
  /// Where a block keeps its bytes.
  uint64_t storage = 0;
};

struct Program {
  std::shared_ptr<const Module> module;
  std::vector<Instruction> code;
  const Routine *entry = nullptr;
  std::map<const Function *, Routine> routines;
  std::vector<Lanes> constants;
  /// What gives a lane its value, for each special register in use.
  std::vector<std::function<uint64_t(const Warp &, unsigned)>> specials;
  /// The first is null's, and the second the dynamic one, which is stored last.
  std::vector<SharedVariable> shared = {{}, {}};
};

/// Gives the function's registers their slots.
void assignRegisters(Routine &routine);

/// For each statement that branches, the one where its paths meet, or zero.
std::vector<uint32_t> findJoins(const Function &function);

/// Whether control may go anywhere but to the next statement.
bool endsBlock(const Statement &statement);

} // namespace ptx

#endif // DISC_RAL_STANDIN_PTX_PROGRAM_H
