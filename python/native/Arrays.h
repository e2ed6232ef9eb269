//===- Arrays.h - Arrays, as Python and the runtime see them ----*- C++ -*-===//

#ifndef DISC_RAL_PYTHON_ARRAYS_H
#define DISC_RAL_PYTHON_ARRAYS_H

#include "Core/BlockPool.h"
#include "Core/View.h"
#include "Support.h"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL discRalNumPyApi
#ifndef DISC_RAL_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include <algorithm>
#include <vector>

namespace disc_ral::python {

struct History;

/// Null for host memory.
std::shared_ptr<History> makeHistory(int32_t memory);

/// An array in memory of any kind. Python gets one for what NumPy cannot hold.
struct Buffer {
  runtime::View view() const {
    return {data, int64_t(disc_ral_element_bytes(element)),
            int64_t(shape.size()), shape.data(), strides.data()};
  }

  char *data = nullptr;
  int32_t element = DISC_RAL_UNUSED;
  std::vector<int64_t> shape;
  /// In elements.
  std::vector<int64_t> strides;
  int32_t memory = DISC_RAL_MEMORY_HOST;
  int32_t ordinal = 0;
  bool readOnly = false;
  /// Keeps `data` alive.
  nb::object owner;
  std::shared_ptr<History> history;
};

/// NumPy's type for an element. It lasts as long as the process.
PyArray_Descr *dtypeOf(int32_t element);

/// A NumPy view of host memory, which keeps `owner` alive.
nb::object makeArray(const runtime::View &view, int32_t element, bool readOnly,
                     nb::object owner);

/// A NumPy array for host memory, and otherwise a Buffer.
nb::object makeArrayIn(int32_t memory, int32_t ordinal,
                       const runtime::View &view, int32_t element,
                       bool readOnly, nb::object owner);

/// A Buffer for a PyTorch tensor in host memory, through DLPack's C exchange
/// API. Null for anything else, or that needs more care.
nb::object importQuickly(nb::handle array);

/// A `bool`, an `int`, a `float` or a `complex`. A pointer is an `int`.
nb::object makeScalar(int32_t element, const void *data);

/// An object that holds `block`.
nb::object makeOwner(runtime::Ref<runtime::Block> block);

/// Another library gets `buffer`, and its queued work may outlast its array. If
/// the memory is ours, it is not reused until the GPU has been awaited.
void markAsLent(const Buffer &buffer);

} // namespace disc_ral::python

#endif // DISC_RAL_PYTHON_ARRAYS_H
