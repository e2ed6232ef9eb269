# `disc-ral-benchmarks` builds what run.py needs. OpenCL is opened at run time,
# so only its headers are used here.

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
foreach(source ${sources})
  get_filename_component(stem ${source} NAME_WE)
  add_custom_command(OUTPUT ${bundle_folder}/lib${stem}.so
    COMMAND disc-compile ${source} -o ${bundle_folder}
    DEPENDS disc-compile ${source}
    VERBATIM)
  list(APPEND bundles ${bundle_folder}/lib${stem}.so)
endforeach()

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
disc_ral_add_benchmark(kernels
  Kernels/Array.cpp Kernels/Kernels.cpp Kernels/Workloads.cpp)
disc_ral_add_benchmark(launch Launch/Launch.cpp)
disc_ral_add_benchmark(pocl-version Support/PoclVersion.cpp)
