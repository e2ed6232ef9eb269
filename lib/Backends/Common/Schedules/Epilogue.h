//===- Epilogue.h - What the kernels of products share --------------------===//

#ifndef DISC_RAL_LIB_BACKENDS_COMMON_SCHEDULES_EPILOGUE_H
#define DISC_RAL_LIB_BACKENDS_COMMON_SCHEDULES_EPILOGUE_H

#include "Elements.h"

namespace mlir::disc_ral {

/// Computes and stores the elements of a contraction's end.
class Epilogue {
public:
  Epilogue(KernelEmitter &e, Contraction &contraction);
  /// `indices` are into the result of the contraction's op. `sum` may have a
  /// wider type than that.
  void store(Value sum, ArrayRef<Value> indices, Value column);

protected:
  Contraction &c;

private:
  KernelEmitter &emitter;
  Value bias;
};

/// The buffer of the constant weights of `c`, scaled and laid out as a Packing
/// of that `width` has them.
Value packWeights(KernelEmitter &e, const Contraction &c, int64_t width);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_COMMON_SCHEDULES_EPILOGUE_H
