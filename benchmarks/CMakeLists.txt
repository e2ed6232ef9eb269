# `disc-ral-benchmarks` builds what run.py needs. OpenCL is opened at run time,
# so only its headers are used here.

if(DISC_RAL_CUDA_ROOT)
  add_subdirectory(Gpu)
endif()

add_library(DiscRalBenchSupport STATIC EXCLUDE_FROM_ALL
  Support/Driver.cpp
  Support/OpenCL.cpp
  Support/Timing.cpp)
target_include_directories(DiscRalBenchSupport PUBLIC .)
target_link_libraries(DiscRalBenchSupport
  PUBLIC disc_ral
  PRIVATE ${CMAKE_DL_LIBS})

set(bundle_folder ${CMAKE_CURRENT_BINARY_DIR}/bundles)
file(GLOB sources CONFIGURE_DEPENDS */*.mlir)
set(bundles)

# disc_ral_add_benchmark_bundle(NAME SOURCE [BITCODE])
function(disc_ral_add_benchmark_bundle name source)
  list(TRANSFORM ARGN PREPEND --link= OUTPUT_VARIABLE flags)
  add_custom_command(OUTPUT ${bundle_folder}/lib${name}.so
    COMMAND disc-compile ${source} -o ${bundle_folder} --name ${name} ${flags}
    DEPENDS disc-compile ${source} ${ARGN}
    VERBATIM)
  set(bundles ${bundles} ${bundle_folder}/lib${name}.so PARENT_SCOPE)
endfunction()

set(bitcode_linked ${CMAKE_CURRENT_BINARY_DIR}/Handlers.bc)
add_custom_command(OUTPUT ${bitcode_linked}
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/clang++ -std=c++17 -O2 -flto=thin
    -I${PROJECT_SOURCE_DIR}/include -o ${bitcode_linked}
    -c ${CMAKE_CURRENT_SOURCE_DIR}/Linked/Handlers.cpp
  DEPENDS Linked/Handlers.cpp disc_ral
  VERBATIM)
foreach(source ${sources})
  get_filename_component(stem ${source} NAME_WE)
  disc_ral_add_benchmark_bundle(${stem} ${source} ${bitcode_${stem}})
endforeach()
disc_ral_add_benchmark_bundle(saxpy-example
  ${PROJECT_SOURCE_DIR}/docs/examples/saxpy.mlir)

add_custom_target(disc-ral-benchmarks DEPENDS ${bundles})
add_dependencies(disc-ral-benchmarks disc-opt)

function(disc_ral_add_benchmark name)
  set(target disc-ral-bench-${name})
  add_executable(${target} EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(${target} PRIVATE DiscRalBenchSupport)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(disc-ral-benchmarks ${target})
endfunction()

disc_ral_add_benchmark(dispatch Dispatch/Dispatch.cpp Dispatch/HeapCounter.cpp)

set(by_hand Kernels/Hand/Irregular.cpp Kernels/Hand/Regular.cpp)
set_source_files_properties(${by_hand} PROPERTIES
  COMPILE_OPTIONS "-O3;-march=native;-ffp-contract=fast;-fno-math-errno")
add_library(DiscRalBenchWorkloads STATIC EXCLUDE_FROM_ALL
  Kernels/Array.cpp Kernels/Workloads.cpp ${by_hand})
target_link_libraries(DiscRalBenchWorkloads PUBLIC DiscRalBenchSupport)
disc_ral_add_benchmark(kernels
  Kernels/Kernels.cpp ${PROJECT_SOURCE_DIR}/lib/Runtime/CPU/ThreadPool.cpp)
target_include_directories(disc-ral-bench-kernels
  PRIVATE ${PROJECT_SOURCE_DIR}/lib/Runtime)
target_link_libraries(disc-ral-bench-kernels PRIVATE DiscRalBenchWorkloads)

disc_ral_add_benchmark(cold Cold/Cold.cpp)
disc_ral_add_benchmark(launch Launch/Launch.cpp)
disc_ral_add_benchmark(linked Linked/Linked.cpp)
disc_ral_add_benchmark(pocl-version Support/PoclVersion.cpp)

add_executable(disc-ral-bench-empty EXCLUDE_FROM_ALL Startup/Empty.cpp)
set_target_properties(disc-ral-bench-empty PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(disc-ral-benchmarks disc-ral-bench-empty disc-run)
