// Asks a checked kernel for its plan, as runtimes of several ages would.

#include "disc-ral-c/checked.h"

#include <stdio.h>

extern const disc_ral_module_descriptor_t program_disc_ral_module;

static void fail(const disc_ral_cpu_launch_t *launch, const char *message,
                 const char *location) {
  puts(message);
}

static void begin(const disc_ral_cpu_launch_t *launch) { puts("begun"); }

static void plan(const char *title, size_t size,
                 const disc_ral_cpu_checks_t *checks) {
  disc_ral_cpu_launch_t launch = {.struct_size = size,
                                  .grid = {1, 1, 1},
                                  .block = {1, 1, 1},
                                  .fail = fail,
                                  .checks = checks};
  disc_ral_cpu_plan_t result = {sizeof(result)};
  printf("%s: ", title);
  program_disc_ral_module.devices->kernels->plan(&launch, &result);
  printf("%d items\n", (int)result.items);
}

int main(void) {
  disc_ral_cpu_checks_t whole = {.struct_size = sizeof(whole), .begin = begin};
  disc_ral_cpu_checks_t part = whole;
  part.struct_size = offsetof(disc_ral_cpu_checks_t, proceed);
  plan("short launch", offsetof(disc_ral_cpu_launch_t, checks), &whole);
  plan("no checks", sizeof(disc_ral_cpu_launch_t), NULL);
  plan("short checks", sizeof(disc_ral_cpu_launch_t), &part);
  plan("whole", sizeof(disc_ral_cpu_launch_t), &whole);
  return 0;
}
