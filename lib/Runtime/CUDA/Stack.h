//===- Stack.h - Room for kernels that recurse ------------------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CUDA_STACK_H
#define DISC_RAL_RUNTIME_CUDA_STACK_H

#include "CUDA/Driver.h"
#include "disc-ral-c/module.h"

namespace disc_ral::runtime {

/// Grows the stacks of the current context if `kernel` recurses, and returns
/// how many calls deep it can then go. `isJitted` says that the driver compiled
/// the kernel from PTX.
uint32_t reserveCallDepth(const Driver &driver, const disc_ral_kernel_t &kernel,
                          bool isJitted);

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CUDA_STACK_H
