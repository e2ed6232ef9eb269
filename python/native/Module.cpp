//===- Module.cpp - Contexts, and the bundles loaded in them --------------===//

#include "Module.h"
#include "Core/Execution.h"
#include "Host/Gpu.h"
#include "Submission.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <dlfcn.h>

using namespace disc_ral;
using namespace nb::literals;
using python::Buffer;
using python::Worker;
using Types = std::vector<std::pair<int32_t, int32_t>>;

static constexpr char loadError[] = "LoadError";
static constexpr char executionError[] = "ExecutionError";

static const runtime::Module &unwrap(const python::Module &module) {
  return *static_cast<runtime::Module *>(module.get());
}

python::Module::Module(disc_ral_module_t *module) : module(module) {
  if (disc_ral_module_device(module) == DISC_RAL_DEVICE_CUDA)
    gpu = &unwrap(*this).getContext().getDevice(DISC_RAL_DEVICE_CUDA);
}

python::Module::~Module() {
  Queue::close(this);
  idle.clear();
  disc_ral_module_release(module);
}

bool python::Module::hasGlobalsOnGpu() const {
  return !unwrap(*this).getHome().globals.empty();
}

int32_t python::Module::getOrdinal() const {
  return unwrap(*this).getHome().ordinal;
}

std::unique_ptr<Worker> python::Module::takeSlowly(void *stream) {
  for (auto worker = idle.begin(); worker != idle.end(); ++worker) {
    if ((*worker)->stream != stream)
      continue;
    std::unique_ptr<Worker> found = std::move(*worker);
    idle.erase(worker);
    return found;
  }
  // A caller may bring a new stream every time.
  constexpr size_t maxIdle = 16;
  if (idle.size() >= maxIdle)
    idle.erase(idle.begin());
  auto worker = std::make_unique<Worker>();
  worker->stream = stream;
  check(executionError, disc_ral_execution_create_on_stream(
                            module, stream, &worker->execution));
  watchForSignals(worker->execution);
  return worker;
}

disc_ral_error_t *
python::runOnStream(disc_ral_execution_t *execution,
                    runtime::Completion completion,
                    const std::function<void(runtime::Stream &)> &body) {
  runtime::Stream &stream = runtime::Execution::from(execution).getStream();
  disc_ral_error_t *error = runtime::catchErrors([&] {
    std::vector<runtime::Input> noInputs;
    stream.begin(noInputs, completion);
    body(stream);
    stream.commit(noInputs);
  });
  if (std::optional<runtime::Error> assertion = stream.end(error != nullptr)) {
    disc_ral_error_destroy(error);
    return runtime::exportError(std::move(*assertion));
  }
  return error;
}

/// Returns the address and the owner of memory for work on `stream`.
static nb::tuple allocate(python::Module &module, size_t bytes, int32_t memory,
                          uintptr_t stream) {
  runtime::Ref<runtime::Block> block;
  python::Submission(module, reinterpret_cast<void *>(stream))
      .submit([&](runtime::Stream &queue) {
        block = queue.allocate(memory, bytes, 0);
        queue.keepUntilDone(block);
      });
  auto address = reinterpret_cast<uintptr_t>(block->data);
  return nb::make_tuple(address, python::makeOwner(std::move(block)));
}

/// Waits only if one of the two is on the host.
static void copy(python::Module &module, nb::handle to, nb::handle from,
                 uintptr_t stream) {
  const auto &source = nb::cast<const Buffer &>(from);
  runtime::View target = nb::cast<const Buffer &>(to).view();
  auto body = [&](runtime::Stream &queue) {
    queue.copy(target, source.view());
  };
  if (stream) {
    python::Submission submission(module, reinterpret_cast<void *>(stream));
    submission.use(from, python::Submission::Use::Read);
    submission.use(to, python::Submission::Use::Update);
    return submission.submit(body);
  }
  if (source.history)
    source.history->wait();
  python::Lease worker(module, nullptr);
  python::runWithoutGil(executionError, [&] {
    return python::runOnStream(worker.get(), runtime::Completion::Wait, body);
  });
}

/// Python opens us locally, but libraries take the C API from the process.
static void exportApi() {
  Dl_info self;
  if (dladdr(reinterpret_cast<void *>(&exportApi), &self))
    dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
}

namespace {
struct Context {
  Context(int32_t device, int32_t ordinal, int32_t threads) {
    disc_ral_context_options_t options = {};
    options.struct_size = sizeof(options);
    options.device = device;
    options.device_ordinal = ordinal;
    options.threads = threads;
    options.print = python::print;
    python::runWithoutGil(
        loadError, [&] { return disc_ral_context_create(&options, &context); });
  }
  Context(const Context &) = delete;
  Context &operator=(const Context &) = delete;
  ~Context() { disc_ral_context_release(context); }

  disc_ral_context_t *context = nullptr;
};
} // namespace

static nb::object orNone(const char *text) {
  return text ? python::decode(text) : nb::none();
}

