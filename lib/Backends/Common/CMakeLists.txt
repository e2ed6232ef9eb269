add_subdirectory(Schedules)

add_mlir_library(DiscRalBackendsCommon
  Builder.cpp
  Expand/Accesses.cpp
  Expand/Allocas.cpp
  Expand/Atomics.cpp
  Expand/ExpandOps.cpp
  Expand/Floats.cpp
  Expand/KernelOps.cpp
  Expand/Math.cpp
  Expand/Reductions.cpp
  Expand/Views.cpp
  KernelHeap.cpp
  MatrixEmulation.cpp
  TypeLayout.cpp
  Warps.cpp

  ${DISC_RAL_LIBRARY}
  LINK_LIBS PUBLIC DiscRalConversion)
