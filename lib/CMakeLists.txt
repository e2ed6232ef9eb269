# Dependencies point upwards in this file. The runtime is built on its own.

disc_ral_add_library(DiscRalSupport
  Support/Affine.cpp
  Support/BFloat.cpp
  Support/Child.cpp
  Support/CommandLine.cpp
  Support/HostTarget.cpp
  Support/Limits.cpp
  Support/LongCode.cpp
  Support/Programs.cpp
  Support/Rewrites.cpp
  Support/Source.cpp
  Support/Structure.cpp
  Support/Symbols.cpp
  Support/Verify.cpp
  LINKS DiscRalFiles)

disc_ral_add_library(DiscRalDialect
  Dialect/Ral/IR/CallNames.cpp
  Dialect/Ral/IR/Entries.cpp
  Dialect/Ral/IR/RalDialect.cpp
  Dialect/Ral/IR/RalOps.cpp
  LINKS DiscRalSupport)
add_subdirectory(Dialect/Ral/Transforms)

disc_ral_add_library(DiscRalConversion
  Conversion/CorePatterns.cpp
  Conversion/Expand/Accesses.cpp
  Conversion/Expand/Allocas.cpp
  Conversion/Expand/Atomics.cpp
  Conversion/Expand/ExpandOps.cpp
  Conversion/Expand/Floats.cpp
  Conversion/Expand/KernelOps.cpp
  Conversion/Expand/Math.cpp
  Conversion/Expand/Reductions.cpp
  Conversion/Expand/Views.cpp
  Conversion/GPUToCUDA/Allocas.cpp
  Conversion/GPUToCUDA/Assemble.cpp
  Conversion/GPUToCUDA/Atomics.cpp
  Conversion/GPUToCUDA/Buffers.cpp
  Conversion/GPUToCUDA/Calls.cpp
  Conversion/GPUToCUDA/Chips.cpp
  Conversion/GPUToCUDA/Divergence.cpp
  Conversion/GPUToCUDA/GPUToCUDA.cpp
  Conversion/GPUToCUDA/Launches.cpp
  Conversion/GPUToCUDA/Lines.cpp
  Conversion/GPUToCUDA/Matrices.cpp
  Conversion/GPUToCUDA/NVVM.cpp
  Conversion/GPUToCUDA/Objects.cpp
  Conversion/GPUToCUDA/Reports.cpp
  Conversion/GPUToCUDA/TensorCores.cpp
  Conversion/GPUToCUDA/WarpOps.cpp
  Conversion/KernelHeap.cpp
  Conversion/MatrixEmulation.cpp
  Conversion/RalToLLVM/Cleanup.cpp
  Conversion/RalToLLVM/Descriptor.cpp
  Conversion/RalToLLVM/Dispatch.cpp
  Conversion/RalToLLVM/Functions.cpp
  Conversion/RalToLLVM/Globals.cpp
  Conversion/RalToLLVM/Images.cpp
  Conversion/RalToLLVM/Launch.cpp
  Conversion/RalToLLVM/Libm.cpp
  Conversion/RalToLLVM/Memory.cpp
  Conversion/RalToLLVM/ModuleData.cpp
  Conversion/RalToLLVM/Preconditions.cpp
  Conversion/RalToLLVM/Print.cpp
  Conversion/RalToLLVM/RalToLLVM.cpp
  Conversion/RalToLLVM/Records.cpp
  Conversion/RalToLLVM/RuntimeCall.cpp
  Conversion/RalToLLVM/Standalone.cpp
  Conversion/RalToLLVM/WideCalls.cpp
  Conversion/Warps.cpp
  LINKS DiscRalDialect)
add_subdirectory(Conversion/GPUToCPU)
add_subdirectory(Conversion/LinalgToRal)

add_subdirectory(Pipelines)

disc_ral_add_library(DiscRalCompiler
  Compiler/Bundle.cpp
  Compiler/Calls.cpp
  Compiler/Compilation.cpp
  Compiler/Compiler.cpp
  Compiler/Copy.cpp
  Compiler/Culprit.cpp
  Compiler/DumpFilter.cpp
  Compiler/Dumps.cpp
  Compiler/Header.cpp
  Compiler/IndexedFolder.cpp
  Compiler/Libraries.cpp
  Compiler/LinkedHandlers.cpp
  Compiler/Object.cpp
  Compiler/PresentGpu.cpp
  Compiler/Process.cpp
  Compiler/Reproducers.cpp
  Compiler/SmallFloats.cpp
  Compiler/SystemLinker.cpp
  Compiler/Weights.cpp
  Compiler/Workarounds.cpp
  LINKS DiscRalPipelines)
include(${PROJECT_SOURCE_DIR}/cmake/DiscRalSystemHeaders.cmake)
list(JOIN system_headers "/" joined)
set_source_files_properties(Compiler/Header.cpp PROPERTIES
  COMPILE_DEFINITIONS DISC_RAL_SYSTEM_HEADERS="/${joined}/")
