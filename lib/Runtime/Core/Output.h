//===- Output.h - The caller's memory for a result --------------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CORE_OUTPUT_H
#define DISC_RAL_RUNTIME_CORE_OUTPUT_H

#include "Core/Error.h"
#include "Core/Input.h"

namespace disc_ral::runtime {

/// Reused from run to run, so that its shape storage is too.
struct Output {
  /// Checks `value` against result `index` of `entry`, which runs on `device`,
  /// and takes it.
  void bind(const disc_ral_entry_t &entry, uint32_t index,
            const disc_ral_value_t &value, int32_t device);

  /// Refuses this output unless it has the `sizes` that its result has.
  void checkSizes(const int64_t *sizes) const;

  /// Throws an error that names the result.
  template <typename... Ts>
  [[noreturn]] void refuse(const Ts &...pieces) const {
    throwErrorAt(DISC_RAL_ERROR_INVALID_ARGUMENT, entry->location, describe(),
                 " of '", entry->name, "': ", pieces...);
  }
  /// "result 0", or "result 0 ('sum')".
  std::string describe() const;

  bool isGiven() const { return type.element != DISC_RAL_UNUSED; }
  bool isMemRef() const { return type.rank >= 0; }
  /// A scalar has rank zero here.
  View view() const {
    int64_t rank = shape.size() / 2;
    return {data, elementBytes(type.element), rank, shape.data(),
            shape.data() + rank};
  }

  const disc_ral_entry_t *entry = nullptr;
  uint32_t index = 0;
  ValueType type;
  int32_t memory = DISC_RAL_MEMORY_HOST;
  char *data = nullptr;
  /// Sizes, then strides.
  std::vector<int64_t> shape;
  /// Empty if the output is not given.
  ByteRange range;
  /// The memory, if it is an earlier result's.
  Ref<Block> owner;
  /// If so, it may be written only when the entry has returned.
  bool overlapsInput = false;
  /// Whether the program has it as an allocation.
  bool isLent = false;
};

/// Refuses an output among the first `count` that overlaps another, or that
/// overlaps a written input without being the same array.
void checkOverlaps(std::vector<Output> &outputs, uint32_t count,
                   const std::vector<Input> &inputs);

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CORE_OUTPUT_H
