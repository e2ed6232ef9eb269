add_mlir_library(DiscRalSchedules
  Dispatch.cpp
  Elements.cpp
  Epilogue.cpp
  Fusion.cpp
  KernelEmitter.cpp
  Math.cpp
  Schedules.cpp

  ${DISC_RAL_LIBRARY}
  LINK_LIBS PUBLIC DiscRalTensor)
target_precompile_headers(DiscRalSchedules REUSE_FROM DiscRalTensor)
