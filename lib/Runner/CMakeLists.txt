find_path(DISC_RAL_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

add_library(DiscRalRunner STATIC
  Array.cpp
  CacheFolder.cpp
  CompileCache.cpp
  Compiler.cpp
  Describe/BundleImage.cpp
  Describe/Describe.cpp
  Files.cpp
  Host.cpp
  InlineValue.cpp
  Npy.cpp
  Options.cpp
  Runner.cpp
  Signals.cpp)
target_compile_definitions(DiscRalRunner PRIVATE
  DISC_RAL_VERSION="${PROJECT_VERSION}")
target_include_directories(DiscRalRunner
  PUBLIC ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR}/lib/Runtime)
target_include_directories(DiscRalRunner SYSTEM
  PRIVATE ${DISC_RAL_XXHASH_INCLUDE_DIR})
target_link_libraries(DiscRalRunner PUBLIC disc_ral_static)
