//===- Executor.h - Runs PTX on the CPU -------------------------*- C++ -*-===//
//
// Written from NVIDIA's PTX ISA. It uses nothing but the standard library, so
// it cannot share a mistake with the compiler whose output it runs.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_STANDIN_PTX_EXECUTOR_H
#define DISC_RAL_STANDIN_PTX_EXECUTOR_H

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace ptx {

struct Module;
struct Program;
using Dim3 = std::array<uint32_t, 3>;

/// Thrown for text that is not PTX.
struct SyntaxError {
  std::string message;
};

std::shared_ptr<Module> parse(std::string text);

struct Target {
  int arch = 0;
  /// 'a', 'f' or zero.
  char suffix = 0;
};

Target getTarget(const Module &module);

struct Parameter {
  size_t offset, size;
};

/// What a kernel asks of its launches. A size of zero asks nothing.
struct Signature {
  std::vector<Parameter> parameters;
  size_t staticShared = 0;
  size_t maxThreads = 0;
  Dim3 requiredBlock = {}, requiredCluster = {};
  /// Whether it may call `vprintf`, and `malloc`.
  bool prints = false, allocates = false;
};

struct Kernel {
  Signature signature;
  std::shared_ptr<const Program> program;
};

/// Decodes the entry `name` and all that it calls, if the module has it.
std::optional<Kernel> link(const std::shared_ptr<Module> &module,
                           const std::string &name);

/// A range of global memory, whose addresses are the host's.
struct Extent {
  bool holds(uint64_t address, uint64_t bytes) const {
    return bytes <= size && address - begin <= size - bytes;
  }

  uint64_t begin = 0, size = 0;
  bool isReadOnly = false;
};

/// What `malloc` in a kernel draws on. Its blocks outlive a launch.
class Heap {
public:
  /// Returns zero if the heap is full.
  uint64_t allocate(uint64_t bytes);
  /// Returns whether `address` was the start of a block.
  bool release(uint64_t address);
  Extent find(uint64_t address);

  size_t capacity = 8 << 20;

private:
  std::mutex mutex;
  std::map<uint64_t, std::pair<uint64_t, std::vector<char>>> blocks;
  size_t used = 0;
};

struct Launch {
  Dim3 grid, block, cluster = {1, 1, 1};
  size_t dynamicShared = 0;
  /// Laid out as the signature says.
  std::string parameters;
  /// The allocation that holds an address or, failing that, is close to it.
  /// Several threads may call it at once.
  std::function<Extent(uint64_t)> findMemory;
  Heap *heap = nullptr;
  /// What each thread has for recursion and `alloca`.
  size_t stackBytes = 1024;
  /// Takes blocks, warps and diverged lanes from the last to the first.
  bool isReversed = false;
  /// Fills in all the counters. So that they estimate hardware's, diverged
  /// lanes then rejoin where their paths meet.
  bool isCounted = false;
  /// Forgives three mistakes that a GPU tends to: shared memory starts as
  /// zeros that may be read, an mbarrier may be initialised again while it is
  /// in use, and it may expect fewer bytes than its loads bring.
  bool isLenient = false;
};

struct Counters {
  uint64_t warps = 0;
  /// One for each warp, or part of one, that runs an instruction.
  uint64_t instructions = 0;
  /// 32-byte sectors of global memory, once for each instruction.
  uint64_t sectorsRead = 0, sectorsWritten = 0;
  /// The turns that accesses to shared memory take beyond the fewest possible.
  uint64_t bankConflicts = 0;
  /// Matrix instructions, and the multiply-adds in them.
  uint64_t tensorOps = 0, tensorMultiplyAdds = 0;
  /// Those of `fma` and `mad` on floats, `dp2a` and `dp4a`, for each lane.
  uint64_t multiplyAdds = 0;
  /// The turns that accesses to shared memory would take with no conflict.
  uint64_t sharedAccesses = 0;
  /// Sectors that are read, once for each block.
  uint64_t blockSectorsRead = 0;
  /// The most bytes of global memory that a lane moves at once.
  uint64_t widestAccess = 0;
};

struct Fault {
  enum Kind { Address, Misaligned, Instruction, Stack, Assertion, Other };
  Kind kind;
  std::string message;
};

struct Outcome {
  /// Its message names the kernel, the thread and the source line.
  std::optional<Fault> fault;
  Counters counters;
  /// The text of each `printf`.
  std::vector<std::string> prints;
};

Outcome run(const Kernel &kernel, const Launch &launch);

} // namespace ptx

#endif // DISC_RAL_STANDIN_PTX_EXECUTOR_H
