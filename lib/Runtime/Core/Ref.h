//===- Ref.h - Intrusive reference counts -----------------------*- C++ -*-===//
//
// The count lives in the object because C callers hold plain pointers, and
// because blocks and results are recycled without touching the heap.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_RUNTIME_CORE_REF_H
#define DISC_RAL_RUNTIME_CORE_REF_H

#include <atomic>
#include <utility>

namespace disc_ral::runtime {

/// Starts with one reference. `T::dispose` runs when the last one goes.
template <typename T>
class RefCounted {
public:
  void retain() { count.fetch_add(1, std::memory_order_relaxed); }
  void release() {
    if (count.fetch_sub(1, std::memory_order_acq_rel) == 1)
      static_cast<T *>(this)->dispose();
  }
  bool isUnique() const { return count.load(std::memory_order_acquire) == 1; }

private:
  friend T;
  RefCounted() = default;
  void dispose() { delete static_cast<T *>(this); }

  std::atomic<long> count{1};
};

template <typename T>
class Ref {
public:
  Ref() = default;
  Ref(const Ref &other) : object(other.object) {
    if (object)
      object->retain();
  }
  Ref(Ref &&other) noexcept : object(other.leak()) {}
  Ref &operator=(Ref other) noexcept {
    std::swap(object, other.object);
    return *this;
  }
  ~Ref() {
    if (object)
      object->release();
  }

  /// Takes over a reference that the caller holds.
  static Ref adopt(T *object) {
    Ref ref;
    ref.object = object;
    return ref;
  }
  static Ref share(T &object) {
    object.retain();
    return adopt(&object);
  }
  /// Hands the reference to the caller.
  T *leak() { return std::exchange(object, nullptr); }

  T *get() const { return object; }
  T *operator->() const { return object; }
  T &operator*() const { return *object; }
  explicit operator bool() const { return object != nullptr; }

private:
  T *object = nullptr;
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CORE_REF_H
