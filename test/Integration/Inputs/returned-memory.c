#include <malloc.h>
#include <stdint.h>
#include <stdio.h>

struct Word {
  int32_t *allocated, *aligned;
  int64_t offset, size, stride;
};

// So large that malloc maps it, and counts it apart from all else.
static const size_t large = (size_t)1 << 28;
static int32_t two = 2, *held;

void _mlir_ciface_fresh(struct Word *word) {
  int32_t *data = malloc(large);
  *data = 1;
  *word = (struct Word){data, data, 0, 1, 1};
}

void _mlir_ciface_fixed(struct Word *word) {
  *word = (struct Word){&two, &two, 0, 1, 1};
}

void _mlir_ciface_kept(struct Word *word) {
  held = malloc(sizeof(*held));
  *held = 3;
  *word = (struct Word){NULL, held, 0, 1, 1};
}

__attribute__((destructor)) static void report(void) {
  if (held)
    printf("given back: %d\nstill held: %d\n", mallinfo2().hblkhd < large,
           *held);
}
