// One block per row. Its threads stride over the row, and combine their maxima
// and then their sums by trees in workgroup memory.

__kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void softmax(__global const float *restrict in, __global float *restrict out,
             int cols) {
  __local float maxima[256];
  __local float sums[256];
  index_t tx = get_local_id(0);
  index_t row = get_group_id(0);

  float own_max = -INFINITY;
  for (index_t col = tx; col < cols; col += 256)
    own_max = fmax(own_max, in[row * cols + col]);
  maxima[tx] = own_max;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (index_t stride = 128; stride > 0; stride >>= 1) {
    if (tx < stride)
      maxima[tx] = fmax(maxima[tx], maxima[tx + stride]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  float row_max = maxima[0];

  float own_sum = 0.0f;
  for (index_t col = tx; col < cols; col += 256) {
    float power = exp(in[row * cols + col] - row_max);
    out[row * cols + col] = power;
    own_sum += power;
  }
  sums[tx] = own_sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (index_t stride = 128; stride > 0; stride >>= 1) {
    if (tx < stride)
      sums[tx] += sums[tx + stride];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  float row_sum = sums[0];

  for (index_t col = tx; col < cols; col += 256)
    out[row * cols + col] /= row_sum;
}
