//===- Memory.cpp - Memory that the host cannot touch ---------------------===//
//
// Each allocation has its own pages. Those of device memory are accessible only
// while an operation that names them runs; those of managed memory, also while
// no such operation is queued.
//
//===----------------------------------------------------------------------===//

#include "State.h"

#include <csignal>
#include <cstring>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

using namespace standin;

/// Room for a descriptor's base pointer, which may lie outside its allocation.
static constexpr size_t guardBytes = 1 << 20;
static constexpr size_t alignment = 256;
/// Fresh memory is not zero. As a float, this is NaN.
static constexpr int poison = 0xff;
static constexpr size_t maxPoisonedBytes = 64 << 20;

static size_t roundUp(size_t size, size_t step) {
  return (size + step - 1) / step * step;
}

static void *toPointer(uintptr_t address) {
  return reinterpret_cast<void *>(address);
}

Region *standin::findRegion(uintptr_t address) {
  auto &regions = getState().regions;
  auto after = regions.upper_bound(address);
  if (after == regions.begin())
    return nullptr;
  Region &region = std::prev(after)->second;
  return address - region.begin < region.size ? &region : nullptr;
}

Region *standin::findNearbyRegion(uintptr_t address) {
  if (Region *region = findRegion(address))
    return region;
  for (auto &[begin, region] : getState().regions)
    if (address - region.mapping < region.mappingSize ||
        address == begin + region.size)
      return &region;
  return nullptr;
}

static void setProtection(const Region &region, int protection) {
  if (region.mapping)
    mprotect(toPointer(region.mapping + guardBytes),
             region.mappingSize - 2 * guardBytes, protection);
}

void standin::unprotect(const Region &region) {
  setProtection(region, PROT_READ | PROT_WRITE);
}

void standin::protect(const Region &region) {
  bool open = region.kind == Region::Pinned ||
              (region.kind == Region::Managed && region.pendingUses == 0);
  setProtection(region, open ? PROT_READ | PROT_WRITE : PROT_NONE);
}

void standin::eraseRegion(Region &region) {
  if (region.mapping) {
    munmap(toPointer(region.mapping), region.mappingSize);
    region.context->usedBytes -= region.size;
  }
  uintptr_t begin = region.begin;
  getState().regions.erase(begin);
}

static struct sigaction previousAction;

static void onFault(int, siginfo_t *info, void *) {
  auto address = reinterpret_cast<uintptr_t>(info->si_addr);
  const Region *region = findNearbyRegion(address);
  if (!region) {
    // The instruction runs again, and faults into the previous handler.
    sigaction(SIGSEGV, &previousAction, nullptr);
    return;
  }
  const char *what =
      region != findRegion(address) ? "an access outside a GPU allocation\n"
      : region->kind == Region::Device
          ? "the host touched device memory\n"
          : "the host touched managed memory that queued work uses\n";
  for (const char *text : {"CUDA stand-in: violation: ", what})
    if (write(STDERR_FILENO, text, std::strlen(text)) < 0)
      break;
  _exit(DISC_RAL_STANDIN_EXIT_STATUS);
}

void standin::installFaultHandler() {
  struct sigaction action = {}, current = {};
  sigaction(SIGSEGV, nullptr, &current);
  if (current.sa_sigaction == onFault)
    return;
  action.sa_sigaction = onFault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &previousAction);
}

static CUdeviceptr allocate(Region::Kind kind, size_t size) {
  checkSafeInCapture();
  if (size == 0)
    violate(CUDA_ERROR_INVALID_VALUE, "the size is zero");
  CUcontext context = getCurrentContext();
  if (size > getState().memoryBytes - context->usedBytes)
    throw Refusal{CUDA_ERROR_OUT_OF_MEMORY};
  size_t pages = roundUp(size, sysconf(_SC_PAGESIZE));
  Region region{kind, context, 0, size, 0, pages + 2 * guardBytes};
  void *mapping = mmap(nullptr, region.mappingSize, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED)
    throw Refusal{CUDA_ERROR_OUT_OF_MEMORY};
  region.mapping = reinterpret_cast<uintptr_t>(mapping);
  // At the end of its pages, so that an overrun soon faults.
  region.begin = region.mapping + guardBytes + pages - roundUp(size, alignment);
  unprotect(region);
  std::memset(toPointer(region.begin), poison,
              std::min(size, maxPoisonedBytes));
  protect(region);
  context->usedBytes += size;
  region.isPortable = kind == Region::Managed;
  region.serial = ++getState().numRegionsMade;
  getState().regions.emplace(region.begin, region);
  return region.begin;
}

CUresult cuMemAlloc(CUdeviceptr *pointer, size_t size) {
  return serve(__func__, Needs::Context,
               [&] { *pointer = allocate(Region::Device, size); });
}

