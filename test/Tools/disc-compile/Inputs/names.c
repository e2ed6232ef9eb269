// Calls each form of a function of names.mlir. It is C and C++ alike.

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#ifndef __cplusplus
#include <complex.h>
#endif

#include "names.h"

static void check(disc_ral_error_t *error) {
  if (error)
    printf("error: %s\n", disc_ral_error_message(error));
  disc_ral_error_destroy(error);
}

int main(void) {
  disc_ral_context_t *context = NULL;
  disc_ral_module_t *module = NULL;
  disc_ral_execution_t *run = NULL;
  check(disc_ral_context_create(NULL, &context));
  check(disc_ral_module_load_linked(context, &names_disc_ral_module, &module));
  check(disc_ral_execution_create(module, &run));
  for (uint32_t entry = 0; entry < 4; ++entry) {
    const disc_ral_entry_t *found = disc_ral_module_entry(module, entry);
    printf("%s:", found->name);
    for (uint32_t i = 0; i <= found->num_inputs + found->num_results; ++i) {
      const char *name = disc_ral_entry_value_name(found, i);
      printf(" %.3s", name ? name : "-");
    }
    printf("\n");
  }

  float data[] = {1, 2}, own[] = {0, 0, 0}, scalar = 0;
  disc_ral_memref_1d_f32_t x = {data, {2}, {0}, NULL, 0}, result = x;
  disc_ral_memref_1d_f32_t into = {own, {2}, {2}, NULL, 0};
  check(names_f_enqueue_2(run, x, 0, 0, 5, &result, &scalar, NULL));
  check(disc_ral_execution_wait(run));
  printf("%g %g %g\n", result.data[0], result.data[1], scalar);
  check(names_f_into(run, x, 0, 0, 6, &into, &scalar, NULL));
  printf("%g %g %g %g\n", own[0], own[1], own[2], scalar);
  check(names_f_enqueue_into(run, x, 0, 0, 6, NULL, NULL, &into));
  printf("%g %g %g\n", own[0], own[1], own[2]);
  into.sizes[0] = 1;
  check(names_f_into(run, x, 0, 0, 6, NULL, NULL, &into));
  int32_t seven = 0;
  check(names_f_enqueue(run, &seven));
  printf("%d\n", seven);

  disc_ral_execution_destroy(run);
  disc_ral_module_release(module);
  disc_ral_context_release(context);
  return 0;
}
