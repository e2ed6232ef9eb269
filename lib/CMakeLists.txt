# The compiler. Each folder depends only on those above it.

add_subdirectory(Support)
add_subdirectory(Dialect/Ral/IR)
add_subdirectory(Analysis)
add_subdirectory(Dialect/Ral/Transforms)
add_subdirectory(Conversion)
add_subdirectory(Tensor)
add_subdirectory(Backends)
add_subdirectory(Pipelines)
add_subdirectory(Compiler)
add_subdirectory(CAPI)

# MLIR's headers are most of each file's compile time, so parse them once.
target_precompile_headers(DiscRalSupport PRIVATE
  <mlir/Conversion/LLVMCommon/Pattern.h>
  <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>
  <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/GPU/IR/GPUDialect.h>
  <mlir/Dialect/LLVMIR/LLVMDialect.h>
  <mlir/Dialect/Math/IR/Math.h>
  <mlir/Dialect/MemRef/IR/MemRef.h>
  <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/Dialect/Vector/IR/VectorOps.h>
  <mlir/Pass/PassManager.h>)

foreach(name ${DISC_RAL_COMPILER_LIBRARIES})
  set(library DiscRal${name})
  target_link_libraries(${library} PUBLIC DiscRalFlags)
  target_include_directories(${library} PRIVATE .)
  get_target_property(headers ${library} PRECOMPILE_HEADERS)
  get_target_property(reused ${library} PRECOMPILE_HEADERS_REUSE_FROM)
  if(NOT headers AND NOT reused)
    target_precompile_headers(${library} REUSE_FROM DiscRalSupport)
  endif()
endforeach()
