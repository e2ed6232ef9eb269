//===- State.h - All that the stand-in driver knows -------------*- C++ -*-===//

#ifndef DISC_RAL_STANDIN_STATE_H
#define DISC_RAL_STANDIN_STATE_H

#include "Image.h"
#include "Ptx/Text.h"
#include "Queues.h"
#include "StandIn.h"

#include <chrono>
#include <cstdio>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

struct CUctx_st {
  int retains = 0;
  /// Only of a context that is not primary.
  CUdevice device = 0;
  size_t usedBytes = 0;
  /// A kernel's fault, which every later call returns.
  CUresult fault = CUDA_SUCCESS;
  size_t stackBytes = 1024, printBytes = 1 << 20;
  std::shared_ptr<ptx::Heap> heap = std::make_shared<ptx::Heap>();
  /// A limit cannot change once a kernel has used what it limits.
  bool hasPrinted = false, hasAllocated = false;
};

namespace standin {

using ptx::join;

/// Device or managed memory, or page-locked host memory.
struct Region {
  enum Kind { Device, Managed, Registered, Pinned };
  Kind kind;
  CUcontext context;
  uintptr_t begin;
  size_t size;
  /// The pages that hold it, and the inaccessible ones around them.
  uintptr_t mapping = 0;
  size_t mappingSize = 0;
  int pendingUses = 0;
  /// Tells it from an earlier region at the same address.
  long serial = 0;
  /// Whether other contexts may use it.
  bool isPortable = false;
  bool isReadOnly = false;
  /// The part that a kernel may touch, if it is not all.
  std::optional<ptx::Extent> bound = std::nullopt;

  bool isOnHost() const { return kind == Registered || kind == Pinned; }
};

struct Capture {
  CUstream origin;
  CUstreamCaptureMode mode;
  std::thread::id thread;
  bool isInvalid = false;
  bool isOver = false;
};

struct Graph {
  CUcontext context;
  /// In an order that keeps their dependencies.
  std::vector<Operation> nodes;
};

} // namespace standin

struct CUgraph_st : standin::Graph {};
struct CUgraphExec_st : standin::Graph {};

struct CUstream_st {
  CUcontext context;
  std::shared_ptr<standin::Queue> queue = std::make_shared<standin::Queue>();
  /// During a capture, work goes to `captured` instead.
  std::shared_ptr<standin::Capture> capture = nullptr;
  std::shared_ptr<standin::Queue> captured = nullptr;
  /// Whether CU_STREAM_LEGACY stands for it in its context, or else
  /// CU_STREAM_PER_THREAD on the thread with this number.
  bool isDefault = false;
  long thread = 0;
};

struct CUevent_st {
  CUcontext context;
  standin::Mark mark;
  std::shared_ptr<standin::Capture> capture;
  /// When its stream reached it. Null for an event without timing.
  std::shared_ptr<std::optional<std::chrono::steady_clock::time_point>> time;
};

struct CUfunc_st {
  CUmodule module;
  std::string symbol;
  /// It has no program if the module has no PTX for it.
  ptx::Kernel kernel;
  size_t maxDynamicShared;
  bool allowsLargeClusters = false;
};

struct CUmod_st {
  CUcontext context;
  standin::Code code;
  std::map<std::string, CUfunc_st> functions;
};

namespace standin {

inline constexpr size_t defaultSharedBytes = 48 * 1024;

struct State {
  std::recursive_mutex mutex;
  bool initialised = false;
  int arch = 80;
  bool hasConcurrentManagedAccess = true;
  size_t memoryBytes = size_t(4) << 30;

  /// The primary context of each device.
  std::deque<CUctx_st> contexts = std::deque<CUctx_st>(2);
  std::list<CUctx_st> createdContexts;
  std::map<uintptr_t, Region> regions;
  long numRegionsMade = 0;
  std::list<CUevent_st> events;
  std::list<CUgraph_st> graphs;
  std::list<CUgraphExec_st> executables;
  std::list<CUstream_st> streams;
  std::list<CUmod_st> modules;

  struct {
    std::string function;
    /// Negative when no failure is due.
    long skip = -1;
    CUresult error = CUDA_SUCCESS;
    std::string hit;
  } failure;
  std::map<std::string, long> counts;
  std::string problems;
  /// The last fault of a kernel, which is the text of its error.
  CUresult faultResult = CUDA_SUCCESS;
  std::string faultText;
  bool isReversed = false, isLenient = false;
  std::FILE *log = nullptr, *launchCounts = nullptr;
  /// What the log says of the current call after its name.
  std::string logDetails;
};

State &getState();

/// A documented failure that a correct caller can meet.
struct Refusal {
  CUresult result;
};

/// A failure that only a wrong caller meets. It fails the process too.
struct Violation {
  CUresult result;
  std::string message;
};

template <typename... Ts>
[[noreturn]] void violate(CUresult result, const Ts &...pieces) {
  throw Violation{result, join(pieces...)};
}

void recordProblem(const std::string &message);

/// What a driver function needs before its body runs.
enum class Needs {
  Nothing,
  Init,
  /// A current context that has had no fault.
  Context,
  /// It releases something, so its body runs even if it is to fail.
  InitToRelease,
  ContextToRelease,
};

/// Runs one driver call: locks, counts, logs, and fails it if asked to.
CUresult serveCall(const char *function, Needs needs,
                   const std::function<void()> &body);

/// Allocates nothing until the call has begun.
template <typename Body>
CUresult serve(const char *function, Needs needs, const Body &body) {
  return serveCall(function, needs, std::cref(body));
}

/// This thread's stack of contexts.
std::vector<CUcontext> &getContextStack();
CUcontext getCurrentContext();

/// Releases what `context` still holds, and records it as leaked.
void releaseLeaks(CUcontext context);

size_t getOptInSharedBytes();

void checkFunction(CUfunction function);
/// The largest block that has room for the registers that ptxas gives it.
size_t findMaxThreads(CUfunction function);

/// The region that holds the byte at `address`, or null.
Region *findRegion(uintptr_t address);
/// Also finds one that `address` is just outside of.
Region *findNearbyRegion(uintptr_t address);
void eraseRegion(Region &region);
/// Gives the pages the protection that they have while no operation runs.
void protect(const Region &region);
void unprotect(const Region &region);
/// Reports a host access to protected pages.
void installFaultHandler();

/// The current context's stream that `handle` stands for.
CUstream findStream(CUstream handle);

/// Queues `operation`. Nothing runs until the stream is awaited.
void enqueue(CUstream stream, Operation operation);

/// Runs the current context's work up to `mark`.
void runUpTo(const Mark &mark);

/// What `cuMemFree` waits for: all work of the current context, in captures
/// excepted.
void runUncapturedWork();

/// For a call that cuda.h counts as potentially unsafe during a capture.
void checkSafeInCapture();
void checkNotCapturing(CUstream stream, const char *what);

/// Finds the object that `handle` points at, which the current context must
/// own.
template <typename T>
typename std::list<T>::iterator findHandle(std::list<T> &objects,
                                           const T *handle, const char *noun) {
  for (auto object = objects.begin(); object != objects.end(); ++object) {
    if (&*object != handle)
      continue;
    if (object->context != getCurrentContext())
      violate(CUDA_ERROR_INVALID_HANDLE, "the ", noun,
              " belongs to a context that is not current");
    return object;
  }
  violate(CUDA_ERROR_INVALID_HANDLE, "no such ", noun);
}

} // namespace standin

#endif // DISC_RAL_STANDIN_STATE_H
