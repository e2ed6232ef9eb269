//===- TensorOps.td - What is decided about tensors -----------------------===//

#ifndef DISC_RAL_DIALECT_RAL_IR_TENSOROPS_TD
#define DISC_RAL_DIALECT_RAL_IR_TENSOROPS_TD

include "disc-ral/Dialect/Ral/IR/RalBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Ral_PlainTensor : Type<
    And<[RankedTensorOf<[AnyInteger, Index, AnyFloat]>.predicate,
         CPred<"!::llvm::cast<::mlir::RankedTensorType>($_self).getEncoding()">,
         CPred<"::llvm::cast<::mlir::ShapedType>($_self).getRank() < 64">]>,
    "ranked tensor of numbers", "::mlir::RankedTensorType">;

def Ral_Storage : Type<
    And<[Ral_PlainTensor.predicate,
         CPred<[{::llvm::cast<::mlir::ShapedType>($_self).getShape() ==
                 ::llvm::ArrayRef(::mlir::ShapedType::kDynamic)}]>]>,
    "tensor of numbers with one dynamic dimension", "::mlir::RankedTensorType">;

def Ral_TensorOrScalar : AnyTypeOf<
    [Ral_PlainTensor,
     Type<Neg<IsShapedTypePred>, "scalar">]>;

defvar Ral_Layout = (ins
  OptionalAttr<ConfinedAttr<I64Attr, [IntNonNegative]>>:$innermost,
  OptionalAttr<ConfinedAttr<I64Attr, [IntPositive, IntMaxValue<4096>]>>:$multiple);
defvar Ral_LayoutFormat = "(`innermost` $innermost^)? (`multiple` $multiple^)?";

// These two have unknown effects, so that no pass drops them. Each is only
// about its operand, and a program means the same without them.

def Ral_LayoutOp : Ral_Op<"layout"> {
  let summary = "Says how a tensor is laid out, if it is stored";
  let description = [{
    If `tensor` is stored in memory, the elements along its dimension
    `innermost` are adjacent, and the other dimensions keep their order. A
    tensor without this op is row-major. The op has no effect on an argument, a
    constant or a view of another tensor.

    ```mlir
    disc_ral.layout %image innermost 1 : tensor<?x64x56x56xf32>
    ```
  }];
  let arguments = (ins Ral_PlainTensor:$tensor,
                       ConfinedAttr<I64Attr, [IntNonNegative]>:$innermost);
  let hasFolder = 1;
  let hasVerifier = 1;
  let assemblyFormat = [{
    $tensor `innermost` $innermost attr-dict `:` type($tensor)
  }];
}

def Ral_ProductOp : Ral_Op<"product"> {
  let summary = "Says how a matmul or a convolution is computed";
  let description = [{
    `tensor` is the result of a `linalg.generic` that sums products, and this op
    names the method that computes it. With `library`, a vendor library computes
    it. With `tile [R, G, L]`, a generated CPU kernel does, in which each warp
    keeps R rows and G × L columns of results in registers, using L lanes.
    `winograd N` adds Winograd's method, on patches of N × N results. With
    neither a library nor a tile, a generated GPU kernel computes it, whose
    tiles are picked at each launch.

    The columns of the product come from the second input of the
    `linalg.generic`, or from the first if the op says `swapped`. A sum without
    this op is computed as a plain reduction.

    ```mlir
    disc_ral.product %a library "cublas" : tensor<?x64xf32>
    disc_ral.product %b tile [6, 2, 32] winograd 4 : tensor<?x64x56x56xf32>
    disc_ral.product %c : tensor<?x?xf16>
    ```
  }];
  let arguments = (ins
    Ral_PlainTensor:$tensor,
    OptionalAttr<StrAttr>:$library,
    OptionalAttr<ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<3>]>>:$tile,
    OptionalAttr<I64Attr>:$winograd,
    UnitAttr:$swapped);
  let hasFolder = 1;
  let hasVerifier = 1;
  let assemblyFormat = [{
    $tensor (`library` $library^)? (`tile` $tile^)? (`winograd` $winograd^)?
    (`swapped` $swapped^)? attr-dict `:` type($tensor)
  }];
}

def Ral_RelayoutOp : Ral_Op<"relayout",
    [Pure, AllTypesMatch<["source", "result"]>]> {
  let summary = "Stores a copy of a tensor, in a layout of its own";
  let description = [{
    In the copy, the elements along the dimension `innermost` are adjacent. With
    `multiple`, that dimension is padded with zeros to a multiple of this
    number. Without `innermost`, the copy is row-major.

    ```mlir
    %panels = disc_ral.relayout %x innermost 0 multiple 64 : tensor<?x?xf32>
    ```
  }];
  let arguments = !con((ins Ral_PlainTensor:$source), Ral_Layout);
  let results = (outs Ral_PlainTensor:$result);
  let hasVerifier = 1;
  let assemblyFormat =
      !strconcat("$source ", Ral_LayoutFormat, " attr-dict `:` type($source)");
}

