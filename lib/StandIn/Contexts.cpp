//===- Contexts.cpp - Devices, contexts and error names -------------------===//

#include "State.h"

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <set>

using namespace standin;

namespace {
struct ErrorText {
  CUresult result;
  const char *name;
  const char *text;
};
} // namespace

#define ERROR_TEXT(name, text) {name, #name, text}
static constexpr ErrorText errorTexts[] = {
    ERROR_TEXT(CUDA_SUCCESS, "success"),
    ERROR_TEXT(CUDA_ERROR_ASSERT, "a kernel's assertion failed"),
    ERROR_TEXT(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED,
               "the range is registered already"),
    ERROR_TEXT(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED,
               "the range is not registered"),
    ERROR_TEXT(CUDA_ERROR_ILLEGAL_ADDRESS, "a kernel used a bad address"),
    ERROR_TEXT(CUDA_ERROR_ILLEGAL_INSTRUCTION,
               "a kernel has a bad instruction"),
    ERROR_TEXT(CUDA_ERROR_HARDWARE_STACK_ERROR, "a kernel's stack overflowed"),
    ERROR_TEXT(CUDA_ERROR_LAUNCH_FAILED, "a kernel failed"),
    ERROR_TEXT(CUDA_ERROR_MISALIGNED_ADDRESS,
               "a kernel used a misaligned address"),
    ERROR_TEXT(CUDA_ERROR_INVALID_CONTEXT, "the context is not valid"),
    ERROR_TEXT(CUDA_ERROR_INVALID_DEVICE, "there is no such device"),
    ERROR_TEXT(CUDA_ERROR_INVALID_HANDLE, "a handle is not valid"),
    ERROR_TEXT(CUDA_ERROR_INVALID_IMAGE, "the image is not valid"),
    ERROR_TEXT(CUDA_ERROR_INVALID_PTX, "the PTX does not compile"),
    ERROR_TEXT(CUDA_ERROR_INVALID_VALUE, "an argument is not valid"),
    ERROR_TEXT(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,
               "the launch needs too many resources"),
    ERROR_TEXT(CUDA_ERROR_NOT_FOUND, "there is no such name"),
    ERROR_TEXT(CUDA_ERROR_NOT_INITIALIZED, "the driver is not initialised"),
    ERROR_TEXT(CUDA_ERROR_NOT_SUPPORTED, "this is not supported"),
    ERROR_TEXT(CUDA_ERROR_NO_BINARY_FOR_GPU,
               "the image has no code for this GPU"),
    ERROR_TEXT(CUDA_ERROR_NO_DEVICE, "there is no GPU"),
    ERROR_TEXT(CUDA_ERROR_OUT_OF_MEMORY, "memory ran out"),
    ERROR_TEXT(CUDA_ERROR_CAPTURED_EVENT, "the event was captured"),
    ERROR_TEXT(CUDA_ERROR_INVALID_CLUSTER_SIZE,
               "the cluster size is not valid"),
    ERROR_TEXT(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "the capture is spoilt"),
    ERROR_TEXT(CUDA_ERROR_STREAM_CAPTURE_ISOLATION,
               "a dependency leaves the capture"),
    ERROR_TEXT(CUDA_ERROR_STREAM_CAPTURE_UNJOINED, "a stream was not joined"),
    ERROR_TEXT(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED,
               "the capture began elsewhere"),
    ERROR_TEXT(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "a capture forbids this"),
    ERROR_TEXT(CUDA_ERROR_UNKNOWN, "the cause is unknown"),
    ERROR_TEXT(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "the PTX is too new"),
};
#undef ERROR_TEXT

static CUresult lookUp(CUresult error, const char *ErrorText::*field,
                       const char **out) {
  for (const ErrorText &known : errorTexts) {
    if (known.result == error) {
      *out = known.*field;
      return CUDA_SUCCESS;
    }
  }
  *out = nullptr;
  return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult error, const char **name) {
  return lookUp(error, &ErrorText::name, name);
}

CUresult cuGetErrorString(CUresult error, const char **text) {
  State &state = getState();
  std::lock_guard lock(state.mutex);
  if (error == CUDA_SUCCESS || error != state.faultResult)
    return lookUp(error, &ErrorText::text, text);
  // A caller may keep the text for good.
  static auto *texts = new std::set<std::string>;
  *text = texts->insert(state.faultText).first->c_str();
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags) {
  return serve(__func__, Needs::Nothing, [&] {
    if (flags != 0)
      violate(CUDA_ERROR_INVALID_VALUE, "the flags must be zero");
    if (getState().contexts.empty())
      throw Refusal{CUDA_ERROR_NO_DEVICE};
    installFaultHandler();
    getState().initialised = true;
  });
}

int disc_ral_standin_is_posing() {
  const char *pose = std::getenv("DISC_RAL_STANDIN_POSE");
  return pose && std::string_view(pose) == "1";
}

/// Differs from the ordinal, to catch a caller that confuses the two.
static constexpr CUdevice firstDevice = 100;

static CUctx_st &getPrimaryContext(CUdevice device) {
  if (size_t(device - firstDevice) >= getState().contexts.size())
    violate(CUDA_ERROR_INVALID_DEVICE, "no such device: ", device);
  return getState().contexts[device - firstDevice];
}

