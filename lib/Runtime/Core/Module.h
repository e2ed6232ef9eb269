//===- Module.h - A loaded module -------------------------------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CORE_MODULE_H
#define DISC_RAL_RUNTIME_CORE_MODULE_H

#include "Core/Context.h"
#include "Core/Input.h"
#include "Core/LinkedHandlers.h"
#include "Core/StructArray.h"
#include "Core/Weights.h"

#include <optional>

struct disc_ral_module_t {};

namespace disc_ral::runtime {

/// A module's kernels and globals on one device.
struct Residence {
  int32_t ordinal = 0;
  std::unique_ptr<DeviceModule> kernels;
  std::vector<Ref<Block>> globals;
};

struct WeightsOptions {
  /// Null to look beside the module's own file.
  const char *path = nullptr;
  bool skipsCheck = false;
};

/// Executions share it, and need a lock only to move to another GPU.
class Module : public disc_ral_module_t, public RefCounted<Module> {
public:
  Module(Context &context, const std::string &path, WeightsOptions wanted = {});
  Module(Context &context, const disc_ral_module_descriptor_t &linked,
         WeightsOptions wanted = {});

  Context &getContext() const { return *context; }
  const disc_ral_module_descriptor_t &getDescriptor() const {
    return *descriptor;
  }
  const disc_ral_device_code_t &getCode() const { return *code; }
  StructArray<disc_ral_entry_t> getEntries() const {
    return {code->entries, code->num_entries};
  }
  StructArray<disc_ral_kernel_t> getKernels() const {
    return {level ? level->kernels : code->kernels, code->num_kernels};
  }
  const char *getCpu() const;
  const void *getWeights() const {
    return weights ? weights->getData() : nullptr;
  }
  std::string getWeightsPath() const {
    return weights ? weights->getPath() : "";
  }
  const disc_ral_slot_t *getSlots() const { return slots.data(); }
  /// On the context's own device.
  const Residence &getHome() const { return home; }
  /// Loads the module on that GPU if it is not there yet.
  const Residence &getResidence(int32_t ordinal);

  /// What the address of an input with these DISC_RAL_ACCESS bits must be a
  /// multiple of.
  int64_t getInputAlignment(int32_t element, uint32_t access) const {
    bool isReadOnlyTensor =
        (access & DISC_RAL_ACCESS_EXCLUSIVE) && !(access & writeAccess);
    return readsAnyAddress && isReadOnlyTensor ? 1 : elementAlignment(element);
  }

  /// A null `name` finds `main`, or else the only entry.
  uint32_t findEntry(const char *name) const;

private:
  /// `path` is the bundle's, or null.
  void load(const char *path, WeightsOptions wanted);
  void resolveImports(const std::string &subject);
  void loadOnSomeDevice(const std::string &subject);
  void loadOn(const disc_ral_device_code_t &deviceCode);
  void copyGlobals(Residence &residence) const;

  Ref<Context> context;
  std::optional<Bundle> bundle;
  /// The symbol itself, whose address tells the module's file.
  const disc_ral_module_descriptor_t *exported;
  std::vector<uint64_t> unpacked;
  const disc_ral_module_descriptor_t *descriptor = nullptr;
  const disc_ral_device_code_t *code = nullptr;
  const disc_ral_level_t *level = nullptr;
  std::optional<Weights> weights;
  LinkedHandlers linkedHandlers;
  std::vector<disc_ral_slot_t> slots;
  /// Whether all code that sees an input can load from any address.
  bool readsAnyAddress = false;
  Residence home;
  std::mutex mutex;
  std::map<int32_t, Residence> elsewhere;
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CORE_MODULE_H
