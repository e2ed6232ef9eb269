# All but `main`, for the unit tests and the fuzzers too.
add_library(DiscRalRunner STATIC
  CompileFlags.cpp
  Debug/Benchmark.cpp
  Debug/Capturer.cpp
  Debug/Comparer.cpp
  Debug/Reference.cpp
  Debug/Replay.cpp
  Debug/Selection.cpp
  Debug/Session.cpp
  Debug/Trace.cpp
  Debug/Watcher.cpp
  Describe.cpp
  Flags.cpp
  Options.cpp
  Outputs.cpp
  Program.cpp
  Runner.cpp
  Signals.cpp)
target_include_directories(DiscRalRunner PUBLIC ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(DiscRalRunner PUBLIC DiscRalHost)

# Every runtime object, because loaded libraries may call any of the C API.
add_executable(disc-run disc-run.cpp $<TARGET_OBJECTS:DiscRalRuntimeObjects>)
target_link_libraries(disc-run PRIVATE DiscRalRunner)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.list)
target_link_options(disc-run PRIVATE
  LINKER:--dynamic-list=${exports} LINKER:--gc-sections)
set_target_properties(disc-run PROPERTIES LINK_DEPENDS ${exports})

# Loading the shared C++ library would take longer than the rest of start-up.
# A sanitizer needs it, to intercept exceptions.
if(NOT DISC_RAL_SANITIZE)
  target_link_options(disc-run PRIVATE -static-libstdc++ -static-libgcc)
endif()
