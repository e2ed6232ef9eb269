//===- Driver.cpp - The CUDA driver, opened at run time -------------------===//

#include "CUDA/Driver.h"

#include <dlfcn.h>

using namespace disc_ral::runtime;

#if CUDA_VERSION >= 12040
static_assert(std::is_same_v<decltype(Driver::getParamInfo),
                             decltype(&cuFuncGetParamInfo)>);
#endif

template <typename Function>
static void resolve(void *library, const char *name, Function &function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  if (!function)
    throwError(DISC_RAL_ERROR_UNAVAILABLE,
               "CUDA is not available: the driver is too old to have ", name);
}

Driver::Driver() {
  // Never closed: an initialised driver has threads of its own.
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    const char *reason = dlerror();
    throwError(DISC_RAL_ERROR_UNAVAILABLE,
               "CUDA is not available: cannot load the driver: ",
               reason ? reason : "libcuda.so.1");
  }

#define DISC_RAL_QUOTE(name) #name
#define DISC_RAL_RESOLVE(name) resolve(library, DISC_RAL_QUOTE(name), name);
  DISC_RAL_CUDA_FUNCTIONS(DISC_RAL_RESOLVE)
#undef DISC_RAL_RESOLVE
#undef DISC_RAL_QUOTE
  getParamInfo = reinterpret_cast<decltype(getParamInfo)>(
      dlsym(library, "cuFuncGetParamInfo"));

  if (CUresult result = cuInit(0))
    throwError(DISC_RAL_ERROR_UNAVAILABLE,
               "CUDA is not available: ", describe(result));
}

std::string Driver::describe(CUresult result) const {
  const char *name = nullptr, *text = nullptr;
  if (cuGetErrorName(result, &name) != CUDA_SUCCESS ||
      cuGetErrorString(result, &text) != CUDA_SUCCESS)
    return concat("CUDA error ", int(result));
  return concat(name, " (", text, ")");
}
