// y = a * x + y, one element per thread.

__kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void saxpy(__global const float *restrict x, __global float *restrict y,
           float a, int n) {
  index_t i = get_global_id(0);
  if (i < n)
    y[i] = a * x[i] + y[i];
}
