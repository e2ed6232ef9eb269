//===- Warp.h - The state of a running kernel -------------------*- C++ -*-===//

#ifndef DISC_RAL_STANDIN_PTX_WARP_H
#define DISC_RAL_STANDIN_PTX_WARP_H

#include "Program.h"
#include "Text.h"

#include <list>
#include <set>
#include <unordered_set>
#include <utility>

namespace ptx {

struct Block;
struct Cluster;

/// Thrown by an instruction. The warp adds where it happened.
struct LaneFault {
  Fault::Kind kind;
  unsigned lane;
  std::string message;
};

template <typename... Ts>
[[noreturn]] [[gnu::cold]] void fail(Fault::Kind kind, unsigned lane,
                                     const Ts &...pieces) {
  throw LaneFault{kind, lane, join(pieces...)};
}

/// What one thread of the host keeps while it runs blocks.
struct Worker {
  const Program &program;
  const Launch &launch;
  Counters counters = {};
  /// Each after the ordinal of its cluster.
  std::vector<std::pair<uint64_t, std::string>> prints = {};
  /// The allocations that were used last.
  std::array<Extent, 16> recent = {};
  unsigned numFound = 0;
};

struct Barrier {
  /// Ends the current phase.
  void release() {
    ++phase;
    lastVotes = std::exchange(votes, 0);
    lastVoters = std::exchange(voters, 0);
    warps = wanted = 0;
    aligned = nullptr;
  }

  uint32_t phase = 0;
  /// A bit for each warp that has arrived.
  Mask warps = 0;
  /// A number of threads, or zero for all that are live.
  uint32_t wanted = 0;
  /// The threads that have arrived, and how many of them said "true".
  uint32_t voters = 0, votes = 0, lastVoters = 0, lastVotes = 0;
  /// The instruction that all must come by, if there is one.
  const Instruction *aligned = nullptr;
};

struct Frame {
  bool operator==(const Frame &other) const {
    return returnTo == other.returnTo && routine == other.routine;
  }

  const Routine *routine;
  uint32_t returnTo, firstValue, firstFlag;
};

/// Lanes that run together.
struct Path {
  enum State { Ready, AtSync, AtBarrier, AtJoin };
  struct Join {
    bool operator==(const Join &other) const {
      return pc == other.pc && depth == other.depth && lanes == other.lanes;
    }

    uint32_t pc, depth;
    Mask lanes;
  };

  Mask lanes = 0;
  uint32_t pc = 0;
  std::vector<Frame> frames = {};
  /// Only if the launch is counted.
  std::vector<Join> joins = {};
  State state = Ready;
  bool hasYielded = false;
  /// It waits for `barrier` to leave `phase`, and then runs `resume`.
  const Barrier *barrier = nullptr;
  uint32_t phase = 0;
  const Handler *resume = nullptr;
};

/// One thread's local memory.
struct Stack {
  std::vector<char> bytes;
  /// Its variables, in the order of their addresses.
  std::vector<Extent> extents;
  /// For each call and `alloca`, where it starts and what it takes of the
  /// launch's limit together with those before it.
  std::vector<std::pair<uint64_t, uint64_t>> charges;
  uint64_t top = 0;
};

/// A `cp.async` that has not been waited for.
struct PendingCopy {
  uint64_t to;
  unsigned size;
  uint32_t group;
  std::array<char, 16> bytes;
};

/// 16 bytes of a tile. The first `size` are within the tensor, at `global`.
struct Chunk {
  uint64_t shared;
  char *global = nullptr;
  unsigned size = 0;
};

/// The copies through a tensor map that have not been waited for.
struct TensorLoad {
  const void *barrier;
  char fill;
  std::vector<Chunk> chunks;
};
struct TensorStore {
  unsigned lane;
  uint32_t group;
  std::vector<Chunk> chunks;
};

struct Warp {
  Warp(Worker &worker, Block &block, unsigned index);
  void start();
  /// Runs until each path waits or has had its share. Returns whether that
  /// changed anything.
  bool run();
  /// Throws a Fault that says where `fault` happened on `at`.
  [[noreturn]] void report(const Path &at, const LaneFault &fault) const;

  Lanes &operator[](Value value) { return banks[value.bank][value.index]; }
  Mask test(Flag flag) const { return flags[flag.index] ^ flag.inversion; }
  void set(Flag flag, Mask lanes, Mask bits) {
    flags[flag.index] = (flags[flag.index] & ~lanes) | (bits & lanes);
  }
  Lanes compute(const Address &address) {
    Lanes addresses = (*this)[address.base];
    for (uint64_t &one : addresses)
      one = (one + address.offset) & address.mask;
    return addresses;
  }

