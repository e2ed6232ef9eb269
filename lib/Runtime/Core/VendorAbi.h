//===- VendorAbi.h - Between the runtime and lib/Handlers -----------------===//
//
// Private to one build. A handler library gets the runtime's functions as a
// table, so that it also loads into a program that does not export them.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_RUNTIME_CORE_VENDORABI_H
#define DISC_RAL_RUNTIME_CORE_VENDORABI_H

#include "disc-ral-c/runtime.h"

#include <array>

namespace disc_ral::vendor {

constexpr uint32_t abiVersion = 2;

struct Services {
  decltype(&disc_ral_execution_fail) fail;
  decltype(&disc_ral_execution_alloc) allocate;
  decltype(&disc_ral_execution_dealloc) deallocate;
  decltype(&disc_ral_execution_stream) getStream;
  /// As `Stream::launchOwn`. It returns a status.
  int32_t (*launch)(disc_ral_execution_t *execution, const void *image,
                    const char *name, int64_t items, void *argument);
  /// The context's threads, with the caller's.
  int32_t threads;
  /// Calls `body` with each number below `count`, on those threads. It returns
  /// false if it could not start.
  bool (*runInParallel)(void *pool, int32_t count,
                        void (*body)(void *job, int32_t index) noexcept,
                        void *job) noexcept;
  void *pool;
};

struct Handler {
  const char *name;
  /// Its `user_data` is the library's state.
  disc_ral_handler_fn function;
};

using Reason = std::array<char, 256>;

struct Library {
  uint32_t version;
  /// Makes the state for one device of a context, or says why not and returns
  /// null. For this and `destroy`, a GPU's CUDA context is current.
  void *(*create)(const Services &services, Reason &reason) noexcept;
  void (*destroy)(void *state);
  const Handler *handlers;
  size_t numHandlers;
};

} // namespace disc_ral::vendor

/// What a handler library exports.
extern "C" DISC_RAL_API const disc_ral::vendor::Library *
disc_ral_vendor_library();

#endif // DISC_RAL_RUNTIME_CORE_VENDORABI_H
