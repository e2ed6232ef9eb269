find_package(GTest REQUIRED)

add_library(UnitCounterBundle MODULE Inputs/Bundle.c)
add_library(UnitExternalBundle MODULE Inputs/Bundle.c)
add_library(UnitFirstCaller MODULE Inputs/Caller.c)
add_library(UnitOtherCaller MODULE Inputs/Caller.c)
add_library(UnitKernelBundle MODULE Inputs/KernelBundle.cpp Support/Program.cpp)
add_library(UnitHandlers MODULE Inputs/Handlers.c)
add_library(UnitBase MODULE Inputs/Rival.c)
add_library(UnitRival MODULE Inputs/Rival.c)
target_compile_definitions(UnitBase PRIVATE IS_BASE)
target_compile_definitions(UnitCounterBundle PRIVATE STEP=1)
target_compile_options(UnitExternalBundle PRIVATE "-DSTEP=hundred()")
target_compile_definitions(UnitFirstCaller PRIVATE TARGET="first")
target_compile_definitions(UnitOtherCaller PRIVATE TARGET="other")
target_include_directories(UnitKernelBundle PRIVATE
  . ${PROJECT_SOURCE_DIR}/lib/Runtime)
target_compile_options(UnitKernelBundle PRIVATE -O0)
set(libraries UnitCounterBundle UnitExternalBundle UnitFirstCaller
  UnitOtherCaller UnitKernelBundle UnitHandlers UnitBase UnitRival)
foreach(library ${libraries})
  # As the compiler's bundles are not.
  target_compile_options(${library} PRIVATE -fno-sanitize=all)
  target_include_directories(${library} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  set_target_properties(${library} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()

add_executable(disc-ral-unit-tests
  Runtime/AsyncTest.cpp
  Runtime/CpuTest.cpp
  Runtime/DeviceTest.cpp
  Runtime/EnduranceTest.cpp
  Runtime/ExecutionTest.cpp
  Runtime/HandlerTest.cpp
  Runtime/LaunchTest.cpp
  Runtime/LoadTest.cpp
  Runtime/ObserverTest.cpp
  Runtime/OutputTest.cpp
  Runtime/PoolTest.cpp
  Runtime/StandaloneTest.cpp
  Runtime/ThreadsTest.cpp
  Support/Heap.cpp
  Support/Program.cpp
  Support/Testing.cpp)
add_dependencies(disc-ral-unit-tests ${libraries})
target_include_directories(disc-ral-unit-tests PRIVATE
  . ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR}/lib/Runtime)
target_link_libraries(disc-ral-unit-tests PRIVATE GTest::gtest_main)
if(DISC_RAL_SANITIZE STREQUAL thread)
  # Without disc-run, and the slow tests of one thread.
  target_sources(disc-ral-unit-tests PRIVATE
    ${PROJECT_SOURCE_DIR}/lib/Host/Files.cpp)
  target_link_libraries(disc-ral-unit-tests PRIVATE DiscRalFiles disc_ral_static)
else()
  target_sources(disc-ral-unit-tests PRIVATE
    Host/CacheTest.cpp
    Host/DifferenceTest.cpp
    Host/StoredDescriptorTest.cpp
    Host/ValueTest.cpp
    Runtime/AllocationTest.cpp
    disc-run/CommandTest.cpp
    disc-run/OptionsTest.cpp)
  add_dependencies(disc-ral-unit-tests disc-run)
  target_link_libraries(disc-ral-unit-tests PRIVATE DiscRalRunner)
  target_compile_definitions(disc-ral-unit-tests PRIVATE
    DISC_RAL_STORED_FILES="${PROJECT_SOURCE_DIR}/test/Compatibility/Inputs"
    DISC_RAL_RUN="$<TARGET_FILE:disc-run>")
endif()
target_compile_definitions(disc-ral-unit-tests PRIVATE
  DISC_RAL_KERNEL_BUNDLE="$<TARGET_FILE:UnitKernelBundle>"
  DISC_RAL_COUNTER_BUNDLE="$<TARGET_FILE:UnitCounterBundle>"
  DISC_RAL_EXTERNAL_BUNDLE="$<TARGET_FILE:UnitExternalBundle>"
  DISC_RAL_FIRST_CALLER="$<TARGET_FILE:UnitFirstCaller>"
  DISC_RAL_OTHER_CALLER="$<TARGET_FILE:UnitOtherCaller>"
  DISC_RAL_BASE_LIBRARY="$<TARGET_FILE:UnitBase>"
  DISC_RAL_RIVAL_LIBRARY="$<TARGET_FILE:UnitRival>"
  DISC_RAL_HANDLER_LIBRARY="$<TARGET_FILE:UnitHandlers>")
# For Support/Heap.cpp to make them fail.
target_link_options(disc-ral-unit-tests PRIVATE
  LINKER:--wrap=posix_memalign,--wrap=pthread_create)
# The handler library calls the C API.
set_target_properties(disc-ral-unit-tests PROPERTIES ENABLE_EXPORTS ON)
# Optimising the tests themselves would take far longer than running them.
target_compile_options(disc-ral-unit-tests PRIVATE -O0 -fno-sanitize=undefined)

if(TARGET disc-ral-standin)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/Scale)
  foreach(format cubin fatbin ptx)
    add_custom_command(OUTPUT ${stem}.${format}
      COMMAND ${DISC_RAL_CUDA_ROOT}/bin/nvcc -${format} -arch=sm_80
              ${CMAKE_CURRENT_SOURCE_DIR}/Inputs/Scale.cu -o ${stem}.${format}
      DEPENDS Inputs/Scale.cu)
    target_sources(disc-ral-unit-tests PRIVATE ${stem}.${format})
  endforeach()
  set(faults ${CMAKE_CURRENT_BINARY_DIR}/Faults.ptx)
  add_custom_command(OUTPUT ${faults}
    COMMAND ${DISC_RAL_CUDA_ROOT}/bin/nvcc -ptx -lineinfo -arch=sm_80
            ${CMAKE_CURRENT_SOURCE_DIR}/Inputs/Faults.cu -o ${faults}
    DEPENDS Inputs/Faults.cu)
  target_sources(disc-ral-unit-tests PRIVATE
    Runtime/CudaStreamsTest.cpp
    Runtime/CudaTest.cpp
    Runtime/CudaTransferTest.cpp
    Runtime/EmbeddingTest.cpp
    StandIn/ExecutorTest.cpp
    StandIn/StandInTest.cpp
    StandIn/TensorMapTest.cpp
    ${faults})
  target_compile_definitions(disc-ral-unit-tests PRIVATE
    DISC_RAL_HAS_STANDIN
    DISC_RAL_FAULTS_PTX="${faults}"
    DISC_RAL_FAULTS_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/Inputs/Faults.cu"
    DISC_RAL_NVCC_OUTPUT="${stem}"
    DISC_RAL_STANDIN_FOLDER="$<TARGET_FILE_DIR:disc-ral-standin>")
  # Being loaded already, it is the libcuda.so.1 that the runtime opens. An
  # RPATH, unlike a RUNPATH, wins over a real driver in LD_LIBRARY_PATH.
  target_link_libraries(disc-ral-unit-tests PRIVATE disc-ral-standin)
  target_link_options(disc-ral-unit-tests PRIVATE LINKER:--disable-new-dtags)
endif()

if(DISC_RAL_BUILD_COMPILER)
  add_subdirectory(Compiler)
endif()
