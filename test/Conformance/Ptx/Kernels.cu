//===- Kernels.cu - Ordinary CUDA C++, for KernelTest.cpp -----------------===//

#include <cooperative_groups.h>
#include <cub/block/block_radix_sort.cuh>
#include <cuda/pipeline>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#define KERNEL extern "C" __global__ void

namespace wmma = nvcuda::wmma;

static __device__ unsigned getThread() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}

// Memory

__constant__ int primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
__device__ short squares[2][4] = {{0, 1, 4, 9}, {16, 25, 36, 49}};
__device__ short *secondRow = squares[1];

struct Mixed {
  char small;
  double real;
  int table[4];
};

KERNEL spaces(int *out, Mixed mixed) {
  extern __shared__ int dynamic[];
  __shared__ int fixed[64];
  int own[8], t = threadIdx.x;
  for (int i = 0; i < 8; ++i)
    own[(i + t) % 8] = i * t;
  fixed[t] = 100 + t;
  dynamic[t] = 200 + t;
  __syncthreads();
  // Lanes of one warp reach four spaces through one generic pointer.
  const int *volatile choices[] = {&own[t / 8], &fixed[63 - t],
                                   &dynamic[t ^ 33], &primes[t % 8]};
  out[t] = *choices[t % 4] + secondRow[t % 4] + mixed.small + int(mixed.real) +
           mixed.table[t / 16];
}

KERNEL heap(int *out) {
  int count = threadIdx.x + 1, sum = 0;
  auto *cells = static_cast<volatile int *>(malloc(count * sizeof(int)));
  for (int i = 0; i < count; ++i)
    cells[i] = i;
  for (int i = 0; i < count; ++i)
    sum += cells[i];
  free(const_cast<int *>(cells));
  out[threadIdx.x] = sum + (malloc(size_t(1) << 40) != nullptr);
}

KERNEL pipeline(const float4 *in, float *out, int steps) {
  __shared__ float4 stages[2][64];
  int t = threadIdx.x;
  float sum = 0;
  for (int step = -1; step < steps; ++step) {
    // Odd threads get zeros for their last two elements.
    if (int next = step + 1; next < steps)
      __pipeline_memcpy_async(&stages[next % 2][t], &in[next * 64 + t], 16,
                              t % 2 * 8);
    __pipeline_commit();
    __pipeline_wait_prior(1);
    __syncthreads();
    if (step >= 0) {
      float4 v = stages[step % 2][63 - t];
      sum += v.x + v.y + v.z + v.w;
    }
    __syncthreads();
  }
  out[t] = sum;
}

/// The block copies together, and waits on mbarriers.
KERNEL stagedCopies(const int *in, int *out, int steps) {
  auto block = cooperative_groups::this_thread_block();
  __shared__ __align__(16) int stages[2][64];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (threadIdx.x == 0)
    init(&barrier, blockDim.x);
  auto pipeline = cuda::make_pipeline(block, &state);
  cuda::aligned_size_t<16> bytes(sizeof(stages[0]));
  int sum = 0;
  for (int step = 0; step < steps; ++step) {
    pipeline.producer_acquire();
    cuda::memcpy_async(block, stages[step % 2], in + 64 * step, bytes,
                       pipeline);
    pipeline.producer_commit();
    pipeline.consumer_wait();
    sum += stages[step % 2][63 - threadIdx.x];
    pipeline.consumer_release();
  }
  block.sync();
  cuda::memcpy_async(block, stages[0], in, bytes, barrier);
  barrier.arrive_and_wait();
  out[threadIdx.x] = sum + stages[0][threadIdx.x];
}

KERNEL atomics(int *integers, unsigned long long *wide, float *single,
               double *real, __half2 *halves) {
  __shared__ unsigned count;
  int t = getThread();
  if (threadIdx.x == 0)
    count = 0;
  __syncthreads();
  atomicInc(&count, 9);
  atomicAdd(&integers[0], t);
  atomicMin(&integers[1], 50 - t);
  atomicMax(&integers[2], 50 - t);
  atomicOr(&integers[3], 1 << t % 20);
  atomicXor(&integers[4], t * t);
  atomicAnd(&integers[5], ~(1 << t % 7));
  atomicDec(reinterpret_cast<unsigned *>(&integers[6]), 99);
  atomicAdd(wide, 1ull << 33);
  atomicAdd(single, 0.5f);
  atomicAdd(real, 0.25);
  atomicAdd(halves, __floats2half2_rn(1, -2));
  __syncthreads();
  if (threadIdx.x == 0)
    atomicAdd(&integers[7], count);
}

