// Counts bytes. Each of 256 blocks strides over the input with a histogram of
// its own in workgroup memory, and then adds that to the global one.

__kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void histogram(__global const uchar *restrict in, __global int *restrict bins,
               int n) {
  __local int own_bins[256];
  index_t tx = get_local_id(0);
  own_bins[tx] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  index_t stride = get_global_size(0);
  for (index_t i = get_global_id(0); i < n; i += stride)
    atomic_add(&own_bins[in[i]], 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&bins[tx], own_bins[tx]);
}
