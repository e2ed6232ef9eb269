//===- Context.cpp - Devices, memory and handlers -------------------------===//

#include "Core/Context.h"
#include "Core/Builtins.h"
#include "Core/CallName.h"
#include "Core/Error.h"

#include <dlfcn.h>

using namespace disc_ral::runtime;

static constexpr int32_t maxThreads = 4096;

Context::Context(const disc_ral_context_options_t &options)
    : requestedDevice(options.device), deviceOrdinal(options.device_ordinal),
      cudaContext(options.cuda_context),
      printer(options.print, options.print_user_data) {
  if (requestedDevice < DISC_RAL_DEVICE_AUTO ||
      requestedDevice > DISC_RAL_DEVICE_CUDA)
    throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, "unknown device ",
               requestedDevice);
  if (deviceOrdinal < 0)
    throwError(DISC_RAL_ERROR_INVALID_ARGUMENT,
               "the device ordinal is negative: ", deviceOrdinal);
  if (options.threads < 0 || options.threads > maxThreads)
    throwError(DISC_RAL_ERROR_INVALID_ARGUMENT,
               "the thread count must be at most ", maxThreads,
               " and not negative, but is ", options.threads);
  if (const disc_ral_allocator_t *given = options.allocator) {
    if (given->struct_size < sizeof(allocator) || !given->allocate ||
        !given->deallocate)
      throwError(DISC_RAL_ERROR_INVALID_ARGUMENT,
                 "an allocator needs its struct_size, allocate and deallocate");
    allocator = *given;
  }
  hostPool = BlockPool::createForHost(allocator);
  cpu = createCpuDevice(options.threads, *hostPool, printer);
  vendorLibraries.emplace(*this, options.threads);
  if (requestedDevice == DISC_RAL_DEVICE_CUDA)
    getDevice(DISC_RAL_DEVICE_CUDA);
}

Context::~Context() {
  // Before the devices that the state may use, and the libraries with its code.
  for (auto cleanup = cleanups.rbegin(); cleanup != cleanups.rend(); ++cleanup)
    if (cleanup->destroy)
      cleanup->destroy(cleanup->data);
  vendorLibraries.reset();
  hostPool->close();
}

Device &Context::getDevice(int32_t kind) {
  if (kind == DISC_RAL_DEVICE_CPU)
    return *cpu;
  std::lock_guard lock(cudaMutex);
  if (!cuda)
    cuda = openCudaDevice(deviceOrdinal, cudaContext, *hostPool, printer,
                          allocator);
  return *cuda;
}

Device &Context::getOtherGpu(int32_t ordinal) {
  if (cudaContext)
    throwError(DISC_RAL_ERROR_FAILED, "cannot switch to GPU ", ordinal,
               ": the caller supplied the CUDA context");
  std::lock_guard lock(cudaMutex);
  auto found = otherGpus.find(ordinal);
  if (found == otherGpus.end())
    found = otherGpus
                .emplace(ordinal, openCudaDevice(ordinal, nullptr, *hostPool,
                                                 printer, allocator))
                .first;
  return *found->second;
}

void Context::trim() {
  hostPool->trim();
  std::lock_guard lock(cudaMutex);
  if (cuda)
    cuda->trim();
  for (const auto &gpu : otherGpus)
    gpu.second->trim();
}

static CallName parseName(std::string_view name, const char *location) {
  if (std::optional<CallName> parts = CallName::parse(name))
    return *parts;
  throwErrorAt(DISC_RAL_ERROR_INVALID_ARGUMENT, location, "'", name,
               "' is not of the form target___device___inputs___outputs");
}

void Context::registerHandler(std::string_view name, disc_ral_slot_t handler,
                              void (*destroy)(void *)) {
  CallName parts = parseName(name, nullptr);
  if (findBuiltin(parts))
    throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, "'", name,
               "' is a built-in call");
  std::lock_guard lock(mutex);
  cleanups.reserve(cleanups.size() + 1);
  if (!handlers.emplace(parts.canonical(), Handler{handler, initialising})
           .second)
    throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, "'", name,
               "' has a handler already");
  cleanups.push_back({destroy, handler.user_data});
}

void Context::initialise(void *library, const std::string &path) {
  void *symbol = dlsym(library, "disc_ral_register_handlers");
  if (!symbol)
    return;
  void *outer = std::exchange(initialising, library);
  std::unique_ptr<disc_ral_error_t, decltype(&disc_ral_error_destroy)> error(
      nullptr, disc_ral_error_destroy);
  if (disc_ral_error_t *thrown = catchErrors([&] {
        error.reset(reinterpret_cast<decltype(&disc_ral_register_handlers)>(
            symbol)(this));
      }))
    error.reset(thrown);
  initialising = outer;
  if (!error)
    return;
  for (auto next = handlers.begin(); next != handlers.end();)
    next = next->second.library == library ? handlers.erase(next)
                                           : std::next(next);
  throwError(disc_ral_error_code(error.get()),
             "cannot register the handlers of '", path,
             "': ", disc_ral_error_message(error.get()));
}

void Context::loadLibrary(const std::string &path) {
  ScopedLibrary library = openLibrary(path, getScope());
  void *handle = library.handle.get();
  std::lock_guard lock(mutex);
  if (initialised[handle])
    return;
  // Kept even if it fails below, since it may have left a state or user data.
  libraries.push_back(std::move(library));
  initialise(handle, path);
  initialised[handle] = true;
}

Scope Context::getScope() {
  std::lock_guard lock(mutex);
  Scope scope;
  for (const ScopedLibrary &library : libraries)
    scope.push_back(library.getName());
  return scope;
}

void *Context::getState(const char *key, void *(*create)(void *),
                        void *argument, void (*destroy)(void *)) {
  std::lock_guard lock(mutex);
  auto found = states.find(std::string_view(key));
  if (found == states.end())
    found = states.emplace(key, nullptr).first;
  void *&state = found->second;
  if (state)
    return state;
  void *made = create(argument);
  if (!made)
    return nullptr;
  try {
    cleanups.push_back({destroy, made});
  } catch (...) {
    if (destroy)
      destroy(made);
    throw;
  }
  return state = made;
}

disc_ral_slot_t Context::resolve(std::string_view name, const char *location) {
  CallName parts = parseName(name, location);
  if (std::optional<disc_ral_slot_t> builtin = findBuiltin(parts))
    return *builtin;

  std::lock_guard lock(mutex);
  auto found = handlers.find(parts.canonical());
  if (found != handlers.end())
    return found->second.slot;

  if (std::optional<disc_ral_slot_t> slot =
          vendorLibraries->find(name, location))
    return *slot;

  std::vector<std::string_view> names;
  names.reserve(handlers.size());
  for (const auto &handler : handlers)
    names.emplace_back(handler.first);
  std::string hint = names.empty() ? "; none is registered" : "";
  for (std::string_view miss : findNearMisses(parts, names))
    hint += concat("\n  near miss: '", miss, "'");
  throwErrorAt(DISC_RAL_ERROR_NOT_FOUND, location, "no handler for '", name,
               "'", hint);
}