// Control

struct Pair {
  long long a;
  short b;
};

static __device__ __noinline__ Pair swap(Pair pair) {
  return {pair.b, short(pair.a)};
}

static __device__ __noinline__ int fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static __device__ int twice(int x) { return 2 * x; }
static __device__ int negate(int x) { return -x; }
__device__ int (*functions[])(int) = {twice, negate, fibonacci};

KERNEL calls(long long *out) {
  int t = threadIdx.x;
  Pair pair = swap({t, short(-t)});
  out[t] = functions[t % 3](t % 8) + 1000 * pair.a + 10 * pair.b;
}

KERNEL branches(unsigned *values) {
  unsigned x = values[getThread()], steps = 0;
  while (x > 1) {
    switch (x % 8) {
    case 0:
      x /= 8;
      break;
    case 1:
      x -= 1;
      steps += 100;
      break;
    case 2:
      x /= 2;
      steps ^= 5;
      break;
    case 3:
      x += 1;
      continue;
    case 4:
      x /= 4;
      steps *= 3;
      break;
    case 5:
      values[getThread()] = steps;
      return;
    case 6:
      x -= 5;
      steps += x;
      break;
    default:
      x /= 7;
    }
    ++steps;
  }
  values[getThread()] = ~steps;
}

KERNEL lock(int *state) {
  while (atomicCAS(&state[0], 0, 1) != 0)
    continue;
  __threadfence();
  auto *count = static_cast<volatile int *>(&state[1]);
  *count = *count + 1;
  __threadfence();
  atomicExch(&state[0], 0);
}

/// Each block waits for the one after it, so all must be under way at once.
KERNEL chain(volatile int *sums) {
  if (threadIdx.x == 0) {
    while (blockIdx.x + 1 < gridDim.x && sums[blockIdx.x + 1] == 0)
      continue;
    sums[blockIdx.x] = sums[blockIdx.x + 1] + blockIdx.x;
  }
}

KERNEL print(int n) {
  printf("%d|%5.2f|%-4s|%lld|%c|%#x|%*hd|%e|100%%\n", n, 2.5f, "ab", 1ll << 40,
         'z', 255, 4, -7, 1e-3);
}

// Warps and blocks

KERNEL warps(unsigned *out) {
  unsigned t = threadIdx.x, *row = out + 16 * t, x = t * t;
  row[0] = __shfl_sync(~0u, x, t + 3, 8);
  row[1] = __shfl_up_sync(~0u, x, 3, 16);
  row[2] = __shfl_down_sync(~0u, x, 5);
  row[3] = __shfl_xor_sync(~0u, double(x), 9);
  row[4] = __match_any_sync(~0u, t / 3);
  row[5] = __reduce_add_sync(~0u, x);
  row[6] = __reduce_min_sync(~0u, 7 - int(t));
  row[7] = __all_sync(~0u, t < 40) + 2 * __any_sync(~0u, t == 40);
  unsigned mask = row[8] = __ballot_sync(~0u, t % 3 == 0);
  if (t % 3 == 0)
    row[9] = __shfl_sync(mask, x, __ffs(mask) - 1);
  else
    row[9] = __reduce_max_sync(~mask, x);
  row[10] = __syncthreads_count(t % 5 == 0);
  row[11] = __syncthreads_and(t < 63) + 2 * __syncthreads_or(t == 63);
  __shared__ unsigned cells[64];
  if (t % 2)
    cells[t] = 7 * t;
  else
    cells[t] = t;
  __syncwarp();
  row[12] = cells[t ^ 1];
  // The first warp hands a value to the second, through a named barrier.
  __shared__ unsigned handed;
  if (t == 0)
    handed = 42;
  if (t < 32) {
    asm volatile("barrier.arrive 1, 64;" ::: "memory");
  } else {
    asm volatile("barrier.sync 1, 64;" ::: "memory");
    row[13] = handed;
  }
}

