//===- CudaHandles.h - A library's handle for each CUDA context -----------===//

#ifndef DISC_RAL_HANDLERS_CUDAHANDLES_H
#define DISC_RAL_HANDLERS_CUDAHANDLES_H

#include <dlfcn.h>
#include <map>
#include <mutex>

namespace disc_ral::vendor {

/// A handle belongs to the CUDA context that was current when it was made, and
/// a program may move to another GPU.
template <typename Handle, auto destroy>
class CudaHandles {
public:
  CudaHandles() = default;
  CudaHandles(const CudaHandles &) = delete;
  CudaHandles &operator=(const CudaHandles &) = delete;
  ~CudaHandles() {
    for (auto [context, handle] : handles)
      if (handle)
        destroy(handle);
    if (driver)
      dlclose(driver);
  }

  /// The current context's, or null until the caller makes it. Hold `mutex`.
  Handle &get() {
    if (!driver && (driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD)))
      getCurrent =
          reinterpret_cast<int (*)(void **)>(dlsym(driver, "cuCtxGetCurrent"));
    void *context = nullptr;
    if (getCurrent)
      getCurrent(&context);
    return handles[context];
  }

  std::mutex mutex;

private:
  void *driver = nullptr;
  int (*getCurrent)(void **) = nullptr;
  std::map<void *, Handle> handles;
};

} // namespace disc_ral::vendor

#endif // DISC_RAL_HANDLERS_CUDAHANDLES_H
