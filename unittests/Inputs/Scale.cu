// Goes through shared memory, so that its images declare some.
extern "C" __global__ void scale(float factor, float *data, long long size) {
  __shared__ float staged[32];
  unsigned mirror = 31 - threadIdx.x;
  if (mirror < size)
    staged[mirror] = data[mirror];
  __syncthreads();
  if (threadIdx.x < size)
    data[threadIdx.x] = factor * staged[threadIdx.x];
}
