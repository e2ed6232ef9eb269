add_library(DiscRalRuntimeObjects OBJECT
  Core/BlockPool.cpp
  Core/BlockTable.cpp
  Core/Builtins.cpp
  Core/CApi.cpp
  Core/CallName.cpp
  Core/Context.cpp
  Core/Descriptor.cpp
  Core/ElfFile.cpp
  Core/Error.cpp
  Core/Execution.cpp
  Core/ExecutionOutputs.cpp
  Core/ExecutionValues.cpp
  Core/Features.cpp
  Core/Input.cpp
  Core/Launch.cpp
  Core/LibraryScope.cpp
  Core/LinkedHandlers.cpp
  Core/Module.cpp
  Core/Output.cpp
  Core/Printer.cpp
  Core/SharedLibrary.cpp
  Core/Standalone.cpp
  Core/ValueType.cpp
  Core/VendorLibraries.cpp
  Core/View.cpp
  Core/Weights.cpp)
add_subdirectory(CPU)
add_subdirectory(Observe)
target_include_directories(DiscRalRuntimeObjects PRIVATE
  ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(DiscRalRuntimeObjects SYSTEM PRIVATE
  ${DISC_RAL_XXHASH_INCLUDE_DIR})
# Weights pass 2 GiB on 32-bit targets too.
target_compile_definitions(DiscRalRuntimeObjects PRIVATE _FILE_OFFSET_BITS=64)
set_target_properties(DiscRalRuntimeObjects PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)

if(DISC_RAL_CUDA_ROOT)
  target_sources(DiscRalRuntimeObjects PRIVATE
    CUDA/CudaDevice.cpp
    CUDA/CudaModule.cpp
    CUDA/CudaStream.cpp
    CUDA/Driver.cpp
    CUDA/Events.cpp
    CUDA/HeldBlocks.cpp
    CUDA/Images.cpp
    CUDA/Lanes.cpp
    CUDA/PrintBuffer.cpp
    CUDA/Registration.cpp
    CUDA/Reports.cpp
    CUDA/Stack.cpp
    CUDA/Staging.cpp
    CUDA/StridedKernel.cpp
    CUDA/TensorMap.cpp
    CUDA/Transfer.cpp
    CUDA/Waiting.cpp)
  target_include_directories(DiscRalRuntimeObjects SYSTEM PRIVATE
    ${DISC_RAL_CUDA_INCLUDE_DIR})
else()
  target_sources(DiscRalRuntimeObjects PRIVATE CUDA/NoCuda.cpp)
endif()

add_library(disc_ral SHARED $<TARGET_OBJECTS:DiscRalRuntimeObjects>)
add_library(disc_ral_static STATIC $<TARGET_OBJECTS:DiscRalRuntimeObjects>)
foreach(library disc_ral disc_ral_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME disc_ral)
  target_include_directories(${library} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE ${DISC_RAL_SYSTEM_LIBRARIES})
endforeach()
# A project in C alone would not add it.
target_link_libraries(disc_ral_static INTERFACE $<INSTALL_INTERFACE:stdc++>)

# Under a JIT, as in mlir-runner, CPU kernels find their math through us.
find_library(DISC_RAL_MVEC_LIBRARY mvec)
if(DISC_RAL_MVEC_LIBRARY)
  target_link_libraries(disc_ral PRIVATE
    -Wl,--push-state,--no-as-needed ${DISC_RAL_MVEC_LIBRARY} -Wl,--pop-state)
endif()

# Visibility alone would still export the standard library's templates.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(disc_ral PRIVATE LINKER:--version-script=${exports})
set_target_properties(disc_ral PROPERTIES LINK_DEPENDS ${exports})
