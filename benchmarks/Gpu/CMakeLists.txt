# What runs the cases of gpu_cases/, on the stand-in or on a GPU. As the rest of the
# packed suite, the program has no RPATH, so it gets the machine's own driver.

set(peers ${CMAKE_CURRENT_BINARY_DIR}/Peers.ptx)
file(GLOB kernels CONFIGURE_DEPENDS Peers/*)
add_custom_command(OUTPUT ${peers}
  COMMAND ${DISC_RAL_CUDA_ROOT}/bin/nvcc -ptx -std=c++17 -arch=sm_80
          ${CMAKE_CURRENT_SOURCE_DIR}/Peers/Peers.cu -o ${peers}
  DEPENDS ${kernels})

add_executable(disc-ral-gpu-benchmark
  Buffers.cpp Bundle.cpp Cublas.cpp Elements.cpp Main.cpp Plan.cpp Sides.cpp Trial.cpp
  ${peers})
target_include_directories(disc-ral-gpu-benchmark
  PRIVATE ${PROJECT_SOURCE_DIR}/test/Conformance/Driver)
target_link_libraries(disc-ral-gpu-benchmark
  PRIVATE disc-ral-standin disc_ral_static ${CMAKE_DL_LIBS})
target_link_options(disc-ral-gpu-benchmark PRIVATE -static-libstdc++ -static-libgcc)
set_target_properties(disc-ral-gpu-benchmark PROPERTIES SKIP_BUILD_RPATH ON)