KERNEL sort(int *keys) {
  using Sort = cub::BlockRadixSort<int, 128, 4>;
  __shared__ Sort::TempStorage storage;
  int4 *mine = reinterpret_cast<int4 *>(keys) + getThread();
  int own[] = {mine->x, mine->y, mine->z, mine->w};
  Sort(storage).Sort(own);
  *mine = {own[0], own[1], own[2], own[3]};
}

// Mathematics

template <typename T>
static __device__ void evaluate(T *values) {
  T *row = values + 10 * getThread(), x = row[0];
  T results[] = {
      exp(x / 8),  log(fabs(x)),   sin(x * x * x),       tan(x),
      erf(x / 16), tanh(x / 16),   pow(fabs(x), T(1.7)), atan2(x, T(3)),
      cbrt(x),     fmod(x, T(0.7))};
  for (int i = 0; i < 10; ++i)
    row[i] = results[i];
}

KERNEL mathSingle(float *values) { evaluate(values); }
KERNEL mathDouble(double *values) { evaluate(values); }

// Tensor cores. Each kernel takes and gives floats, row by row.

/// A is stored by rows and B by columns, or the other way round.
template <int M, int N, int K, typename Fragment, typename In, typename Sum,
          bool Flips>
static __device__ void multiplyTiles(const float *a, const float *b, float *c) {
  constexpr int stride = 48;
  __shared__ __align__(32) In left[32 * stride], right[32 * stride];
  __shared__ __align__(32) Sum sums[32 * stride];
  for (int i = threadIdx.x; i < M * K; i += 32)
    left[Flips ? i % K * stride + i / K : i / K * stride + i % K] = In(a[i]);
  for (int i = threadIdx.x; i < K * N; i += 32)
    right[Flips ? i / N * stride + i % N : i % N * stride + i / N] = In(b[i]);
  for (int i = threadIdx.x; i < M * N; i += 32)
    sums[i / N * stride + i % N] = Sum(c[i]);
  __syncwarp();
  using First = std::conditional_t<Flips, wmma::col_major, wmma::row_major>;
  using Second = std::conditional_t<Flips, wmma::row_major, wmma::col_major>;
  wmma::fragment<wmma::matrix_a, M, N, K, Fragment, First> x;
  wmma::fragment<wmma::matrix_b, M, N, K, Fragment, Second> y;
  wmma::fragment<wmma::accumulator, M, N, K, Sum> z;
  wmma::load_matrix_sync(x, left, stride);
  wmma::load_matrix_sync(y, right, stride);
  wmma::load_matrix_sync(z, sums, stride, wmma::mem_row_major);
  wmma::mma_sync(z, x, y, z);
  for (int i = 0; i < z.num_elements; ++i)
    z.x[i] = z.x[i] + z.x[i];
  __syncwarp();
  wmma::store_matrix_sync(sums, z, stride, wmma::mem_col_major);
  __syncwarp();
  for (int i = threadIdx.x; i < M * N; i += 32)
    c[i] = float(sums[i % N * stride + i / N]) / 2;
}

#define WMMA(name, ...)                                                        \
  KERNEL name(const float *a, const float *b, float *c) {                      \
    multiplyTiles<__VA_ARGS__>(a, b, c);                                       \
  }
WMMA(wmmaHalf, 16, 16, 16, __half, __half, __half, false)
WMMA(wmmaTall, 32, 8, 16, __half, __half, float, true)
WMMA(wmmaWide, 8, 32, 16, __nv_bfloat16, __nv_bfloat16, float, false)
WMMA(wmmaBytes, 16, 16, 16, int8_t, int8_t, int, true)
WMMA(wmmaTf32, 16, 16, 8, wmma::precision::tf32, float, float, false)
WMMA(wmmaDouble, 8, 8, 4, double, double, double, true)

static __device__ unsigned toShared(const void *pointer) {
  return __cvta_generic_to_shared(pointer);
}

