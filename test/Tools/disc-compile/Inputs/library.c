// Handlers in C, registered from a table, and an external function.

#include "disc-ral-c/runtime.h"

#include <stdlib.h>
#include <string.h>

static int32_t apply(disc_ral_execution_t *execution, void *data, void **args) {
  int64_t value = *(int64_t *)args[1];
  const char *config = *(const char **)args[2];
  if (value < 0)
    return disc_ral_execution_fail(execution, "a negative value");
  *(int64_t *)args[3] =
      strcmp(config, "square") == 0 ? value * value : value + 987654;
  return 0;
}

static int32_t unused(disc_ral_execution_t *execution, void *data,
                      void **args) {
  return disc_ral_execution_fail(execution, "text of an unused handler");
}

static int32_t count(disc_ral_execution_t *execution, void *data, void **args) {
  *(int64_t *)args[1] = ++*(int64_t *)data;
  return 0;
}

int64_t negate(int64_t value) { return -value; }

static disc_ral_error_t *registerTable(disc_ral_context_t *context) {
  static const struct {
    const char *name;
    disc_ral_handler_fn function;
  } table[] = {{"unused___cpu___pvoid___void", unused},
               {"apply______pvoid_i64_pvoid___i64", apply}};
  disc_ral_error_t *error = NULL;
  for (size_t i = 0; !error && i < sizeof(table) / sizeof(table[0]); ++i)
    error = disc_ral_context_register_handler(context, table[i].name,
                                              table[i].function, NULL, NULL);
  return error;
}

disc_ral_error_t *disc_ral_register_handlers(disc_ral_context_t *context) {
  disc_ral_error_t *error = registerTable(context);
  return error ? error
               : disc_ral_context_register_handler(
                     context, "count___cpu___pvoid___i64", count,
                     calloc(1, sizeof(int64_t)), free);
}
