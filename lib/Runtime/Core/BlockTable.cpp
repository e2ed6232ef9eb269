//===- BlockTable.cpp - An execution's live allocations -------------------===//

#include "Core/BlockTable.h"

using namespace disc_ral::runtime;

size_t BlockTable::home(const void *data) const {
  uint64_t mixed = reinterpret_cast<uintptr_t>(data) * 0x9e3779b97f4a7c15ull;
  return (mixed >> 32) & (slots.size() - 1);
}

size_t BlockTable::probe(const void *data) const {
  size_t index = home(data);
  while (slots[index] && slots[index]->data != data)
    index = (index + 1) & (slots.size() - 1);
  return index;
}

void BlockTable::makeRoom() {
  if (2 * (count + 1) <= slots.size())
    return;
  std::vector<Ref<Block>> old(2 * slots.size());
  old.swap(slots);
  for (Ref<Block> &moved : old)
    if (moved) {
      size_t index = probe(moved->data);
      slots[index] = std::move(moved);
    }
}

void BlockTable::insert(Ref<Block> block) {
  makeRoom();
  size_t index = probe(block->data);
  slots[index] = std::move(block);
  ++count;
}

Ref<Block> BlockTable::find(const void *data) const {
  return slots[probe(data)];
}

Ref<Block> BlockTable::remove(const void *data) {
  size_t hole = probe(data);
  Ref<Block> removed = std::exchange(slots[hole], {});
  if (!removed)
    return removed;
  --count;
  // Close the hole with any later block whose probe would have crossed it.
  size_t mask = slots.size() - 1;
  for (size_t next = (hole + 1) & mask; slots[next]; next = (next + 1) & mask) {
    if (((next - home(slots[next]->data)) & mask) >= ((next - hole) & mask)) {
      std::swap(slots[hole], slots[next]);
      hole = next;
    }
  }
  return removed;
}

void BlockTable::clear() {
  if (std::exchange(count, 0) != 0)
    for (Ref<Block> &slot : slots)
      slot = {};
}
