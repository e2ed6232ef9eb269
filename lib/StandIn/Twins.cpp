//===- Twins.cpp - Host code that stands for a kernel ---------------------===//

#include "Twins.h"
#include "CPU/Scratch.h"
#include "Core/Descriptor.h"
#include "Core/Printer.h"
#include "Core/SharedLibrary.h"
#include "Core/StructArray.h"

#include <algorithm>
#include <cstring>
#include <dlfcn.h>
#include <sstream>

using namespace standin;
using namespace disc_ral::runtime;

/// Both kinds of library stay open for good.
static void loadTwinLibrary(const std::string &path) {
  void *library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (const auto *twin = static_cast<const disc_ral_standin_twin_t *>(
          library ? dlsym(library, "disc_ral_standin_twins") : nullptr)) {
    for (; twin->symbol; ++twin)
      disc_ral_standin_add_twin(twin);
    return;
  }
  static auto *bundles = new std::list<Bundle>;
  const disc_ral_module_descriptor_t &module =
      bundles->emplace_back(path).getDescriptor();
  checkDescriptor(module, path);
  if (!findDeviceCode(module, DISC_RAL_DEVICE_CPU) ||
      !findDeviceCode(module, DISC_RAL_DEVICE_CUDA))
    throwError(DISC_RAL_ERROR_BAD_MODULE, "'", path,
               "' must be compiled with --device cpu,cuda");
  disc_ral_standin_add_module(&module);
}

void standin::loadTwinLibraries(std::string_view paths) {
  std::istringstream list{std::string(paths)};
  for (std::string path; std::getline(list, path, ':');) {
    try {
      if (!path.empty())
        loadTwinLibrary(path);
    } catch (const Error &error) {
      recordProblem("cannot load twins: " + error.message);
    }
  }
}

static bool holdsImage(const disc_ral_binary_t &binary,
                       const std::string &bytes) {
  for (const disc_ral_image_t &image :
       StructArray(binary.images, binary.num_images))
    if (image.size >= bytes.size() &&
        std::memcmp(image.data, bytes.data(), bytes.size()) == 0)
      return true;
  return false;
}

static const disc_ral_kernel_t *
findCudaRecord(const disc_ral_device_code_t &code, const CUfunc_st &function) {
  StructArray binaries(code.binaries, code.num_binaries);
  for (const disc_ral_kernel_t &kernel :
       StructArray(code.kernels, code.num_kernels))
    if (kernel.symbol == function.symbol &&
        holdsImage(binaries[kernel.binary], function.module->image.bytes))
      return &kernel;
  return nullptr;
}

static const disc_ral_kernel_t *
findCpuRecord(const disc_ral_device_code_t &code, std::string_view name,
              const int64_t *block) {
  for (const disc_ral_kernel_t &kernel :
       StructArray(code.kernels, code.num_kernels))
    if (kernel.name == name && std::equal(block, block + 3, kernel.block,
                                          [](int64_t size, int32_t required) {
                                            return !required ||
                                                   required == size;
                                          }))
      return &kernel;
  return nullptr;
}

static std::vector<int32_t> parametersOf(const disc_ral_kernel_t &kernel) {
  return {kernel.parameters, kernel.parameters + kernel.num_parameters};
}

static void runCpuKernel(const disc_ral_kernel_t &kernel,
                         const disc_ral_cpu_launch_t *launch) {
  disc_ral_cpu_plan_t plan = {sizeof(plan), 0, 0, 0};
  kernel.plan(launch, &plan);
  Scratch scratch;
  if (!scratch.reserve(plan.scratch_bytes))
    launch->fail(launch, "the twin cannot have its scratch memory",
                 kernel.location);
  else if (plan.items > 0)
    kernel.run(launch, 0, plan.items, scratch.get());
}

Twin standin::findTwin(const CUfunc_st &function, const int64_t *block) {
  State &state = getState();
  for (const disc_ral_module_descriptor_t *module : state.twinModules) {
    const disc_ral_kernel_t *cuda = findCudaRecord(
        *findDeviceCode(*module, DISC_RAL_DEVICE_CUDA), function);
    const disc_ral_kernel_t *cpu =
        cuda ? findCpuRecord(*findDeviceCode(*module, DISC_RAL_DEVICE_CPU),
                             cuda->name, block)
             : nullptr;
    if (!cpu)
      continue;
    if (parametersOf(*cpu) != parametersOf(*cuda))
      violate(CUDA_ERROR_INVALID_VALUE, "kernel '", cuda->name,
              "' has other parameters on the CPU than on CUDA");
    Twin twin{parametersOf(*cuda), [cpu](const disc_ral_cpu_launch_t *launch) {
                runCpuKernel(*cpu, launch);
              }};
    if (assertionsOf(*cuda).size()) {
      twin.asserting = cuda;
      twin.parameters.insert(twin.parameters.end(),
                             {DISC_RAL_PARAMETER_POINTER, 4});
    }
    return twin;
  }

  auto found = state.twins.find(function.symbol);
  if (found == state.twins.end())
    violate(CUDA_ERROR_NOT_SUPPORTED, "kernel '", function.symbol,
            "' has no twin; see DISC_RAL_STANDIN_TWINS");
  Twin twin{{}, found->second.run};
  std::istringstream words(found->second.parameters);
  for (std::string word; words >> word;)
    twin.parameters.push_back(word == "p"
                                  ? DISC_RAL_PARAMETER_POINTER
                                  : std::strtol(word.c_str(), nullptr, 10));
  return twin;
}

namespace {
struct TwinLaunch : disc_ral_cpu_launch_t {
  const disc_ral_kernel_t *asserting;
};
} // namespace

static void printForTwin(const disc_ral_cpu_launch_t *, const char *format,
                         const char *kinds, const void *values) {
  Printer(nullptr, nullptr).print(format, kinds, values);
}

static bool isSameText(const char *a, const char *b) {
  return std::strcmp(a ? a : "", b ? b : "") == 0;
}

static void failForTwin(const disc_ral_cpu_launch_t *launch,
                        const char *message, const char *location) {
  if (const disc_ral_kernel_t *kernel =
          static_cast<const TwinLaunch *>(launch)->asserting) {
    StructArray<disc_ral_assertion_t> assertions = assertionsOf(*kernel);
    void **extra = launch->parameters + kernel->num_parameters;
    uint64_t &word = **static_cast<uint64_t **>(extra[0]);
    uint64_t tag = *static_cast<uint32_t *>(extra[1]);
    for (uint32_t index = 0; index < assertions.size(); ++index) {
      if (!isSameText(assertions[index].message, message) ||
          !isSameText(assertions[index].location, location))
        continue;
      if (word == 0)
        word = tag << 32 | (index + 1);
      return;
    }
  }
  // A failure that the kernel does not list acts like CUDA's own assert.
  if (std::exchange(getCurrentContext()->fault, CUDA_ERROR_ASSERT) ==
      CUDA_SUCCESS)
    std::fprintf(stderr, "%s: %s\n", location ? location : "kernel", message);
}

void standin::runTwin(const Twin &twin, const disc_ral_cpu_launch_t &launch) {
  TwinLaunch running{launch, twin.asserting};
  running.print = printForTwin;
  running.fail = failForTwin;
  twin.run(&running);
}
