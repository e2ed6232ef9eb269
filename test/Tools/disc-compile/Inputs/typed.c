// Calls each typed function of types.mlir's bundle. It is C and C++ alike.

#include "types.h"

#include <stdio.h>

static void check(disc_ral_error_t *error) {
  if (error)
    printf("error: %s\n", disc_ral_error_message(error));
  disc_ral_error_destroy(error);
}

int main(int argc, char **argv) {
  disc_ral_context_t *context = NULL;
  disc_ral_module_t *module = NULL;
  disc_ral_execution_t *run = NULL;
  check(disc_ral_context_create(NULL, &context));
  check(argc > 1 ? disc_ral_module_load(context, argv[1], &module)
                 : disc_ral_module_load_linked(context, &types_disc_ral_module,
                                               &module));
  check(disc_ral_execution_create(module, &run));

  bool flag = true;
  int64_t index = 0;
  uint8_t byte = 0;
  uint16_t half = 0;
  check(types_scalars(run, true, 5000000000, 200, 0.5, 0x3c00, &flag, &index,
                      &byte, NULL, &half));
  printf("%d %lld %d %x\n", flag, (long long)index, byte, half);

  // Every other column, and then the result itself as the next input.
  int32_t data[] = {1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0};
  disc_ral_memref_2d_i32_t array = {data, {2, 3}, {6, 2}, NULL, 0};
  for (int turn = 0; turn < 2; ++turn) {
    check(types_transpose(run, array, &array));
    printf("%dx%d", (int)array.sizes[0], (int)array.sizes[1]);
    for (int i = 0; i < 6; ++i)
      printf(" %d", array.data[i]);
    printf("\n");
  }

  int64_t first = 0;
  int32_t second = 0, third = 0;
  disc_ral_memref_0d_i64_t cell = {&first, NULL, 0};
  check(types_a_b_2(run, cell));
  check(types_a_b(run, &second));
  check(types_____x_______error__0__(run, &third));
  printf("%d %d %d\n", (int)first, second, third);

  disc_ral_execution_destroy(run);
  disc_ral_module_release(module);
  disc_ral_context_release(context);
  return 0;
}
