// Passes a matrix at each address within a float to the entries of
// addresses.mlir. The arguments are a bundle and a device's number.

#include "disc-ral-c/runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { order = 37, count = order * order };

static int report(const char *what, disc_ral_error_t *error) {
  if (error)
    printf("%s: %s\n", what, disc_ral_error_message(error));
  disc_ral_error_destroy(error);
  return error == NULL;
}

int main(int argc, char **argv) {
  disc_ral_context_options_t options = {sizeof options};
  options.device = atoi(argv[2]);
  disc_ral_context_t *context = NULL;
  disc_ral_module_t *module = NULL;
  disc_ral_execution_t *run = NULL;
  if (!report("context", disc_ral_context_create(&options, &context)) ||
      !report("load", disc_ral_module_load(context, argv[1], &module)) ||
      !report("execution", disc_ral_execution_create(module, &run)))
    return 1;

  static float x[count], expected[count], moved[count + 1];
  for (int i = 0; i < count; ++i)
    expected[i] = x[i] = i % 11 - 4;
  for (int i = 0; i < count; ++i)
    for (int k = 0; k < order; ++k)
      expected[i] += x[i / order * order + k] * x[k * order + i % order];

  int64_t sizes[] = {order, order};
  disc_ral_value_t inputs[2] = {{sizeof inputs[0], DISC_RAL_F32, 2}};
  inputs[0].sizes = sizes;
  for (int skew = 0; skew < 4; ++skew) {
    inputs[0].data = memcpy((char *)moved + skew, x, sizeof x);
    inputs[1] = inputs[0];
    if (!report("square", disc_ral_execution_run(run, 0, inputs, 2)))
      continue;
    const float *result =
        disc_ral_result_value(disc_ral_execution_result(run, 0))->data;
    int wrong = 0;
    for (int i = 0; i < count; ++i)
      wrong += result[i] != expected[i];
    printf("square: %d wrong at %d\n", wrong, skew);
  }
  report("first", disc_ral_execution_run(run, 1, inputs, 1));
  report("clear", disc_ral_execution_run(run, 2, inputs, 1));

  disc_ral_execution_destroy(run);
  disc_ral_module_release(module);
  disc_ral_context_release(context);
  return 0;
}
