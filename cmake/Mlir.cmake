# Finds MLIR 22, and says how our libraries use it.

# A search passes over other versions, and tries Debian's last. MLIR_DIR is
# checked below instead, since CMake would replace a wrong one without a word.
if(NOT MLIR_DIR)
  set(mlir_version 22.1)
endif()
find_package(MLIR ${mlir_version} CONFIG PATHS /usr/lib/llvm-22)
if(NOT MLIR_FOUND)
  message(FATAL_ERROR "The compiler needs MLIR 22. On Debian:\n"
    "  apt-get install libmlir-22-dev llvm-22-dev mlir-22-tools libzstd-dev "
    "zlib1g-dev libxxhash-dev nlohmann-json3-dev\n"
    "With conda-forge, install mlir=22 and activate its environment. "
    "Elsewhere, set MLIR_DIR. To run bundles only, configure with "
    "-DDISC_RAL_BUILD_COMPILER=OFF.")
endif()
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR
    "DISC RAL needs MLIR 22, but ${MLIR_DIR} is ${LLVM_PACKAGE_VERSION}")
endif()
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

# TableGen takes its include path from the directory.
include_directories(SYSTEM ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS}
                    ${PROJECT_BINARY_DIR}/include)
include_directories(${PROJECT_SOURCE_DIR}/include)

add_library(DiscRalFlags INTERFACE)
separate_arguments(llvm_definitions NATIVE_COMMAND "${LLVM_DEFINITIONS}")
target_compile_features(DiscRalFlags INTERFACE cxx_std_17)
target_compile_options(DiscRalFlags INTERFACE ${llvm_definitions}
  "$<BUILD_INTERFACE:-fno-exceptions;-fvisibility-inlines-hidden>"
  $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<NOT:$<BOOL:${LLVM_ENABLE_RTTI}>>>:-fno-rtti>
  # Or a precompiled header from ccache is refused after a system update.
  "$<BUILD_INTERFACE:$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>>")

# What the tools link. The plugin takes MLIR from its host instead when there is
# no shared library: a second static copy would have its own type ids.
add_library(DiscRalMlir INTERFACE)
if(TARGET MLIR AND TARGET LLVM)
  set(DISC_RAL_SHARED_MLIR ON)
  target_link_libraries(DiscRalMlir INTERFACE MLIR LLVM)
else()
  set(DISC_RAL_SHARED_MLIR OFF)
  llvm_map_components_to_libnames(llvm_libraries
    ${LLVM_TARGETS_TO_BUILD} irreader linker passes)
  target_link_libraries(DiscRalMlir INTERFACE
    MLIRRegisterAllDialects MLIRRegisterAllExtensions MLIRRegisterAllPasses
    MLIROptLib MLIRToLLVMIRTranslationRegistration ${llvm_libraries})
endif()

# What each add_mlir_library() of ours is given. Install.cmake installs them.
set(DISC_RAL_LIBRARY DISABLE_INSTALL EXCLUDE_FROM_LIBMLIR DEPENDS mlir-headers)
set(DISC_RAL_COMPILER_LIBRARIES Support IR Analysis Dialect Conversion Tensor
  Schedules BackendsCommon CPU CUDASchedules CUDA Backends Pipelines Compiler
  CAPI)
