//===- Caller.c - A bundle that calls the handler TARGET ------------------===//
//
// Two of these whose targets are equally long have everything at the same
// offsets. `main` calls once by the name table, and once by another string.
//
//===----------------------------------------------------------------------===//

#include "disc-ral-c/runtime.h"

#define NAME TARGET "___cpu___pvoid___void"
static const char names[] = "\0\0\0\0" NAME;
static char outsideTable[] = NAME;

static int32_t enter(disc_ral_execution_t *execution) {
  void *pack[] = {NULL, &execution};
  return disc_ral_call(execution, names + 4, pack + 1) ||
         disc_ral_call(execution, outsideTable, pack + 1);
}

static const disc_ral_entry_t entry = {
    .struct_size = sizeof(entry), .name = "main", .function = enter};
static const disc_ral_import_t import = {sizeof(import), 0, names + 4, NULL};
static const disc_ral_device_code_t code = {.struct_size = sizeof(code),
                                            .device = DISC_RAL_DEVICE_CPU,
                                            .num_entries = 1,
                                            .num_imports = 1,
                                            .entries = &entry,
                                            .imports = &import};

const disc_ral_module_descriptor_t disc_ral_module = {
    .struct_size = sizeof(disc_ral_module_descriptor_t),
    .magic = DISC_RAL_MODULE_MAGIC,
    .abi_version = DISC_RAL_ABI_VERSION,
    .num_devices = 1,
    .num_names = 1,
    .names_bytes = sizeof(names),
    .names = names,
    .devices = &code};
