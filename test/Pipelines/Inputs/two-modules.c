// Calls each entry of two modules that are linked in, with the input 1.

#include "disc-ral-c/runtime.h"

#include <stdio.h>
#include <stdlib.h>

extern const disc_ral_module_descriptor_t first_disc_ral_module;
extern const disc_ral_module_descriptor_t second_one_disc_ral_module;

static void check(disc_ral_error_t *error) {
  if (!error)
    return;
  fprintf(stderr, "%s\n", disc_ral_error_message(error));
  exit(1);
}

static void run(disc_ral_context_t *context,
                const disc_ral_module_descriptor_t *descriptor) {
  const char *names[] = {"main", "exp", "erf"};
  double one = 1;
  disc_ral_value_t input = {.struct_size = sizeof input,
                            .element = DISC_RAL_F64,
                            .rank = DISC_RAL_SCALAR,
                            .data = &one};
  disc_ral_module_t *module;
  disc_ral_execution_t *execution;
  check(disc_ral_module_load_linked(context, descriptor, &module));
  check(disc_ral_execution_create(module, &execution));
  for (int i = 0; i < 3; ++i) {
    uint32_t entry;
    check(disc_ral_module_find_entry(module, names[i], &entry));
    check(disc_ral_execution_run(execution, entry, &input, 1));
    const double *result =
        disc_ral_result_value(disc_ral_execution_result(execution, 0))->data;
    printf("%s %g ", names[i], *result);
  }
  printf("\n");
  disc_ral_execution_destroy(execution);
  disc_ral_module_release(module);
}

int main(void) {
  disc_ral_context_t *context;
  check(disc_ral_context_create(NULL, &context));
  run(context, &first_disc_ral_module);
  run(context, &second_one_disc_ral_module);
  disc_ral_context_release(context);
  return 0;
}
