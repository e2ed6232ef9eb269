// y = A * x for a matrix in compressed sparse rows, one row per thread.

__kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void spmv(__global const int *restrict starts,
          __global const int *restrict columns,
          __global const float *restrict values,
          __global const float *restrict x, __global float *restrict y,
          int rows) {
  index_t row = get_global_id(0);
  if (row < rows) {
    float sum = 0.0f;
    for (index_t i = starts[row]; i < starts[row + 1]; ++i)
      sum += values[i] * x[columns[i]];
    y[row] = sum;
  }
}
