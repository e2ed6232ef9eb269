//===- Launches.cpp - Checks launches, and hands them to the executor -----===//

#include "State.h"

#include <cstring>
#include <set>

using namespace standin;

static size_t volume(const ptx::Dim3 &sizes) {
  return size_t(sizes[0]) * sizes[1] * sizes[2];
}

static void checkGeometry(CUfunction function, const ptx::Launch &launch) {
  // Its own copy of the limits, so that it can catch the runtime's being wrong.
  const ptx::Dim3 maxGrid = {2147483647, 65535, 65535},
                  maxBlock = {1024, 1024, 64};
  const ptx::Signature &signature = function->kernel.signature;
  const std::string &name = function->symbol;
  for (int axis = 0; axis < 3; ++axis) {
    if (launch.grid[axis] < 1 || launch.grid[axis] > maxGrid[axis] ||
        launch.block[axis] < 1 || launch.block[axis] > maxBlock[axis])
      violate(CUDA_ERROR_INVALID_VALUE,
              "the grid or block is out of range on axis ", axis);
    if (launch.cluster[axis] == 0 || launch.grid[axis] % launch.cluster[axis])
      violate(CUDA_ERROR_INVALID_CLUSTER_SIZE,
              "the cluster does not divide the grid on axis ", axis);
  }
  if (signature.requiredBlock[0] && signature.requiredBlock != launch.block)
    violate(CUDA_ERROR_INVALID_VALUE, "the block is not the one that '", name,
            "' requires");
  size_t threads = volume(launch.block);
  if (threads > 1024 ||
      (signature.maxThreads && threads > signature.maxThreads))
    violate(CUDA_ERROR_INVALID_VALUE, "the block has more threads than '", name,
            "' allows");
  // There is room for 256 threads, however many registers they take.
  if (threads > 256 && threads > findMaxThreads(function))
    violate(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, "'", name, "' takes ",
            function->module->code.kernels->at(name).registers,
            " registers, which leaves room for ", findMaxThreads(function),
            " threads, not ", threads);
  if (launch.dynamicShared > function->maxDynamicShared)
    violate(CUDA_ERROR_INVALID_VALUE, "'", name, "' has not opted in to ",
            launch.dynamicShared, " bytes of dynamic shared memory");
  if (signature.requiredCluster[0] &&
      signature.requiredCluster != launch.cluster)
    violate(CUDA_ERROR_INVALID_CLUSTER_SIZE,
            "the cluster is not the one that '", name, "' requires");
  if (volume(launch.cluster) > (function->allowsLargeClusters ? 16 : 8))
    violate(CUDA_ERROR_INVALID_CLUSTER_SIZE, "the cluster is larger than '",
            name, "' has opted in to");
}

