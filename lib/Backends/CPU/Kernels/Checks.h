//===- Checks.h - Checked mode --------------------------------------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CPU_KERNELS_CHECKS_H
#define DISC_RAL_LIB_BACKENDS_CPU_KERNELS_CHECKS_H

#include "Backends/Common/Builder.h"
#include "ScalarKernel.h"
#include "Strings.h"

namespace mlir::disc_ral {

struct CheckContext {
  const LLVMTypeConverter &converter;
  StringTable &strings;
  /// As in KernelOptions.
  ArrayRef<int64_t> bufferBytes;
};

/// Adds the checks of checked.h to `kernel`, which takes the ids and then the
/// parameters, and to the other functions of its module. All must be
/// structured, and still be on memrefs.
LogicalResult insertChecks(func::FuncOp kernel, const CheckContext &context);

/// For each operand of `launch` that is a view of a global or of stack memory,
/// which the runtime does not know, the size of that. Otherwise -1.
SmallVector<int64_t> findBufferBytes(gpu::LaunchFuncOp launch);

/// Starts a checked kernel's plan. It goes on with `plan` if the runtime has
/// the callbacks, and otherwise fails the launch.
void beginChecks(KernelBuilder &b, StringTable &strings, Value launch,
                 function_ref<void()> plan);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CPU_KERNELS_CHECKS_H
