//===- CudaDevice.cpp - One GPU and its memory ----------------------------===//

#include "CUDA/CudaDevice.h"
#include "CUDA/CudaModule.h"

using namespace disc_ral::runtime;

CudaDevice::Scope::Scope(const CudaDevice &device) : driver(device.driver) {
  driver.check(driver.cuCtxPushCurrent(device.context),
               "make the CUDA context current");
}

CudaDevice::Scope::~Scope() {
  CUcontext popped = nullptr;
  driver.cuCtxPopCurrent(&popped);
}

CudaDevice::RelaxedCapture::RelaxedCapture(const Driver &driver)
    : driver(driver) {
  driver.cuThreadExchangeStreamCaptureMode(&mode);
}

CudaDevice::RelaxedCapture::~RelaxedCapture() {
  if (mode != CU_STREAM_CAPTURE_MODE_RELAXED)
    driver.cuThreadExchangeStreamCaptureMode(&mode);
}

static CUdevice getDevice(const Driver &driver, int32_t ordinal) {
  int count = 0;
  driver.check(driver.cuDeviceGetCount(&count), "count the CUDA devices");
  if (ordinal >= count)
    throwError(DISC_RAL_ERROR_UNAVAILABLE, "there is no CUDA device ", ordinal,
               ": the driver sees ", countOf(count, "device"));
  CUdevice device = 0;
  driver.check(driver.cuDeviceGet(&device, ordinal), "open CUDA device ",
               ordinal);
  return device;
}

static int32_t query(const Driver &driver, CUdevice device,
                     CUdevice_attribute attribute) {
  int value = 0;
  driver.check(driver.cuDeviceGetAttribute(&value, attribute, device),
               "query the CUDA device");
  return value;
}

