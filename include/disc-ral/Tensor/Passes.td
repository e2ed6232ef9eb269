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
    Fusion and folding cannot see through a call, so this pass removes the calls
    first. A recursive function stays as it is. A private function that is no
    longer called is erased.
  }];
}

def TensorNormalizePass : TensorStage<"normalize"> {
  let summary = "Brings ops on tensors into a few forms";
  let description = [{
    First asserts that each slice, window and index stays inside its tensor,
    before any fold can assume that it does. Then lowers TOSA, and makes a
    `linalg.generic` of each named `linalg` op and each elementwise op on
    tensors. A concatenation of many tensors becomes a tree of smaller ones.
    Arithmetic on f64 scalars that is the same for each element moves out of its
    op, so that no kernel repeats it.
  }];
}

def TensorSimplifySizesPass : TensorStage<"simplify-sizes"> {
  let summary = "Rewrites dynamic sizes as polynomials";
  let description = [{
    Writes each dynamic size as a polynomial in the sizes of the arguments and a
    few other unknowns. This removes the divisions and selects that importers
    compute sizes with, and makes equal sizes look the same.

    The pass asserts that the sizes of each op's operands agree and that those
    of its result are valid, and drops each assertion that is known to hold. The
    sizes and assertions that depend only on the arguments' sizes move to the
    function's start, where later passes find them.
  }];
}

def TensorFoldConstantsPass : TensorStage<"fold-constants"> {
  let summary = "Computes small elementwise ops on constants";
  let description = [{
    Replaces an elementwise `linalg.generic` by a constant if it reads only
    constants, or slices, transposes and broadcasts of them. Its result must
    have a static shape, at most 16,384 elements, and a signless integer,
    `index` or float type.

    A slice, transpose or broadcast is not folded itself, since it changes only
    the strides of its operand.
  }];
}

def TensorChooseLibrariesPass : TensorStage<"choose-libraries"> {
  let summary = "Writes the vendor libraries into each device attribute";
  let description = [{
    Each device gets those of the `vendor-libraries` that its back end can call.
    If that option is empty, it gets those of the `installed-libraries`, unless
    its generated kernels are as fast, as they are on a CPU with AVX2 and FMA.
    Without options, the pass keeps the libraries that are there.
  }];
  let options = [
    ListOption<"vendorLibraries", "vendor-libraries", "std::string",
               "none, or any of onednn, cublas and cudnn">,
    ListOption<"installedLibraries", "installed-libraries", "std::string",
               "The libraries that may be chosen where none is named">,
  ];
}

def TensorNarrowProductsPass : TensorStage<"narrow-products"> {
  let summary = "Lets matmuls and convolutions read narrow tensors as they are";
  let description = [{
    Importers widen a tensor of f16, bf16 or 8-bit integers before they multiply
    it. On a device with tensor cores, this pass moves that conversion into the
    product, past any reshapes, transposes, slices and pads in between.

    On the CPU it does that only for a matmul's weights, which are then widened
    in registers. Other factors are widened before the product, whose sums get
    at least 32 bits.
  }];
}

def TensorChooseLayoutsPass : TensorStage<"choose-layouts"> {
  let summary = "Decides which dimension of each tensor is innermost";
  let description = [{
    The result of a convolution has its channels innermost. Every other op takes
    the layout of its inputs, so that no op transposes its data unless a later
    op needs that. The pass adds a `disc_ral.layout` for each tensor that is
    then not row-major, and keeps those that are there.
  }];
}

def TensorChooseMethodsPass : TensorStage<"choose-methods"> {
  let summary = "Decides how each matmul and convolution is computed";
  let description = [{
    Recognises matmuls and convolutions by their strides, whatever op they were
    written as, and adds a `disc_ral.product` to each that has none. The method
    is one of the device's libraries if any can take the op. Otherwise a CPU
    gets a tile, with Winograd's method if the op suits that, and a GPU is left
    to pick its tiles at each launch. On a GPU, the two products of attention
    never go to a library. An op that suits no method gets no
    `disc_ral.product`, and runs as a plain reduction.

    An operand whose layout does not suit the method is copied by a
    `disc_ral.relayout`.
  }];
}

def TensorFormFusionsPass : TensorStage<"form-fusions"> {
  let summary = "Groups the ops on tensors into kernels";
  let description = [{
    Decides which tensors are stored in memory, and makes a `disc_ral.fusion`
    for each. Every other tensor is computed inside the fusions that use it. A
    costly op is stored if fusing would compute its elements more than once. A
    matmul or a convolution takes in the elementwise ops that follow it, as far
    as its method allows. On a GPU, two products with a softmax between them
    become one fusion.

    An op that cannot be fused reads the fusions' results through row-major
    `disc_ral.view` ops.
  }];
}

def TensorBufferizePass : TensorStage<"bufferize"> {
  let summary = "Gives each tensor a buffer, and frees it after its last use";
  let description = [{
    A `disc_ral.compute` becomes an allocation and a call, and equal constants
    share one global. Upstream's bufferization takes the ops that are left. On a
    device with its own memory, its copies are marked `disc_ral.resident`.

    The pass frees the buffers that it has allocated, but not those of the
    program's own allocations. If it cannot tell where a buffer's last use is,
    the buffer lasts until the run ends.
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
    Also expands `memref.realloc`, `bufferization.clone` and
    `bufferization.dealloc`, and rewrites each `scf.for` whose counter could
    wrap around. Arithmetic on complex numbers becomes arithmetic on their
    parts.

    Upstream has passes for most of this, but they fold every op that they meet,
    and some of those folds change results.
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
