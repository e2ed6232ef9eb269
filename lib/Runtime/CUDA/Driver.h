//===- Driver.h - The CUDA driver, opened at run time -----------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CUDA_DRIVER_H
#define DISC_RAL_RUNTIME_CUDA_DRIVER_H

#include "Core/Error.h"

#include <cuda.h>

/// Every driver function that the runtime needs. cuda.h's macros turn a name
/// into its versioned symbol, here and at each call alike.
#define DISC_RAL_CUDA_FUNCTIONS(X)                                             \
  X(cuCtxGetDevice)                                                            \
  X(cuCtxGetLimit)                                                             \
  X(cuCtxPopCurrent)                                                           \
  X(cuCtxPushCurrent)                                                          \
  X(cuCtxSetLimit)                                                             \
  X(cuDeviceGet)                                                               \
  X(cuDeviceGetAttribute)                                                      \
  X(cuDeviceGetCount)                                                          \
  X(cuDevicePrimaryCtxRelease)                                                 \
  X(cuDevicePrimaryCtxRetain)                                                  \
  X(cuEventCreate)                                                             \
  X(cuEventDestroy)                                                            \
  X(cuEventQuery)                                                              \
  X(cuEventRecord)                                                             \
  X(cuEventSynchronize)                                                        \
  X(cuFuncGetAttribute)                                                        \
  X(cuFuncSetAttribute)                                                        \
  X(cuGetErrorName)                                                            \
  X(cuGetErrorString)                                                          \
  X(cuInit)                                                                    \
  X(cuLaunchKernel)                                                            \
  X(cuMemAlloc)                                                                \
  X(cuMemAllocManaged)                                                         \
  X(cuMemFree)                                                                 \
  X(cuMemFreeHost)                                                             \
  X(cuMemHostAlloc)                                                            \
  X(cuMemHostRegister)                                                         \
  X(cuMemHostUnregister)                                                       \
  X(cuMemcpy2DAsync)                                                           \
  X(cuMemcpyAsync)                                                             \
  X(cuMemsetD16Async)                                                          \
  X(cuMemsetD2D16Async)                                                        \
  X(cuMemsetD2D32Async)                                                        \
  X(cuMemsetD2D8Async)                                                         \
  X(cuMemsetD32Async)                                                          \
  X(cuMemsetD8Async)                                                           \
  X(cuModuleGetFunction)                                                       \
  X(cuModuleLoadDataEx)                                                        \
  X(cuModuleUnload)                                                            \
  X(cuPointerGetAttributes)                                                    \
  X(cuStreamCreate)                                                            \
  X(cuStreamDestroy)                                                           \
  X(cuStreamIsCapturing)                                                       \
  X(cuStreamSynchronize)                                                       \
  X(cuStreamWaitEvent)                                                         \
  X(cuThreadExchangeStreamCaptureMode)

/// Those that only some programs need. Each is null if the driver is too old to
/// have it: before CUDA 11.8 for the first, and 12.0 for the second.
#if CUDA_VERSION >= 12000
#define DISC_RAL_CUDA_LATER_FUNCTIONS(X)                                       \
  X(cuLaunchKernelEx)                                                          \
  X(cuTensorMapEncodeTiled)
#else
#define DISC_RAL_CUDA_LATER_FUNCTIONS(X) X(cuLaunchKernelEx)
#endif

namespace disc_ral::runtime {

/// A line to end a message with if `result` destroys the context, or else "".
const char *noteLostContext(CUresult result);

struct Driver {
  /// Opens and initialises the driver, or throws DISC_RAL_ERROR_UNAVAILABLE.
  Driver();

  /// The result's name and the driver's own words for it.
  std::string describe(CUresult result) const;

  /// Throws "cannot <action>: <description>" unless `result` is success.
  template <typename... Ts>
  void check(CUresult result, const Ts &...action) const {
    if (result != CUDA_SUCCESS)
      throwError(result == CUDA_ERROR_OUT_OF_MEMORY
                     ? DISC_RAL_ERROR_OUT_OF_MEMORY
                     : DISC_RAL_ERROR_DEVICE,
                 "cannot ", action..., ": ", describe(result),
                 noteLostContext(result));
  }

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator.
#define DISC_RAL_DECLARE(name) decltype(&::name) name = nullptr;
  DISC_RAL_CUDA_FUNCTIONS(DISC_RAL_DECLARE)
  DISC_RAL_CUDA_LATER_FUNCTIONS(DISC_RAL_DECLARE)
#undef DISC_RAL_DECLARE

  /// Whether it is the stand-in, and does not pose as hardware.
  bool isStandIn = false;

  /// Null before CUDA 12.4, whose cuda.h is also the first to declare it.
  CUresult (*getParamInfo)(CUfunction, size_t, size_t *, size_t *) = nullptr;
  /// Its name changed in CUDA 12.8, and only an observed run needs it.
  decltype(&::cuEventElapsedTime) getElapsedTime = nullptr;

  /// Only the stand-in driver has these, and StandIn.h describes them.
  void (*attachPtx)(CUmodule, const char *) = nullptr;
  void (*boundBuffer)(const void *, size_t, const void *, size_t) = nullptr;
};

/// With unified addressing, a device address is an ordinary one.
inline CUdeviceptr toDevicePointer(const void *pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CUDA_DRIVER_H
