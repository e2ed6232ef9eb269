// A handler that takes its factor as user data.

#include "disc-ral-c/runtime.h"

#include <stdlib.h>

static int32_t twice(disc_ral_execution_t *execution, void *data, void **args) {
  *(int64_t *)args[2] = *(int64_t *)args[1] * *(int64_t *)data;
  return 0;
}

disc_ral_error_t *disc_ral_register_handlers(disc_ral_context_t *context) {
  int64_t *factor = malloc(sizeof *factor);
  *factor = 2;
  return disc_ral_context_register_handler(
      context, "twice___cpu___pvoid_i64___i64", twice, factor, free);
}
