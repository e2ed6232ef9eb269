//===- RalBase.td - The dialect, its type and its attributes --------------===//

#ifndef DISC_RAL_DIALECT_RAL_IR_RALBASE_TD
#define DISC_RAL_DIALECT_RAL_IR_RALBASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Ral_Dialect : Dialect {
  let name = "disc_ral";
  let cppNamespace = "::mlir::disc_ral";
  let summary = "Calls from compiled code into a context-based runtime";
  let description = [{
    Compiled code keeps no state of its own. It receives its inputs, sends its
    results and reaches every library through a context, which the runtime
    passes to each entry.

    A program needs only `dispatch`, `recv_input` and `send_output`. The other
    ops, and the attributes, hold what one pass has decided for the next.
  }];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let extraClassDeclaration = [{
    /// The devices that can be compiled for. The first is the default.
    ::llvm::ArrayRef<const Backend *> backends;
  }];
}

class Ral_Op<string mnemonic, list<Trait> traits = []>
    : Op<Ral_Dialect, mnemonic, traits>;

def Ral_ContextType : TypeDef<Ral_Dialect, "Context"> {
  let mnemonic = "context";
  let summary = "execution context";
  let description = [{
    One call of an entry: its inputs, results, stream and error. It lowers to a
    `disc_ral_execution_t *`.
  }];
}

def Ral_DeviceAttr : AttrDef<Ral_Dialect, "Device"> {
  let mnemonic = "device";
  let summary = "The device that code is compiled for";
  let description = [{
    Stands as `disc_ral.device` on a function or a `gpu.module`. Its name is
    that of a back end, whose passes fill in and read the rest.

    ```mlir
    #disc_ral.device<"cuda", chips = ["sm_90"], libraries = ["cublas"]>
    ```
  }];
  let parameters = (ins
    "::mlir::StringAttr":$name,
    OptionalParameter<"::mlir::StringAttr", "LLVM's triple">:$triple,
    OptionalParameter<"::mlir::ArrayAttr",
                      "The names of the chips that get code">:$chips,
    OptionalParameter<"::mlir::StringAttr",
                      "LLVM's features of the first chip">:$features,
    OptionalParameter<"::mlir::ArrayAttr",
                      "The names of the vendor libraries to use">:$libraries,
    OptionalParameter<"::mlir::DictionaryAttr",
                      "What only this back end has">:$options);
  let assemblyFormat = [{
    `<` $name (`,` struct($triple, $chips, $features, $libraries, $options)^)?
    `>`
  }];
  let genVerifyDecl = 1;
  let builders = [
    AttrBuilder<(ins "::llvm::StringRef":$name), [{
      return $_get($_ctxt, ::mlir::StringAttr::get($_ctxt, name), nullptr,
                   nullptr, nullptr, nullptr, nullptr);
    }]>,
  ];
  let extraClassDeclaration = [{
    const Backend &getBackend() const;
    ::llvm::SmallVector<::llvm::StringRef> getChipNames() const;
    bool hasLibrary(::llvm::StringRef library) const;
  }];
}

def Ral_EntryAttr : AttrDef<Ral_Dialect, "Entry"> {
  let mnemonic = "entry";
  let summary = "What callers know of an entry";
  let description = [{
    Stands as `disc_ral.entry` on a function that takes only the context.

    ```mlir
    #disc_ral.entry<"main", signature = (memref<?xf32>) -> f32, access = [1]>
    ```
  }];
  let parameters = (ins
    "::mlir::StringAttr":$name,
    OptionalParameter<"::mlir::FunctionType",
                      "The inputs and results, with `none` for a gap">:$signature,
    OptionalParameter<"::mlir::DenseI32ArrayAttr",
                      "The `DISC_RAL_ACCESS` bits of each input">:$access);
  let assemblyFormat = "`<` $name (`,` struct($signature, $access)^)? `>`";
  let genVerifyDecl = 1;
}

def Ral_HandlerFlags : I32BitEnum<"HandlerFlags", "what is known of a handler", [
    I32BitEnumCaseNone<"none">, I32BitEnumCaseBit<"writes_first", 0>,
    I32BitEnumCaseBit<"linked", 1>, I32BitEnumCaseBit<"has_data", 2>]> {
  let cppNamespace = "::mlir::disc_ral";
  let separator = ", ";
}

def Ral_HandlerAttr : EnumAttr<Ral_Dialect, Ral_HandlerFlags, "handler"> {
  let summary = "What the compiler knows of a handler";
  let description = [{
    Stands as `disc_ral.handler` on a dispatch. With `writes_first`, the handler
    writes to its first operand alone. With `linked`, it is linked into the
    bundle, and with `has_data` it is also given user data.
  }];
  let assemblyFormat = "`<` $value `>`";
}

def Ral_Memory : I32Enum<"Memory", "memory that kernels can reach", [
    I32EnumCase<"device", 0>, I32EnumCase<"managed", 1>]> {
  let cppNamespace = "::mlir::disc_ral";
}

def Ral_MemoryAttr : EnumAttr<Ral_Dialect, Ral_Memory, "memory"> {
  let summary = "Memory that kernels can reach";
  let description = "The host can reach `managed` memory too.";
  let assemblyFormat = "$value";
}

#endif // DISC_RAL_DIALECT_RAL_IR_RALBASE_TD
