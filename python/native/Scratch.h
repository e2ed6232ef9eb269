//===- Scratch.h - Room for one call's values -------------------*- C++ -*-===//

#ifndef DISC_RAL_PYTHON_SCRATCH_H
#define DISC_RAL_PYTHON_SCRATCH_H

#include <memory>

namespace disc_ral::python {

/// An array that needs no heap unless it has more than `Few` elements.
template <typename T, size_t Few>
class Scratch {
public:
  explicit Scratch(size_t count)
      : many(count > Few ? new T[count] : nullptr),
        first(many ? many.get() : few) {}
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;

  T *data() const { return first; }
  T &operator[](size_t index) const { return first[index]; }

private:
  T few[Few];
  std::unique_ptr<T[]> many;
  T *first;
};

} // namespace disc_ral::python

#endif // DISC_RAL_PYTHON_SCRATCH_H
