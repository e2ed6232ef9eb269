//===- OpenCL.cpp - PoCL's CPU device, found at run time ------------------===//

#include "Support/OpenCL.h"

#include <dlfcn.h>
#include <fstream>

using namespace disc_ral::bench;

static void require(cl_int status, const char *action) {
  if (status != CL_SUCCESS)
    throw std::runtime_error(std::string("OpenCL cannot ") + action +
                             ": error " + std::to_string(status));
}

template <typename Function>
static void resolve(void *library, const char *name, Function &function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  if (!function)
    throw std::runtime_error(dlerror());
}

/// Calls one of the clGet*Info functions for a string.
template <typename Query, typename... Keys>
static std::string queryText(Query query, Keys... keys) {
  size_t bytes = 0;
  require(query(keys..., 0, nullptr, &bytes), "answer a query");
  std::vector<char> text(bytes + 1);
  require(query(keys..., bytes, text.data(), nullptr), "answer a query");
  return text.data();
}

static std::string readFile(const std::string &path) {
  std::ostringstream text;
  if (!(text << std::ifstream(path).rdbuf()))
    throw std::runtime_error("cannot read " + path);
  return text.str();
}

ClDevice::ClDevice(const Settings &settings) {
  // Never closed: PoCL's workers outlive its contexts.
  void *library = dlopen(settings.getText("opencl").c_str(), RTLD_NOW);
  if (!library)
    throw std::runtime_error(dlerror());
#define DISC_RAL_RESOLVE(name) resolve(library, #name, name);
  DISC_RAL_OPENCL_FUNCTIONS(DISC_RAL_RESOLVE)
#undef DISC_RAL_RESOLVE

  cl_platform_id platform = nullptr;
  require(clGetPlatformIDs(1, &platform, nullptr), "find a platform");
  require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &id, nullptr),
          "find a CPU device");
  cl_uint threads = 0;
  require(clGetDeviceInfo(id, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof(threads),
                          &threads, nullptr),
          "count its threads");
  if (threads != cl_uint(settings.getNumber("threads")))
    throw std::runtime_error("PoCL has " + std::to_string(threads) +
                             " threads, not " + settings.getText("threads"));

  cl_int status = CL_SUCCESS;
  context = {clCreateContext(nullptr, 1, &id, nullptr, nullptr, &status),
             clReleaseContext};
  require(status, "create a context");
  queue = {clCreateCommandQueue(context.get(), id, 0, &status),
           clReleaseCommandQueue};
  require(status, "create a queue");
}

std::string ClDevice::getDriverVersion() const {
  return queryText(clGetDeviceInfo, id, CL_DRIVER_VERSION);
}

void ClDevice::finish() const {
  require(clFinish(queue.get()), "finish its queue");
}

ClKernel::ClKernel(const ClDevice &device, const std::string &folder,
                   const std::string &name, const std::string &options)
    : device(device), program(nullptr, device.clReleaseProgram),
      kernel(nullptr, device.clReleaseKernel) {
  std::string path = folder + "/" + name + ".cl";
  std::string source = readFile(path);
  const char *text = source.c_str();
  cl_int status = CL_SUCCESS;
  program.reset(device.clCreateProgramWithSource(device.context.get(), 1, &text,
                                                 nullptr, &status));
  require(status, "create a program");
  if (device.clBuildProgram(program.get(), 1, &device.id, options.c_str(),
                            nullptr, nullptr) != CL_SUCCESS)
    throw std::runtime_error("cannot build " + path + ":\n" +
                             queryText(device.clGetProgramBuildInfo,
                                       program.get(), device.id,
                                       CL_PROGRAM_BUILD_LOG));
  kernel.reset(device.clCreateKernel(program.get(), name.c_str(), &status));
  require(status, "find the kernel");
  require(device.clGetKernelWorkGroupInfo(kernel.get(), device.id,
                                          CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                          sizeof(block), block.data(), nullptr),
          "tell the work-group size");
}

void ClKernel::addBuffer(const void *data, size_t bytes) {
  cl_int status = CL_SUCCESS;
  cl_mem buffer = device.clCreateBuffer(
      device.context.get(), CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bytes,
      const_cast<void *>(data), &status);
  require(status, "create a buffer");
  buffers.emplace_back(buffer, device.clReleaseMemObject);
  addArgument(&buffer, sizeof(cl_mem));
}

void ClKernel::addArgument(const void *value, size_t bytes) {
  require(device.clSetKernelArg(kernel.get(), numArguments++, bytes, value),
          "set an argument");
}

void ClKernel::enqueue(const Grid &grid) const {
  size_t threads[] = {grid[0] * block[0], grid[1] * block[1],
                      grid[2] * block[2]};
  require(device.clEnqueueNDRangeKernel(device.queue.get(), kernel.get(), 3,
                                        nullptr, threads, block.data(), 0,
                                        nullptr, nullptr),
          "launch the kernel");
}

void ClKernel::readBuffer(size_t index, void *data, size_t bytes) const {
  require(device.clEnqueueReadBuffer(device.queue.get(),
                                     buffers.at(index).get(), CL_TRUE, 0, bytes,
                                     data, 0, nullptr, nullptr),
          "read a buffer");
}