  /// Moves `lanes` of `from` to a path of their own, unless they are all of it.
  Path &split(Path &from, Mask lanes);
  /// Makes `chosen` the current path.
  void select(Path &chosen);
  /// Gives the current path a frame for `routine`, and moves it to its start.
  void enter(const Routine &routine, uint32_t returnTo);
  /// Drops the current path's frame.
  void leave();
  /// Reserves local memory, and counts `charge` against the launch's limit.
  uint64_t push(unsigned lane, uint64_t address, uint64_t size,
                uint64_t charge);
  /// Frees the local memory from `address` on.
  void popTo(unsigned lane, uint64_t address);
  /// Ends the threads of the current path.
  void retire();

  Dim3 getThread(unsigned lane) const;
  const Instruction &getInstruction(const Path &at) const {
    return worker.program.code[at.pc];
  }

  Worker &worker;
  Block &block;
  unsigned index;
  /// The lanes that were launched, those that have not ended, and those that
  /// ended by `exit` rather than by returning.
  Mask launched, live = 0, exited = 0;
  std::list<Path> paths;
  Path *path = nullptr;
  Mask carry = 0;
  bool hasStored = false;
  /// What each lane that waits for its members has offered, and who they are.
  Lanes offers = {};
  std::array<Mask, warpSize> members = {};
  std::array<Stack, warpSize> stacks;
  std::array<std::vector<PendingCopy>, warpSize> copies;
  std::array<uint32_t, warpSize> copyGroups = {}, clusterPhases = {};
  std::list<TensorStore> stores;
  std::array<uint32_t, warpSize> bulkGroups = {};

private:
  Path *pick();
  void step();
  bool resumeFromBarriers();
  Mask findSynchronised() const;
  bool completeSyncs();
  bool completeJoins(bool isForced);
  void merge(Mask lanes);
  uint64_t fingerprint() const;

  std::array<Lanes *, 3> banks = {};
  Mask *flags = nullptr;
  std::vector<Lanes> values, specials;
  std::vector<Mask> allFlags;
  uint64_t lastFingerprint = 0;
};

struct Block {
  Block(Worker &worker, Cluster &cluster, unsigned rank);
  /// Releases `barrier` if all whom it waits for are there.
  void tryRelease(Barrier &barrier);

  Cluster &cluster;
  unsigned rank;
  Dim3 id = {};
  std::deque<Warp> warps;
  /// A bit for each warp with a live lane.
  Mask liveWarps = 0;
  std::array<Barrier, 16> barriers;
  std::vector<SharedVariable> variables;
  /// Shared memory, and for each of its bytes whether it has been written.
  std::vector<char> shared, written;
  /// The addresses of the tensor maps that it has fenced.
  std::set<uint64_t> acquiredMaps;
  /// Only if the launch is counted.
  std::unordered_set<uint64_t> sectorsRead;
};

/// Blocks that must be under way together. It is one block unless the launch
/// has clusters.
struct Cluster {
  enum Progress { Done, Moved, Stuck };

  explicit Cluster(Worker &worker);
  void start(uint64_t ordinal);
  /// Gives each warp a turn.
  Progress run();
  /// Throws a Fault about a cluster that is stuck for good.
  [[noreturn]] void reportStuck() const;

  Worker &worker;
  uint64_t ordinal = 0;
  Dim3 id = {};
  std::deque<Block> blocks;
  Barrier barrier;
  uint32_t liveThreads = 0;
  std::list<TensorLoad> loads;
};

std::string describe(const Dim3 &position);
/// The source line, if the PTX has one, and the line of PTX.
std::string describe(const Module &module, const Statement &statement);

/// The position of the `ordinal`th item, where x varies fastest.
inline Dim3 unflatten(uint64_t ordinal, const Dim3 &sizes) {
  return {uint32_t(ordinal % sizes[0]), uint32_t(ordinal / sizes[0] % sizes[1]),
          uint32_t(ordinal / sizes[0] / sizes[1])};
}

inline uint64_t volume(const Dim3 &sizes) {
  return uint64_t(sizes[0]) * sizes[1] * sizes[2];
}

inline Dim3 countClusters(const Launch &launch) {
  return {launch.grid[0] / launch.cluster[0],
          launch.grid[1] / launch.cluster[1],
          launch.grid[2] / launch.cluster[2]};
}

} // namespace ptx

#endif // DISC_RAL_STANDIN_PTX_WARP_H