CUresult cuDeviceGetCount(int *count) {
  return serve(__func__, Needs::Init,
               [&] { *count = getState().contexts.size(); });
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  return serve(__func__, Needs::Init, [&] {
    getPrimaryContext(firstDevice + ordinal);
    *device = firstDevice + ordinal;
  });
}

size_t standin::getOptInSharedBytes() {
  int arch = getState().arch;
  size_t kibibytes = arch < 80                  ? 64
                     : arch == 80 || arch == 87 ? 163
                     : arch < 90 || arch >= 120 ? 99
                                                : 227;
  return kibibytes * 1024;
}

static int getAttribute(CUdevice_attribute attribute) {
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
    return getState().arch / 10;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
    return getState().arch % 10;
  case CU_DEVICE_ATTRIBUTE_MAX_PITCH:
    return INT_MAX;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
    return getOptInSharedBytes();
  case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
    return getState().hasConcurrentManagedAccess;
  case CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM:
  case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    return 1;
  default:
    violate(CUDA_ERROR_INVALID_VALUE, "the stand-in lacks attribute ",
            int(attribute));
  }
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute,
                              CUdevice device) {
  return serve(__func__, Needs::Init, [&] {
    getPrimaryContext(device);
    *value = getAttribute(attribute);
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  return serve(__func__, Needs::Init, [&] {
    *context = &getPrimaryContext(device);
    ++(*context)->retains;
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return serve(__func__, Needs::InitToRelease, [&] {
    CUctx_st &context = getPrimaryContext(device);
    if (context.retains == 0)
      violate(CUDA_ERROR_INVALID_CONTEXT, "the context is not retained");
    if (--context.retains != 0)
      return;
    releaseLeaks(&context);
    if (std::count(getContextStack().begin(), getContextStack().end(),
                   &context))
      violate(CUDA_ERROR_INVALID_CONTEXT, "the context was left current");
  });
}

template <typename Contexts>
static bool holdsLive(const Contexts &contexts, CUcontext context) {
  return std::any_of(contexts.begin(), contexts.end(),
                     [&](const CUctx_st &known) {
                       return &known == context && known.retains > 0;
                     });
}

#if CUDA_VERSION >= 13000
CUresult cuCtxCreate(CUcontext *context, CUctxCreateParams *, unsigned,
                     CUdevice device) {
#else
CUresult cuCtxCreate(CUcontext *context, unsigned, CUdevice device) {
#endif
  return serve(__func__, Needs::Init, [&] {
    getPrimaryContext(device);
    *context = &getState().createdContexts.emplace_back(CUctx_st{1, device});
    getContextStack().push_back(*context);
  });
}

CUresult cuCtxDestroy(CUcontext context) {
  return serve(__func__, Needs::InitToRelease, [&] {
    if (!holdsLive(getState().createdContexts, context))
      violate(CUDA_ERROR_INVALID_CONTEXT, "no such context was created");
    releaseLeaks(context);
    if (getCurrentContext() == context)
      getContextStack().pop_back();
    getState().createdContexts.remove_if(
        [&](const CUctx_st &known) { return &known == context; });
  });
}

CUresult cuCtxGetDevice(CUdevice *device) {
  return serve(__func__, Needs::Context, [&] {
    *device = getCurrentContext()->device;
    for (size_t index = 0; index < getState().contexts.size(); ++index)
      if (&getState().contexts[index] == getCurrentContext())
        *device = firstDevice + index;
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return serve(__func__, Needs::Init, [&] {
    if (!holdsLive(getState().contexts, context) &&
        !holdsLive(getState().createdContexts, context))
      violate(CUDA_ERROR_INVALID_CONTEXT, "no such context");
    getContextStack().push_back(context);
  });
}

CUresult cuCtxPopCurrent(CUcontext *context) {
  return serve(__func__, Needs::InitToRelease, [&] {
    if (getContextStack().empty())
      violate(CUDA_ERROR_INVALID_CONTEXT, "no context is current");
    if (context)
      *context = getCurrentContext();
    getContextStack().pop_back();
  });
}

CUresult cuCtxGetCurrent(CUcontext *context) {
  return serve(__func__, Needs::Init, [&] { *context = getCurrentContext(); });
}

static size_t &findLimit(CUlimit limit) {
  CUcontext context = getCurrentContext();
  if (limit == CU_LIMIT_STACK_SIZE)
    return context->stackBytes;
  if (limit == CU_LIMIT_PRINTF_FIFO_SIZE)
    return context->printBytes;
  if (limit != CU_LIMIT_MALLOC_HEAP_SIZE)
    violate(CUDA_ERROR_INVALID_VALUE, "the stand-in lacks limit ", int(limit));
  return context->heap->capacity;
}

CUresult cuCtxGetLimit(size_t *value, CUlimit limit) {
  return serve(__func__, Needs::Context, [&] { *value = findLimit(limit); });
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  return serve(__func__, Needs::Context, [&] {
    checkSafeInCapture();
    constexpr size_t maxStackBytes = 512 << 10;
    CUcontext context = getCurrentContext();
    if (limit == CU_LIMIT_STACK_SIZE         ? value > maxStackBytes
        : limit == CU_LIMIT_PRINTF_FIFO_SIZE ? context->hasPrinted
                                             : context->hasAllocated)
      throw Refusal{CUDA_ERROR_INVALID_VALUE};
    findLimit(limit) = value;
  });
}
