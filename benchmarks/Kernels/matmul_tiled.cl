// c = a * b, through 16x16 tiles in workgroup memory.

__kernel __attribute__((reqd_work_group_size(16, 16, 1)))
void matmul_tiled(__global const float *restrict a,
                  __global const float *restrict b, __global float *restrict c,
                  int rows, int cols, int depth) {
  __local float a_tile[16][16];
  __local float b_tile[16][16];
  index_t tx = get_local_id(0);
  index_t ty = get_local_id(1);
  index_t row = get_global_id(1);
  index_t col = get_global_id(0);
  float sum = 0.0f;
  for (index_t base = 0; base < depth; base += 16) {
    index_t a_col = base + tx;
    a_tile[ty][tx] =
        row < rows && a_col < depth ? a[row * depth + a_col] : 0.0f;
    index_t b_row = base + ty;
    b_tile[ty][tx] =
        b_row < depth && col < cols ? b[b_row * cols + col] : 0.0f;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (index_t k = 0; k < 16; ++k)
      sum += a_tile[ty][k] * b_tile[k][tx];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row < rows && col < cols)
    c[row * cols + col] = sum;
}
