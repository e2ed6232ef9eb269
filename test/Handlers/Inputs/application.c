// Multiplies matrices in more contexts than a process has namespaces, on
// threads that come and go, while the environment moves.

#include "product.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST = 96, THREADS = 4, CONTEXTS = 20 };

static float ones[LARGEST * LARGEST];

static void check(disc_ral_error_t *error) {
  if (!error)
    return;
  puts(disc_ral_error_message(error));
  exit(1);
}

static void *multiply(void *module) {
  disc_ral_execution_t *execution;
  check(disc_ral_execution_create(module, &execution));
  for (int size = LARGEST; size > 0; size -= 19) {
    disc_ral_memref_2d_f32_t matrix = {.data = ones, .sizes = {size, size}},
                             product;
    check(product_main(execution, matrix, matrix, &product));
    if (product.data[size * size - 1] != size)
      exit(2);
  }
  disc_ral_execution_destroy(execution);
  return NULL;
}

/// Makes the C library move its list of variables, and reuses the old memory.
static void changeEnvironment(int turn) {
  for (int index = 0; index < 64; ++index) {
    char name[32];
    snprintf(name, sizeof(name), "FILLER_%d_%d", turn, index);
    setenv(name, "1", 1);
    memset(malloc(64 * index + 1), 0xAA, 64 * index + 1);
  }
}

int main(void) {
  for (int index = 0; index < LARGEST * LARGEST; ++index)
    ones[index] = 1;
  for (int turn = 0; turn < CONTEXTS; ++turn) {
    disc_ral_context_t *context;
    disc_ral_module_t *module;
    changeEnvironment(2 * turn);
    check(disc_ral_context_create(NULL, &context));
    check(disc_ral_module_load_linked(context, &product_disc_ral_module,
                                      &module));
    changeEnvironment(2 * turn + 1);
    pthread_t threads[THREADS];
    for (int index = 0; index < THREADS; ++index)
      pthread_create(&threads[index], NULL, multiply, module);
    for (int index = 0; index < THREADS; ++index)
      pthread_join(threads[index], NULL);
    disc_ral_module_release(module);
    disc_ral_context_release(context);
  }
  puts("done");
  return 0;
}
