//===- StridedKernel.h - Copies and fills any layout ------------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CUDA_STRIDEDKERNEL_H
#define DISC_RAL_RUNTIME_CUDA_STRIDEDKERNEL_H

#include "Core/Device.h"

namespace disc_ral::runtime {

/// One launch. Kernels must be able to reach both sides.
void copyByKernel(Stream &stream, const CopyPlan &plan);

/// One launch for each 256 bytes of an element, which is read at once.
void fillByKernel(Stream &stream, const CopyPlan &plan, const char *element,
                  int64_t elementBytes);

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CUDA_STRIDEDKERNEL_H
