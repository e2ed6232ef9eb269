//===- Result.h - An entry's result -----------------------------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CORE_RESULT_H
#define DISC_RAL_RUNTIME_CORE_RESULT_H

#include "Core/BlockPool.h"
#include "Core/ValueType.h"
#include "Core/View.h"

#include <vector>

struct disc_ral_result_t {};

namespace disc_ral::runtime {

/// Refers to nothing in its module, so that it can outlive it. An execution
/// reuses a result that nobody retained.
struct Result : disc_ral_result_t, RefCounted<Result> {
  Result() { reset({}); }

  /// Drops the memory, and makes room for a value of `type`.
  void reset(ValueType type) {
    block = {};
    aliasedInput = -1;
    isOutput = false;
    int32_t rank = type.rank > 0 ? type.rank : 0;
    shape.resize(2 * size_t(rank));
    value = {sizeof(value), type.element,        type.rank,
             &scalar,       shape.data(),        shape.data() + rank,
             this,          DISC_RAL_MEMORY_HOST};
  }

  View view() const {
    return {static_cast<char *>(value.data), elementBytes(value.element),
            value.rank, value.sizes, value.strides};
  }

  disc_ral_value_t value;
  /// Sizes, then strides.
  std::vector<int64_t> shape;
  ScalarStorage scalar = {};
  /// Null for a scalar, and for a view of the caller's own memory.
  Ref<Block> block;
  int32_t aliasedInput = -1;
  /// Whether it describes the array that the caller gave for it.
  bool isOutput = false;
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CORE_RESULT_H