static int32_t queryArch(const Driver &driver, CUdevice device) {
  return 10 * query(driver, device,
                    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
         query(driver, device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

GpuKind disc_ral::runtime::findGpuKind(int32_t ordinal) {
  Driver driver;
  return {queryArch(driver, getDevice(driver, ordinal)), driver.isStandIn};
}

void CudaDevice::findDevice() {
  if (isPrimary) {
    device = getDevice(driver, ordinal);
    return;
  }
  Scope scope(*this);
  driver.check(driver.cuCtxGetDevice(&device),
               "query the caller's CUDA context");
  for (ordinal = 0; getDevice(driver, ordinal) != device;)
    ++ordinal;
}

CudaDevice::CudaDevice(int32_t requested, CUcontext given, BlockPool &hostPool,
                       Printer &printer, const disc_ral_allocator_t &allocator)
    : printer(printer), ordinal(requested), context(given), isPrimary(!given),
      hostPool(hostPool), callersAllocator(allocator) {
  findDevice();
  auto getAttribute = [&](CUdevice_attribute attribute) {
    return query(driver, device, attribute);
  };
  if (!getAttribute(CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING))
    throwError(DISC_RAL_ERROR_UNAVAILABLE, "CUDA device ", ordinal,
               " lacks unified addressing");
  arch = queryArch(driver, device);
  maxPitch = getAttribute(CU_DEVICE_ATTRIBUTE_MAX_PITCH);
  maxSharedMemory =
      getAttribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  seesRegisteredHostPointers =
      getAttribute(CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM);
  mapsManagedMemory =
      !getAttribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS);

  disc_ral_allocator_t source = {sizeof(source), 0, this, allocate, deallocate};
  disc_ral_allocator_t replacement = wrapCallersAllocator();
  devicePool = BlockPool::create(DISC_RAL_MEMORY_DEVICE, source, cudaAlignment,
                                 replacement);
  managedPool = BlockPool::create(DISC_RAL_MEMORY_MANAGED, source,
                                  mapsManagedMemory ? alignof(std::max_align_t)
                                                    : cudaAlignment,
                                  replacement);

  if (!isPrimary)
    return;
  // Last, so that nothing can throw while it is held. It fails when another
  // process has the device to itself, or has filled it.
  if (CUresult result = driver.cuDevicePrimaryCtxRetain(&context, device))
    throwError(DISC_RAL_ERROR_UNAVAILABLE, "cannot use CUDA device ", ordinal,
               ": ", driver.describe(result));
}

CudaDevice::~CudaDevice() {
  // A live block keeps its device, so these pools have only cached ones.
  trim();
  if (!ownModules.empty())
    tryInScope([&] {
      for (const auto &[image, module] : ownModules)
        if (module.handle)
          driver.cuModuleUnload(module.handle);
    });
  devicePool = {};
  managedPool = {};
  if (isPrimary)
    driver.cuDevicePrimaryCtxRelease(device);
}

void CudaDevice::runAsCurrent(const std::function<void()> &body) {
  Scope scope(*this);
  RelaxedCapture relaxed(driver);
  body();
}

CUfunction CudaDevice::getOwnKernel(const void *image, const char *name) {
  std::lock_guard lock(ownMutex);
  OwnModule &module = ownModules[image];
  if (auto found = module.kernels.find(std::string_view(name));
      found != module.kernels.end())
    return found->second;
  // Loading queues nothing, so a capture is none the worse for it.
  RelaxedCapture relaxed(driver);
  if (!module.handle) {
    CUmodule loaded = nullptr;
    driver.check(driver.cuModuleLoadDataEx(&loaded, image, 0, nullptr, nullptr),
                 "load the runtime's kernel '", name, "'");
    module.handle = loaded;
  }
  CUfunction function = nullptr;
  driver.check(driver.cuModuleGetFunction(&function, module.handle, name),
               "find the runtime's kernel '", name, "'");
  return module.kernels[name] = function;
}

void *CudaDevice::allocate(void *self, int32_t memory, size_t bytes, size_t) {
  const auto &owner = *static_cast<CudaDevice *>(self);
  const Driver &driver = owner.driver;
  // Only a running stream allocates, so the context is current.
  CUdeviceptr pointer = 0;
  void *mapped = nullptr;
  CUresult result =
      memory == DISC_RAL_MEMORY_DEVICE ? driver.cuMemAlloc(&pointer, bytes)
      : owner.mapsManagedMemory
          ? driver.cuMemHostAlloc(&mapped, bytes,
                                  CU_MEMHOSTALLOC_DEVICEMAP |
                                      CU_MEMHOSTALLOC_PORTABLE)
          : driver.cuMemAllocManaged(&pointer, bytes, CU_MEM_ATTACH_GLOBAL);
  if (result == CUDA_ERROR_OUT_OF_MEMORY)
    return nullptr;
  driver.check(result, "allocate ", countOf(bytes, "byte"),
               " on the CUDA device");
  return mapped ? mapped : reinterpret_cast<void *>(uintptr_t(pointer));
}

void CudaDevice::deallocate(void *self, int32_t memory, void *pointer, size_t) {
  const auto &owner = *static_cast<CudaDevice *>(self);
  owner.tryInScope([&] {
    if (memory == DISC_RAL_MEMORY_MANAGED && owner.mapsManagedMemory)
      owner.driver.cuMemFreeHost(pointer);
    else
      owner.driver.cuMemFree(toDevicePointer(pointer));
  });
}

disc_ral_allocator_t CudaDevice::wrapCallersAllocator() {
  disc_ral_allocator_t wrapper = callersAllocator;
  if (!wrapper.allocate)
    return wrapper;
  wrapper.user_data = this;
  wrapper.allocate = [](void *self, int32_t memory, size_t bytes,
                        size_t alignment) {
    const auto &inner = static_cast<CudaDevice *>(self)->callersAllocator;
    return inner.allocate(inner.user_data, memory, bytes, alignment);
  };
  wrapper.deallocate = [](void *self, int32_t memory, void *pointer,
                          size_t bytes) {
    const auto &owner = *static_cast<CudaDevice *>(self);
    const auto &inner = owner.callersAllocator;
    RelaxedCapture relaxed(owner.driver);
    inner.deallocate(inner.user_data, memory, pointer, bytes);
  };
  return wrapper;
}

BlockPool &CudaDevice::getPool(int32_t memory) const {
  if (memory == DISC_RAL_MEMORY_HOST)
    return hostPool;
  return memory == DISC_RAL_MEMORY_DEVICE ? *devicePool : *managedPool;
}

void CudaDevice::reclaim(BlockPool &pool) const {
  // Nobody tells us which streams to wait for.
  pool.reclaim([&] { return waitForAllStreams() == CUDA_SUCCESS; });
}

void CudaDevice::trim() {
  for (BlockPool *pool : {&*devicePool, &*managedPool}) {
    reclaim(*pool);
    pool->trim();
  }
}

std::unique_ptr<DeviceModule>
CudaDevice::load(const disc_ral_device_code_t &code) {
  auto module = std::make_unique<CudaModule>(*this, code);
  module->load();
  return module;
}

std::shared_ptr<Device>
disc_ral::runtime::openCudaDevice(int32_t ordinal, void *given,
                                  BlockPool &hostPool, Printer &printer,
                                  const disc_ral_allocator_t &allocator) {
  return std::make_shared<CudaDevice>(ordinal, static_cast<CUcontext>(given),
                                      hostPool, printer, allocator);
}
