//===- Twins.c - A twin that can be told from its kernel ------------------===//

#include "StandIn.h"

static void addTen(const disc_ral_cpu_launch_t *launch) {
  float *data = *(float **)launch->parameters[0];
  for (int64_t i = 0; i < launch->grid[0]; ++i)
    data[i] += 10;
}

const disc_ral_standin_twin_t disc_ral_standin_twins[] = {
    {"addOne", "p", addTen}, {NULL, NULL, NULL}};
