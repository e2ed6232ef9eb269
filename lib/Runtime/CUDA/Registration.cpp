//===- Registration.cpp - Host memory that kernels can see ----------------===//

#include "CUDA/CudaStream.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>

using namespace disc_ral::runtime;

/// The driver has one table for the process, and counts no users.
struct CudaStream::Pin {
  ByteRange range;
  /// Whose context registered it.
  std::shared_ptr<CudaDevice> device;
  int users;
  Pin *next;

  static inline std::mutex mutex;
  static inline Pin *first = nullptr;
};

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
  }

  registrations.reserve(registrations.size() + 1);
  wanted.pin = acquirePin(wanted.range);
  if (wanted.pin)
    registrations.push_back(wanted);
}

static bool hasReadOnlyPage(ByteRange range) {
  std::FILE *mappings = std::fopen("/proc/self/maps", "re");
  if (!mappings)
    return false;
  bool found = false;
  char *line = nullptr, *next = nullptr;
  // A line starts as "7f00-7f80 r--p".
  for (size_t room = 0; !found && getline(&line, &room, mappings) > 0;) {
    ByteRange pages = {};
    pages.begin = std::strtoul(line, &next, 16);
    pages.end = std::strtoul(next + 1, &next, 16);
    found = pages.overlaps(range) && next[2] != 'w';
  }
  std::free(line);
  std::fclose(mappings);
  return found;
}

CudaStream::Pin *CudaStream::acquirePin(ByteRange range) {
  std::lock_guard lock(Pin::mutex);
  Pin *pin = Pin::first;
  while (pin && !pin->range.overlaps(range))
    pin = pin->next;

  void *start = reinterpret_cast<void *>(range.begin);
  unsigned type = pin ? 0 : getMemoryType(start);
  sharesHostMemory |= type != CU_MEMORYTYPE_DEVICE;
  if (type != 0)
    return nullptr;
  if (!device.seesRegisteredHostPointers)
    throwError(DISC_RAL_ERROR_DEVICE, "cannot register host memory: this GPU "
                                      "would see it at another address");
  // Unregistering would wait.
  refuseWaitInCapture();
  if (pin) {
    if (!pin->range.contains(range))
      throwError(DISC_RAL_ERROR_FAILED, "cannot register host memory: another "
                                        "execution has registered part of it");
    ++pin->users;
    return pin;
  }
  auto fresh = std::make_unique<Pin>(
      Pin{range, device.shared_from_this(), 1, Pin::first});
  unsigned flags = CU_MEMHOSTREGISTER_DEVICEMAP | CU_MEMHOSTREGISTER_PORTABLE;
  CUresult result = driver.cuMemHostRegister(start, range.size(), flags);
  // Such as a constant global. Most systems refuse it without this flag.
  bool isReadOnly = result != CUDA_SUCCESS && hasReadOnlyPage(range);
  if (isReadOnly)
    result = driver.cuMemHostRegister(start, range.size(),
                                      flags | CU_MEMHOSTREGISTER_READ_ONLY);
  driver.check(result, "register ", range.size(), " bytes of ",
               isReadOnly ? "read-only " : "", "host memory");
  Pin::first = fresh.release();
  return Pin::first;
}

CUresult CudaStream::releasePin(Pin *pin) noexcept {
  // It may close a device, which is better done without the lock.
  std::unique_ptr<Pin> last;
  std::lock_guard lock(Pin::mutex);
  if (--pin->users != 0)
    return CUDA_SUCCESS;
  last.reset(pin);
  Pin **link = &Pin::first;
  while (*link != pin)
    link = &(*link)->next;
  *link = pin->next;

  void *start = reinterpret_cast<void *>(pin->range.begin);
  if (pin->device.get() == &device)
    return driver.cuMemHostUnregister(start);
  CUresult result = CUDA_ERROR_INVALID_CONTEXT;
  pin->device->tryInScope([&] { result = driver.cuMemHostUnregister(start); });
  return result;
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
  Pin *pin = registrations[index].pin;
  registrations.erase(registrations.begin() + index);
  driver.check(releasePin(pin), "unregister host memory");
}

bool CudaStream::crossesPin(ByteRange range) {
  std::lock_guard lock(Pin::mutex);
  for (const Pin *pin = Pin::first; pin; pin = pin->next)
    if (pin->range.overlaps(range))
      return !pin->range.contains(range);
  return false;
}
