//===- Registration.cpp - Host memory that kernels can see ----------------===//

#include "CUDA/CudaStream.h"

#include <algorithm>

using namespace disc_ral::runtime;

unsigned CudaStream::getMemoryType(const void *pointer) const {
  // The driver knows memory that a handler allocated for itself too.
  CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                      CU_POINTER_ATTRIBUTE_IS_MANAGED};
  unsigned type = 0, managed = 0;
  void *values[] = {&type, &managed};
  driver.check(driver.cuPointerGetAttributes(2, attributes, values,
                                             toDevicePointer(pointer)),
               "tell where a buffer lives");
  return managed ? unsigned(CU_MEMORYTYPE_DEVICE) : type;
}

void CudaStream::registerHost(const void *allocated, const View &view) {
  if (view.isEmpty())
    return;
  Registration wanted{view.range(), allocated, 1};
  bool overlapped = false;
  for (size_t index = registrations.size(); index-- > 0;) {
    Registration &existing = registrations[index];
    if (existing.range.contains(wanted.range)) {
      existing.users += wanted.users;
      return;
    }
    if (!existing.range.overlaps(wanted.range))
      continue;
    // The driver refuses an overlap, so the two are registered anew as one.
    wanted.range = {std::min(wanted.range.begin, existing.range.begin),
                    std::max(wanted.range.end, existing.range.end)};
    wanted.users += existing.users;
    unregisterAt(index);
    overlapped = true;
  }

  void *start = reinterpret_cast<void *>(wanted.range.begin);
  unsigned type = overlapped ? 0 : getMemoryType(start);
  sharesHostMemory |= type != CU_MEMORYTYPE_DEVICE;
  if (type != 0)
    return;
  if (!device.seesRegisteredHostPointers)
    throwError(DISC_RAL_ERROR_DEVICE, "cannot register host memory: this GPU "
                                      "would see it at another address");
  // Unregistering would wait.
  refuseWaitInCapture();
  registrations.reserve(registrations.size() + 1);
  driver.check(driver.cuMemHostRegister(start, wanted.range.size(),
                                        CU_MEMHOSTREGISTER_DEVICEMAP),
               "register ", wanted.range.size(), " bytes of host memory");
  registrations.push_back(wanted);
}

void CudaStream::unregisterHost(const View &view) {
  for (size_t index = 0; index < registrations.size(); ++index) {
    if (!view.isEmpty() && registrations[index].range.overlaps(view.range())) {
      if (--registrations[index].users == 0)
        unregisterAt(index);
      return;
    }
  }
}

void CudaStream::unregisterAt(size_t index) {
  wait();
  void *start = reinterpret_cast<void *>(registrations[index].range.begin);
  registrations.erase(registrations.begin() + index);
  driver.check(driver.cuMemHostUnregister(start), "unregister host memory");
}
