//===- Input.h - An entry's checked argument --------------------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CORE_INPUT_H
#define DISC_RAL_RUNTIME_CORE_INPUT_H

#include "Core/BlockPool.h"
#include "Core/ValueType.h"
#include "Core/View.h"

#include <vector>

namespace disc_ral::runtime {

class Module;

inline constexpr uint32_t kernelAccess =
    DISC_RAL_ACCESS_KERNEL_READ | DISC_RAL_ACCESS_KERNEL_WRITE;
inline constexpr uint32_t hostAccess =
    DISC_RAL_ACCESS_HOST_READ | DISC_RAL_ACCESS_HOST_WRITE;
inline constexpr uint32_t writeAccess = DISC_RAL_ACCESS_KERNEL_WRITE |
                                        DISC_RAL_ACCESS_HOST_WRITE |
                                        DISC_RAL_ACCESS_COPY_WRITE;

/// Reused from run to run, so that its shape storage is too.
struct Input {
  /// Checks `value` against argument `index` of `entry`, which is one of
  /// `module`'s, and takes it.
  void bind(const disc_ral_entry_t &entry, uint32_t index,
            const disc_ral_value_t &value, const Module &module);

  /// Writes the scalar or the descriptor, as `ral_recv_input` returns it.
  void store(void *slot) const;

  /// Whether it is an array that may overlap `view`, or a pointer into it.
  bool mayReach(const View &view) const;

  bool isMemRef() const { return type.rank >= 0; }
  View viewAt(char *address) const {
    return {address, elementBytes(type.element), type.rank, shape.data(),
            shape.data() + type.rank};
  }

  ValueType type;
  uint32_t access = 0;
  /// The caller's memory, and its kind.
  int32_t memory = DISC_RAL_MEMORY_HOST;
  char *callerData = nullptr;
  /// What the program sees: the caller's memory, or a device's copy of it. It
  /// is also the descriptor's `allocated`.
  char *data = nullptr;
  int64_t offset = 0;
  /// Sizes, then strides.
  std::vector<int64_t> shape;
  ScalarStorage scalar = {};
  /// The memory, if it is an earlier result's.
  Ref<Block> owner;
  /// Whether the program has it as an allocation too.
  bool isLent = false;
};

/// Refuses a tensor among the bound `inputs` that overlaps a written one.
void checkExclusive(const disc_ral_entry_t &entry,
                    const std::vector<Input> &inputs);

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CORE_INPUT_H
