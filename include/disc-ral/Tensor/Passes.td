//===- Passes.td - The pass that lowers tensors ---------------------------===//

#ifndef DISC_RAL_TENSOR_PASSES_TD
#define DISC_RAL_TENSOR_PASSES_TD

include "mlir/Pass/PassBase.td"

def LinalgToRalPass : Pass<"disc-linalg-to-ral", "::mlir::ModuleOp"> {
  let summary = "Lowers linalg and TOSA on tensors to launches and dispatches";
  let description = [{
    Folds constants, fuses ops, and replaces each fused group by a call of a
    function that holds a `gpu.launch` or a `disc_ral.dispatch`. Equal groups
    share their function. Upstream's bufferization takes what is left, and each
    buffer is freed after its last use. A module without tensors is unchanged.

    The devices and the host's target decide the tile sizes, and which libraries
    can be used.
  }];
  let options = [
    ListOption<"devices", "devices", "std::string",
               "Any of cpu and cuda; by default cpu">,
    ListOption<"vendorLibraries", "vendor-libraries", "std::string",
               "none, or any of onednn, cublas and cudnn; by default, those "
               "that are installed and faster than generated kernels">,
    Option<"triple", "triple", "std::string", "",
           "The host's triple; by default, this machine's">,
    Option<"cpu", "cpu", "std::string", "",
           "The host's CPU; by default this machine's, unless a triple is given">,
    Option<"features", "features", "std::string", "",
           "The host's features, such as +avx2,-fma">,
  ];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::bufferization::BufferizationDialect",
    "::mlir::cf::ControlFlowDialect", "::mlir::disc_ral::RalDialect",
    "::mlir::func::FuncDialect", "::mlir::gpu::GPUDialect",
    "::mlir::index::IndexDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::math::MathDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::mlir::tensor::TensorDialect",
    "::mlir::vector::VectorDialect",
  ];
}

def CheckLinalgPass : Pass<"disc-check-linalg", "::mlir::func::FuncOp"> {
  let summary = "Asserts that the operands of linalg ops on memrefs fit";
  let description = [{
    In host code that has a context, asserts ahead of each structured op that
    its operands' sizes agree, and that its windows stay inside them.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
  ];
}

def LowerStructuredOpsPass : Pass<"disc-lower-structured-ops"> {
  let summary = "Lowers linalg on memrefs, affine and complex to scf and arith";
  let description = [{
    Also expands `memref.realloc` and the `bufferization` ops on memrefs, and
    rewrites each `scf.for` whose counter could wrap around. Upstream has
    passes for most of this, but they fold every op that they meet, and some of
    those folds change results.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::complex::ComplexDialect", "::mlir::func::FuncDialect",
    "::mlir::math::MathDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::mlir::ub::UBDialect",
    "::mlir::vector::VectorDialect",
  ];
}

#endif // DISC_RAL_TENSOR_PASSES_TD
