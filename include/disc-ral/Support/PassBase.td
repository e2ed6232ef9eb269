//===- PassBase.td - What the passes' definitions share -------------------===//

#ifndef DISC_RAL_SUPPORT_PASSBASE_TD
#define DISC_RAL_SUPPORT_PASSBASE_TD

include "mlir/Pass/PassBase.td"

defvar HostTargetOptions = [
  Option<"triple", "triple", "std::string", "",
         "The host's triple; by default, this machine's">,
  Option<"cpu", "cpu", "std::string", "",
         "The host's CPU; by default this machine's, unless a triple is given">,
  Option<"features", "features", "std::string", "",
         "The host's features, such as +avx2,-fma">,
];

defvar CoreDialects = [
  "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
  "::mlir::func::FuncDialect", "::mlir::gpu::GPUDialect",
  "::mlir::LLVM::LLVMDialect", "::mlir::math::MathDialect",
  "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
  "::mlir::ub::UBDialect", "::mlir::vector::VectorDialect",
];

#endif // DISC_RAL_SUPPORT_PASSBASE_TD
