// Runs the bundle of twice.mlir into an array of its own.

#include "twice.h"

#include <stdio.h>

int main(void) {
  disc_ral_context_t *context = NULL;
  disc_ral_module_t *module = NULL;
  disc_ral_execution_t *execution = NULL;
  disc_ral_error_t *e = disc_ral_context_create(NULL, &context);
  e = e ? e
        : disc_ral_module_load_linked(context, &twice_disc_ral_module, &module);
  e = e ? e : disc_ral_execution_create(module, &execution);

  _Alignas(16) float data[] = {1, 2, 3}, own[3];
  disc_ral_memref_1d_f32_t x = {.data = data, .sizes = {3}};
  disc_ral_memref_1d_f32_t doubled = {.data = own, .sizes = {3}};
  e = e ? e : twice_main_into(execution, x, &doubled);
  if (e)
    fprintf(stderr, "%s\n", disc_ral_error_message(e));
  else
    printf("%g %g %g\n", own[0], own[1], own[2]);
  disc_ral_error_destroy(e);
  disc_ral_execution_destroy(execution);
  disc_ral_module_release(module);
  disc_ral_context_release(context);
  return e != NULL;
}