static nb::tuple describe(const disc_ral_entry_t &entry, uint32_t index) {
  const disc_ral_type_t &type = *disc_ral_entry_type(&entry, index);
  const char *name = disc_ral_entry_value_name(&entry, index);
  nb::list sizes, strides;
  auto known = [](int64_t value) {
    return value == DISC_RAL_DYNAMIC ? nb::none() : nb::cast(value);
  };
  bool contiguous = type.flags & DISC_RAL_TYPE_CONTIGUOUS;
  for (int32_t axis = 0; axis < type.rank; ++axis) {
    sizes.append(known(type.shape[axis]));
    strides.append(known(type.shape[type.rank + axis]));
  }
  return nb::make_tuple(
      python::decode(type.text ? type.text : "none"), type.element,
      type.rank == DISC_RAL_SCALAR ? nb::none() : nb::object(nb::tuple(sizes)),
      contiguous ? nb::none() : nb::object(nb::tuple(strides)),
      index < entry.num_inputs ? python::accessOf(entry, index) : 0,
      name ? python::decodeName(name) : nb::none());
}

/// Each entry's name, location, inputs and results.
static nb::list describeEntries(const python::Module &module) {
  nb::list entries;
  for (const disc_ral_entry_t &entry : unwrap(module).getEntries()) {
    nb::list inputs, results;
    for (uint32_t index = 0; index < entry.num_inputs; ++index)
      inputs.append(describe(entry, index));
    for (uint32_t index = 0; index < entry.num_results; ++index)
      results.append(describe(entry, entry.num_inputs + index));
    entries.append(nb::make_tuple(python::decodeName(entry.name),
                                  orNone(entry.location), inputs, results));
  }
  return entries;
}

static std::vector<std::string> getGpuFlags(const std::vector<nb::bytes> &flags,
                                            int32_t ordinal, bool isAuto) {
  std::vector<std::string> given, more;
  given.reserve(flags.size());
  for (const nb::bytes &flag : flags)
    given.emplace_back(flag.c_str());
  Context automatic(DISC_RAL_DEVICE_AUTO, ordinal, 1);
  python::runWithoutGil(loadError, [&] {
    return runtime::catchErrors([&] {
      more = host::getGpuFlags(given, ordinal,
                               isAuto ? automatic.context : nullptr);
    });
  });
  return more;
}

static void bindContext(nb::module_ &module) {
  nb::class_<Context>(module, "Context", nb::is_weak_referenceable())
      .def(nb::init<int32_t, int32_t, int32_t>(), "device"_a, "ordinal"_a,
           "threads"_a)
      .def("trim",
           [](Context &self) {
             python::InRuntime stay;
             disc_ral_context_trim(self.context);
           })
      .def(
          "load_library",
          [](Context &self, const nb::bytes &path) {
            python::check(loadError, disc_ral_context_load_library(
                                         self.context, path.c_str()));
          },
          "path"_a)
      .def(
          "register",
          [](Context &self, const std::string &name, nb::handle function,
             bool onDevice, Types operands, Types results) {
            python::registerHandler(self.context, name, function, onDevice,
                                    std::move(operands), std::move(results));
          },
          "name"_a, "function"_a, "on_device"_a, "operands"_a, "results"_a);
}

void python::bindModule(nb::module_ &module) {
  exportApi();
  bindContext(module);
  module.def("gpu_flags", getGpuFlags, "flags"_a, "ordinal"_a, "is_auto"_a);
  nb::dict devices;
  devices["auto"] = int(DISC_RAL_DEVICE_AUTO);
  devices["cpu"] = int(DISC_RAL_DEVICE_CPU);
  devices["cuda"] = int(DISC_RAL_DEVICE_CUDA);
  module.attr("DEVICES") = devices;
  module.attr("WRITTEN") = writeAccess;
  module.attr("HOST_ACCESS") = hostAccess;
  module.attr("KERNEL_ACCESS") = kernelAccess;

  nb::class_<Module>(module, "Module", nb::is_weak_referenceable())
      .def(
          "__init__",
          [](Module *self, Context &context, const nb::bytes &path,
             bool checkWeights) {
            disc_ral_load_options_t options = {sizeof(options), path.c_str(),
                                               nullptr, nullptr, !checkWeights};
            disc_ral_module_t *loaded = nullptr;
            runWithoutGil(loadError, [&] {
              return disc_ral_module_load_with(context.context, &options,
                                               &loaded);
            });
            new (self) Module(loaded);
          },
          "context"_a, "path"_a, "check_weights"_a)
      .def_prop_ro("on_cuda",
                   [](const Module &self) { return self.getGpu() != nullptr; })
      .def_prop_ro("ordinal", &Module::getOrdinal)
      .def("describe_entries", describeEntries)
      .def("allocate", allocate, "size"_a, "memory"_a, "stream"_a)
      .def("copy", copy, "to"_a, "source"_a, "stream"_a);
}
