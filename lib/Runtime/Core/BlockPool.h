//===- BlockPool.h - The caching allocator ----------------------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CORE_BLOCKPOOL_H
#define DISC_RAL_RUNTIME_CORE_BLOCKPOOL_H

#include "Core/Ref.h"
#include "disc-ral-c/runtime.h"

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

namespace disc_ral::runtime {

class BlockPool;

/// One allocation. It returns to its pool with its last reference.
struct Block : RefCounted<Block> {
  Block() = default;
  void dispose();

  /// Whether `bytes` at `alignment` fit without wasting much. If so, the block
  /// now describes them.
  bool reuseFor(size_t bytes, size_t alignment);

  char *data = nullptr;
  size_t bytes = 0;
  int32_t memory = DISC_RAL_MEMORY_HOST;

  char *base = nullptr;
  size_t capacity = 0;
  /// Null while the block is cached.
  BlockPool *pool = nullptr;
  /// A live block's GPU, which a result may need after its context is gone.
  std::shared_ptr<void> device;
  Block *nextCached = nullptr;
  /// Another library has had it, and may have queued work on it anywhere.
  std::atomic<bool> isLent{false};
};

/// Memory of one kind. Live blocks keep their pool alive, which is how results
/// outlive their context.
class BlockPool : public RefCounted<BlockPool> {
public:
  /// Caches what `source` returns, which is aligned to `sourceAlignment`. If
  /// `replacement` serves `memory`, every request goes straight to it instead.
  static Ref<BlockPool> create(int32_t memory,
                               const disc_ral_allocator_t &source,
                               size_t sourceAlignment,
                               const disc_ral_allocator_t &replacement);
  static Ref<BlockPool> createForHost(const disc_ral_allocator_t &replacement);
  ~BlockPool();

  /// `alignment` is a power of two, or zero. Returns null if memory is short.
  Ref<Block> tryAllocate(size_t bytes, size_t alignment);
  Ref<Block> allocate(size_t bytes, size_t alignment);

  /// Frees the cached blocks.
  void trim();
  /// Trims, and caches no more.
  void close();

  /// Lent blocks that come back are set aside. Whether they are worth a wait.
  bool hasManyReturned() const { return manyReturned; }
  /// Caches them if `waitForDevice` succeeds, and otherwise frees them.
  void reclaim(const std::function<bool()> &waitForDevice);

  /// Whether `pointer` is a block that was freed and is still cached.
  bool isCached(const void *pointer);

private:
  friend Block;
  BlockPool() = default;
  Block *takeCached(size_t sizeClass);
  Block *takeSurplus(size_t wanted);
  Block *pop(size_t sizeClass);
  void recycle(Block *block);
  void destroy(Block *block);

  int32_t memory = DISC_RAL_MEMORY_HOST;
  disc_ral_allocator_t source = {};
  size_t sourceAlignment = 0;
  bool replaced = false;

  std::mutex mutex;
  bool closed = false;
  /// The peak is that of the live bytes, since the last trim.
  uint64_t cachedBytes = 0, liveBytes = 0, peakBytes = 0;
  /// A list per size class; there are four classes per power of two.
  std::array<Block *, 4 * 64> cached = {};
  /// When each list last got a block.
  std::array<uint64_t, 4 * 64> lastUse = {};
  uint64_t clock = 0;

  Block *returned = nullptr;
  uint64_t returnedBytes = 0, numReturned = 0;
  std::atomic<bool> manyReturned{false};
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CORE_BLOCKPOOL_H
