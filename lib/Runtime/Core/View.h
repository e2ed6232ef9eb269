//===- View.h - Strided memory ----------------------------------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CORE_VIEW_H
#define DISC_RAL_RUNTIME_CORE_VIEW_H

#include <cstddef>
#include <cstdint>

namespace disc_ral::runtime {

/// The addresses from `begin` up to `end`.
struct ByteRange {
  uintptr_t begin = 0, end = 0;

  size_t size() const { return end - begin; }
  bool overlaps(const ByteRange &other) const {
    return begin < other.end && other.begin < end;
  }
  bool contains(const ByteRange &other) const {
    return begin <= other.begin && other.end <= end;
  }
};

/// Moves a pointer that may be null, or may leave its allocation.
inline char *offsetPointer(const void *pointer, int64_t bytes) {
  return reinterpret_cast<char *>(reinterpret_cast<uintptr_t>(pointer) + bytes);
}

/// A memref that borrows its shape. Strides count elements.
struct View {
  /// The element whose indices are all zero.
  char *data;
  int64_t elementBytes;
  int64_t rank;
  const int64_t *sizes;
  const int64_t *strides;

  static View ofDescriptor(const void *descriptor, int64_t elementBytes,
                           int64_t rank);
  /// One element that is `bytes` long.
  static View ofBytes(void *data, size_t bytes) {
    return {static_cast<char *>(data), int64_t(bytes), 0, nullptr, nullptr};
  }

  bool isEmpty() const;
  /// Whether no size is negative, and the count and span of bytes fit a
  /// pointer.
  bool isRepresentable() const;
  /// From the lowest element to the highest, gaps included.
  ByteRange range() const;
  /// Whether it is row-major without gaps.
  bool isDense() const;
  /// Whether `other` has the same shape, and each element at the same address.
  bool isSame(const View &other) const;
  /// These two may err toward yes, for strides that no slicing of a dense array
  /// gives.
  bool mayRepeatElements() const;
  bool mayOverlap(const View &other) const;
};

/// Writes the row-major strides of `sizes`. Returns the element count.
int64_t computeDenseStrides(int64_t rank, const int64_t *sizes,
                            int64_t *strides);

/// A copy between two views of one shape, reduced to as few and as long runs of
/// bytes as their layouts allow.
struct CopyPlan {
  struct Axis {
    int64_t size;
    /// In bytes. `toStride` is not negative.
    int64_t toStride, fromStride;
  };

  /// Throws if the shapes differ.
  CopyPlan(const View &to, const View &from);

  /// Calls `visit(to, from)` at each index of the axes from `firstAxis` up.
  template <typename Visit>
  void forEach(int firstAxis, Visit &&visit) const {
    if (runBytes != 0)
      walk(numAxes - 1, firstAxis, to, from, visit);
  }

  char *to;
  const char *from;
  /// Zero if there is nothing to copy.
  int64_t runBytes = 0;
  /// Innermost first. Each has two elements or more, so these are enough.
  int numAxes = 0;
  Axis axes[64];

private:
  template <typename Visit>
  void walk(int axis, int firstAxis, char *toStart, const char *fromStart,
            Visit &visit) const {
    if (axis < firstAxis)
      return visit(toStart, fromStart);
    const Axis &along = axes[axis];
    for (int64_t i = 0; i < along.size; ++i)
      walk(axis - 1, firstAxis, toStart + i * along.toStride,
           fromStart + i * along.fromStride, visit);
  }
};

void copyOnHost(const View &to, const View &from);
void fillOnHost(const View &to, const void *element);

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CORE_VIEW_H
