add_subdirectory(Schedules)

add_mlir_library(DiscRalBackendsCommon
  Builder.cpp
  ExpandOps.cpp
  KernelHeap.cpp
  KernelOps.cpp
  MatrixEmulation.cpp
  Ordering/Combiners.cpp
  Ordering/Items.cpp
  Ordering/Ordering.cpp
  Ordering/Routine.cpp
  TypeLayout.cpp
  Warps.cpp

  ${DISC_RAL_LIBRARY}
  LINK_LIBS PUBLIC DiscRalConversion)
