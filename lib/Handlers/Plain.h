//===- Plain.h - Runs a call on a GPU without a library -------------------===//

#ifndef DISC_RAL_HANDLERS_PLAIN_H
#define DISC_RAL_HANDLERS_PLAIN_H

#include "Calls.h"

namespace disc_ral::vendor {

/// Throws if `activation` is neither a ReLU nor none.
bool hasRelu(std::string_view activation);

/// Slow, but refuses no shape.
struct Plain {
  void run(const Matmul &call) const;
  void run(const Convolution &call) const;
  void run(const Pooling &call) const;
  /// Fills the output with the bias or the addend.
  void start(const Convolution &call) const;
  /// Applies the bias, the addend and the activation to the output's sums.
  void finish(const Convolution &call) const;

  const Services &services;
  disc_ral_execution_t *execution;
};

} // namespace disc_ral::vendor

#endif // DISC_RAL_HANDLERS_PLAIN_H
