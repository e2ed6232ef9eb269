find_package(Python3 REQUIRED COMPONENTS Interpreter)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

add_executable(disc-ral-opt-server Inputs/OptServer.cpp)
target_link_libraries(disc-ral-opt-server PRIVATE DiscRalPipelines DiscRalMlir)
target_compile_options(disc-ral-opt-server PRIVATE -O0)

find_program(LLVM_EXTERNAL_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR})
set(LLVM_LIT_ARGS "--succinct --verbose" CACHE STRING "Options for lit")

# The tests run most of what is built, so that is all built first.
add_custom_target(check-disc-ral-unit
  COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target all disc-ral-cross
  COMMAND disc-ral-unit-tests --gtest_brief=1
  COMMAND disc-ral-compiler-tests --gtest_brief=1
  USES_TERMINAL)
add_lit_testsuite(check-disc-ral "Running the tests of DISC RAL"
  ${CMAKE_CURRENT_BINARY_DIR} DEPENDS check-disc-ral-unit)
