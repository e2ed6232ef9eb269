//===- VendorLibraries.cpp - Finds and opens lib/Handlers -----------------===//

#include "Core/VendorLibraries.h"
#include "CPU/ThreadPool.h"
#include "Core/SharedLibrary.h"

#include <dlfcn.h>
#include <unistd.h>

using namespace disc_ral;
using namespace disc_ral::runtime;

static constexpr std::string_view libraryNames[] = {"onednn", "cublas",
                                                    "cudnn"};

namespace {
struct Job {
  int32_t count;
  void (*body)(void *, int32_t) noexcept;
  void *data;

  static const Job &of(const disc_ral_cpu_launch_t *launch) {
    return *static_cast<const Job *>(launch->parameters[0]);
  }
};
} // namespace

/// As a launch, so that a library takes turns with kernels on the same threads.
static bool runInParallel(void *pool, int32_t count,
                          void (*body)(void *, int32_t) noexcept,
                          void *data) noexcept {
  disc_ral_kernel_t kernel = {};
  kernel.struct_size = sizeof(kernel);
  kernel.name = "a vendor library";
  kernel.plan = [](const disc_ral_cpu_launch_t *launch,
                   disc_ral_cpu_plan_t *plan) {
    plan->items = Job::of(launch).count;
    // The library has decided that each part is worth a thread.
    plan->item_cost = 1000000;
  };
  kernel.run = [](const disc_ral_cpu_launch_t *launch, int64_t begin,
                  int64_t end, void *) {
    const Job &job = Job::of(launch);
    for (int64_t i = begin; i < end; ++i)
      job.body(job.data, int32_t(i));
  };
  Job job{count, body, data};
  void *parameters[] = {&job};
  try {
    static_cast<DeviceModule *>(pool)->createStream(nullptr)->launch(
        {&kernel, 0, 0, {count, 1, 1}, {1, 1, 1}, parameters});
    return true;
  } catch (...) {
    return false;
  }
}

/// Looks beside the runtime's own code, and then where the loader looks.
static const vendor::Library &open(std::string_view name,
                                   const char *location) {
  std::string file = concat("libdisc_ral_", name, ".so"), path = file;
  std::string own = findFileOf(libraryNames);
  own.erase(own.rfind('/') + 1);
  for (const char *folder : {"../lib/", "lib/", ""})
    if (std::string candidate = concat(own, folder, file);
        !own.empty() && access(candidate.c_str(), F_OK) == 0)
      path = candidate;

  // Never closed: these libraries keep per-thread state with destructors.
  void *handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void *symbol = handle ? dlsym(handle, "disc_ral_vendor_library") : nullptr;
  const char *reason = symbol ? "it is of another version" : dlerror();
  const vendor::Library *library =
      symbol ? reinterpret_cast<decltype(&disc_ral_vendor_library)>(symbol)()
             : nullptr;
  if (!library || library->version != vendor::abiVersion)
    throwErrorAt(
        DISC_RAL_ERROR_NOT_FOUND, location, "the module needs ", file,
        ", which cannot be loaded: ", reason ? reason : "unknown reason",
        "\n  install it, or compile with --vendor-libraries none");
  return *library;
}

VendorLibraries::VendorLibraries(Device &cpu, int32_t threads)
    : pool(cpu.load({})), services{disc_ral_execution_fail,
                                   disc_ral_execution_alloc,
                                   disc_ral_execution_dealloc,
                                   disc_ral_execution_stream,
                                   ThreadPool(threads).getThreads(),
                                   runInParallel,
                                   pool.get()} {}

VendorLibraries::~VendorLibraries() {
  for (auto &[name, each] : opened)
    each.library->destroy(each.state);
}

std::optional<disc_ral_slot_t> VendorLibraries::find(std::string_view name,
                                                     const char *location) {
  for (std::string_view vendor : libraryNames) {
    if (name.rfind(concat("ral_", vendor, "_"), 0) != 0)
      continue;
    if (!opened.count(vendor)) {
      const vendor::Library &library = open(vendor, location);
      void *state = library.create(services);
      if (!state)
        throwErrorAt(DISC_RAL_ERROR_FAILED, location, "cannot start ", vendor);
      opened[vendor] = {&library, state};
    }
    auto [library, state] = opened[vendor];
    for (size_t i = 0; i < library->numHandlers; ++i)
      if (name == library->handlers[i].name)
        return disc_ral_slot_t{library->handlers[i].function, state};
  }
  return std::nullopt;
}
