add_mlir_library(DiscRalCUDA
  Backend.cpp
  Kernels/Allocas.cpp
  Kernels/Assemble.cpp
  Kernels/Atomics.cpp
  Kernels/Buffers.cpp
  Kernels/Chips.cpp
  Kernels/Divergence.cpp
  Kernels/GPUToCUDA.cpp
  Kernels/Launches.cpp
  Kernels/Lines.cpp
  Kernels/Matrices.cpp
  Kernels/NVVM.cpp
  Kernels/Objects.cpp
  Kernels/Reports.cpp
  Kernels/StackFrames.cpp
  Kernels/TensorCores.cpp
  Kernels/WarpOps.cpp
  Schedules/ScheduleFusions.cpp
  Schedules/Tuning.cpp

  ${DISC_RAL_LIBRARY}
  LINK_LIBS PUBLIC DiscRalBackendsCommon DiscRalSchedules)