def Ral_FusionOp : Ral_Op<"fusion",
    [AttrSizedOperandSegments, IsolatedFromAbove, NoMemoryEffect]> {
  let summary = "Holds the ops of one kernel, or of one call of a library";
  let description = [{
    The body computes one tensor and yields it. The op's result is that tensor's
    storage: a tensor of rank one, with the elements in the order that they have
    in memory.

    The body has an argument for each of `sizes`, and then one for each of
    `inputs`. It reads a tensor argument only through a `disc_ral.view`, and
    holds its own constants. It computes each size as a polynomial in `sizes`,
    so that a schedule can tell which sizes are equal.

    With `whole_rows`, the body has a reduction whose result is the same all
    along a row of the yielded tensor, as in a softmax. A schedule should then
    not split a row between warps.

    ```mlir
    %y = disc_ral.fusion sizes(%n) ins(%x : tensor<?xf32>) -> tensor<?xf32> {
    ^bb0(%rows: index, %stored: tensor<?xf32>):
      %0 = disc_ral.view %stored[%rows] : tensor<?xf32> to tensor<?x64xf32>
      %1 = linalg.generic ... ins(%0 : tensor<?x64xf32>) ...
      disc_ral.yield %1 : tensor<?x64xf32>
    }
    ```
  }];
  let arguments = (ins Variadic<Index>:$sizes,
                       Variadic<Ral_TensorOrScalar>:$inputs,
                       UnitAttr:$whole_rows);
  let results = (outs Ral_Storage:$result);
  let regions = (region SizedRegion<1>:$body);
  let hasRegionVerifier = 1;
  let assemblyFormat = [{
    (`whole_rows` $whole_rows^)? (`sizes` `(` $sizes^ `)`)?
    (`ins` `(` $inputs^ `:` type($inputs) `)`)? `->` type($result)
    attr-dict-with-keyword $body
  }];
}

def Ral_FusionYieldOp : Ral_Op<"yield",
    [Pure, Terminator, HasParent<"FusionOp">]> {
  let summary = "Ends a fusion with the tensor that it stores";
  let description = [{
    `innermost` and `multiple` say how the tensor is stored, as they do for a
    `disc_ral.relayout`.
  }];
  let arguments = !con((ins Ral_PlainTensor:$tensor), Ral_Layout);
  let hasFolder = 1;
  let hasVerifier = 1;
  let assemblyFormat =
      !strconcat("$tensor ", Ral_LayoutFormat, " attr-dict `:` type($tensor)");
}

def Ral_ViewOp : Ral_Op<"view",
    [Pure, AllElementTypesMatch<["storage", "result"]>]> {
  let summary = "Reads storage as a tensor";
  let description = [{
    Gives a shape to the elements of `storage`, which are read in row-major
    order and must be exactly those of the result. The result has the dynamic
    sizes `sizes`. `innermost` and `multiple` give its layout, as they do for a
    `disc_ral.relayout`. Outside a fusion, the layout must be row-major.

    ```mlir
    %x = disc_ral.view %y[%n] innermost 1 : tensor<?xf32> to tensor<?x8x4xf32>
    ```
  }];
  let arguments =
      !con((ins Ral_PlainTensor:$storage, Variadic<Index>:$sizes), Ral_Layout);
  let results = (outs Ral_PlainTensor:$result);
  let hasVerifier = 1;
  let assemblyFormat =
      !strconcat("$storage `[` $sizes `]` ", Ral_LayoutFormat,
                 " attr-dict `:` type($storage) `to` type($result)");
}

def Ral_ComputeOp : Ral_Op<"compute",
    [NoMemoryEffect, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Calls a function on buffers to compute a tensor";
  let description = [{
    A back end's schedule turns the body of a fusion into a function, and
    replaces the fusion by this op. The function's first argument is a buffer of
    `size` elements, which it fills with the result. Its other arguments are the
    `inputs`. It gets each tensor as a buffer of rank one, which it only reads.

    ```mlir
    %y = disc_ral.compute @map_0(%x, %n)[%size]
        : (tensor<?x64xf32>, index) -> tensor<?xf32>
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$callee,
                       Variadic<Ral_TensorOrScalar>:$inputs, Index:$size);
  let results = (outs Ral_Storage:$result);
  let assemblyFormat = [{
    $callee `(` $inputs `)` `[` $size `]` attr-dict
    `:` functional-type($inputs, $result)
  }];
}

#endif // DISC_RAL_DIALECT_RAL_IR_TENSOROPS_TD
