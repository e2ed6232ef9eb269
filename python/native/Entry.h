//===- Entry.h - An entry, and the values of one call -----------*- C++ -*-===//

#ifndef DISC_RAL_PYTHON_ENTRY_H
#define DISC_RAL_PYTHON_ENTRY_H

#include "Module.h"
#include "Parameter.h"
#include "Scratch.h"

namespace disc_ral::python {

struct Frame;
class Submission;

class Entry {
public:
  Entry(nb::handle module, uint32_t index);

  /// Runs the entry on `execution`, which is that of `submission` if there is
  /// one, or raises. `arguments` are the objects that `frame` describes.
  void run(disc_ral_execution_t *execution, const Frame &frame,
           PyObject *const *arguments, Submission *submission = nullptr,
           bool enqueues = false) const;
  /// The part of that which runs without the GIL.
  disc_ral_error_t *invoke(disc_ral_execution_t *execution, const Frame &frame,
                           bool enqueues, Call &call) const;

  vectorcallfunc vectorcall = nullptr;
  nb::object holder;
  Module &module;
  uint32_t index;
  std::vector<Parameter> inputs, results;
  size_t numWords = 0;
};

/// What the runtime gets for one call.
struct Frame {
  explicit Frame(const Entry &entry)
      : values(entry.inputs.size() + entry.results.size()),
        words(entry.numWords) {}

  /// The inputs, and then the outputs.
  Scratch<disc_ral_value_t, 16> values;
  /// Each value's sizes and strides, or its scalar.
  Scratch<int64_t, 128> words;
  bool hasOutputs = false;
};

} // namespace disc_ral::python

#endif // DISC_RAL_PYTHON_ENTRY_H
