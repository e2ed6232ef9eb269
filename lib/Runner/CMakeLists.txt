find_package(nlohmann_json 3 REQUIRED)

add_library(DiscRalRunner STATIC
  Array.cpp
  CacheFolder.cpp
  CompileCache.cpp
  Compiler.cpp
  Debug/Benchmark.cpp
  Debug/CaptureFormat.cpp
  Debug/Capturer.cpp
  Debug/Comparer.cpp
  Debug/Difference.cpp
  Debug/Record.cpp
  Debug/Reference.cpp
  Debug/Replay.cpp
  Debug/Reproducers.cpp
  Debug/Selection.cpp
  Debug/Session.cpp
  Debug/Text.cpp
  Debug/Trace.cpp
  Debug/Watcher.cpp
  Describe/BundleImage.cpp
  Describe/Describe.cpp
  Files.cpp
  Gpu.cpp
  Host.cpp
  InlineValue.cpp
  Npy.cpp
  Options.cpp
  Outputs.cpp
  Program.cpp
  Runner.cpp
  Signals.cpp)
# Streams would add their initialisation to every start of disc-run.
target_compile_definitions(DiscRalRunner PRIVATE JSON_NO_IO
  DISC_RAL_VERSION="${PROJECT_VERSION}")
target_include_directories(DiscRalRunner
  PUBLIC ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR}/lib/Runtime)
target_include_directories(DiscRalRunner SYSTEM
  PRIVATE ${DISC_RAL_XXHASH_INCLUDE_DIR})
target_link_libraries(DiscRalRunner PUBLIC DiscRalFiles disc_ral_static
  PRIVATE nlohmann_json::nlohmann_json)
