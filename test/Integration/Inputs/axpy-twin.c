#include "StandIn.h"

static void axpy(const disc_ral_cpu_launch_t *launch) {
  void **parameters = launch->parameters;
  float a = *(float *)parameters[0];
  const float *x = *(float **)parameters[2] + *(int64_t *)parameters[3];
  float *y = *(float **)parameters[7] + *(int64_t *)parameters[8];
  int64_t threads = launch->grid[0] * launch->block[0];
  for (int64_t i = 0; i < threads && i < *(int64_t *)parameters[9]; ++i)
    y[i] += a * x[i];
}

const disc_ral_standin_twin_t disc_ral_standin_twins[] = {
    {"axpy", "4 p p 8 8 8 p p 8 8 8", axpy}, {NULL, NULL, NULL}};
