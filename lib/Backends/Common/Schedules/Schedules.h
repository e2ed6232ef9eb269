//===- Schedules.h - From fusions to launches and dispatches --------------===//

#ifndef DISC_RAL_LIB_BACKENDS_COMMON_SCHEDULES_SCHEDULES_H
#define DISC_RAL_LIB_BACKENDS_COMMON_SCHEDULES_SCHEDULES_H

#include "KernelEmitter.h"

namespace mlir::disc_ral {

/// The function that computes a fusion, named by a word for what it does, and
/// what its caller passes after the result's buffer.
struct Scheduled {
  OwningOpRef<func::FuncOp> function;
  Values operands;
};

/// `caller` stands where the call will be.
using Schedule =
    function_ref<Scheduled(Fusion &fusion, ImplicitLocOpBuilder &caller)>;

/// Replaces each fusion in the functions of `backend` by a `disc_ral.compute`.
/// Equal fusions share their function. Returns whether there was any.
FailureOr<bool> scheduleFusions(ModuleOp module, const Backend &backend,
                                Schedule schedule);

/// For a product with a library.
StringRef emitDispatch(KernelEmitter &e);

/// Makes `erf` and `tanh` inline code: as library calls they would take longer
/// than the matmul before them. Also drops what the emitter left unused.
void simplifyMath(func::FuncOp function);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_COMMON_SCHEDULES_SCHEDULES_H
