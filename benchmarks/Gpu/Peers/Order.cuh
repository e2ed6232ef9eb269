//===- Order.cuh - Scans, sorts and scatters --------------------*- C++ -*-===//

#include "Common.cuh"

#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

/// A block scans `length` elements. If `parts` has the sum of each block's, the
/// scan goes on from block to block.
KERNEL(256)
scan(const float *__restrict__ x, const float *parts, float *y, int length,
     int count) {
  using Load = cub::BlockLoad<float, 256, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Scan = cub::BlockScan<float, 256, cub::BLOCK_SCAN_WARP_SCANS>;
  using Store = cub::BlockStore<float, 256, 4, cub::BLOCK_STORE_WARP_TRANSPOSE>;
  __shared__ Load::TempStorage loading;
  __shared__ Scan::TempStorage scanning;
  __shared__ Store::TempStorage storing;
  float before = 0;
  if (parts) {
    float own = 0;
    for (int i = threadIdx.x; i < blockIdx.x; i += 256)
      own += parts[i];
    Scan(scanning).InclusiveSum(own, own, before);
  }
  int begin = blockIdx.x * length, end = min(begin + length, count);
  for (int at = begin; at < end; at += 1024) {
    float items[4], total;
    __syncthreads();
    Load(loading).Load(x + at, items, end - at, 0);
    Scan(scanning).InclusiveSum(items, items, total);
    for (float &item : items)
      item += before;
    before += total;
    Store(storing).Store(y + at, items, end - at);
  }
}

/// Sorts each part of a row, which has `256 * Items` elements, from the
/// largest, and keeps the first `kept`. `places`, if there are any, stand for
/// the elements' own positions.
template <int Items>
__device__ void sortParts(const float *x, const int64_t *places, float *values,
                          int64_t *order, int columns, int kept) {
  using Load =
      cub::BlockLoad<float, 256, Items, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Sort = cub::BlockRadixSort<float, 256, Items, int>;
  __shared__ union {
    typename Load::TempStorage loading;
    typename Sort::TempStorage sorting;
  } storage;
  int row = blockIdx.y * columns, first = blockIdx.x * 256 * Items,
      positions[Items];
  float keys[Items];
  Load(storage.loading).Load(x + row + first, keys, columns - first, -INFINITY);
  for (int i = 0; i < Items; ++i)
    positions[i] = first + threadIdx.x * Items + i;
  __syncthreads();
  Sort(storage.sorting).SortDescendingBlockedToStriped(keys, positions);
  int start = (blockIdx.y * gridDim.x + blockIdx.x) * kept;
#pragma unroll
  for (int i = 0; i < Items; ++i) {
    int rank = i * 256 + threadIdx.x;
    if (rank >= kept)
      return;
    order[start + rank] = places ? places[row + positions[i]] : positions[i];
    if (values)
      values[start + rank] = keys[i];
  }
}

#define SORT(Items)                                                            \
  KERNEL(256)                                                                  \
  sort_##Items(const float *__restrict__ x, const int64_t *places,             \
               float *values, int64_t *order, int columns, int kept) {         \
    sortParts<Items>(x, places, values, order, columns, kept);                 \
  }
SORT(4)
SORT(16)

KERNEL(256) copyFours(const float *__restrict__ x, float *y, int count) {
  int first = (blockIdx.x * 256 + threadIdx.x) * 4;
  if (first < count)
    store(y + first, load<4>(x + first));
}

KERNEL(256)
addToRows(const float *__restrict__ x, const int64_t *__restrict__ ids,
          float *y, int count, int columns) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i < count * columns)
    atomicAdd(y + ids[i / columns] * columns + i % columns, x[i]);
}
