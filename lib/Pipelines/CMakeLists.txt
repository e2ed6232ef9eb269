add_mlir_library(DiscRalPipelines
  Pipelines.cpp

  ${DISC_RAL_LIBRARY}
  LINK_LIBS PUBLIC DiscRalBackends DiscRalTensor)
