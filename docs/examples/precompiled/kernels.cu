// The kernels that nvcc.mlir launches.

extern "C" __global__ void scale(float *x, float factor, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    x[i] *= factor;
}

struct Span {
  int size;
  float *data;
};

extern "C" __global__ void add(Span from, Span to) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < from.size && i < to.size)
    to.data[i] += from.data[i];
}
