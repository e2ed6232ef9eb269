# `disc-ral-cross` builds the runtime and disc-run for each architecture that
# the tests run under qemu, into cross/TRIPLE. These builds have no LLVM.

include(ExternalProject)
add_custom_target(disc-ral-cross)
foreach(triple aarch64-linux-gnu riscv64-linux-gnu arm-linux-gnueabihf)
  string(REGEX REPLACE "-.*" "" processor ${triple})
  ExternalProject_Add(cross-${processor}
    SOURCE_DIR ${PROJECT_SOURCE_DIR}
    BINARY_DIR ${PROJECT_BINARY_DIR}/cross/${triple}
    CMAKE_ARGS
      -DCMAKE_SYSTEM_NAME=Linux
      -DCMAKE_SYSTEM_PROCESSOR=${processor}
      -DCMAKE_C_COMPILER=${triple}-gcc
      -DCMAKE_CXX_COMPILER=${triple}-g++
      -DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER}
      # Optimising would double the time that these builds take.
      -DCMAKE_BUILD_TYPE=None
      -DCMAKE_CXX_FLAGS=-Wno-psabi
      -DDISC_RAL_BUILD_COMPILER=OFF
      -DDISC_RAL_BUILD_TESTS=OFF
      -DDISC_RAL_WITH_CUDA=OFF
    BUILD_COMMAND ${CMAKE_COMMAND} --build <BINARY_DIR> -j 1
    BUILD_ALWAYS ON
    INSTALL_COMMAND ""
    EXCLUDE_FROM_ALL ON)
  add_dependencies(disc-ral-cross cross-${processor})
endforeach()
