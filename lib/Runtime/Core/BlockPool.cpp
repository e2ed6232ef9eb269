//===- BlockPool.cpp - The caching allocator ------------------------------===//

#include "Core/BlockPool.h"
#include "Core/Error.h"

#include <algorithm>
#include <cstdlib>
#include <memory>

using namespace disc_ral::runtime;

/// A cache line, and the widest vector.
static constexpr size_t hostAlignment = 64;
static constexpr size_t smallestBlock = 64;
/// Keeps the rounding below from overflowing.
static constexpr size_t largestBlock = SIZE_MAX / 4;
/// A program whose sizes keep changing would otherwise grow without bound.
static constexpr size_t maxCachedBytes = size_t(1) << 30;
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

void Block::dispose() {
  std::shared_ptr<void> lastingDevice = std::move(device);
  BlockPool *owner = std::exchange(pool, nullptr);
  owner->recycle(this);
  owner->release();
}

bool Block::reuseFor(size_t wanted, size_t alignment) {
  size_t padding = paddingFor(base, alignment);
  if (wanted > capacity || padding > capacity - wanted ||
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

Block *BlockPool::takeCached(size_t sizeClass) {
  std::lock_guard lock(mutex);
  // Otherwise a model would keep blocks of each layer's size.
  if (sizeClass >= classify(smallestSharingBlock).index) {
    size_t last = std::min(sizeClass + sharedClasses, cached.size() - 1);
    while (!cached[sizeClass] && sizeClass < last)
      ++sizeClass;
  }
  Block *block = cached[sizeClass];
  if (!block)
    return nullptr;
  cached[sizeClass] = block->nextCached;
  cachedBytes -= block->capacity;
  block->retain();
  return block;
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
    request();
    if (!fresh->base && !replaced) {
      trim();
      request();
    }
    if (!fresh->base)
      return {};
    block = fresh.release();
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
  if (!replaced) {
    std::lock_guard lock(mutex);
    if (!closed && block->capacity <= maxCachedBytes - cachedBytes) {
      Block *&head = cached[classify(block->capacity).index];
      block->nextCached = std::exchange(head, block);
      cachedBytes += block->capacity;
      return;
    }
  }
  destroy(block);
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
