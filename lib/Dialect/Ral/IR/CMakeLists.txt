add_mlir_dialect_library(DiscRalIR
  CallNames.cpp
  CpuOps.cpp
  RalDialect.cpp
  RalOps.cpp
  Stored.cpp

  ${DISC_RAL_LIBRARY}
  LINK_LIBS PUBLIC DiscRalSupport)
