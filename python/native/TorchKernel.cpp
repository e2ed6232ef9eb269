//===- TorchKernel.cpp - Serves a custom op of PyTorch --------------------===//
//
// A kernel that is registered from Python costs more than our whole call, so
// ours is registered through libtorch's stable C interface. Nothing is linked:
// each function is looked up in the libtorch that the process has loaded.
//
//===----------------------------------------------------------------------===//

#include "TensorFunction.h"

#include <nanobind/stl/string.h>

#include <array>
#include <cstring>
#include <dlfcn.h>

using namespace disc_ral;
using namespace disc_ral::python;
using namespace nb::literals;

using BoxedKernel = void (*)(uint64_t *stack, uint64_t, uint64_t);

namespace {
/// Room for a `torch::CppFunction`, which a function returns in memory.
struct CppFunction {
  alignas(16) char bytes[1024];
};

struct LibTorch {
  /// `path` is that of the module `torch._C`, which has loaded all the rest.
  explicit LibTorch(const char *path)
      : handle(dlopen(path, RTLD_LAZY | RTLD_NOLOAD)) {}

  template <typename Function>
  Function *find(const char *name) const {
    if (void *symbol = handle ? dlsym(handle, name) : nullptr)
      return reinterpret_cast<Function *>(symbol);
    throw std::runtime_error(runtime::concat(
        "this PyTorch lacks ", name, ", which disc_ral's custom ops need"));
  }

  void *handle;

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator.
#define DISC_RAL_FIND(member, name, ...)                                       \
  std::add_pointer_t<__VA_ARGS__> member = find<__VA_ARGS__>(name)
  DISC_RAL_FIND(createLibrary, "aoti_torch_library_init_impl",
                int32_t(const char *, const char *, const char *, uint32_t,
                        void **));
  DISC_RAL_FIND(deleteLibrary, "aoti_torch_delete_library_object",
                int32_t(void *));
  DISC_RAL_FIND(addKernel, "aoti_torch_library_impl",
                int32_t(void *, const char *, BoxedKernel));
  DISC_RAL_FIND(copyTensor, "aoti_torch_new_tensor_handle",
                int32_t(void *, void **));
  DISC_RAL_FIND(deleteTensor, "aoti_torch_delete_tensor_object",
                int32_t(void *));
  DISC_RAL_FIND(isGradEnabled, "aoti_torch_grad_mode_is_enabled", bool());

  // The C interface lacks these, so they are from the public C++ one. Their
  // names spell their parameters, so a change cannot go unnoticed.
  DISC_RAL_FIND(wrapTensor, "_Z16THPVariable_WrapRKN2at10TensorBaseE",
                PyObject *(void *));
  DISC_RAL_FIND(makeNoDerivative,
                "_ZN5torch8autograd30autogradNotImplementedFallbackEv",
                CppFunction());
  DISC_RAL_FIND(destroyFunction, "_ZN5torch11CppFunctionD1Ev",
                void(CppFunction *));
  DISC_RAL_FIND(
      addFunction,
      "_ZNR5torch7Library5_implEPKcONS_11CppFunctionENS_17_RegisterOrVerifyE",
      void *(void *, const char *, CppFunction *, int));
#undef DISC_RAL_FIND
};

class TorchKernel {
public:
  /// `kinds` has a letter for each input: a tensor that is read or written, a
  /// float, an integer or a bool, or a dash if the op leaves the input out.
  TorchKernel(const nb::bytes &path, nb::handle function, std::string kinds,
              nb::object checkWrites, nb::object bumpVersions);
  TorchKernel(const TorchKernel &) = delete;
  TorchKernel &operator=(const TorchKernel &) = delete;
  ~TorchKernel() { withdraw(); }

  void serve(std::string space, const std::string &name, bool hasDerivative);
  void withdraw();
  void call(uint64_t *stack) const;

  /// Its Python object, while it serves.
  nb::handle self;

private:
  void *createLibrary(const char *key);
  nb::object takeArgument(char kind, uint64_t word) const;
  void prepareWrites(const nb::object &arguments) const;

  LibTorch torch;
  nb::object holder;
  const TensorFunction &function;
  std::string kinds, space;
  size_t numWritten;
  nb::object checkWrites, bumpVersions;
  std::vector<void *> libraries;
};
} // namespace

/// PyTorch tells a kernel nothing but its arguments, so each needs an address
/// of its own.
static std::array<TorchKernel *, 1024> slots;

[[gnu::noinline]] static void callSlot(size_t slot, uint64_t *stack) {
  nb::gil_scoped_acquire gil;
  try {
    if (!slots[slot])
      throw std::runtime_error("the op was registered again during its call");
    // Another thread may register the op again while this one is in the
    // runtime.
    nb::object kernel = nb::borrow(slots[slot]->self);
    slots[slot]->call(stack);
  } catch (...) {
    // Only a message can pass through the dispatcher.
    restoreException();
    nb::python_error error;
    if (error.matches(PyExc_KeyboardInterrupt))
      PyErr_SetInterrupt();
    throw std::runtime_error(
        runtime::concat(nb::inst_name(error.value()).c_str(), ": ",
                        nb::str(error.value()).c_str()));
  }
}

template <size_t Slot>
static void enterSlot(uint64_t *stack, uint64_t, uint64_t) {
  callSlot(Slot, stack);
}

