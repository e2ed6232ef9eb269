// A 32x8 block moves a 32x32 tile through padded workgroup memory, so that its
// reads and its writes both run along rows.

__kernel __attribute__((reqd_work_group_size(32, 8, 1)))
void transpose(__global const float *restrict in, __global float *restrict out,
               int rows, int cols) {
  __local float tile[32][33];
  index_t tx = get_local_id(0);
  index_t ty = get_local_id(1);
  index_t left = get_group_id(0) * 32;
  index_t top = get_group_id(1) * 32;
  for (index_t j = 0; j < 32; j += 8) {
    index_t line = ty + j;
    index_t row = top + line;
    index_t col = left + tx;
    if (row < rows && col < cols)
      tile[line][tx] = in[row * cols + col];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (index_t j = 0; j < 32; j += 8) {
    index_t line = ty + j;
    index_t row = left + line;
    index_t col = top + tx;
    if (row < cols && col < rows)
      out[row * rows + col] = tile[tx][line];
  }
}
