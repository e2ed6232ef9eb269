// Each block makes the running sums of its 256 elements, by doubling distances
// in workgroup memory.

__kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void scan(__global const int *restrict in, __global int *restrict out, int n) {
  __local int sums[256];
  index_t tx = get_local_id(0);
  index_t i = get_global_id(0);
  sums[tx] = i < n ? in[i] : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (index_t distance = 1; distance < 256; distance <<= 1) {
    int earlier = tx >= distance ? sums[tx - distance] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[tx] += earlier;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (i < n)
    out[i] = sums[tx];
}
