//===- Faults.cu - Kernels that a GPU may run without complaint -----------===//
//
// Each is right for `n` = 0. For 1, it goes wrong on the line with its name.
//
//===----------------------------------------------------------------------===//

#include <cassert>
#include <cuda_pipeline.h>
#include <mma.h>

#define KERNEL(name) extern "C" __global__ void name(int *data, int n)

KERNEL(pastBuffer) {
  data[threadIdx.x + blockIdx.x * n] = 1; // pastBuffer
}

KERNEL(nullPointer) {
  *reinterpret_cast<int *>(size_t(data) * (1 - n)) = 1; // nullPointer
}

KERNEL(misalignedGlobal) {
  reinterpret_cast<long long *>(data + n)[0] = n; // misalignedGlobal
}

KERNEL(pastShared) {
  __shared__ volatile int first[64], second[64];
  first[threadIdx.x] = 0;
  second[int(threadIdx.x) - n] = 1; // pastShared
}

KERNEL(pastDynamic) {
  extern __shared__ volatile int cells[];
  cells[threadIdx.x + n] = 1; // pastDynamic
}

KERNEL(underAligned) {
  __shared__ __align__(4) int words[8];
  *reinterpret_cast<volatile long long *>(words + 1 - n) = 1; // underAligned
  data[0] = words[1];
}

KERNEL(unwritten) {
  __shared__ int cells[65];
  cells[threadIdx.x] = n;
  __syncthreads();
  data[threadIdx.x] = cells[threadIdx.x + n]; // unwritten
}

KERNEL(notRejoined) {
  __shared__ volatile int cells[64];
  if (threadIdx.x % 2)
    for (int i = 0; i <= data[0]; ++i)
      cells[threadIdx.x] = 1;
  if (n == 0)
    __syncwarp();
  data[threadIdx.x | 1] = 0 * cells[threadIdx.x | 1]; // notRejoined
}

KERNEL(notAwaited) {
  __shared__ int cells[64];
  __pipeline_memcpy_async(&cells[threadIdx.x], &data[threadIdx.x], 4);
  __pipeline_commit();
  if (n == 0)
    __pipeline_wait_prior(0);
  data[threadIdx.x] = cells[threadIdx.x] + 1; // notAwaited
}

KERNEL(pastLocal) {
  volatile int own[4];
  own[threadIdx.x % 4 + n] = 1; // pastLocal
}

__constant__ int table[4] = {1, 2, 3, 4};

KERNEL(pastConstant) {
  data[threadIdx.x] = table[threadIdx.x % 4 + n]; // pastConstant
}

KERNEL(afterFree) {
  auto *cell = static_cast<volatile int *>(malloc(4));
  free(n ? const_cast<int *>(cell) : nullptr);
  *cell = 1; // afterFree
}

KERNEL(absentLane) {
  if (threadIdx.x < 64 - 8 * n)
    data[threadIdx.x] = __shfl_xor_sync(~0u, n, 1); // absentLane
}

KERNEL(notOwnLane) {
  data[threadIdx.x] = __ballot_sync(~0u << n, n); // notOwnLane
}

KERNEL(otherBarrier) {
  if (threadIdx.x < 64 - 32 * n) {
    __syncthreads();
    data[threadIdx.x] = 1;
  } else {
    atomicAdd(data, __syncthreads_or(n)); // otherBarrier
  }
}

KERNEL(splitBarrier) {
  if (threadIdx.x % 32 < 32 - n)
    __syncthreads(); // splitBarrier
  __syncwarp();
  data[threadIdx.x] = 1;
}

KERNEL(spinsPastBarrier) {
  while (threadIdx.x >= 64 - 32 * n && *static_cast<volatile int *>(data) == 0)
    continue;
  __syncthreads(); // spinsPastBarrier
  *data = 1;
}

KERNEL(spins) {
  // clang-format off
  while (*static_cast<volatile int *>(data) != n) {} // spins
  // clang-format on
}

KERNEL(misalignedTile) {
  using namespace nvcuda::wmma;
  __shared__ __align__(32) float tile[16 * 20];
  fragment<accumulator, 16, 16, 16, float> sums;
  fill_fragment(sums, 0);
  store_matrix_sync(tile, sums, 16 + n, mem_row_major); // misalignedTile
}

static __device__ __noinline__ int descend(int depth) {
  return depth ? descend(depth - 1) * descend(depth / 1000) + 1 : 1; // deep
}

KERNEL(deep) { data[threadIdx.x] = descend(900 * n + 3); }

KERNEL(asserts) {
  assert(threadIdx.x + n < 64); // asserts
}

KERNEL(unknown) {
  if (n)
    asm volatile("pmevent 7;"); // unknown
}