CUresult cuMemAllocManaged(CUdeviceptr *pointer, size_t size, unsigned flags) {
  return serve(__func__, Needs::Context, [&] {
    if (flags != CU_MEM_ATTACH_GLOBAL)
      violate(CUDA_ERROR_INVALID_VALUE,
              "only CU_MEM_ATTACH_GLOBAL suits every device");
    *pointer = allocate(Region::Managed, size);
  });
}

void disc_ral_standin_bound(const void *base, size_t capacity, const void *data,
                            size_t bytes) {
  std::lock_guard lock(getState().mutex);
  Region *region = findRegion(reinterpret_cast<uintptr_t>(base));
  // A narrow atomic is an access to the whole word around it.
  if (region && toPointer(region->begin) == base && region->size == capacity)
    region->bound = {reinterpret_cast<uintptr_t>(data), roundUp(bytes, 4)};
}

static void release(uintptr_t address, Region::Kind kind, CUresult unknown) {
  checkSafeInCapture();
  Region *region = findRegion(address);
  if (!region || region->begin != address ||
      (region->isOnHost() ? region->kind : Region::Device) != kind)
    violate(unknown, "the address is not the start of such memory");
  if (region->context != getCurrentContext())
    violate(CUDA_ERROR_INVALID_CONTEXT,
            "the memory belongs to a context that is not current");
  if (region->pendingUses)
    violate(CUDA_ERROR_INVALID_VALUE, "queued work still uses the memory");
  eraseRegion(*region);
}

CUresult cuMemFree(CUdeviceptr pointer) {
  return serve(__func__, Needs::ContextToRelease, [&] {
    release(pointer, Region::Device, CUDA_ERROR_INVALID_VALUE);
    runUncapturedWork();
  });
}

CUresult cuMemHostAlloc(void **pointer, size_t size, unsigned flags) {
  return serve(__func__, Needs::Context, [&] {
    if (!(flags & CU_MEMHOSTALLOC_DEVICEMAP))
      violate(CUDA_ERROR_INVALID_VALUE, "the memory is not to be mapped");
    *pointer = toPointer(allocate(Region::Pinned, size));
  });
}

CUresult cuMemFreeHost(void *pointer) {
  return serve(__func__, Needs::ContextToRelease, [&] {
    release(reinterpret_cast<uintptr_t>(pointer), Region::Pinned,
            CUDA_ERROR_INVALID_VALUE);
  });
}

/// Has the kernel copy the byte onto itself.
static bool isWritable(void *address) {
  iovec byte = {address, 1};
  return process_vm_readv(getpid(), &byte, 1, &byte, 1, 0) == 1 ||
         errno != EFAULT;
}

CUresult cuMemHostRegister(void *pointer, size_t size, unsigned flags) {
  return serve(__func__, Needs::Context, [&] {
    checkSafeInCapture();
    auto begin = reinterpret_cast<uintptr_t>(pointer);
    if (!pointer || size == 0 || !(flags & CU_MEMHOSTREGISTER_DEVICEMAP))
      violate(CUDA_ERROR_INVALID_VALUE,
              "the range is empty, or is not to be mapped");
    auto &regions = getState().regions;
    auto next = regions.lower_bound(begin);
    if (findRegion(begin) ||
        (next != regions.end() && next->first < begin + size))
      violate(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED,
              "the range overlaps memory that the driver knows");
    if (!(flags & CU_MEMHOSTREGISTER_READ_ONLY) && !isWritable(pointer))
      throw Refusal{CUDA_ERROR_INVALID_VALUE};
    Region region{Region::Registered, getCurrentContext(), begin, size};
    region.isPortable = flags & CU_MEMHOSTREGISTER_PORTABLE;
    region.isReadOnly = flags & CU_MEMHOSTREGISTER_READ_ONLY;
    regions.emplace(begin, region);
  });
}

CUresult cuMemHostUnregister(void *pointer) {
  return serve(__func__, Needs::ContextToRelease, [&] {
    release(reinterpret_cast<uintptr_t>(pointer), Region::Registered,
            CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes,
                                void **values, CUdeviceptr pointer) {
  return serve(__func__, Needs::Context, [&] {
    const Region *region = findRegion(pointer);
    for (unsigned index = 0; index < count; ++index) {
      unsigned &value = *static_cast<unsigned *>(values[index]);
      if (attributes[index] == CU_POINTER_ATTRIBUTE_IS_MANAGED)
        value = region && region->kind == Region::Managed;
      else if (attributes[index] != CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
        violate(CUDA_ERROR_INVALID_VALUE, "the stand-in lacks attribute ",
                int(attributes[index]));
      else if (region)
        value = region->isOnHost() ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
      else
        value = 0;
    }
  });
}
