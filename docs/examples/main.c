// Calls the bundle that `disc-compile sum.mlir` makes.

#include "sum.h"

#include <stdio.h>

int main(void) {
  disc_ral_context_t *context = NULL;
  disc_ral_module_t *module = NULL;
  disc_ral_execution_t *execution = NULL;
  float data[] = {1, 2, 3, 4, 5}, total = 0;
  disc_ral_memref_1d_f32_t input = {.data = data, .sizes = {5}};

  disc_ral_error_t *e = disc_ral_context_create(NULL, &context);
  e = e ? e
        : disc_ral_module_load_linked(context, &sum_disc_ral_module, &module);
  e = e ? e : disc_ral_execution_create(module, &execution);
  e = e ? e : sum_main(execution, input, &total);
  if (e)
    fprintf(stderr, "%s\n", disc_ral_error_message(e));
  else
    printf("%g\n", total);
  disc_ral_error_destroy(e);
  disc_ral_execution_destroy(execution);
  disc_ral_module_release(module);
  disc_ral_context_release(context);
  return e != NULL;
}
