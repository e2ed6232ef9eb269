//===- RalOps.td - The disc_ral dialect -----------------------------------===//

#ifndef DISC_RAL_OPS_TD
#define DISC_RAL_OPS_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Ral_Dialect : Dialect {
  let name = "disc_ral";
  let cppNamespace = "::mlir::disc_ral";
  let summary = "Calls from compiled code into a context-based runtime";
  let description = [{
    Compiled code keeps no state of its own. It receives its inputs, sends its
    results and reaches every library through a context, which the runtime
    passes to each entry.
  }];
  let useDefaultTypePrinterParser = 1;
  let hasOperationAttrVerify = 1;
}

def Ral_ContextType : TypeDef<Ral_Dialect, "Context"> {
  let mnemonic = "context";
  let summary = "execution context";
  let description = [{
    One call of an entry: its inputs, results, stream and error. It lowers to a
    `disc_ral_execution_t *`.
  }];
}

class Ral_Op<string mnemonic, list<Trait> traits = []>
    : Op<Ral_Dialect, mnemonic, traits> {
  let hasVerifier = 1;
}

def Ral_DispatchOp : Ral_Op<"dispatch",
    [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Calls a handler of the runtime";
  let description = [{
    Calls the handler that is registered for `call_target_name`, `device` and
    the types of the operands and results. If the handler fails, so does the
    execution.

    With `device = "cpu"`, or none, the handler reads its operands on the host.
    With `device = "gpu"`, they are where the kernels run. A `backend_config`
    that is not empty reaches the handler as a last, string operand.

    A dispatch is pure only if it says `has_side_effect = false`, has results,
    and has no memref or pointer operand.

    ```mlir
    %sum = disc_ral.dispatch %ctx, "sum"(%buffer) {device = "cpu"}
        : (memref<?xf32>) -> f32
    ```
  }];
  let arguments = (ins
    Ral_ContextType:$ctx,
    Variadic<AnyType>:$args,
    StrAttr:$call_target_name,
    OptionalAttr<StrAttr>:$device,
    OptionalAttr<BoolAttr>:$has_side_effect,
    OptionalAttr<StrAttr>:$backend_config);
  let results = (outs Variadic<AnyType>:$outputs);
  let assemblyFormat = [{
    $ctx `,` $call_target_name `(` $args `)` attr-dict
    `:` functional-type($args, $outputs)
  }];
  let extraClassDeclaration = [{
    /// The device as the call name holds it: "cpu" when there is none.
    ::llvm::StringRef getDeviceOrDefault();
  }];
}

def Ral_RecvInputOp : Ral_Op<"recv_input", [MemoryEffects<[MemRead]>]> {
  let summary = "Receives an input of the entry";
  let description = [{
    Returns the caller's input number `index`, a scalar or a ranked memref. The
    caller sees writes to a memref. In an entry, `index` is a constant.

    ```mlir
    %x = disc_ral.recv_input %ctx[%c0] : memref<?x4xf32>
    ```
  }];
  let arguments = (ins Ral_ContextType:$ctx, Index:$index);
  let results = (outs AnyType:$value);
  let assemblyFormat = "$ctx `[` $index `]` attr-dict `:` type($value)";
}

def Ral_SendOutputOp : Ral_Op<"send_output",
    [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Sends a result of the entry";
  let description = [{
    Makes `value` the entry's result number `index`. A memref may alias an
    input, another result or a global. In an entry, `index` is a constant.

    ```mlir
    disc_ral.send_output %ctx[%c0], %y : memref<?x4xf32>
    ```
  }];
  let arguments = (ins Ral_ContextType:$ctx, Index:$index, AnyType:$value);
  let assemblyFormat = [{
    $ctx `[` $index `]` `,` $value attr-dict `:` type($value)
  }];
}

#endif // DISC_RAL_OPS_TD
