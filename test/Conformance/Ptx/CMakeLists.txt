# The check of the stand-in's executor, which holds on hardware too.

set(builds)
foreach(build "sm_80;-arch=sm_80" "sm_90;-arch=sm_90;-lineinfo" "debug;-arch=sm_80;-G")
  list(POP_FRONT build name)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/Kernels.${name}.ptx)
  add_custom_command(OUTPUT ${output}
    COMMAND ${DISC_RAL_CUDA_ROOT}/bin/nvcc -ptx -std=c++17 ${build}
            ${CMAKE_CURRENT_SOURCE_DIR}/Kernels.cu -o ${output}
    DEPENDS Kernels.cu)
  list(APPEND builds ${output})
endforeach()

add_executable(disc-ral-ptx-tests
  FloatCases.cpp InstructionTest.cpp IntegerCases.cpp KernelTest.cpp ${builds})
target_link_libraries(disc-ral-ptx-tests PRIVATE disc-ral-standin GTest::gtest)
target_compile_options(disc-ral-ptx-tests PRIVATE -O0)
target_include_directories(disc-ral-ptx-tests PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_options(disc-ral-ptx-tests PRIVATE -static-libstdc++ -static-libgcc)
set_target_properties(disc-ral-ptx-tests PROPERTIES SKIP_BUILD_RPATH ON)
