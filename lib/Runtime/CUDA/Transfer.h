//===- Transfer.h - Strided copies and fills on a GPU -----------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CUDA_TRANSFER_H
#define DISC_RAL_RUNTIME_CUDA_TRANSFER_H

#include "CUDA/CudaDevice.h"

namespace disc_ral::runtime {

/// Queues the copy. At least one side is device or managed memory.
void enqueueCopy(const CudaDevice &device, CUstream stream, const View &to,
                 const View &from);

/// Queues a fill of device or managed memory. `element` is read at once.
void enqueueFill(const CudaDevice &device, CUstream stream, const View &to,
                 const void *element);

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CUDA_TRANSFER_H
