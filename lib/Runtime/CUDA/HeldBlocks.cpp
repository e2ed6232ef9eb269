//===- HeldBlocks.cpp - Freed memory that queued work may use -------------===//

#include "CUDA/HeldBlocks.h"

using namespace disc_ral::runtime;

static constexpr size_t maxHeldBytes = size_t(1) << 30;
static constexpr size_t maxHeldBlocks = 4096;

void HeldBlocks::hold(const Ref<Block> &block, Lanes::Token lastUse) {
  // A result that is passed back as an input comes here again.
  for (size_t index = block->isUnique() ? 0 : held.size(); index-- > 0;) {
    if (held[index].block.get() == block.get()) {
      held[index].lastUse = lastUse;
      return;
    }
  }
  held.push_back({block, lastUse, block->pool == &own});
  heldBytes += block->capacity;
}

Ref<Block> HeldBlocks::reuse(size_t bytes, size_t alignment,
                             const Lanes &lanes) {
  for (size_t index = held.size(); index-- > numPinned;) {
    Held &candidate = held[index];
    // A block that is not unique is a result too.
    if (!candidate.isReusable || !candidate.block->isUnique() ||
        !lanes.follows(candidate.lastUse) ||
        !candidate.block->reuseFor(bytes, alignment))
      continue;
    Ref<Block> block = std::move(candidate.block);
    held.erase(held.begin() + index);
    heldBytes -= block->capacity;
    return block;
  }
  return {};
}

bool HeldBlocks::isOverLimit() const {
  // One large block that is freed and taken again in turn needs no wait.
  size_t count = held.size() - numPinned;
  return count > maxHeldBlocks || (heldBytes > maxHeldBytes && count > 1);
}

void HeldBlocks::seal() {
  for (Held &entry : held)
    entry.isReusable = false;
}

void HeldBlocks::pin() noexcept {
  numPinned = held.size();
  heldBytes = 0;
}

void HeldBlocks::release() noexcept {
  held.resize(numPinned);
  heldBytes = 0;
}
