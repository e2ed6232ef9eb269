#include FIRST
#include SECOND

#include <stdio.h>
#include <stdlib.h>

static void check(disc_ral_error_t *error) {
  if (!error)
    return;
  fprintf(stderr, "%s\n", disc_ral_error_message(error));
  exit(1);
}

static void run(disc_ral_context_t *context,
                const disc_ral_module_descriptor_t *descriptor) {
  disc_ral_module_t *module;
  disc_ral_execution_t *execution;
  uint32_t entry;
  check(disc_ral_module_load_linked(context, descriptor, &module));
  check(disc_ral_module_find_entry(module, "main", &entry));
  check(disc_ral_execution_create(module, &execution));
  check(disc_ral_execution_run(execution, entry, NULL, 0));
  const float *result =
      disc_ral_result_value(disc_ral_execution_result(execution, 0))->data;
  printf("last element %g\n", result[3]);
  disc_ral_execution_destroy(execution);
  disc_ral_module_release(module);
}

int main(void) {
  disc_ral_context_t *context;
  check(disc_ral_context_create(NULL, &context));
  run(context, &first_disc_ral_module);
  run(context, &second_disc_ral_module);
  disc_ral_context_release(context);
  return 0;
}
