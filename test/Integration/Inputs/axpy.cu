// A memref<?xf32> arrives as its descriptor's fields.
#define MEMREF(name)                                                           \
  float *, float *name, long long name##Offset, long long name##Size, long long

extern "C" __global__ void axpy(float a, MEMREF(x), MEMREF(y)) {
  long long i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < ySize)
    y[yOffset + i] += a * x[xOffset + i];
}
