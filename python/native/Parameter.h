//===- Parameter.h - Binds an argument that fits as it is -------*- C++ -*-===//

#ifndef DISC_RAL_PYTHON_PARAMETER_H
#define DISC_RAL_PYTHON_PARAMETER_H

#include "Arrays.h"
#include "DLPack.h"

namespace disc_ral::python {

struct Parameter {
  /// Room for the sizes and strides, or for the scalar.
  size_t countWords() const { return std::max(2 * type.rank, 1); }
  disc_ral_value_t makeValue() const {
    return {sizeof(disc_ral_value_t),
            type.element,
            type.rank,
            nullptr,
            nullptr,
            nullptr,
            nullptr,
            DISC_RAL_MEMORY_HOST};
  }

  /// Describes `argument` in `value` and `words`. Returns false if it is wrong,
  /// or needs a conversion or a copy.
  bool bind(PyObject *argument, disc_ral_value_t &value, int64_t *words) const;
  bool bind(const DLTensor &tensor, int32_t memory, disc_ral_value_t &value,
            int64_t *words) const;
  /// For a scalar, or for an array of rank zero that is only read.
  bool bindNumber(PyObject *number, disc_ral_value_t &value,
                  int64_t *word) const;

  const disc_ral_type_t &type;
  int64_t bytes, alignment;
  /// NumPy's, for the element.
  int typeNumber;
  DLDataType dtype;
  uint32_t access;
  bool isWritten;
  /// Whether it is a result, whose array may have any strides or be None.
  bool isOutput;

private:
  bool bindArray(PyArrayObject *array, disc_ral_value_t &value,
                 int64_t *words) const;
  bool fits(const disc_ral_value_t &value) const;
};

} // namespace disc_ral::python

#endif // DISC_RAL_PYTHON_PARAMETER_H
