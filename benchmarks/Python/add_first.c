//===- add_first.c - The trivial entry, for apache-tvm-ffi ----------------===//
//
// Written against the bare C ABI, which is that library's fastest form.
//
//===----------------------------------------------------------------------===//

#include <tvm/ffi/c_api.h>

static float *dataOf(const TVMFFIAny *argument) {
  const DLTensor *tensor = argument->v_ptr;
  if (argument->type_index == kTVMFFITensor)
    tensor = (const DLTensor *)((char *)argument->v_obj + sizeof(TVMFFIObject));
  return tensor->data;
}

TVM_FFI_DLL_EXPORT int __tvm_ffi_add_first(void *handle,
                                           const TVMFFIAny *arguments,
                                           int32_t count, TVMFFIAny *result) {
  *dataOf(&arguments[2]) = *dataOf(&arguments[0]) + *dataOf(&arguments[1]);
  return 0;
}
