//===- Common.cuh - What the peers' kernels share ---------------*- C++ -*-===//

#ifndef DISC_RAL_BENCHMARKS_GPU_PEERS_COMMON_CUH
#define DISC_RAL_BENCHMARKS_GPU_PEERS_COMMON_CUH

#include <cstdint>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

/// A plan names a kernel as it is spelled here.
#define KERNEL(threads) extern "C" __global__ __launch_bounds__(threads) void

using f32 = float;
using f16 = __half;
using bf16 = __nv_bfloat16;

/// Elements that move in one access.
template <typename T, int Width>
struct alignas(sizeof(T) * Width) Pack {
  __device__ T &operator[](int index) { return items[index]; }
  T items[Width];
};

template <int Width, typename T>
__device__ Pack<T, Width> load(const T *from) {
  return *reinterpret_cast<const Pack<T, Width> *>(from);
}

template <typename T, int Width>
__device__ void store(T *to, Pack<T, Width> pack) {
  *reinterpret_cast<Pack<T, Width> *>(to) = pack;
}

#endif // DISC_RAL_BENCHMARKS_GPU_PEERS_COMMON_CUH
