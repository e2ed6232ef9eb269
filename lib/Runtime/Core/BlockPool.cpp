//===- BlockPool.cpp - The caching allocator ------------------------------===//

#include "Core/BlockPool.h"
#include "Core/Error.h"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <unistd.h>

using namespace disc_ral::runtime;

/// A cache line, and the widest vector.
static constexpr size_t hostAlignment = 64;
static constexpr size_t smallestBlock = 64;
/// Keeps the rounding below from overflowing.
static constexpr size_t largestBlock = SIZE_MAX / 4;
/// Enough that small results share a wait, and too little to be missed.
static constexpr uint64_t maxReturnedBytes = 64 << 20, maxReturnedBlocks = 64;
/// From this size on, a request may take a cached block up to 8 times as large.
static constexpr size_t smallestSharingBlock = size_t(1) << 20;
static constexpr size_t sharedClasses = 12;

namespace {
struct SizeClass {
  size_t index;
  size_t capacity;
};
} // namespace

static SizeClass classify(size_t bytes) {
  size_t last = std::max(bytes, smallestBlock) - 1;
  size_t shift = 63 - __builtin_clzll(last) - 2;
  size_t steps = last >> shift;
  return {4 * shift + steps - 4, (steps + 1) << shift};
}

static size_t paddingFor(const char *base, size_t alignment) {
  return alignment ? -reinterpret_cast<uintptr_t>(base) & (alignment - 1) : 0;
}

/// What a pool may hold beyond its peak. A program whose sizes keep changing
/// would otherwise grow without bound.
static uint64_t getSlack(int32_t memory, uint64_t peakBytes) {
  constexpr uint64_t least = 1 << 30;
  if (peakBytes <= least || memory == DISC_RAL_MEMORY_DEVICE)
    return std::max(least, peakBytes);
  // The system ends a process that takes too much, and refuses it nothing.
  uint64_t installed =
      uint64_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return std::max(least, std::min(peakBytes, installed / 8));
}

void Block::dispose() {
  std::shared_ptr<void> lastingDevice = std::move(device);
  BlockPool *owner = std::exchange(pool, nullptr);
  owner->recycle(this);
  owner->release();
}

bool Block::reuseFor(size_t wanted, size_t alignment) {
  size_t padding = paddingFor(base, alignment);
  if (isLent || wanted > capacity || padding > capacity - wanted ||
      capacity / 2 > wanted + alignment + smallestBlock)
    return false;
  data = base + padding;
  bytes = wanted;
  return true;
}

Ref<BlockPool> BlockPool::create(int32_t memory,
                                 const disc_ral_allocator_t &source,
                                 size_t sourceAlignment,
                                 const disc_ral_allocator_t &replacement) {
  uint32_t kinds =
      replacement.kinds ? replacement.kinds : 1u << DISC_RAL_MEMORY_HOST;
  auto pool = Ref<BlockPool>::adopt(new BlockPool);
  pool->memory = memory;
  pool->replaced = replacement.allocate && (kinds & (1u << memory));
  pool->source = pool->replaced ? replacement : source;
  pool->sourceAlignment = sourceAlignment;
  return pool;
}

Ref<BlockPool>
BlockPool::createForHost(const disc_ral_allocator_t &replacement) {
  disc_ral_allocator_t heap = {};
  heap.allocate = [](void *, int32_t, size_t bytes, size_t alignment) {
    void *pointer = nullptr;
    return posix_memalign(&pointer, alignment, bytes) == 0 ? pointer : nullptr;
  };
  heap.deallocate = [](void *, int32_t, void *pointer, size_t) {
    std::free(pointer);
  };
  return create(DISC_RAL_MEMORY_HOST, heap, hostAlignment, replacement);
}

BlockPool::~BlockPool() {
  reclaim([] { return false; });
  trim();
}

Block *BlockPool::pop(size_t sizeClass) {
  Block *block = cached[sizeClass];
  cached[sizeClass] = block->nextCached;
  cachedBytes -= block->capacity;
  return block;
}

Block *BlockPool::takeCached(size_t sizeClass) {
  std::lock_guard lock(mutex);
  // Otherwise a model would keep blocks of each layer's size.
  if (sizeClass >= classify(smallestSharingBlock).index) {
    size_t last = std::min(sizeClass + sharedClasses, cached.size() - 1);
    while (!cached[sizeClass] && sizeClass < last)
      ++sizeClass;
  }
  if (!cached[sizeClass])
    return nullptr;
  Block *block = pop(sizeClass);
  peakBytes = std::max(peakBytes, liveBytes += block->capacity);
  block->retain();
  return block;
}

