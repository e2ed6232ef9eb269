//===- Handlers.c - A handler and an external function --------------------===//

#include "disc-ral-c/runtime.h"

int32_t hundred(void) { return 100; }

static int32_t refuse(disc_ral_execution_t *execution, void *userData,
                      void **args) {
  return disc_ral_execution_fail(execution, "refused in C");
}

disc_ral_error_t *disc_ral_register_handlers(disc_ral_context_t *context) {
  disc_ral_error_t *error = disc_ral_context_register_handler(
      context, "refuse___cpu___pvoid___void", refuse, NULL, NULL);
  if (error)
    return error;
  return disc_ral_context_register_handler(
      context, "decline___cpu___pvoid___void", refuse, NULL, NULL);
}
