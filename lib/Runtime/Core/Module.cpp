//===- Module.cpp - A loaded module ---------------------------------------===//

#include "Core/Module.h"
#include "Core/Builtins.h"
#include "Core/Descriptor.h"
#include "Core/Error.h"
#include "Core/Features.h"

#include <algorithm>
#include <cstring>

using namespace disc_ral::runtime;

Module::Module(Context &context, const std::string &path, WeightsOptions wanted)
    : context(Ref<Context>::share(context)),
      bundle(std::in_place, path, context.getScope()),
      exported(&bundle->getDescriptor()) {
  load(path.c_str(), wanted);
}

Module::Module(Context &context, const disc_ral_module_descriptor_t &linked,
               WeightsOptions wanted)
    : context(Ref<Context>::share(context)), exported(&linked) {
  load(nullptr, wanted);
}

static int32_t callUnimported(disc_ral_execution_t *execution, void *,
                              void **) {
  return disc_ral_execution_fail(
      execution, "the code called a name that its device does not import");
}

/// Our code claims no more than an element's alignment, and for such a load,
/// these CPUs have only instructions that take any address. Of a handler or an
/// external function, nothing is known.
static bool canReadAnyAddress(const disc_ral_module_descriptor_t &descriptor,
                              const disc_ral_device_code_t &code) {
#if defined(__x86_64__) || defined(__aarch64__)
  if (code.device != DISC_RAL_DEVICE_CPU || descriptor.num_externals != 0)
    return false;
  for (const disc_ral_import_t &import :
       StructArray(code.imports, code.num_imports))
    if (std::optional<CallName> name = CallName::parse(import.name);
        !name || !findBuiltin(*name))
      return false;
  return true;
#else
  return false;
#endif
}

void Module::load(const char *path, WeightsOptions wanted) {
  std::string subject = path ? concat("'", path, "'") : "the linked module";
  descriptor = unpackDescriptor(*exported, unpacked, subject);
  checkDescriptor(*descriptor, subject);
  checkFeatures(*descriptor, subject);
  if (bundle)
    bundle->checkExternals(*descriptor);
  if (const disc_ral_weights_t *expected =
          laterField(*descriptor, &disc_ral_module_descriptor_t::weights))
    weights.emplace(
        wanted.path
            ? wanted.path
            : findWeights(*expected, path ? path : findFileOf(exported)),
        *expected, wanted.skipsCheck);
  else if (wanted.path)
    throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, subject,
               " has no weights file, but '", wanted.path, "' was given");
  loadOnSomeDevice(subject);
  if (code->device == DISC_RAL_DEVICE_CPU)
    level = chooseLevel(*descriptor);
  resolveImports(subject);
  readsAnyAddress = canReadAnyAddress(*descriptor, *code);
  copyGlobals(home);
}

void Module::resolveImports(const std::string &subject) {
  // The context destroys a state with the code that made it.
  if (bundle && bundle->needs("disc_ral_context_state"))
    context->getState(
        concat("disc-ral bundle ", reinterpret_cast<uintptr_t>(exported))
            .c_str(),
        [](void *loaded) -> void * {
          return new Bundle(*static_cast<Bundle *>(loaded));
        },
        &*bundle, [](void *kept) { delete static_cast<Bundle *>(kept); });
  if (auto initialise = laterField(
          *descriptor, &disc_ral_module_descriptor_t::register_handlers))
    linkedHandlers.collect(initialise, context.get(), subject);

  slots.assign(descriptor->num_names, {callUnimported, nullptr});
  for (const disc_ral_import_t &import :
       StructArray(code->imports, code->num_imports)) {
    if (const disc_ral_slot_t *linked = linkedHandlers.find(import.name))
      slots[import.index] = *linked;
    else if (!(laterField(import, &disc_ral_import_t::flags) &
               DISC_RAL_IMPORT_LINKED))
      slots[import.index] = context->resolve(import.name, import.location);
    else if (laterField(import, &disc_ral_import_t::flags) &
             DISC_RAL_IMPORT_HAS_DATA)
      throwErrorAt(DISC_RAL_ERROR_NOT_FOUND, import.location,
                   "the linked library did not register '", import.name, "'");
  }
}

const char *Module::getCpu() const {
  const char *cpu =
      level ? level->cpu
            : laterField(*descriptor, &disc_ral_module_descriptor_t::cpu);
  return cpu ? cpu : "";
}

void Module::loadOn(const disc_ral_device_code_t &deviceCode) {
  Device &device = context->getDevice(deviceCode.device);
  home.kernels = device.load(deviceCode);
  home.ordinal = device.getOrdinal();
  code = &deviceCode;
}

