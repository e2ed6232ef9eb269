//===- Sides.cpp - The sides that need only the driver --------------------===//

#include "Sides.h"

using namespace bench;

std::vector<std::string> Side::getResults() {
  std::vector<std::string> results;
  for (const Buffer *buffer : withRole(setting.buffers, "result"))
    results.push_back(download(buffer->data(), buffer->bytes, stream));
  return results;
}

namespace {
class Kernels : public Side {
public:
  Kernels(const Setting &setting, const plan::Side &planned) : Side(setting) {
    for (const plan::Launch &launch : planned.launches) {
      Call &call = calls.emplace_back(Call{launch});
      require(cuModuleGetFunction(&call.function, setting.peers,
                                  launch.kernel.c_str()));
      for (const std::string &word : launch.arguments)
        call.parameters.push_back(bind(word));
    }
  }

  void enqueue() override {
    for (auto &[launch, function, parameters] : calls)
      require(cuLaunchKernel(function, launch.x, launch.y, launch.z,
                             launch.threads, 1, 1, 0, stream, parameters.data(),
                             nullptr));
  }

private:
  struct Call {
    const plan::Launch &launch;
    CUfunction function = nullptr;
    std::vector<void *> parameters = {};
  };

  void *bind(const std::string &word) {
    if (word == "null")
      return &addresses.emplace_back(0);
    if (word[0] == '@')
      return &addresses.emplace_back(
          setting.buffers.at(std::stoul(word.substr(1))).address);
    return &integers.emplace_back(std::stoi(word));
  }

  std::vector<Call> calls;
  std::deque<CUdeviceptr> addresses;
  std::deque<int> integers;
};

class Copy : public Side {
public:
  Copy(const Setting &setting, size_t bytes)
      : Side(setting), from(bytes), to(bytes) {}

  void enqueue() override {
    require(cuMemcpyAsync(to.address, from.address, to.bytes, stream));
  }
  std::vector<std::string> getResults() override { return {}; }

private:
  Memory from, to;
};
} // namespace

std::unique_ptr<Side> bench::makeKernels(const Setting &setting,
                                         const plan::Side &planned) {
  return std::make_unique<Kernels>(setting, planned);
}

std::unique_ptr<Side> bench::makeCopy(const Setting &setting,
                                      const plan::Side &planned) {
  return std::make_unique<Copy>(setting, std::stoull(planned.arguments.at(0)));
}