static ptx::Dim3 readCluster(const CUlaunchAttribute &attribute) {
  if (attribute.id != CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
    violate(CUDA_ERROR_NOT_SUPPORTED, "the stand-in lacks launch attribute ",
            int(attribute.id));
  if (getState().arch < 90)
    violate(CUDA_ERROR_NOT_SUPPORTED, "clusters need sm_90");
  const auto &sizes = attribute.value.clusterDim;
  return {sizes.x, sizes.y, sizes.z};
}

/// Copies the parameters, as the driver does before it returns.
static std::string copyParameters(const CUfunc_st &function, void **given) {
  std::string bytes;
  for (const ptx::Parameter &parameter : function.kernel.signature.parameters) {
    if (!given)
      violate(CUDA_ERROR_INVALID_VALUE, "'", function.symbol,
              "' is given no parameters");
    bytes.resize(parameter.offset);
    bytes.append(static_cast<const char *>(*given++), parameter.size);
  }
  return bytes;
}

static ptx::Extent getExtent(const Region &region) {
  return region.bound.value_or(
      ptx::Extent{region.begin, region.size, region.isReadOnly});
}

/// The regions that a parameter points to, as they are when the launch is made.
/// The runtime may give one to a buffer of another size before the kernel runs.
using Extents = std::map<Region *, ptx::Extent>;

static Extents findPointees(const std::string &parameters) {
  Extents extents;
  for (size_t offset = 0; offset + 8 <= parameters.size(); offset += 8) {
    uint64_t word = 0;
    std::memcpy(&word, &parameters[offset], 8);
    if (Region *region = word >> 32 ? findRegion(word) : nullptr)
      extents[region] = getExtent(*region);
  }
  return extents;
}

static void writeCounts(const std::string &kernel, const ptx::Launch &launch,
                        const ptx::Counters &counters) {
  auto list = [](const ptx::Dim3 &sizes) {
    return join("[", sizes[0], ", ", sizes[1], ", ", sizes[2], "]");
  };
  // A name in PTX has nothing that JSON would escape.
  std::string line =
      join(R"({"kernel": ")", kernel, R"(", "grid": )", list(launch.grid),
           R"(, "block": )", list(launch.block));
  for (auto [name, count] :
       {std::pair("warps", counters.warps),
        {"instructions", counters.instructions},
        {"sectors_read", counters.sectorsRead},
        {"sectors_written", counters.sectorsWritten},
        {"bank_conflicts", counters.bankConflicts},
        {"tensor_ops", counters.tensorOps},
        {"tensor_multiply_adds", counters.tensorMultiplyAdds},
        {"multiply_adds", counters.multiplyAdds},
        {"shared_accesses", counters.sharedAccesses},
        {"block_sectors_read", counters.blockSectorsRead},
        {"widest_access", counters.widestAccess}})
    line += join(", \"", name, "\": ", count);
  std::fprintf(getState().launchCounts, "%s}\n", line.c_str());
  std::fflush(getState().launchCounts);
}

static void reportFault(CUcontext context, const ptx::Fault &fault) {
  constexpr CUresult results[] = {CUDA_ERROR_ILLEGAL_ADDRESS,
                                  CUDA_ERROR_MISALIGNED_ADDRESS,
                                  CUDA_ERROR_ILLEGAL_INSTRUCTION,
                                  CUDA_ERROR_HARDWARE_STACK_ERROR,
                                  CUDA_ERROR_ASSERT,
                                  CUDA_ERROR_LAUNCH_FAILED};
  State &state = getState();
  state.faultResult = context->fault = results[fault.kind];
  state.faultText = fault.message;
  recordProblem("violation in " + fault.message);
}

static void execute(CUfunction function, ptx::Launch launch,
                    const Extents &extents) {
  CUcontext context = function->module->context;
  std::mutex mutex;
  std::set<Region *> opened;
  launch.findMemory = [&](uint64_t address) {
    Region *region = findNearbyRegion(address);
    if (!region || (region->context != context && !region->isPortable))
      return ptx::Extent();
    if (auto found = extents.find(region); found != extents.end())
      return found->second;
    std::lock_guard lock(mutex);
    if (opened.insert(region).second)
      unprotect(*region);
    return ptx::Extent{region->begin, region->size, region->isReadOnly};
  };
  ptx::Outcome outcome = ptx::run(function->kernel, launch);
  for (Region *region : opened)
    protect(*region);

  for (const std::string &text : outcome.prints)
    std::fwrite(text.data(), 1, text.size(), stdout);
  if (!outcome.prints.empty())
    std::fflush(stdout);
  if (outcome.fault)
    reportFault(context, *outcome.fault);
  else if (launch.isCounted)
    writeCounts(function->symbol, launch, outcome.counters);
}

static void launchKernel(const CUlaunchConfig &config, CUfunction function,
                         void **parameters, void **extra) {
  checkFunction(function);
  if (extra)
    violate(CUDA_ERROR_NOT_SUPPORTED,
            "the stand-in takes no 'extra' parameters");
  const ptx::Signature &signature = function->kernel.signature;
  ptx::Launch launch;
  launch.grid = {config.gridDimX, config.gridDimY, config.gridDimZ};
  launch.block = {config.blockDimX, config.blockDimY, config.blockDimZ};
  if (signature.requiredCluster[0])
    launch.cluster = signature.requiredCluster;
  for (unsigned index = 0; index < config.numAttrs; ++index)
    launch.cluster = readCluster(config.attrs[index]);
  launch.dynamicShared = config.sharedMemBytes;
  checkGeometry(function, launch);
  if (!function->kernel.program)
    violate(CUDA_ERROR_NOT_SUPPORTED, "kernel '", function->symbol,
            "' is in a cubin with no PTX beside it, and the stand-in runs only "
            "PTX");

  CUcontext context = getCurrentContext();
  context->hasPrinted |= signature.prints;
  context->hasAllocated |= signature.allocates;
  launch.parameters = copyParameters(*function, parameters);
  launch.heap = context->heap.get();
  launch.stackBytes = context->stackBytes;
  launch.isReversed = getState().isReversed;
  launch.isLenient = getState().isLenient;
  launch.isCounted = getState().launchCounts;
  Extents extents = findPointees(launch.parameters);
  Operation operation{
      {}, [=] { execute(function, launch, extents); }, function->module};
  for (const auto &pointee : extents)
    operation.regions.push_back(pointee.first);
  enqueue(config.hStream, std::move(operation));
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
