//===- Module.cpp - Contexts, and the bundles loaded in them --------------===//

#include "Module.h"
#include "Core/Execution.h"
#include "Host/Gpu.h"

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

python::Module::~Module() {
  idle.clear();
  streamOwner.reset();
  disc_ral_module_release(module);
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

void *python::Module::getStream() {
  if (!streamOwner) {
    std::unique_ptr<Worker> worker = take(nullptr);
    void *handle = disc_ral_execution_stream(worker->execution);
    // Asking marks the stream as busy.
    check(executionError, disc_ral_execution_wait(worker->execution));
    streamOwner = std::move(worker);
    sharedStream = handle;
  }
  return sharedStream;
}

/// Runs `body` on the module's device, outside any entry, and waits for it.
template <typename Body>
static void onStream(python::Module &module, uintptr_t given, Body body) {
  std::unique_ptr<Worker> worker = module.take(reinterpret_cast<void *>(given));
  runtime::Stream &stream =
      runtime::Execution::from(worker->execution).getStream();
  python::runWithoutGil(executionError, [&] {
    disc_ral_error_t *error = runtime::catchErrors([&] {
      std::vector<runtime::Input> noInputs;
      stream.begin(noInputs, runtime::Completion::Wait);
      body(stream);
      stream.commit(noInputs);
    });
    stream.end(/*failed=*/error != nullptr);
    return error;
  });
  module.giveBack(std::move(worker));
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

static nb::tuple describe(const disc_ral_type_t &type, uint32_t access) {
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
      contiguous ? nb::none() : nb::object(nb::tuple(strides)), access);
}

/// Each entry's name, location, inputs and results.
static nb::list describeEntries(const python::Module &module) {
  nb::list entries;
  for (const disc_ral_entry_t &entry : unwrap(module).getEntries()) {
    nb::list inputs, results;
    for (uint32_t index = 0; index < entry.num_inputs; ++index)
      inputs.append(describe(*disc_ral_entry_type(&entry, index),
                             python::accessOf(entry, index)));
    for (uint32_t index = 0; index < entry.num_results; ++index)
      results.append(
          describe(*disc_ral_entry_type(&entry, entry.num_inputs + index), 0));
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
  module.attr("HOST_ACCESS") =
      DISC_RAL_ACCESS_HOST_READ | DISC_RAL_ACCESS_HOST_WRITE;
  module.attr("KERNEL_ACCESS") =
      DISC_RAL_ACCESS_KERNEL_READ | DISC_RAL_ACCESS_KERNEL_WRITE;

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
                   [](const Module &self) {
                     return disc_ral_module_device(self.get()) ==
                            DISC_RAL_DEVICE_CUDA;
                   })
      .def_prop_ro("ordinal", &Module::getOrdinal)
      .def_prop_ro("stream",
                   [](Module &self) {
                     return reinterpret_cast<uintptr_t>(self.getStream());
                   })
      .def("describe_entries", describeEntries)
      .def(
          "allocate",
          [](Module &self, size_t bytes, int32_t memory, uintptr_t given) {
            runtime::Ref<runtime::Block> block;
            onStream(self, given, [&](runtime::Stream &stream) {
              block = stream.allocate(memory, bytes, 0);
            });
            auto address = reinterpret_cast<uintptr_t>(block->data);
            return nb::make_tuple(address, makeOwner(std::move(block)));
          },
          "size"_a, "memory"_a, "stream"_a)
      .def(
          "copy",
          [](Module &self, const Buffer &to, const Buffer &from,
             uintptr_t given) {
            onStream(self, given, [&](runtime::Stream &stream) {
              stream.copy(to.view(), from.view());
            });
          },
          "to"_a, "source"_a, "stream"_a);
}
