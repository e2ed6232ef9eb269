//===- Standalone.cpp - Runs an entry for a caller without a context ------===//

#include "Core/Execution.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>

using namespace disc_ral::runtime;

static int32_t getDeviceFromEnvironment() {
  const char *setting = std::getenv("DISC_RAL_DEVICE");
  std::string_view name = setting ? setting : "";
  if (name.empty() || name == "auto")
    return DISC_RAL_DEVICE_AUTO;
  if (name != "cpu" && name != "cuda")
    throwError(DISC_RAL_ERROR_INVALID_ARGUMENT,
               "DISC_RAL_DEVICE must be auto, cpu or cuda, but is '", name,
               "'");
  return name == "cpu" ? DISC_RAL_DEVICE_CPU : DISC_RAL_DEVICE_CUDA;
}

/// Keeps nothing, since the descriptor may be in memory that a JIT frees.
static void run(const disc_ral_module_descriptor_t *descriptor,
                const char *name, void *result) {
  if (!descriptor)
    throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, "'module' is null");
  disc_ral_context_options_t options = {};
  options.device = getDeviceFromEnvironment();
  auto context = Ref<Context>::adopt(new Context(options));
  auto module = Ref<Module>::adopt(new Module(*context, *descriptor));
  Execution execution(*module, nullptr);
  execution.run(module->findEntry(name), nullptr, 0, Completion::Wait);
  const Result *first = execution.getResult(0);
  if (result && first && first->value.rank == DISC_RAL_SCALAR)
    std::memcpy(result, first->value.data, elementBytes(first->value.element));
}

DISC_RAL_API void
disc_ral_run_standalone(const disc_ral_module_descriptor_t *module,
                        const char *name, void *result) {
  disc_ral_error_t *error = catchErrors([&] { run(module, name, result); });
  std::fflush(stdout);
  if (!error)
    return;
  std::fprintf(stderr, "error: %s\n", disc_ral_error_message(error));
  disc_ral_error_destroy(error);
  std::exit(1);
}
