// softmax(q * k' * scale) * v for heads of 32 features, one query per thread.
// Keys and values pass through workgroup memory in tiles of 32, and the softmax
// is online: a running maximum rescales what has been summed so far.

__kernel __attribute__((reqd_work_group_size(32, 1, 1)))
void attention(__global const float *restrict q,
               __global const float *restrict k,
               __global const float *restrict v, __global float *restrict out,
               float scale, int length) {
  __local float keys[32][32];
  __local float values[32][32];
  float query[32], sums[32];
  index_t tx = get_local_id(0);
  index_t head = get_group_id(1) * length;
  index_t row = get_global_id(0);
  index_t own = head + min(row, (index_t)length - 1);
  for (index_t d = 0; d < 32; ++d) {
    query[d] = q[own * 32 + d] * scale;
    sums[d] = 0.0f;
  }
  float largest = -INFINITY, total = 0.0f;
  for (index_t first = 0; first < length; first += 32) {
    index_t count = min(length - first, (index_t)32);
    for (index_t j = 0; j < count; ++j) {
      keys[j][tx] = k[(head + first + j) * 32 + tx];
      values[j][tx] = v[(head + first + j) * 32 + tx];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (index_t j = 0; j < count; ++j) {
      float score = 0.0f;
      for (index_t d = 0; d < 32; ++d)
        score += query[d] * keys[j][d];
      float raised = fmax(largest, score);
      float fade = exp(largest - raised);
      float weight = exp(score - raised);
      for (index_t d = 0; d < 32; ++d)
        sums[d] = sums[d] * fade + weight * values[j][d];
      total = total * fade + weight;
      largest = raised;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row < length)
    for (index_t d = 0; d < 32; ++d)
      out[own * 32 + d] = sums[d] / total;
}
