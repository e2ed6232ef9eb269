//===- Passes.td - The passes on tensors ----------------------------------===//

#ifndef DISC_RAL_TENSOR_PASSES_TD
#define DISC_RAL_TENSOR_PASSES_TD

include "mlir/Pass/PassBase.td"

// Each of these does nothing in a module without tensors.
class TensorStage<string name> : Pass<"disc-tensor-" # name, "::mlir::ModuleOp"> {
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

def TensorInlinePass : TensorStage<"inline"> {
  let summary = "Inlines the functions that take or return tensors";
  let description = [{
    Fusion and folding stop at a call. A recursive function stays as it is, and
    a private one that is no longer called is erased.
  }];
}

def TensorNormalizePass : TensorStage<"normalize"> {
  let summary = "Brings ops on tensors into a few forms";
  let description = [{
    Asserts that each slice, window and index fits, ahead of any fold that might
    assume so. Then lowers TOSA, and makes a `linalg.generic` of each named or
    elementwise op. A long concatenation becomes a tree.
  }];
}

def TensorSimplifySizesPass : TensorStage<"simplify-sizes"> {
  let summary = "Computes each size from its polynomial";
  let description = [{
    Writes each size as a polynomial in the arguments' sizes and a few other
    unknowns, which removes the importers' divisions and selects. Asserts that
    the operands of each op agree and that its result can exist, and drops each
    assertion that is known to hold. What depends only on the arguments' sizes
    moves to the function's start, where later passes read it again.
  }];
}

def TensorFoldConstantsPass : TensorStage<"fold-constants"> {
  let summary = "Computes small elementwise ops on constants";
  let description = [{
    Replaces a `linalg.generic` of up to 16,384 elements by a constant, if it
    reads only constants, or slices, transposes and broadcasts of them. Those
    three stay as they are, since they cost only strides.
  }];
}

def TensorChooseLibrariesPass : TensorStage<"choose-libraries"> {
  let summary = "Writes the vendor libraries into each device attribute";
  let description = [{
    Each device gets those of the named libraries that its back end has. If none
    is named, it gets the installed ones, unless its own kernels are as fast.
    Without options, the pass keeps the libraries that are there.
  }];
  let options = [
    ListOption<"vendorLibraries", "vendor-libraries", "std::string",
               "none, or any of onednn, cublas and cudnn">,
    ListOption<"installedLibraries", "installed-libraries", "std::string",
               "The libraries that may be chosen where none is named">,
  ];
}

def TensorChooseLayoutsPass : TensorStage<"choose-layouts"> {
  let summary = "Decides which dimension of each tensor is innermost";
  let description = [{
    A convolution has its channels innermost, and each other op follows its
    inputs, so that none transposes unless a user needs it to. Adds a
    `disc_ral.layout` for each tensor that is then not row-major, and keeps those
    that are there.
  }];
}

def TensorChooseMethodsPass : TensorStage<"choose-methods"> {
  let summary = "Decides how each matmul and convolution is computed";
  let description = [{
    Finds them by their strides, and adds a `disc_ral.product` for each that has
    none. That names one of the device's libraries if any can take the op, and
    otherwise a tile, with Winograd's method where the back end has it. An
    operand that does not lie as the method needs gets a `disc_ral.relayout`.
  }];
}

def TensorFormFusionsPass : TensorStage<"form-fusions"> {
  let summary = "Groups the ops on tensors into kernels";
  let description = [{
    Decides which tensors are stored, and makes a `disc_ral.fusion` for each. An
    op is computed inside the fusion that uses it, unless it is costly and used
    twice. A product takes in the elementwise ops that follow it, as far as its
    method can. The ops that cannot be fused get row-major `disc_ral.view`s.
  }];
}

def TensorBufferizePass : TensorStage<"bufferize"> {
  let summary = "Gives each tensor a buffer, and frees it after its last use";
  let description = [{
    A `disc_ral.compute` becomes an allocation and a call, and equal constants
    share one global. Upstream's bufferization takes what is left. The buffers
    that the program allocates itself are not freed.
  }];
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
