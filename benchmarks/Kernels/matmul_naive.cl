// c = a * b, one element of c per thread.

__kernel __attribute__((reqd_work_group_size(16, 16, 1)))
void matmul_naive(__global const float *restrict a,
                  __global const float *restrict b, __global float *restrict c,
                  int rows, int cols, int depth) {
  index_t row = get_global_id(1);
  index_t col = get_global_id(0);
  if (row < rows && col < cols) {
    float sum = 0.0f;
    for (index_t k = 0; k < depth; ++k)
      sum += a[row * depth + k] * b[k * cols + col];
    c[row * cols + col] = sum;
  }
}
