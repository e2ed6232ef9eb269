add_mlir_dialect_library(DiscRalIR
  BladeDiscOps.cpp
  CallNames.cpp
  CallOps.cpp
  CpuOps.cpp
  DeviceTarget.cpp
  Downstream.cpp
  Names.cpp
  OrderingOps.cpp
  Placement.cpp
  RalDialect.cpp
  RalOps.cpp
  Signatures.cpp
  Stored.cpp
  TensorOps.cpp

  ${DISC_RAL_LIBRARY}
  LINK_LIBS PUBLIC DiscRalSupport)
