//===- Tuning.h - The tiles and libraries of CUDA -------------------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CUDA_SCHEDULES_TUNING_H
#define DISC_RAL_LIB_BACKENDS_CUDA_SCHEDULES_TUNING_H

#include "disc-ral/Backends/TensorBackend.h"

namespace mlir::disc_ral {

const TensorBackend &getCudaTensorBackend();

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CUDA_SCHEDULES_TUNING_H