template <size_t... Slots>
static constexpr auto listEntrances(std::index_sequence<Slots...>) {
  return std::array<BoxedKernel, sizeof...(Slots)>{enterSlot<Slots>...};
}

static constexpr auto entrances = listEntrances(
    std::make_index_sequence<std::tuple_size_v<decltype(slots)>>());

TorchKernel::TorchKernel(const nb::bytes &path, nb::handle function,
                         std::string kinds, nb::object checkWrites,
                         nb::object bumpVersions)
    : torch(path.c_str()), holder(nb::borrow(function)),
      function(nb::cast<const TensorFunction &>(function)),
      kinds(std::move(kinds)),
      numWritten(std::count(this->kinds.begin(), this->kinds.end(), 'w')),
      checkWrites(std::move(checkWrites)),
      bumpVersions(std::move(bumpVersions)) {}

void *TorchKernel::createLibrary(const char *key) {
  void *library = nullptr;
  if (torch.createLibrary(space.c_str(), key, "disc_ral", 0, &library) != 0)
    throw std::runtime_error("PyTorch refused the op's namespace");
  return libraries.emplace_back(library);
}

void TorchKernel::serve(std::string space, const std::string &name,
                        bool hasDerivative) {
  auto *slot = std::find(slots.begin(), slots.end(), nullptr);
  if (slot == slots.end())
    throw std::runtime_error(runtime::concat("a process can have at most ",
                                             slots.size(), " ops of disc_ral"));
  *slot = this;
  self = nb::find(*this);
  this->space = std::move(space);
  if (torch.addKernel(createLibrary("CompositeExplicitAutograd"), name.c_str(),
                      entrances[slot - slots.begin()]) != 0)
    throw std::runtime_error("PyTorch refused the op's kernel");
  if (hasDerivative)
    return;
  // By default, PyTorch would only warn, and leave the gradient out.
  void *library = createLibrary("Autograd");
  CppFunction refusal = torch.makeNoDerivative();
  torch.addFunction(library, name.c_str(), &refusal, /*REGISTER=*/0);
  torch.destroyFunction(&refusal);
}

void TorchKernel::withdraw() {
  for (void *library : std::exchange(libraries, {}))
    torch.deleteLibrary(library);
  std::replace(slots.begin(), slots.end(), this,
               static_cast<TorchKernel *>(nullptr));
}

nb::object TorchKernel::takeArgument(char kind, uint64_t word) const {
  if (kind == 'i')
    return nb::int_(int64_t(word));
  if (kind == 'b')
    return nb::bool_((word & 0xff) != 0);
  if (kind == 'f') {
    double number = 0;
    std::memcpy(&number, &word, sizeof(number));
    return nb::float_(number);
  }
  auto *tensor = reinterpret_cast<void *>(word);
  PyObject *object = torch.wrapTensor(tensor);
  torch.deleteTensor(tensor);
  return checked(object);
}

void TorchKernel::prepareWrites(const nb::object &arguments) const {
  static PyObject *requiresGrad = PyUnicode_InternFromString("requires_grad");
  bool recordsGrad = torch.isGradEnabled();
  nb::object written = makeTuple(numWritten);
  for (size_t index = 0, count = 0; index < kinds.size(); ++index) {
    nb::handle argument = PyTuple_GET_ITEM(arguments.ptr(), index);
    if (kinds[index] != 'r' && kinds[index] != 'w')
      continue;
    if (recordsGrad && argument.attr(requiresGrad).is(Py_True))
      checkWrites(*arguments);
    if (kinds[index] == 'w')
      PyTuple_SET_ITEM(written.ptr(), count++, argument.inc_ref().ptr());
  }
  // So autograd notices if it has saved one of them.
  bumpVersions(written);
}

void TorchKernel::call(uint64_t *stack) const {
  static PyObject *implementation = PyUnicode_InternFromString("_cdata");
  nb::object arguments = makeTuple(kinds.size());
  for (size_t index = 0, count = 0; index < kinds.size(); ++index)
    PyTuple_SET_ITEM(arguments.ptr(), index,
                     (kinds[index] == '-'
                          ? nb::none()
                          : takeArgument(kinds[index], stack[count++]))
                         .release()
                         .ptr());
  if (numWritten)
    prepareWrites(arguments);
  nb::object results = function.call(PySequence_Fast_ITEMS(arguments.ptr()),
                                     kinds.size(), /*mayBeLazy=*/false);
  for (nb::handle result : nb::borrow<nb::tuple>(results)) {
    // A C++ tensor is one pointer, and a handle is its address.
    void *tensor = PyLong_AsVoidPtr(nb::getattr(result, implementation).ptr());
    void *handle = nullptr;
    if (!tensor || torch.copyTensor(static_cast<void *>(&tensor), &handle) != 0)
      throw std::bad_alloc();
    *stack++ = reinterpret_cast<uintptr_t>(handle);
  }
}

void python::bindTorchKernel(nb::module_ &module) {
  nb::class_<TorchKernel>(module, "TorchKernel")
      .def(nb::init<const nb::bytes &, nb::handle, std::string, nb::object,
                    nb::object>(),
           "path"_a, "function"_a, "kinds"_a, "check_writes"_a,
           "bump_versions"_a)
      .def("serve", &TorchKernel::serve, "space"_a, "name"_a,
           "has_derivative"_a)
      .def("withdraw", &TorchKernel::withdraw);
}