/// For each of a lane's four elements of a 16 x 8 result, its place.
static __device__ int place(int i) {
  return (threadIdx.x / 4 + i / 2 * 8) * 8 + threadIdx.x % 4 * 2 + i % 2;
}

/// The rows of A and the columns of B have 32 bytes, which `ldmatrix` deals
/// out.
#define MMA(name, In, Sum, constraint, opcode)                                 \
  KERNEL name(const float *a, const float *b, float *c) {                      \
    constexpr int K = 32 / sizeof(In);                                         \
    __shared__ __align__(16) In left[16 * K], right[8 * K];                    \
    unsigned t = threadIdx.x, x[4], y[2];                                      \
    for (int i = t; i < 16 * K; i += 32)                                       \
      left[i] = In(a[i]);                                                      \
    for (int i = t; i < 8 * K; i += 32)                                        \
      right[i % 8 * K + i / 8] = In(b[i]);                                     \
    __syncwarp();                                                              \
    asm volatile(                                                              \
        "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"        \
        : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])                       \
        : "r"(toShared(left) + t % 16 * 32 + t / 16 * 16)                      \
        : "memory");                                                           \
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0,%1}, [%2];"     \
                 : "=r"(y[0]), "=r"(y[1])                                      \
                 : "r"(toShared(right) + t % 8 * 32 + t / 8 % 2 * 16)          \
                 : "memory");                                                  \
    Sum z[] = {Sum(c[place(0)]), Sum(c[place(1)]), Sum(c[place(2)]),           \
               Sum(c[place(3)])};                                              \
    asm volatile("mma.sync.aligned." opcode                                    \
                 " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"      \
                 : constraint(z[0]), constraint(z[1]), constraint(z[2]),       \
                   constraint(z[3])                                            \
                 : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]),      \
                   "r"(y[1]));                                                 \
    for (int i = 0; i < 4; ++i)                                                \
      c[place(i)] = z[i];                                                      \
  }
MMA(mmaHalf, __half, float, "+f", "m16n8k16.row.col.f32.f16.f16.f32")
MMA(mmaBrain, __nv_bfloat16, float, "+f", "m16n8k16.row.col.f32.bf16.bf16.f32")
MMA(mmaTf32, float, float, "+f", "m16n8k8.row.col.f32.tf32.tf32.f32")
MMA(mmaBytes, int8_t, int, "+r", "m16n8k32.row.col.s32.s8.s8.s32")

/// Transposes an 8 x 8 matrix in two ways.
KERNEL transposes(const unsigned *in, unsigned *out) {
  __shared__ __align__(16) unsigned tile[32];
  unsigned t = threadIdx.x;
  tile[t] = in[t];
  __syncwarp();
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {%0}, [%1];"
               : "=r"(out[t])
               : "r"(toShared(tile) + t % 8 * 16)
               : "memory");
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;"
               : "=r"(out[32 + t])
               : "r"(in[t]));
}

/// Which elements of a 16 x 16 accumulator each lane holds.
KERNEL layout(const float *in, float *out) {
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> z;
  wmma::load_matrix_sync(z, in, 16, wmma::mem_row_major);
  for (int i = 0; i < 8; ++i)
    out[8 * threadIdx.x + i] = z.x[i];
}

#if __CUDA_ARCH__ >= 900
/// Each block reads the shared memory of the next in its cluster.
KERNEL __cluster_dims__(4, 1, 1) clusters(unsigned *out) {
  auto cluster = cooperative_groups::this_cluster();
  __shared__ unsigned cells[64];
  cells[threadIdx.x] = getThread();
  cluster.sync();
  out[getThread()] = cluster.map_shared_rank(cells, (cluster.block_rank() + 1) %
                                                        4)[threadIdx.x];
  cluster.sync();
}

KERNEL storesRows(const unsigned *in, unsigned *out) {
  __shared__ __align__(16) unsigned tile[32];
  unsigned t = threadIdx.x;
  asm volatile(
      "stmatrix.sync.aligned.m8n8.x1.trans.shared.b16 [%0], {%1};" ::"r"(
          toShared(tile) + t % 8 * 16),
      "r"(in[t])
      : "memory");
  __syncwarp();
  out[t] = tile[t];
}
#endif
