add_subdirectory(Dialect/Ral/IR)

foreach(folder Backends Backends/Common Backends/CPU Backends/CUDA Conversion
               Dialect/Ral/Transforms Tensor)
  get_filename_component(name ${folder} NAME)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  set(LLVM_TARGET_DEFINITIONS ${folder}/Passes.td)
  mlir_tablegen(${folder}/Passes.h.inc -gen-pass-decls -name ${name})
endforeach()
add_mlir_dialect_tablegen_target(DiscRalPassesIncGen)
