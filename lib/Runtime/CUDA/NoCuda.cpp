//===- NoCuda.cpp - For a build without the CUDA toolkit ------------------===//

#include "Core/Device.h"
#include "Core/Error.h"

using namespace disc_ral::runtime;

[[noreturn]] static void refuse() {
  throwError(
      DISC_RAL_ERROR_UNAVAILABLE,
      "CUDA is not available: this runtime was built without the CUDA toolkit");
}

std::shared_ptr<Device>
disc_ral::runtime::openCudaDevice(int32_t, void *, BlockPool &, Printer &,
                                  const disc_ral_allocator_t &) {
  refuse();
}

GpuKind disc_ral::runtime::findGpuKind(int32_t) { refuse(); }
