add_subdirectory(Schedules)

add_mlir_library(DiscRalCUDA
  Backend.cpp
  Chips.cpp
  Driver.cpp
  Target.cpp
  Toolkit.cpp
  Kernels/Allocas.cpp
  Kernels/Assemble.cpp
  Kernels/Atomics.cpp
  Kernels/Binaries.cpp
  Kernels/BlockSizes.cpp
  Kernels/Buffers.cpp
  Kernels/Divergence.cpp
  Kernels/Lines.cpp
  Kernels/Matrices.cpp
  Kernels/Modules.cpp
  Kernels/NVGPU.cpp
  Kernels/NVVM.cpp
  Kernels/Objects.cpp
  Kernels/PrepareKernels.cpp
  Kernels/Reports.cpp
  Kernels/SelectTargets.cpp
  Kernels/SharedMemory.cpp
  Kernels/StackFrames.cpp
  Kernels/TensorCores.cpp
  Kernels/WarpOps.cpp
  Ordering/Argsort.cpp
  Ordering/RowSort.cpp
  Ordering/Scan.cpp
  Ordering/Scatter.cpp
  Ordering/ScheduleOrdering.cpp
  Schedules/ScheduleFusions.cpp
  Schedules/Tuning.cpp

  ${DISC_RAL_LIBRARY}
  LINK_LIBS PUBLIC DiscRalBackendsCommon DiscRalCUDASchedules)
