//===- Bundle.cpp - The sides that run a bundle ---------------------------===//

#include "Sides.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <optional>

using namespace bench;
using namespace disc_ral;

/// Gives the bundle weights of random f32 elements, if the plan has only their
/// header.
static Module load(const Context &context, const plan::Side &planned) {
  disc_ral_load_options_t options = {sizeof(options),
                                     planned.arguments.at(0).c_str()};
  if (planned.weights.empty())
    return {context, options};
  std::string start = plan::readFile(planned.weights);
  start.resize(DISC_RAL_WEIGHTS_HEADER_BYTES);
  disc_ral_weights_header_t header;
  std::memcpy(&header, start.data(), sizeof(header));
  std::string content = start + Element::named("f32").draw(
                                    header.bytes / 4, planned.weightsBound, 0);
  auto close = [](std::FILE *file) { std::fclose(file); };
  std::unique_ptr<std::FILE, decltype(close)> file(std::tmpfile(), close);
  if (!file || !std::fwrite(content.data(), header.bytes, 1, file.get()) ||
      std::fflush(file.get()))
    throw std::runtime_error("cannot write a temporary file of weights");
  std::string path = "/proc/self/fd/" + std::to_string(fileno(file.get()));
  options.weights = path.c_str();
  options.skip_weights_check = 1;
  return {context, options};
}

static Context makeContext(const Setting &setting, bool isOnCpu) {
  if (isOnCpu)
    return Context(DISC_RAL_DEVICE_CPU);
  disc_ral_context_options_t options = setting.application.getOptions();
  options.allocator = setting.allocator;
  return Context(options);
}

namespace {
class Bundle : public Side {
public:
  Bundle(const Setting &setting, const plan::Side &planned)
      : Side(setting), isOnCpu(planned.kind == "cpu"),
        module(load(makeContext(setting, isOnCpu), planned)),
        entry(module.findEntry()),
        execution(module, isOnCpu ? nullptr : stream) {
    for (const Buffer *input : withRole(setting.buffers, "input")) {
      void *data = input->data();
      if (isOnCpu)
        data = copies.emplace_back(download(data, input->bytes, stream)).data();
      const std::vector<int64_t> &sizes = input->planned.sizes;
      inputs.push_back(
          {sizeof(disc_ral_value_t), input->element.code, int32_t(sizes.size()),
           data, sizes.data(), nullptr, nullptr,
           isOnCpu ? DISC_RAL_MEMORY_HOST : DISC_RAL_MEMORY_DEVICE});
    }
    if (planned.kind == "graph")
      capture();
  }

  void enqueue() override {
    if (graph)
      return require(cuGraphLaunch(graph, stream));
    check(disc_ral_execution_enqueue(execution.get(), entry, inputs.data(),
                                     inputs.size()));
  }

  void wait() override {
    execution.wait();
    Side::wait();
  }

  std::vector<std::string> getResults() override {
    std::vector<std::string> results;
    for (const Buffer *wanted : withRole(setting.buffers, "result")) {
      Result result = execution.result(results.size());
      const disc_ral_value_t &value = result.value();
      const std::vector<int64_t> &sizes = wanted->planned.sizes;
      if (value.element != wanted->element.code ||
          !std::equal(sizes.begin(), sizes.end(), value.sizes,
                      value.sizes + value.rank))
        throw std::runtime_error("a result has another type or shape");
      results.push_back(download(value.data, wanted->bytes, stream));
    }
    return results;
  }

private:
  void capture() {
    // The libraries make their plans in this run.
    Bundle::enqueue();
    Bundle::wait();
    // A capture must be ended even if the run fails.
    std::optional<Error> failure;
    graph = setting.application.capture([&] {
      try {
        Bundle::enqueue();
      } catch (const Error &error) {
        failure = error;
      }
    });
    if (failure)
      throw Error(*failure);
  }

  bool isOnCpu;
  Module module;
  uint32_t entry;
  Execution execution;
  std::deque<std::string> copies;
  std::vector<disc_ral_value_t> inputs;
  CUgraphExec graph = nullptr;
};
} // namespace

std::unique_ptr<Side> bench::makeBundle(const Setting &setting,
                                        const plan::Side &planned) {
  return std::make_unique<Bundle>(setting, planned);
}
