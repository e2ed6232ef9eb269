# Every build compiles the targets, so that they keep up and are linted.
add_library(DiscRalFuzzTargets OBJECT Files.cpp Fuzz.cpp Ptx.cpp Text.cpp)
target_link_libraries(DiscRalFuzzTargets PUBLIC DiscRalPtx DiscRalRunner)
target_compile_options(DiscRalFuzzTargets PRIVATE -O0)
target_compile_definitions(DiscRalFuzzTargets PRIVATE
  DISC_RAL_TEST_FOLDER="${PROJECT_SOURCE_DIR}/test")

if(DISC_RAL_SANITIZE STREQUAL address)
  foreach(target DiscRalPtx DiscRalRuntimeObjects DiscRalHost DiscRalRunner)
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
  add_executable(disc-ral-fuzz)
  target_link_libraries(disc-ral-fuzz PRIVATE DiscRalFuzzTargets)
  target_link_options(disc-ral-fuzz PRIVATE -fsanitize=fuzzer)
endif()
