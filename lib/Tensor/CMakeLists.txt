add_mlir_library(DiscRalTensor
  Activations.cpp
  Attention.cpp
  Bufferize.cpp
  Checks.cpp
  ChooseLayouts.cpp
  ChooseLibraries.cpp
  ChooseMethods.cpp
  Computes.cpp
  Constants.cpp
  Contraction.cpp
  Deallocate.cpp
  Epilogue.cpp
  FoldConstants.cpp
  FormFusions.cpp
  Graph.cpp
  HostScalars.cpp
  Images.cpp
  Inline.cpp
  Library.cpp
  LongChains.cpp
  LowerStructuredOps.cpp
  NarrowProducts.cpp
  Normalize.cpp
  Outline.cpp
  Planner.cpp
  Rows.cpp
  SharedTiles.cpp
  SimplifySizes.cpp
  Tosa.cpp
  TosaOps.cpp
  Winograd.cpp

  ${DISC_RAL_LIBRARY}
  LINK_LIBS PUBLIC DiscRalConversion)
target_precompile_headers(DiscRalTensor PRIVATE Dialects.h)
