add_subdirectory(Common)
add_subdirectory(CPU)
add_subdirectory(CUDA)

add_mlir_library(DiscRalBackends
  AssignDevices.cpp
  Backends.cpp

  ${DISC_RAL_LIBRARY}
  LINK_LIBS PUBLIC DiscRalCPU DiscRalCUDA)
