//===- OrderingOps.td - The ops on tensors that linalg cannot express -----===//

#ifndef DISC_RAL_DIALECT_RAL_IR_ORDERINGOPS_TD
#define DISC_RAL_DIALECT_RAL_IR_ORDERINGOPS_TD

include "disc-ral/Dialect/Ral/IR/OrderingEnums.td"
include "disc-ral/Dialect/Ral/IR/RalBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Ral_TensorOf<list<Type> elements, string summary> : Type<
    And<[RankedTensorOf<elements>.predicate,
         CPred<"!::llvm::cast<::mlir::RankedTensorType>($_self).getEncoding()">,
         CPred<"::llvm::cast<::mlir::ShapedType>($_self).getRank() < 64">]>,
    "ranked tensor of " # summary, "::mlir::RankedTensorType">;

def Ral_Numbers : Ral_TensorOf<[I1, I8, I16, I32, I64, F16, BF16, F32, F64],
    "signless integers of 1, 8, 16, 32 or 64 bits, or f16, bf16, f32 or f64">;
def Ral_Elements : Ral_TensorOf<[AnyInteger, Index, AnyFloat], "numbers">;
def Ral_Positions : Ral_TensorOf<[I64], "i64">;

defvar Ral_Axis = ConfinedAttr<I64Attr, [IntNonNegative]>;

def Ral_ScanOp : Ral_Op<"scan", [Pure, AllTypesMatch<["source", "result"]>]> {
  let summary = "Combines each element with all those before it";
  let description = [{
    Each element of the result combines the elements of `source` along `axis`,
    up to and including its own. The combiners are:

    | Combiner | Elements | Result |
    |---|---|---|
    | `add`, `mul` | Any | The sum or the product. Integers wrap around |
    | `max`, `min` | Any | Integers are signed. A NaN wins over any number |
    | `umax`, `umin` | Integers | They are unsigned. On `i1`, these are or and and |
    | `logaddexp` | Floats | log(exp(a) + exp(b)), without overflow |

    A device may group the elements in any way that depends only on the sizes,
    and may compute in a wider type. It computes f16 and bf16 in at least f32.

    ```mlir
    %sums = disc_ral.scan add %x axis 1 : tensor<?x?xf32>
    ```
  }];
  let arguments = (ins Ral_Combiner:$combiner, Ral_Numbers:$source,
                       Ral_Axis:$axis);
  let results = (outs Ral_Numbers:$result);
  let hasVerifier = 1;
  let assemblyFormat = [{
    $combiner $source `axis` $axis attr-dict `:` type($source)
  }];
}

def Ral_ArgsortOp : Ral_Op<"argsort", [NoMemoryEffect]> {
  let summary = "Finds the order that sorts each row";
  let description = [{
    For each row along the last dimension of `source`, gives the positions of
    its elements from the least to the greatest, or the other way with
    `descending`. Equal elements keep their order, in both directions. A NaN is
    greater than any number, and the two zeros are equal. Integers are signed,
    unless the op says `unsigned`.

    With `first`, the result has only that many positions for each row, which
    makes the op a top-k. The run fails if that count is negative or more than
    a row has, or if a row has 2³¹ elements or more.

    ```mlir
    %order = disc_ral.argsort %x : tensor<?x?xf32> -> tensor<?x?xi64>
    %best = disc_ral.argsort descending %x first %k
        : tensor<?x?xf32> -> tensor<?x?xi64>
    ```
  }];
  let arguments = (ins Ral_Numbers:$source, Optional<Index>:$first,
                       UnitAttr:$descending, UnitAttr:$is_unsigned);
  let results = (outs Ral_Positions:$result);
  let hasVerifier = 1;
  let assemblyFormat = [{
    (`descending` $descending^)? (`unsigned` $is_unsigned^)? $source
    (`first` $first^)? attr-dict `:` type($source) `->` type($result)
  }];
}

def Ral_ScatterOp : Ral_Op<"scatter",
    [NoMemoryEffect, AllTypesMatch<["dest", "result"]>,
     AllElementTypesMatch<["dest", "updates"]>]> {
  let summary = "Writes slices of a tensor at the given positions";
  let description = [{
    The result is `dest`, with slice number i of `updates` along `axis` written
    to slice number `indices[i]`. So `indices` has rank one, and `updates` has
    the sizes of `dest` in the other dimensions. To scatter single elements,
    flatten the tensors first. An index that is negative or too large fails the
    run.

    Of several updates with one index, the last one wins. With a combiner, which
    is one of those of `disc_ral.scan`, they are all combined with the slice of
    `dest` instead, in the tensors' own type. The result never depends on the
    order in which threads run.

    ```mlir
    %next = disc_ral.scatter %new into %cache[%at] axis 1
        : tensor<8x?x64xf16> into tensor<8x512x64xf16>[tensor<?xi64>]
    %counts = disc_ral.scatter add %ones into %zeros[%bins] axis 0
        : tensor<?xi32> into tensor<10xi32>[tensor<?xi64>]
    ```
  }];
  let arguments = (ins Ral_Elements:$dest, Ral_Positions:$indices,
                       Ral_Elements:$updates, Ral_Axis:$axis,
                       OptionalAttr<Ral_Combiner>:$combiner);
  let results = (outs Ral_Elements:$result);
  let hasVerifier = 1;
  let assemblyFormat = [{
    ($combiner^)? $updates `into` $dest `[` $indices `]` `axis` $axis attr-dict
    `:` type($updates) `into` type($dest) `[` type($indices) `]`
  }];
}

// It has unknown effects, so that no pass drops it.
def Ral_ExpectOp : Ral_Op<"expect"> {
  let summary = "Fails the run if a tensor is false, without waiting for it";
  let description = [{
    The device that holds `condition` tests it, so the host need not wait as it
    must for a `cf.assert` on a `tensor.extract`. In return, the ops after this
    one may still run, and must not rely on the condition.

    ```mlir
    disc_ral.expect %fits, "a class is out of range" : tensor<i1>
    ```
  }];
  let arguments = (ins
    Type<And<[Ral_TensorOf<[I1], "i1">.predicate, HasAnyRankOfPred<[0]>]>,
         "tensor<i1>", "::mlir::RankedTensorType">:$condition,
    StrAttr:$message);
  let assemblyFormat = "$condition `,` $message attr-dict `:` type($condition)";
}

#endif // DISC_RAL_DIALECT_RAL_IR_ORDERINGOPS_TD
