//===- StructArray.h - Arrays of structs that grow --------------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CORE_STRUCTARRAY_H
#define DISC_RAL_RUNTIME_CORE_STRUCTARRAY_H

#include "disc-ral-c/runtime.h"

namespace disc_ral::runtime {

/// The size that `T` had in the first version of the ABI.
template <typename T>
inline constexpr size_t firstSize = sizeof(T);
template <>
inline constexpr size_t firstSize<disc_ral_kernel_t> =
    offsetof(disc_ral_kernel_t, num_assertions);
template <>
inline constexpr size_t firstSize<disc_ral_type_t> =
    offsetof(disc_ral_type_t, name);
template <>
inline constexpr size_t firstSize<disc_ral_entry_t> =
    offsetof(disc_ral_entry_t, body);
template <>
inline constexpr size_t firstSize<disc_ral_import_t> =
    offsetof(disc_ral_import_t, flags);
template <>
inline constexpr size_t firstSize<disc_ral_global_t> =
    offsetof(disc_ral_global_t, name) + sizeof(void *);
template <>
inline constexpr size_t firstSize<disc_ral_module_descriptor_t> =
    offsetof(disc_ral_module_descriptor_t, triple);
template <>
inline constexpr size_t firstSize<disc_ral_value_t> =
    offsetof(disc_ral_value_t, memory);

/// An ABI array, whose stride is its first element's `struct_size`.
template <typename T>
class StructArray {
public:
  StructArray(const T *first, uint32_t count)
      : bytes(reinterpret_cast<const char *>(first)), count(count),
        stride(first && count ? first->struct_size : 0) {}

  /// Whether every element has the fields that `T` has always had.
  bool isValid() const { return count == 0 || stride >= firstSize<T>; }
  uint32_t size() const { return count; }
  const T &operator[](size_t index) const {
    return *reinterpret_cast<const T *>(bytes + index * stride);
  }

  struct Iterator {
    const StructArray *array;
    size_t index;
    const T &operator*() const { return (*array)[index]; }
    void operator++() { ++index; }
    bool operator!=(const Iterator &other) const {
      return index != other.index;
    }
  };
  Iterator begin() const { return {this, 0}; }
  Iterator end() const { return {this, count}; }

private:
  const char *bytes;
  uint32_t count;
  uint32_t stride;
};

inline StructArray<disc_ral_type_t> typesOf(const disc_ral_entry_t &entry) {
  return {entry.types, entry.num_inputs + entry.num_results};
}

/// A field that `T` gained later, or zero if `record` is older than it.
template <typename T, typename Field>
Field laterField(const T &record, Field T::*member) {
  const auto *end = reinterpret_cast<const char *>(&(record.*member) + 1);
  bool present =
      end <= reinterpret_cast<const char *>(&record) + record.struct_size;
  return present ? record.*member : Field();
}

inline const char *nameOf(const disc_ral_type_t &type) {
  return laterField(type, &disc_ral_type_t::name);
}

inline StructArray<disc_ral_assertion_t>
assertionsOf(const disc_ral_kernel_t &kernel) {
  return {laterField(kernel, &disc_ral_kernel_t::assertions),
          laterField(kernel, &disc_ral_kernel_t::num_assertions)};
}

inline StructArray<disc_ral_print_t> printsOf(const disc_ral_kernel_t &kernel) {
  return {laterField(kernel, &disc_ral_kernel_t::prints),
          laterField(kernel, &disc_ral_kernel_t::num_prints)};
}

inline bool mayRecurse(const disc_ral_kernel_t &kernel) {
  return laterField(kernel, &disc_ral_kernel_t::stack_bytes) != 0;
}

inline StructArray<disc_ral_level_t>
levelsOf(const disc_ral_module_descriptor_t &module) {
  return {laterField(module, &disc_ral_module_descriptor_t::levels),
          laterField(module, &disc_ral_module_descriptor_t::num_levels)};
}

inline int32_t memoryOf(const disc_ral_value_t &value) {
  return laterField(value, &disc_ral_value_t::memory);
}

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CORE_STRUCTARRAY_H
