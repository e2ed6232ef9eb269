//===- Bundle.c - A bundle written by hand --------------------------------===//
//
// Its `main` adds STEP to a global and returns that global.
//
//===----------------------------------------------------------------------===//

#include "disc-ral-c/module.h"

int32_t hundred(void);

static const char names[] =
    "\0\0\0\0ral_send_output___cpu___pvoid_i64_m0di32___void";
static int32_t total;

static int32_t enter(disc_ral_execution_t *execution) {
  total += STEP;
  int64_t zero = 0;
  int32_t *data = &total;
  void *args[] = {&execution, &zero, &data, &data, &zero};
  const disc_ral_slot_t *slot = ((disc_ral_execution_head_t *)execution)->slots;
  return slot->function(execution, slot->user_data, args);
}

static const disc_ral_type_t result = {.struct_size = sizeof(result),
                                       .element = DISC_RAL_I32,
                                       .text = "memref<i32>"};
static const disc_ral_entry_t entry = {.struct_size = sizeof(entry),
                                       .num_results = 1,
                                       .name = "main",
                                       .types = &result,
                                       .function = enter};
static const disc_ral_import_t import = {sizeof(import), 0, names + 4, NULL};
static const disc_ral_import_t external = {sizeof(external), 0, "hundred",
                                           "bundle.mlir:4:2"};
static const disc_ral_device_code_t code = {.struct_size = sizeof(code),
                                            .device = DISC_RAL_DEVICE_CPU,
                                            .num_entries = 1,
                                            .num_imports = 1,
                                            .entries = &entry,
                                            .imports = &import};

const disc_ral_module_descriptor_t counter_disc_ral_module = {
    .struct_size = sizeof(disc_ral_module_descriptor_t),
    .magic = DISC_RAL_MODULE_MAGIC,
    .abi_version = DISC_RAL_ABI_VERSION,
    .num_devices = 1,
    .num_externals = 1,
    .num_names = 1,
    .names_bytes = sizeof(names),
    .names = names,
    .devices = &code,
    .externals = &external};
