// Prints the CPU whose kernels a load of the bundle picks.

#include "disc-ral-c/runtime.h"

#include <stdio.h>

int main(int argc, char **argv) {
  disc_ral_context_t *context = NULL;
  disc_ral_module_t *module = NULL;
  disc_ral_error_t *e = disc_ral_context_create(NULL, &context);
  e = e ? e : disc_ral_module_load(context, argv[1], &module);
  puts(e ? disc_ral_error_message(e) : disc_ral_module_cpu(module));
  return e != NULL;
}
