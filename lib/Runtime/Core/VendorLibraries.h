//===- VendorLibraries.h - Finds and opens lib/Handlers -------------------===//

#ifndef DISC_RAL_RUNTIME_CORE_VENDORLIBRARIES_H
#define DISC_RAL_RUNTIME_CORE_VENDORLIBRARIES_H

#include "Core/Device.h"
#include "Core/VendorAbi.h"

#include <map>
#include <string>

namespace disc_ral::runtime {

class Context;

/// The handlers of oneDNN, cuBLAS and cuDNN, for one context. Each library is
/// opened when a module first imports one of its names.
class VendorLibraries {
public:
  VendorLibraries(Context &context, int32_t threads);
  VendorLibraries(const VendorLibraries &) = delete;
  VendorLibraries &operator=(const VendorLibraries &) = delete;
  ~VendorLibraries();

  /// The handler of `name`, if that is a library's. Throws if the library
  /// cannot be opened.
  std::optional<disc_ral_slot_t> find(std::string_view name,
                                      const char *location);

private:
  /// A handler on CUDA, where a run may move to another GPU.
  struct GpuHandler {
    VendorLibraries &owner;
    const vendor::Library &library;
    disc_ral_handler_fn function;
  };

  static int32_t serveOnGpu(disc_ral_execution_t *execution, void *handler,
                            void **args);
  void *getState(const vendor::Library &library, Device &device);

  Context &context;
  std::unique_ptr<DeviceModule> pool;
  vendor::Services services;
  std::map<const vendor::Handler *, GpuHandler> gpuHandlers;
  std::mutex mutex;
  std::map<std::pair<const vendor::Library *, Device *>, void *> states;
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CORE_VENDORLIBRARIES_H
