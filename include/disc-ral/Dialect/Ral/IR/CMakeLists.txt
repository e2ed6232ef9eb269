add_mlir_dialect(RalOps disc_ral)

set(LLVM_TARGET_DEFINITIONS RalBase.td)
mlir_tablegen(RalOpsAttributes.h.inc -gen-attrdef-decls)
mlir_tablegen(RalOpsAttributes.cpp.inc -gen-attrdef-defs)
mlir_tablegen(RalOpsEnums.h.inc -gen-enum-decls)
mlir_tablegen(RalOpsEnums.cpp.inc -gen-enum-defs)
add_mlir_dialect_tablegen_target(DiscRalAttributesIncGen)

set(LLVM_TARGET_DEFINITIONS TensorOps.td)
mlir_tablegen(TensorOps.h.inc -gen-op-decls)
mlir_tablegen(TensorOps.cpp.inc -gen-op-defs)
add_mlir_dialect_tablegen_target(DiscRalTensorOpsIncGen)
