add_mlir_library(DiscRalAnalysis
  BufferClasses.cpp
  CallGraph.cpp
  SizeRules.cpp
  Sizes.cpp
  Transfers.cpp

  ${DISC_RAL_LIBRARY}
  LINK_LIBS PUBLIC DiscRalIR)
