//===- Context.h - Devices, memory and handlers -----------------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CORE_CONTEXT_H
#define DISC_RAL_RUNTIME_CORE_CONTEXT_H

#include "Core/Device.h"
#include "Core/Printer.h"
#include "Core/SharedLibrary.h"
#include "Core/VendorLibraries.h"

#include <map>
#include <string>

struct disc_ral_context_t {};

namespace disc_ral::runtime {

class Context : public disc_ral_context_t, public RefCounted<Context> {
public:
  explicit Context(const disc_ral_context_options_t &options);
  ~Context();

  /// DISC_RAL_DEVICE_*, as the caller asked.
  int32_t getRequestedDevice() const { return requestedDevice; }
  /// Opens CUDA on first use.
  Device &getDevice(int32_t kind);
  /// A GPU other than the context's own, for a program that asks for it.
  Device &getOtherGpu(int32_t ordinal);
  BlockPool &getHostPool() { return *hostPool; }
  Printer &getPrinter() { return printer; }
  void trim();

  /// Takes `userData` only if it returns.
  void registerHandler(std::string_view name, disc_ral_slot_t handler,
                       void (*destroy)(void *));
  void loadLibrary(const std::string &path);
  /// The libraries that were loaded.
  Scope getScope();
  void *getState(const char *key, void *(*create)(void *), void *argument,
                 void (*destroy)(void *));

  /// Finds the built-in call or the handler of `name`, used at `location`.
  disc_ral_slot_t resolve(std::string_view name, const char *location);

private:
  struct Cleanup {
    void (*destroy)(void *);
    void *data;
  };

  struct Handler {
    disc_ral_slot_t slot;
    /// The library whose initialiser registered it, or null.
    void *library;
  };

  /// Takes back the handlers of one that fails, so that it can be tried again.
  void initialise(void *library, const std::string &path);

  int32_t requestedDevice;
  int32_t deviceOrdinal;
  void *cudaContext;
  disc_ral_allocator_t allocator = {};
  Printer printer;
  Ref<BlockPool> hostPool;
  std::vector<ScopedLibrary> libraries;
  std::unique_ptr<Device> cpu;

  std::mutex cudaMutex;
  std::shared_ptr<Device> cuda;
  std::map<int32_t, std::shared_ptr<Device>> otherGpus;

  /// Guards the libraries and what follows. Recursive, because a library's
  /// initialiser and a state's constructor call back in.
  std::recursive_mutex mutex;
  std::map<std::string, Handler> handlers;
  void *initialising = nullptr;
  std::map<std::string, void *, std::less<>> states;
  /// Whether each library's initialiser succeeded.
  std::map<void *, bool> initialised;
  std::vector<Cleanup> cleanups;
  std::optional<VendorLibraries> vendorLibraries;
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CORE_CONTEXT_H
