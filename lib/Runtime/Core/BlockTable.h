//===- BlockTable.h - An execution's live allocations -----------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CORE_BLOCKTABLE_H
#define DISC_RAL_RUNTIME_CORE_BLOCKTABLE_H

#include "Core/BlockPool.h"

#include <vector>

namespace disc_ral::runtime {

/// Blocks by address. Open addressing, because a node-based map would touch the
/// heap on every `alloc`.
class BlockTable {
public:
  /// After this, the next `insert` cannot fail.
  void makeRoom();
  void insert(Ref<Block> block);
  /// These return null for an address that is not in the table.
  Ref<Block> find(const void *data) const;
  Ref<Block> remove(const void *data);
  void clear();

  template <typename Visit>
  void forEach(Visit &&visit) const {
    for (size_t index = count ? slots.size() : 0; index-- > 0;)
      if (slots[index])
        visit(slots[index]);
  }

private:
  size_t home(const void *data) const;
  /// The slot that holds `data`, or the empty one where it would go.
  size_t probe(const void *data) const;

  /// A power of two in size, and at most half full.
  std::vector<Ref<Block>> slots = std::vector<Ref<Block>>(16);
  size_t count = 0;
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CORE_BLOCKTABLE_H
