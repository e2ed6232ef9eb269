// Loads the linked bundle `w`, with the weights file given if there is one, and
// prints a result and how that file is mapped. A second argument skips its
// check.

#include "w.h"

#include <stdio.h>

int main(int argc, char **argv) {
  disc_ral_context_t *context = NULL;
  disc_ral_module_t *module = NULL;
  disc_ral_execution_t *run = NULL;
  disc_ral_load_options_t options = {sizeof(options), NULL, &w_disc_ral_module,
                                     argv[1], argc > 2};
  int16_t value = 0;
  disc_ral_error_t *e = disc_ral_context_create(NULL, &context);
  e = e ? e : disc_ral_module_load_with(context, &options, &module);
  e = e ? e : disc_ral_execution_create(module, &run);
  e = e ? e : w_main(run, 1234, NULL, &value, NULL, NULL, NULL);
  printf("%d %s\n", value, disc_ral_error_message(e));

  char line[1024];
  FILE *maps = fopen("/proc/self/maps", "r");
  while (maps && fgets(line, sizeof(line), maps))
    if (strstr(line, ".weights\n"))
      printf("%s", line);
  return e != NULL;
}
