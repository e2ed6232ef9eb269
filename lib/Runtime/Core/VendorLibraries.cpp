//===- VendorLibraries.cpp - Finds and opens lib/Handlers -----------------===//

#include "Core/VendorLibraries.h"
#include "CPU/ThreadPool.h"
#include "Core/Execution.h"
#include "Core/SharedLibrary.h"

#include <dlfcn.h>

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

static int32_t launchOwn(disc_ral_execution_t *execution, const void *image,
                         const char *name, int64_t items, void *argument) {
  Execution &self = Execution::from(execution);
  return self.guard(
      [&] { self.getStream().launchOwn(image, name, items, argument); });
}

static const vendor::Library &open(std::string_view name,
                                   const char *location) {
  std::string file = concat("libdisc_ral_", name, ".so");
  // Never closed: these libraries keep per-thread state with destructors.
  // NVIDIA's must share the process's driver.
  void *handle = name == "onednn" ? openSelfContainedLibrary(file)
                                  : openOptionalLibrary(file);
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

VendorLibraries::VendorLibraries(Context &context, int32_t threads)
    : context(context), pool(context.getDevice(DISC_RAL_DEVICE_CPU).load({})),
      services{disc_ral_execution_fail,
               disc_ral_execution_alloc,
               disc_ral_execution_dealloc,
               disc_ral_execution_stream,
               launchOwn,
               ThreadPool(threads).getThreads(),
               runInParallel,
               pool.get()} {}

VendorLibraries::~VendorLibraries() {
  for (const auto &entry : states) {
    if (!entry.second)
      continue;
    const vendor::Library *library = entry.first.first;
    disc_ral_error_destroy(catchErrors([&] {
      entry.first.second->runAsCurrent([&] { library->destroy(entry.second); });
    }));
  }
}

void *VendorLibraries::getState(const vendor::Library &library,
                                Device &device) {
  std::lock_guard lock(mutex);
  void *&state = states[{&library, &device}];
  if (state)
    return state;
  vendor::Reason reason = {};
  device.runAsCurrent([&] { state = library.create(services, reason); });
  if (!state)
    throwError(DISC_RAL_ERROR_FAILED,
               "cannot start a vendor library: ", reason.data());
  return state;
}

int32_t VendorLibraries::serveOnGpu(disc_ral_execution_t *execution,
                                    void *handler, void **args) {
  const auto &bound = *static_cast<GpuHandler *>(handler);
  Execution &self = Execution::from(execution);
  void *state = nullptr;
  int32_t status = self.guard([&] {
    Device *gpu = self.getStream().getGpu();
    if (!gpu)
      throwError(DISC_RAL_ERROR_FAILED, "this library does not run on the CPU");
    state = bound.owner.getState(bound.library, *gpu);
  });
  return status ? status : bound.function(execution, state, args);
}

std::optional<disc_ral_slot_t> VendorLibraries::find(std::string_view name,
                                                     const char *location) {
  for (std::string_view vendor : libraryNames) {
    if (name.rfind(concat("ral_", vendor, "_"), 0) != 0)
      continue;
    bool isForCpu = vendor == "onednn";
    Device &device = context.getDevice(isForCpu ? DISC_RAL_DEVICE_CPU
                                                : DISC_RAL_DEVICE_CUDA);
    if (device.isStandIn())
      throwErrorAt(DISC_RAL_ERROR_UNAVAILABLE, location, "the module needs ",
                   vendor, ", which cannot run on the stand-in driver",
                   "\n  compile with --vendor-libraries none");
    const vendor::Library &library = open(vendor, location);
    // Now, since making a handle may be more than a capture can bear.
    void *state = getState(library, device);
    for (size_t i = 0; i < library.numHandlers; ++i) {
      const vendor::Handler &handler = library.handlers[i];
      if (name != handler.name)
        continue;
      if (isForCpu)
        return disc_ral_slot_t{handler.function, state};
      auto bound = gpuHandlers.emplace(
          &handler, GpuHandler{*this, library, handler.function});
      return disc_ral_slot_t{serveOnGpu, &bound.first->second};
    }
  }
  return std::nullopt;
}
