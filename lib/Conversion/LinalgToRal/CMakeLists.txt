set(headers include/disc-ral/Conversion/LinalgToRal)
add_subdirectory(${PROJECT_SOURCE_DIR}/${headers} ${PROJECT_BINARY_DIR}/${headers})

# Not disc_ral_add_library(): these files need other precompiled headers.
add_library(DiscRalLinalg STATIC
  Bufferize.cpp
  Constants.cpp
  Contraction.cpp
  Elements.cpp
  Epilogue.cpp
  Fusion.cpp
  Graph.cpp
  KernelEmitter.cpp
  LinalgToRal.cpp
  Lowering.cpp
  Normalize.cpp
  RowKernel.cpp
  SimplifySizes.cpp
  Sizes.cpp
  TileKernel.cpp)
target_link_libraries(DiscRalLinalg PUBLIC DiscRalFlags DiscRalDialect)
add_dependencies(DiscRalLinalg DiscRalGenerated DiscRalLinalgGenerated)
target_precompile_headers(DiscRalLinalg PRIVATE Dialects.h)
