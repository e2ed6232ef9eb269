# The pass and the tuning are part of DiscRalCUDA.
add_mlir_library(DiscRalCUDASchedules
  Accesses.cpp
  Attention.cpp
  Factors.cpp
  Indices.cpp
  Launches.cpp
  Maps.cpp
  Product.cpp
  Reductions.cpp
  Rows.cpp
  Sums.cpp
  Survey.cpp
  Tiles.cpp
  Transposes.cpp
  Variants.cpp
  WarpTile.cpp

  PARTIAL_SOURCES_INTENDED
  ${DISC_RAL_LIBRARY}
  LINK_LIBS PUBLIC DiscRalBackendsCommon DiscRalSchedules)
target_precompile_headers(DiscRalCUDASchedules PRIVATE
  ../../../Tensor/Dialects.h
  <mlir/Dialect/LLVMIR/NVVMDialect.h>
  <mlir/Dialect/NVGPU/IR/NVGPUDialect.h>
  <mlir/Dialect/Vector/IR/VectorOps.h>)
