//===- HeldBlocks.h - Freed memory that queued work may use -----*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CUDA_HELDBLOCKS_H
#define DISC_RAL_RUNTIME_CUDA_HELDBLOCKS_H

#include "CUDA/Lanes.h"
#include "Core/BlockPool.h"

#include <vector>

namespace disc_ral::runtime {

class HeldBlocks {
public:
  /// Only blocks of `own` are reused: another context's result may be on
  /// another GPU, or from another allocator.
  explicit HeldBlocks(const BlockPool &own) : own(own) {}

  /// Work up to `lastUse` may use the block.
  void hold(const Ref<Block> &block, Lanes::Token lastUse);
  /// Device memory that an operation queued now may have, or null. Other kinds
  /// are not reused, because the host could touch them ahead of the queue.
  Ref<Block> reuse(size_t bytes, size_t alignment, const Lanes &lanes);
  /// Whether a loop that never waits should be made to.
  bool isOverLimit() const;

  /// Keeps what is held now from being reused.
  void seal();
  /// Keeps what is held now for good, as a graph's workspace.
  void pin() noexcept;
  /// The queue is empty.
  void release() noexcept;

private:
  struct Held {
    Ref<Block> block;
    Lanes::Token lastUse;
    bool isReusable;
  };

  const BlockPool &own;
  /// The first `numPinned` are graphs' workspaces, and do not count as held.
  std::vector<Held> held;
  size_t numPinned = 0;
  size_t heldBytes = 0;
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CUDA_HELDBLOCKS_H
