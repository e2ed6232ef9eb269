// Each block sorts its 256 keys by a bitonic network in workgroup memory.

__kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void bitonic(__global const int *restrict in, __global int *restrict out,
             int n) {
  __local int keys[256];
  index_t tx = get_local_id(0);
  index_t i = get_global_id(0);
  keys[tx] = i < n ? in[i] : INT_MAX;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (index_t run = 2; run <= 256; run <<= 1) {
    for (index_t distance = run >> 1; distance > 0; distance >>= 1) {
      index_t partner = tx ^ distance;
      if (partner > tx) {
        int mine = keys[tx];
        int theirs = keys[partner];
        if ((mine > theirs) == ((tx & run) == 0)) {
          keys[tx] = theirs;
          keys[partner] = mine;
        }
      }
      barrier(CLK_LOCAL_MEM_FENCE);
    }
  }
  if (i < n)
    out[i] = keys[tx];
}