/// A block of the size that has lain unused for longest, if the pool would be
/// too large with `wanted` more bytes.
Block *BlockPool::takeSurplus(size_t wanted) {
  std::lock_guard lock(mutex);
  uint64_t live = liveBytes + wanted, peak = std::max(peakBytes, live);
  if (cachedBytes + live <= peak + getSlack(memory, peak))
    return nullptr;
  auto age = [&](size_t index) { return cached[index] ? ~lastUse[index] : 0; };
  size_t oldest = 0;
  for (size_t index = 1; index < cached.size(); ++index)
    if (age(index) > age(oldest))
      oldest = index;
  return pop(oldest);
}

Ref<Block> BlockPool::tryAllocate(size_t bytes, size_t alignment) {
  if (bytes > largestBlock || alignment > largestBlock)
    return {};
  alignment = std::max(alignment, sourceAlignment);

  // Cached blocks all have the source's alignment, and room to pad for more.
  size_t nonEmpty = std::max<size_t>(bytes, 1);
  SizeClass size = classify(nonEmpty + alignment - sourceAlignment);
  Block *block = replaced ? nullptr : takeCached(size.index);
  if (!block) {
    auto fresh = std::make_unique<Block>();
    fresh->memory = memory;
    fresh->capacity = replaced ? nonEmpty : size.capacity;
    auto request = [&] {
      fresh->base = static_cast<char *>(
          source.allocate(source.user_data, memory, fresh->capacity,
                          replaced ? alignment : sourceAlignment));
    };
    while (Block *surplus = takeSurplus(fresh->capacity))
      destroy(surplus);
    request();
    if (!fresh->base && !replaced) {
      trim();
      request();
    }
    if (!fresh->base)
      return {};
    block = fresh.release();
    std::lock_guard lock(mutex);
    peakBytes = std::max(peakBytes, liveBytes += block->capacity);
  }
  block->data =
      block->base + (replaced ? 0 : paddingFor(block->base, alignment));
  block->bytes = bytes;
  block->pool = this;
  retain();
  return Ref<Block>::adopt(block);
}

Ref<Block> BlockPool::allocate(size_t bytes, size_t alignment) {
  if (Ref<Block> block = tryAllocate(bytes, alignment))
    return block;
  const char *kind = memory == DISC_RAL_MEMORY_HOST     ? "host"
                     : memory == DISC_RAL_MEMORY_DEVICE ? "device"
                                                        : "managed";
  throwError(DISC_RAL_ERROR_OUT_OF_MEMORY, "cannot allocate ",
             countOf(bytes, "byte"), " of ", kind, " memory");
}

void BlockPool::recycle(Block *block) {
  {
    std::lock_guard lock(mutex);
    if (block->isLent) {
      block->nextCached = std::exchange(returned, block);
      returnedBytes += block->capacity;
      manyReturned = ++numReturned >= maxReturnedBlocks ||
                     returnedBytes >= maxReturnedBytes;
      return;
    }
    liveBytes -= block->capacity;
    if (!replaced && !closed) {
      size_t sizeClass = classify(block->capacity).index;
      block->nextCached = std::exchange(cached[sizeClass], block);
      lastUse[sizeClass] = ++clock;
      cachedBytes += block->capacity;
      return;
    }
  }
  destroy(block);
}

void BlockPool::reclaim(const std::function<bool()> &waitForDevice) {
  Block *next = nullptr;
  {
    std::lock_guard lock(mutex);
    next = std::exchange(returned, nullptr);
    returnedBytes = numReturned = 0;
    manyReturned = false;
  }
  bool isIdle = next && waitForDevice();
  while (next) {
    Block *block = std::exchange(next, next->nextCached);
    block->isLent = false;
    if (isIdle) {
      recycle(block);
      continue;
    }
    {
      std::lock_guard lock(mutex);
      liveBytes -= block->capacity;
    }
    destroy(block);
  }
}

void BlockPool::destroy(Block *block) {
  source.deallocate(source.user_data, memory, block->base, block->capacity);
  delete block;
}

void BlockPool::trim() {
  decltype(cached) lists = {};
  {
    std::lock_guard lock(mutex);
    lists.swap(cached);
    cachedBytes = 0;
    peakBytes = liveBytes;
  }
  for (Block *block : lists)
    while (block)
      destroy(std::exchange(block, block->nextCached));
}

void BlockPool::close() {
  {
    std::lock_guard lock(mutex);
    closed = true;
  }
  trim();
}

bool BlockPool::isCached(const void *pointer) {
  std::lock_guard lock(mutex);
  for (Block *block : cached)
    for (; block; block = block->nextCached)
      if (block->data == pointer)
        return true;
  return false;
}
