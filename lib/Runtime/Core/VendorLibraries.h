//===- VendorLibraries.h - Finds and opens lib/Handlers -------------------===//

#ifndef DISC_RAL_RUNTIME_CORE_VENDORLIBRARIES_H
#define DISC_RAL_RUNTIME_CORE_VENDORLIBRARIES_H

#include "Core/Device.h"
#include "Core/VendorAbi.h"

#include <map>
#include <string>

namespace disc_ral::runtime {

/// The handlers of oneDNN, cuBLAS and cuDNN, for one context. Each library is
/// opened when a module first imports one of its names.
class VendorLibraries {
public:
  VendorLibraries(Device &cpu, int32_t threads);
  VendorLibraries(const VendorLibraries &) = delete;
  VendorLibraries &operator=(const VendorLibraries &) = delete;
  ~VendorLibraries();

  /// The handler of `name`, if that is a library's. Throws if the library
  /// cannot be opened.
  std::optional<disc_ral_slot_t> find(std::string_view name,
                                      const char *location);

private:
  struct Opened {
    const vendor::Library *library;
    void *state;
  };

  std::unique_ptr<DeviceModule> pool;
  vendor::Services services;
  std::map<std::string_view, Opened> opened;
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CORE_VENDORLIBRARIES_H
