/// Keeps 100 values in registers through a loop.
extern "C" __global__ void hungry(float *data, long long turns) {
  float own[100];
#pragma unroll
  for (int i = 0; i < 100; ++i)
    own[i] = data[0] + i;
  for (long long turn = 0; turn < turns; ++turn)
#pragma unroll
    for (int i = 0; i < 100; ++i)
      own[i] = own[i] * own[(i + 37) % 100] + 1;
  __syncthreads();
#pragma unroll
  for (int i = 0; i < 100; ++i)
    atomicAdd(data, own[i] * 0);
}
