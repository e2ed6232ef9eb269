//===- Fragments.cuh - Tensor cores and asynchronous copies -----*- C++ -*-===//

#ifndef DISC_RAL_BENCHMARKS_GPU_PEERS_FRAGMENTS_CUH
#define DISC_RAL_BENCHMARKS_GPU_PEERS_FRAGMENTS_CUH

#include "Common.cuh"

/// Copies 16 bytes to shared memory, or writes zeros unless `exists`.
__device__ inline void copyAsync(void *to, const void *from, bool exists) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(
                   unsigned(__cvta_generic_to_shared(to))),
               "l"(from), "r"(exists ? 16 : 0)
               : "memory");
}

/// Waits for the block's copies.
__device__ inline void awaitCopies() {
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
}

/// Four matrices of 8 rows of 16 bytes. Each lane names one row.
template <bool Transposes>
__device__ uint4 loadMatrices(const void *row) {
  uint4 r;
  unsigned address = __cvta_generic_to_shared(row);
#define LOAD(suffix)                                                           \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" suffix                          \
               ".shared.b16 {%0, %1, %2, %3}, [%4];"                           \
               : "=r"(r.x), "=r"(r.y), "=r"(r.z), "=r"(r.w)                    \
               : "r"(address)                                                  \
               : "memory")
  if (Transposes)
    LOAD(".trans");
  else
    LOAD("");
#undef LOAD
  return r;
}

/// Adds the product of 16 rows and 8 columns, each of 32 bytes, to `c`. The
/// first argument only picks the type, and `float` stands for TF32.
#define MULTIPLY(T, Sum, sum, form)                                            \
  __device__ inline void multiply(T, Sum(&c)[4], uint4 a, unsigned b0,         \
                                  unsigned b1) {                               \
    asm("mma.sync.aligned." form                                               \
        " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"     \
        : sum(c[0]), sum(c[1]), sum(c[2]), sum(c[3])                           \
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));           \
  }
MULTIPLY(f16, float, "+f", "m16n8k16.row.col.f32.f16.f16.f32")
MULTIPLY(bf16, float, "+f", "m16n8k16.row.col.f32.bf16.bf16.f32")
MULTIPLY(float, float, "+f", "m16n8k8.row.col.f32.tf32.tf32.f32")
MULTIPLY(int8_t, int, "+r", "m16n8k32.row.col.s32.s8.s8.s32")

#endif // DISC_RAL_BENCHMARKS_GPU_PEERS_FRAGMENTS_CUH
