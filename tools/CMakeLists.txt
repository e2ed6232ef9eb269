# disc-run needs no MLIR, so the top-level file adds it.

add_compile_definitions(DISC_RAL_VERSION="${PROJECT_VERSION}")

add_executable(disc-opt disc-opt/disc-opt.cpp)
target_link_libraries(disc-opt PRIVATE DiscRalPipelines DiscRalMlir)

add_executable(disc-compile
  disc-compile/PassFlags.cpp disc-compile/Progress.cpp disc-compile/disc-compile.cpp)
target_link_libraries(disc-compile PRIVATE DiscRalCompiler DiscRalMlir)

add_library(DiscRalPlugin MODULE disc-plugin/disc-plugin.cpp)
set_target_properties(DiscRalPlugin PROPERTIES PREFIX "")
target_link_libraries(DiscRalPlugin PRIVATE DiscRalPipelines
  $<$<BOOL:${DISC_RAL_SHARED_MLIR}>:DiscRalMlir>)
