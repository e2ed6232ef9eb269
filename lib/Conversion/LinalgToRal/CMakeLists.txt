set(headers include/disc-ral/Conversion/LinalgToRal)
add_subdirectory(${PROJECT_SOURCE_DIR}/${headers} ${PROJECT_BINARY_DIR}/${headers})

# Not disc_ral_add_library(): these files need other precompiled headers.
add_library(DiscRalLinalg STATIC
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
  Winograd.cpp)
target_link_libraries(DiscRalLinalg PUBLIC DiscRalFlags DiscRalDialect ${CMAKE_DL_LIBS})
add_dependencies(DiscRalLinalg DiscRalGenerated DiscRalLinalgGenerated)
target_precompile_headers(DiscRalLinalg PRIVATE Dialects.h)
