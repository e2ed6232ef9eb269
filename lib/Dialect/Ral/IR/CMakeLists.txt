add_mlir_dialect_library(DiscRalIR
  CallNames.cpp
  RalDialect.cpp
  RalOps.cpp
  Stored.cpp
  TensorOps.cpp

  ${DISC_RAL_LIBRARY}
  LINK_LIBS PUBLIC DiscRalSupport)
