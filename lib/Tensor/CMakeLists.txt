add_mlir_library(DiscRalTensor
  Activations.cpp
  Bufferize.cpp
  Checks.cpp
  Complex.cpp
  Constants.cpp
  Contraction.cpp
  Counters.cpp
  Dispatch.cpp
  Elements.cpp
  Epilogue.cpp
  Fusion.cpp
  Graph.cpp
  Images.cpp
  KernelEmitter.cpp
  Library.cpp
  LinalgToRal.cpp
  LongChains.cpp
  LowerStructuredOps.cpp
  Lowering.cpp
  Math.cpp
  Normalize.cpp
  Products.cpp
  RowKernel.cpp
  SimplifySizes.cpp
  Sizes.cpp
  Target.cpp
  TileKernel.cpp
  Tosa.cpp
  TosaOps.cpp
  Winograd.cpp

  ${DISC_RAL_LIBRARY}
  LINK_LIBS PUBLIC DiscRalDialect ${CMAKE_DL_LIBS})
target_precompile_headers(DiscRalTensor PRIVATE Dialects.h)
