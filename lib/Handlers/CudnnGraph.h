//===- CudnnGraph.h - A convolution in cuDNN's graph API ------------------===//

#ifndef DISC_RAL_HANDLERS_CUDNNGRAPH_H
#define DISC_RAL_HANDLERS_CUDNNGRAPH_H

#include "Calls.h"

#include <cudnn.h>
#include <memory>
#include <vector>

namespace disc_ral::vendor {

/// Throws unless `status` is success.
void check(cudnnStatus_t status, const char *call);

/// An object of cuDNN's back end.
class Descriptor {
public:
  explicit Descriptor(cudnnBackendDescriptorType_t type);
  Descriptor(const Descriptor &) = delete;
  Descriptor &operator=(const Descriptor &) = delete;
  ~Descriptor() { cudnnBackendDestroyDescriptor(pointer); }

  template <typename T>
  Descriptor &set(cudnnBackendAttributeName_t name,
                  cudnnBackendAttributeType_t type,
                  std::initializer_list<T> values) {
    check(cudnnBackendSetAttribute(pointer, name, type, values.size(),
                                   values.begin()),
          "cudnnBackendSetAttribute");
    return *this;
  }
  Descriptor &set(cudnnBackendAttributeName_t name,
                  std::initializer_list<int64_t> values) {
    return set<int64_t>(name, CUDNN_TYPE_INT64, values);
  }
  Descriptor &set(cudnnBackendAttributeName_t name, const Descriptor &value) {
    return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, {value.pointer});
  }
  Descriptor &finalize();

  /// Fills `values`, and returns how many it wrote. With none, counts them.
  int64_t get(cudnnBackendAttributeName_t name,
              cudnnBackendAttributeType_t type, int64_t room,
              void *values) const;

  cudnnBackendDescriptor_t pointer = nullptr;
};

/// Whether a plan adds its sums to what the output holds.
inline bool addsToOutput(const Convolution &call) {
  return call.isRounded() && (call.hasBias() || call.hasAddend());
}

/// The sums of a convolution, for one shape and alignment.
class ConvolutionPlan {
public:
  ConvolutionPlan(cudnnHandle_t handle, const Convolution &call);

  /// Whether cuDNN has code for it that computes as generated kernels do.
  bool isSupported() const { return plan != nullptr; }
  int64_t getWorkspaceBytes() const { return workspaceBytes; }
  /// Returns false if cuDNN refuses after all.
  bool run(cudnnHandle_t handle, const Convolution &call,
           void *workspace) const;

private:
  Descriptor &make(cudnnBackendDescriptorType_t type) {
    return *parts.emplace_back(std::make_unique<Descriptor>(type));
  }
  Descriptor &makeTensor(int64_t id, const View<4> &view);
  Descriptor &makeGraph(cudnnHandle_t handle, const Convolution &call);
  void chooseEngine(cudnnHandle_t handle, const Descriptor &graph,
                    cudnnBackendHeurMode_t mode, int64_t maxWorkspaceBytes);

  /// What the plan is made of.
  std::vector<std::unique_ptr<Descriptor>> parts;
  std::unique_ptr<Descriptor> plan;
  int64_t workspaceBytes = 0;
  bool allowsTensorCores;
};

} // namespace disc_ral::vendor

#endif // DISC_RAL_HANDLERS_CUDNNGRAPH_H
