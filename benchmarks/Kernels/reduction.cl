// Each block sums its 256 elements by a tree in workgroup memory.

__kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void reduction(__global const float *restrict in, __global float *restrict sums,
               int n) {
  __local float partial[256];
  index_t tx = get_local_id(0);
  index_t i = get_global_id(0);
  partial[tx] = i < n ? in[i] : 0.0f;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (index_t stride = 128; stride > 0; stride >>= 1) {
    if (tx < stride)
      partial[tx] += partial[tx + stride];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (tx == 0)
    sums[get_group_id(0)] = partial[0];
}
