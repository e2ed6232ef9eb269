//===- TensorFunction.h - An entry on a library's own tensors ---*- C++ -*-===//

#ifndef DISC_RAL_PYTHON_TENSORFUNCTION_H
#define DISC_RAL_PYTHON_TENSORFUNCTION_H

#include "DLPack.h"
#include "Entry.h"

namespace disc_ral::python {

/// Takes tensors through DLPack's C exchange API, and returns tensors that
/// their library allocated. `_torch_call.py` describes what `library` supplies.
class TensorFunction {
public:
  TensorFunction(nb::handle entry, nb::handle library);

  /// Returns a tuple. `mayBeLazy` is false if the caller has resolved PyTorch's
  /// negated and conjugated views.
  nb::object call(PyObject *const *arguments, size_t count,
                  bool mayBeLazy) const;

  vectorcallfunc vectorcall = nullptr;
  nb::object holder;
  const Entry &entry;

private:
  class Invocation;

  /// The allocator's arguments for a result. The next call mostly needs the
  /// same.
  struct Request {
    std::vector<int64_t> sizes;
    nb::object arguments;
  };
  /// `words` has the sizes, and then the strides.
  nb::object getRequest(size_t position, const int64_t *words,
                        int32_t rank) const;

  nb::tuple types, dtypes;
  const DLPackExchangeAPI *api;
  nb::object emptyOnHost, emptyOnDevice, makeDense, findShapes, checkShapes,
      checkResult, adapt;
  mutable std::vector<Request> requests;
};

} // namespace disc_ral::python

#endif // DISC_RAL_PYTHON_TENSORFUNCTION_H
