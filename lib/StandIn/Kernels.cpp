//===- Kernels.cpp - Modules, functions and launches ----------------------===//

#include "Twins.h"

#include <cstring>

using namespace standin;

CUresult cuModuleLoadDataEx(CUmodule *module, const void *data,
                            unsigned numOptions, CUjit_option *options,
                            void **values) {
  return serve(__func__, Needs::Context, [&] {
    checkSafeInCapture();
    char *log = nullptr;
    size_t logSize = 0;
    for (unsigned index = 0; index < numOptions; ++index) {
      if (options[index] == CU_JIT_ERROR_LOG_BUFFER)
        log = static_cast<char *>(values[index]);
      else if (options[index] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
        logSize = reinterpret_cast<uintptr_t>(values[index]);
    }
    if (!data || !log != !logSize)
      violate(CUDA_ERROR_INVALID_VALUE,
              "the image is null, or the log lacks a buffer or a size");
    try {
      *module = &getState().modules.emplace_back(
          CUmod_st{getCurrentContext(), Image(data, getState().arch), {}});
    } catch (const Refusal &refusal) {
      if (log && refusal.result == CUDA_ERROR_INVALID_PTX)
        std::snprintf(log, logSize, "the PTX has no target, or ends early");
      throw;
    }
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return serve(__func__, Needs::ContextToRelease, [&] {
    auto found = findHandle(getState().modules, module, "module");
    for (const CUstream_st &stream : getState().streams)
      for (const Operation &operation : stream.queue->operations)
        if (operation.module == module)
          violate(CUDA_ERROR_INVALID_VALUE,
                  "a launch from the module is still queued");
    getState().modules.erase(found);
  });
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module,
                             const char *name) {
  return serve(__func__, Needs::Context, [&] {
    const auto &kernels =
        findHandle(getState().modules, module, "module")->image.code.kernels;
    auto found = kernels.find(name);
    if (found == kernels.end())
      throw Refusal{CUDA_ERROR_NOT_FOUND};
    const KernelInfo &info = found->second;
    if (info.staticShared > defaultSharedBytes)
      throw Refusal{CUDA_ERROR_INVALID_PTX};
    *function =
        &module->functions
             .emplace(name, CUfunc_st{module, name, info,
                                      defaultSharedBytes - info.staticShared})
             .first->second;
  });
}

static void checkFunction(CUfunction function) {
  for (const CUmod_st &module : getState().modules)
    for (const auto &known : module.functions)
      if (&known.second == function && module.context == getCurrentContext())
        return;
  violate(CUDA_ERROR_INVALID_HANDLE,
          "the current context has no such function");
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute,
                            CUfunction function) {
  return serve(__func__, Needs::Context, [&] {
    checkFunction(function);
    if (attribute == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)
      *value = function->info.staticShared;
    else if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
      *value = function->maxDynamicShared;
    else
      violate(CUDA_ERROR_INVALID_VALUE, "the stand-in lacks attribute ",
              int(attribute));
  });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute,
                            int value) {
  return serve(__func__, Needs::Context, [&] {
    checkFunction(function);
    if (attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) {
      function->allowsLargeClusters = value != 0;
      return;
    }
    if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
      violate(CUDA_ERROR_INVALID_VALUE, "the stand-in cannot set attribute ",
              int(attribute));
    if (value < 0 ||
        value + function->info.staticShared > getOptInSharedBytes())
      violate(CUDA_ERROR_INVALID_VALUE, value,
              " bytes of dynamic shared memory are too many");
    function->maxDynamicShared = value;
  });
}

extern "C" CUresult cuFuncGetParamInfo(CUfunction function, size_t index,
                                       size_t *offset, size_t *size) {
  return serve(__func__, Needs::Context, [&] {
    checkFunction(function);
    const std::vector<size_t> &sizes = function->info.parameterSizes;
    if (index >= sizes.size())
      throw Refusal{CUDA_ERROR_INVALID_VALUE};
    size_t end = 0;
    for (size_t i = 0; i <= index; ++i) {
      size_t alignment =
          std::min<size_t>((sizes[i] | 16) & -(sizes[i] | 16), 16);
      *offset = (end + alignment - 1) / alignment * alignment;
      end = *offset + sizes[i];
    }
    if (size)
      *size = sizes[index];
  });
}

static void checkGeometry(const CUfunc_st &function,
                          const disc_ral_cpu_launch_t &launch) {
  // Its own copy of the limits, so that it can catch the runtime's being wrong.
  const int64_t maxGrid[] = {2147483647, 65535, 65535},
                maxBlock[] = {1024, 1024, 64};
  for (int axis = 0; axis < 3; ++axis) {
    if (launch.grid[axis] < 1 || launch.grid[axis] > maxGrid[axis] ||
        launch.block[axis] < 1 || launch.block[axis] > maxBlock[axis])
      violate(CUDA_ERROR_INVALID_VALUE,
              "the grid or block is out of range on axis ", axis);
    if (unsigned required = function.info.requiredBlock[axis];
        required && required != launch.block[axis])
      violate(CUDA_ERROR_INVALID_VALUE, "the block is not the one that '",
              function.symbol, "' requires");
  }
  if (size_t(launch.block[0] * launch.block[1] * launch.block[2]) >
      std::min<size_t>(function.info.maxThreads, 1024))
    violate(CUDA_ERROR_INVALID_VALUE, "the block has more threads than '",
            function.symbol, "' allows");
  if (launch.dynamic_shared_bytes > function.maxDynamicShared)
    violate(CUDA_ERROR_INVALID_VALUE, "'", function.symbol,
            "' has not opted in to ", launch.dynamic_shared_bytes,
            " bytes of dynamic shared memory");
}

/// Copies the parameters, as the driver does before it returns.
static std::vector<std::vector<char>>
copyParameters(const CUfunc_st &function, const Twin &twin, void **parameters) {
  const std::vector<size_t> &sizes = function.info.parameterSizes;
  if (sizes.size() != twin.parameters.size() || (!parameters && !sizes.empty()))
    violate(CUDA_ERROR_INVALID_VALUE, "'", function.symbol, "' takes ",
            sizes.size(), " parameters, but is given ", twin.parameters.size());
  std::vector<std::vector<char>> copies;
  for (size_t index = 0; index < sizes.size(); ++index) {
    int32_t kind = twin.parameters[index];
    size_t given = kind == DISC_RAL_PARAMETER_POINTER ? sizeof(void *) : kind;
    if (given != sizes[index])
      violate(CUDA_ERROR_INVALID_VALUE, "parameter ", index, " of '",
              function.symbol, "' takes ", sizes[index],
              " bytes, but is given ", given);
    const auto *bytes = static_cast<const char *>(parameters[index]);
    copies.emplace_back(bytes, bytes + given);
  }
  return copies;
}

/// For a descriptor's two pointers, the region of its first element. They can
/// lie well outside it, as when only a view of a buffer is registered.
static Region *findViewedRegion(const Twin &twin, void **parameters,
                                size_t index) {
  const std::vector<int32_t> &kinds = twin.parameters;
  size_t aligned =
      index + 1 < kinds.size() && kinds[index + 1] == DISC_RAL_PARAMETER_POINTER
          ? index + 1
          : index;
  if (aligned == 0 || aligned + 1 >= kinds.size() ||
      kinds[aligned - 1] != DISC_RAL_PARAMETER_POINTER ||
      kinds[aligned + 1] != 8)
    return nullptr;
  uintptr_t base = *static_cast<uintptr_t *>(parameters[aligned]);
  if (base != *static_cast<uintptr_t *>(parameters[index]))
    return nullptr;
  uint64_t offset = *static_cast<uint64_t *>(parameters[aligned + 1]);
  for (uint64_t elementBytes : {1, 2, 4, 8, 16})
    if (Region *region = findRegion(base + offset * elementBytes))
      return region;
  return nullptr;
}

static std::vector<Region *>
checkPointers(const CUfunc_st &function, const Twin &twin, void **parameters) {
  // MLIR's `allocated` field for a global, which nothing follows.
  constexpr uintptr_t globalMarker = 0xdeadbeef;
  std::vector<Region *> regions;
  for (size_t index = 0; index < twin.parameters.size(); ++index) {
    uintptr_t address = twin.parameters[index] == DISC_RAL_PARAMETER_POINTER
                            ? *static_cast<uintptr_t *>(parameters[index])
                            : 0;
    if (address == 0 || address == globalMarker)
      continue;
    Region *region = findNearbyRegion(address);
    if (!region)
      region = findViewedRegion(twin, parameters, index);
    if (!region)
      violate(CUDA_ERROR_INVALID_VALUE, "parameter ", index, " of '",
              function.symbol, "' points to memory that the device cannot see");
    regions.push_back(region);
  }
  return regions;
}

static void applyAttribute(const CUlaunchAttribute &attribute,
                           const CUfunc_st &function,
                           disc_ral_cpu_launch_t &launch) {
  if (attribute.id != CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
    violate(CUDA_ERROR_NOT_SUPPORTED, "the stand-in lacks launch attribute ",
            int(attribute.id));
  if (getState().arch < 90)
    violate(CUDA_ERROR_NOT_SUPPORTED, "clusters need sm_90");
  int64_t *cluster = launch.cluster;
  cluster[0] = attribute.value.clusterDim.x;
  cluster[1] = attribute.value.clusterDim.y;
  cluster[2] = attribute.value.clusterDim.z;
  for (int axis = 0; axis < 3; ++axis)
    if (cluster[axis] == 0 || launch.grid[axis] % cluster[axis])
      violate(CUDA_ERROR_INVALID_CLUSTER_SIZE,
              "the cluster does not divide the grid on axis ", axis);
  if (cluster[0] * cluster[1] * cluster[2] >
      (function.allowsLargeClusters ? 16 : 8))
    violate(CUDA_ERROR_INVALID_CLUSTER_SIZE, "the cluster is larger than '",
            function.symbol, "' has opted in to");
}

static void launchKernel(const CUlaunchConfig &config, CUfunction function,
                         void **parameters, void **extra) {
  checkFunction(function);
  if (extra)
    violate(CUDA_ERROR_NOT_SUPPORTED,
            "the stand-in takes no 'extra' parameters");
  disc_ral_cpu_launch_t launch = {
      sizeof(launch),
      config.sharedMemBytes,
      {config.gridDimX, config.gridDimY, config.gridDimZ},
      {config.blockDimX, config.blockDimY, config.blockDimZ},
      nullptr,
      nullptr,
      nullptr,
      {1, 1, 1}};
  checkGeometry(*function, launch);
  for (unsigned index = 0; index < config.numAttrs; ++index)
    applyAttribute(config.attrs[index], *function, launch);
  Twin twin = findTwin(*function, launch.block);
  auto run = [launch, twin,
              copies = copyParameters(*function, twin, parameters)]() mutable {
    std::vector<void *> pointers;
    pointers.reserve(copies.size());
    for (std::vector<char> &copy : copies)
      pointers.push_back(copy.data());
    launch.parameters = pointers.data();
    runTwin(twin, launch);
  };
  enqueue(config.hStream,
          {checkPointers(*function, twin, parameters), run, function->module});
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY,
                        unsigned gridZ, unsigned blockX, unsigned blockY,
                        unsigned blockZ, unsigned sharedBytes, CUstream stream,
                        void **parameters, void **extra) {
  return serve(__func__, Needs::Context, [&] {
    launchKernel({gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes,
                  stream, nullptr, 0},
                 function, parameters, extra);
  });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function,
                          void **parameters, void **extra) {
  return serve(__func__, Needs::Context,
               [&] { launchKernel(*config, function, parameters, extra); });
}