void Module::loadOnSomeDevice(const std::string &subject) {
  const disc_ral_device_code_t *cpu =
      findDeviceCode(*descriptor, DISC_RAL_DEVICE_CPU);
  const disc_ral_device_code_t *cuda =
      findDeviceCode(*descriptor, DISC_RAL_DEVICE_CUDA);
  const char *whyNotCpu =
      descriptor->flags & DISC_RAL_MODULE_PRECOMPILED
          ? "the module cannot run on the CPU: its kernels are precompiled "
            "CUDA binaries, with no bodies to compile for it"
          : "the module has no code for the CPU; compile it with --device cpu";
  int32_t requested = context->getRequestedDevice();

  if (requested == DISC_RAL_DEVICE_CUDA) {
    if (!cuda)
      throwError(DISC_RAL_ERROR_UNAVAILABLE, subject,
                 " has no code for CUDA; compile it with --device cuda");
    return loadOn(*cuda);
  }
  if (requested == DISC_RAL_DEVICE_AUTO && cuda) {
    try {
      if (context->getDevice(DISC_RAL_DEVICE_CUDA).isStandIn())
        throwError(DISC_RAL_ERROR_UNAVAILABLE,
                   "the CUDA driver is the stand-in, which is used only if the "
                   "device 'cuda' is asked for");
      return loadOn(*cuda);
    } catch (Error &error) {
      if (error.code != DISC_RAL_ERROR_UNAVAILABLE)
        throw;
      if (!cpu)
        throwError(error.code, error.message, "\n  and ", whyNotCpu);
    }
  }
  if (!cpu)
    throwError(DISC_RAL_ERROR_UNAVAILABLE, whyNotCpu);
  loadOn(*cpu);
}

void Module::copyGlobals(Residence &residence) const {
  if (code->num_globals == 0)
    return;
  std::vector<Ref<Block>> &globals = residence.globals;
  globals.reserve(code->num_globals);
  std::vector<Input> noInputs;
  std::unique_ptr<Stream> stream = residence.kernels->createStream(nullptr);
  try {
    stream->begin(noInputs, Completion::Wait);
    for (const disc_ral_global_t &global :
         StructArray(code->globals, code->num_globals)) {
      size_t bytes = std::min<uint64_t>(global.bytes, SIZE_MAX);
      globals.push_back(
          stream->allocate(global.memory, bytes, global.alignment));
      char *data = globals.back()->data;
      const void *initial = global.initial;
      if (uint64_t offset =
              laterField(global, &disc_ral_global_t::weights_offset))
        initial = static_cast<const char *>(getWeights()) + offset;
      if (initial) {
        stream->copy(View::ofBytes(data, bytes),
                     View::ofBytes(const_cast<void *>(initial), bytes));
        continue;
      }
      int64_t size = bytes, stride = 1;
      char zero = 0;
      stream->fill({data, 1, 1, &size, &stride}, &zero);
    }
    stream->commit(noInputs);
  } catch (...) {
    stream->end(/*failed=*/true);
    throw;
  }
  stream->end(/*failed=*/false);
}

const Residence &Module::getResidence(int32_t ordinal) {
  if (ordinal == home.ordinal)
    return home;
  std::lock_guard lock(mutex);
  if (auto found = elsewhere.find(ordinal); found != elsewhere.end())
    return found->second;
  Residence residence{ordinal, context->getOtherGpu(ordinal).load(*code), {}};
  copyGlobals(residence);
  return elsewhere.emplace(ordinal, std::move(residence)).first->second;
}

uint32_t Module::findEntry(const char *name) const {
  StructArray<disc_ral_entry_t> entries = getEntries();
  for (uint32_t index = 0; index < entries.size(); ++index)
    if (std::strcmp(entries[index].name, name ? name : "main") == 0)
      return index;
  if (!name && entries.size() == 1)
    return 0;
  if (entries.size() == 0)
    throwError(
        DISC_RAL_ERROR_NOT_FOUND,
        "the module has no entries: it needs a public function with a body");

  constexpr uint32_t maxListed = 20;
  std::string list;
  for (uint32_t index = 0; index < std::min(entries.size(), maxListed); ++index)
    list += concat(index ? ", '" : "'", entries[index].name, "'");
  if (entries.size() > maxListed)
    list += concat(" and ", entries.size() - maxListed, " more");
  throwError(DISC_RAL_ERROR_NOT_FOUND, "the module has no entry '",
             name ? name : "main", "'; choose among ", list);
}
