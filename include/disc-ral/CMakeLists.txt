file(MAKE_DIRECTORY
  ${CMAKE_CURRENT_BINARY_DIR}/Conversion
  ${CMAKE_CURRENT_BINARY_DIR}/Dialect/Ral/IR
  ${CMAKE_CURRENT_BINARY_DIR}/Dialect/Ral/Transforms)

set(LLVM_TARGET_DEFINITIONS Dialect/Ral/IR/RalOps.td)
mlir_tablegen(Dialect/Ral/IR/RalDialect.h.inc -gen-dialect-decls)
mlir_tablegen(Dialect/Ral/IR/RalDialect.cpp.inc -gen-dialect-defs)
mlir_tablegen(Dialect/Ral/IR/RalTypes.h.inc -gen-typedef-decls)
mlir_tablegen(Dialect/Ral/IR/RalTypes.cpp.inc -gen-typedef-defs)
mlir_tablegen(Dialect/Ral/IR/RalOps.h.inc -gen-op-decls)
mlir_tablegen(Dialect/Ral/IR/RalOps.cpp.inc -gen-op-defs)

set(LLVM_TARGET_DEFINITIONS Dialect/Ral/Transforms/Passes.td)
mlir_tablegen(Dialect/Ral/Transforms/Passes.h.inc
  -gen-pass-decls -name Transforms)

set(LLVM_TARGET_DEFINITIONS Conversion/Passes.td)
mlir_tablegen(Conversion/Passes.h.inc -gen-pass-decls -name Conversion)

add_public_tablegen_target(DiscRalGenerated)

install(FILES Options.def DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/disc-ral
  COMPONENT compiler)
