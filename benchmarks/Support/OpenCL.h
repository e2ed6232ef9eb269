//===- OpenCL.h - PoCL's CPU device, found at run time ----------*- C++ -*-===//

#ifndef DISC_RAL_BENCHMARKS_SUPPORT_OPENCL_H
#define DISC_RAL_BENCHMARKS_SUPPORT_OPENCL_H

#include "Support/Driver.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <array>
#include <vector>

#define DISC_RAL_OPENCL_FUNCTIONS(X)                                           \
  X(clBuildProgram)                                                            \
  X(clCreateBuffer)                                                            \
  X(clCreateCommandQueue)                                                      \
  X(clCreateContext)                                                           \
  X(clCreateKernel)                                                            \
  X(clCreateProgramWithSource)                                                 \
  X(clEnqueueNDRangeKernel)                                                    \
  X(clEnqueueReadBuffer)                                                       \
  X(clFinish)                                                                  \
  X(clGetDeviceIDs)                                                            \
  X(clGetDeviceInfo)                                                           \
  X(clGetKernelWorkGroupInfo)                                                  \
  X(clGetPlatformIDs)                                                          \
  X(clGetProgramBuildInfo)                                                     \
  X(clReleaseCommandQueue)                                                     \
  X(clReleaseContext)                                                          \
  X(clReleaseKernel)                                                           \
  X(clReleaseMemObject)                                                        \
  X(clReleaseProgram)                                                          \
  X(clSetKernelArg)

namespace disc_ral::bench {

/// The number of blocks along x, y and z.
using Grid = std::array<size_t, 3>;

template <typename Handle>
using ClOwner =
    std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

/// The CPU device of the ICD loader that the setting `opencl` names, with one
/// in-order queue. It must have as many threads as the setting `threads`.
class ClDevice {
public:
  explicit ClDevice(const Settings &settings);

  std::string getDriverVersion() const;
  void finish() const;

private:
  friend class ClKernel;

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define DISC_RAL_DECLARE(name) decltype(&::name) name = nullptr;
  DISC_RAL_OPENCL_FUNCTIONS(DISC_RAL_DECLARE)
#undef DISC_RAL_DECLARE

  cl_device_id id = nullptr;
  ClOwner<cl_context> context{nullptr, nullptr};
  ClOwner<cl_command_queue> queue{nullptr, nullptr};
};

/// A kernel and its arguments. The block is its `reqd_work_group_size`.
class ClKernel {
public:
  /// Builds the kernel `name` from `name.cl` in `folder`.
  ClKernel(const ClDevice &device, const std::string &folder,
           const std::string &name, const std::string &options = "");

  /// Appends an argument: a buffer that starts as a copy of `data`.
  void addBuffer(const void *data, size_t bytes);
  template <typename T>
  void addScalar(T value) {
    addArgument(&value, sizeof(value));
  }

  void enqueue(const Grid &grid) const;
  /// Waits, and copies out the buffer that was added as number `index`.
  void readBuffer(size_t index, void *data, size_t bytes) const;

private:
  void addArgument(const void *value, size_t bytes);

  const ClDevice &device;
  ClOwner<cl_program> program;
  ClOwner<cl_kernel> kernel;
  std::vector<ClOwner<cl_mem>> buffers;
  std::array<size_t, 3> block = {};
  cl_uint numArguments = 0;
};

} // namespace disc_ral::bench

#endif // DISC_RAL_BENCHMARKS_SUPPORT_OPENCL_H
