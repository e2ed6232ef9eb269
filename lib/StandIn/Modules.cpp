//===- Modules.cpp - Modules and their functions --------------------------===//

#include "State.h"

#include <fstream>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace standin;

CUresult cuModuleLoadDataEx(CUmodule *module, const void *data,
                            unsigned numOptions, CUjit_option *options,
                            void **values) {
  return serve(__func__, Needs::Context, [&] {
    checkSafeInCapture();
    char *log = nullptr;
    size_t logSize = 0;
    for (unsigned index = 0; index < numOptions; ++index) {
      if (options[index] == CU_JIT_ERROR_LOG_BUFFER)
        log = static_cast<char *>(values[index]);
      else if (options[index] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
        logSize = reinterpret_cast<uintptr_t>(values[index]);
    }
    if (!data || !log != !logSize)
      violate(CUDA_ERROR_INVALID_VALUE,
              "the image is null, or the log lacks a buffer or a size");
    std::string reason;
    try {
      *module = &getState().modules.emplace_back(CUmod_st{
          getCurrentContext(), readImage(data, getState().arch, reason), {}});
    } catch (const Refusal &) {
      if (log)
        std::snprintf(log, logSize, "%s", reason.c_str());
      throw;
    }
  });
}

void disc_ral_standin_attach_ptx(CUmodule module, const char *ptx) {
  std::lock_guard lock(getState().mutex);
  std::string reason;
  try {
    if (!module->code.module)
      module->code.addPtx(ptx, reason);
  } catch (const Refusal &) {
    recordProblem(reason);
  }
}

CUresult cuModuleUnload(CUmodule module) {
  return serve(__func__, Needs::ContextToRelease, [&] {
    auto found = findHandle(getState().modules, module, "module");
    for (const CUstream_st &stream : getState().streams)
      for (const Operation &operation : stream.queue->operations)
        if (operation.module == module)
          violate(CUDA_ERROR_INVALID_VALUE,
                  "a launch from the module is still queued");
    getState().modules.erase(found);
  });
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module,
                             const char *name) {
  return serve(__func__, Needs::Context, [&] {
    const Code &code = findHandle(getState().modules, module, "module")->code;
    std::optional<ptx::Kernel> kernel;
    if (code.module)
      kernel = ptx::link(code.module, name);
    // ptxas leaves out the shared variables that are of no use.
    if (code.kernels && code.kernels->count(name)) {
      const ptx::Signature &assembled = code.kernels->at(name).signature;
      if (!kernel)
        kernel = {assembled, nullptr};
      kernel->signature.staticShared = assembled.staticShared;
    }
    if (!kernel)
      throw Refusal{CUDA_ERROR_NOT_FOUND};
    size_t shared = kernel->signature.staticShared;
    if (shared > defaultSharedBytes)
      throw Refusal{CUDA_ERROR_INVALID_PTX};
    *function = &module->functions
                     .emplace(name, CUfunc_st{module, name, *kernel,
                                              defaultSharedBytes - shared})
                     .first->second;
  });
}

/// Does what a driver does with PTX. Returns nothing without a ptxas.
static std::map<std::string, Assembled> assemble(const Code &code) {
  int input = memfd_create("ptx", MFD_CLOEXEC),
      output = memfd_create("cubin", MFD_CLOEXEC);
  auto getPath = [](int file) {
    return join("/proc/", getpid(), "/fd/", file);
  };
  std::ofstream(getPath(input)) << code.text;
  ptx::Target target = ptx::getTarget(*code.module);
  std::string words[] = {
      "ptxas",
      "-w",
      join("-arch=sm_", getState().arch, target.suffix == 'a' ? "a" : ""),
      getPath(input),
      "-o",
      getPath(output)};
  std::vector<char *> command;
  for (std::string &word : words)
    command.push_back(word.data());
  command.push_back(nullptr);
  pid_t child = 0;
  if (!posix_spawnp(&child, command[0], nullptr, nullptr, command.data(),
                    environ))
    waitpid(child, nullptr, 0);
  std::string cubin = join(std::ifstream(getPath(output)).rdbuf());
  close(input);
  close(output);
  return cubin.empty() ? std::map<std::string, Assembled>() : readCubin(cubin);
}

size_t standin::findMaxThreads(CUfunction function) {
  Code &code = function->module->code;
  if (!code.kernels)
    code.kernels = assemble(code);
  auto found = code.kernels->find(function->symbol);
  unsigned registers =
      found == code.kernels->end() ? 0 : found->second.registers;
  // Each of four schedulers has 512 registers a lane, and deals them in eights.
  return std::min(4 * 32 * (64 / std::max((registers + 7) / 8, 1u)), 1024u);
}

void standin::checkFunction(CUfunction function) {
  for (const CUmod_st &module : getState().modules)
    for (const auto &known : module.functions)
      if (&known.second == function && module.context == getCurrentContext())
        return;
  violate(CUDA_ERROR_INVALID_HANDLE,
          "the current context has no such function");
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute,
                            CUfunction function) {
  return serve(__func__, Needs::Context, [&] {
    checkFunction(function);
    if (attribute == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)
      *value = function->kernel.signature.staticShared;
    else if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
      *value = function->maxDynamicShared;
    else
      violate(CUDA_ERROR_INVALID_VALUE, "the stand-in lacks attribute ",
              int(attribute));
  });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute,
                            int value) {
  return serve(__func__, Needs::Context, [&] {
    checkFunction(function);
    if (attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) {
      function->allowsLargeClusters = value != 0;
      return;
    }
    if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
      violate(CUDA_ERROR_INVALID_VALUE, "the stand-in cannot set attribute ",
              int(attribute));
    if (value < 0 ||
        value + function->kernel.signature.staticShared > getOptInSharedBytes())
      violate(CUDA_ERROR_INVALID_VALUE, value,
              " bytes of dynamic shared memory are too many");
    function->maxDynamicShared = value;
  });
}

extern "C" CUresult cuFuncGetParamInfo(CUfunction function, size_t index,
                                       size_t *offset, size_t *size) {
  return serve(__func__, Needs::Context, [&] {
    checkFunction(function);
    const auto &parameters = function->kernel.signature.parameters;
    if (index >= parameters.size())
      throw Refusal{CUDA_ERROR_INVALID_VALUE};
    *offset = parameters[index].offset;
    if (size)
      *size = parameters[index].size;
  });
}
