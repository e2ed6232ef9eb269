//===- Passes.td - Passes on host code ------------------------------------===//

#ifndef DISC_RAL_TRANSFORMS_PASSES_TD
#define DISC_RAL_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def InjectExecutionContextPass
    : Pass<"disc-ral-inject-execution-context", "::mlir::ModuleOp"> {
  let summary = "Makes entries, and passes the context through their calls";
  let description = [{
    Makes an entry of each public function with a body. The pass adds a wrapper
    that takes only the context, receives the inputs, calls the function and
    sends its results. A function that takes only a context and returns nothing
    needs no wrapper.

    A function gains the context as its first argument if it is an entry, if an
    entry reaches it, or if it or a function that it calls needs the runtime. So
    does one with an op of a downstream dialect, which may become a dispatch. A
    function that already takes a context keeps its signature. So do external
    declarations, functions whose address is taken, functions that kernels call,
    and whatever those call.

    A public function with a type that no entry can have gets a warning, and
    stays callable inside the module. The warning is an error if the module is
    then left with no entry.
  }];
  let options = [
    Option<"entryFuncName", "entry-func-name", "std::string", "",
           "The only entry; by default, every public function with a body">,
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::disc_ral::RalDialect",
  ];
}

def HoistKernelGlobalsPass
    : Pass<"disc-ral-hoist-kernel-globals", "::mlir::ModuleOp"> {
  let summary = "Passes host globals to `gpu.launch` bodies as values";
  let description = [{
    Outlining copies each global that a kernel names into the kernel's module,
    after which the host and the kernel would each write their own copy. To
    prevent that, this pass moves each `memref.get_global` in front of its
    launch, unless the global is in workgroup memory. It first inlines the
    functions through which a launch reaches a mutable global.
  }];
}

def InlineAsyncPass : Pass<"disc-ral-inline-async", "::mlir::func::FuncOp"> {
  let summary = "Runs the regions of `async.execute` in order, in place";
  let description = [{
    Replaces each `async.execute` by its body, and removes the waits for it.
    This is correct because an execution has one host thread, on which program
    order meets every dependency. Tokens, values and groups that pass through
    calls or control flow remain, and are reported when the function is lowered.
  }];
  let dependentDialects = ["::mlir::ub::UBDialect"];
}

def OutlineKernelsPass : Pass<"disc-ral-outline-kernels", "::mlir::ModuleOp"> {
  let summary = "Moves each `gpu.launch`, with its constants, into a `gpu.module`";
  let description = [{
    Runs upstream's `gpu-launch-sink-index-computations` and
    `gpu-kernel-outlining` as one step. A canonicalization between the two would
    move the constants out again, and make kernel arguments of them.

    If the launch is in one device's copy of a function, its kernel is named
    after the original function, whose name is in `disc_ral.original`.

    If the constant sizes of a `gpu.launch_func` contradict an attribute of its
    kernel such as `known_grid_size`, the pass warns and removes the attribute.
  }];
}

def GuardHostCodePass : Pass<"disc-ral-guard-host-code", "::mlir::func::FuncOp"> {
  let summary = "Makes host code fail with an error where it would crash";
  let description = [{
    Asserts that each integer division and remainder neither divides by zero nor
    overflows. Also moves each `memref.alloca` that is dynamic or above 64 KiB
    to the heap, so that it cannot overflow the stack.

    The pass changes only functions that take a context, and leaves the bodies
    of their launches alone.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::vector::VectorDialect",
  ];
}

def PlaceBuffersPass : Pass<"disc-ral-place-buffers", "::mlir::ModuleOp"> {
  let summary = "Decides where the buffers of host code live";
  let description = [{
    A buffer that kernels touch, and host code does not, goes to device memory.
    If host code touches it too, or its address escapes, it goes to managed
    memory, and the host waits before each access that could race with a kernel.
    The buffers of a `memref.copy` that is marked `disc_ral.resident` go to
    device memory too, unless host code touches them. Any other buffer stays in
    host memory.

    The pass also records in each `#disc_ral.entry` how each input is used, so
    that the runtime can copy it to the device and back. If an argument is
    marked `disc_ral.exclusive`, the record says that it must not overlap an
    input that is written. If it is marked `disc_ral.read_only`, the record says
    that it is not written itself.

    On a device that shares the host's memory, the pass makes only that record.
    It skips a function that has no device or no context.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::disc_ral::RalDialect",
    "::mlir::gpu::GPUDialect", "::mlir::memref::MemRefDialect",
  ];
}

def FindDestinationsPass
    : Pass<"disc-ral-find-destinations", "::mlir::ModuleOp"> {
  let summary = "Lets an entry compute in its caller's arrays";
  let description = [{
    Finds each allocation that is sure to become a result of an entry, and puts
    the call `expect_result` in front of it, with the result's sizes. If the
    caller has given an array for that result, the runtime checks its shape, and
    hands it out in place of new memory.

    In the same way, `expect_copy` goes in front of an allocation that is copied
    to a whole input, if nothing else touches that input while the allocation
    lives. This is what `bufferization.materialize_in_destination` leaves.

    The pass follows reshapes, branches, the values that a loop carries
    unchanged, and calls that a run makes only once. The sizes must be
    computable in front of the allocation. A program is right without this pass,
    since the runtime then copies.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::disc_ral::RalDialect",
    "::mlir::memref::MemRefDialect",
  ];
}

def MarkLinkedHandlersPass
    : Pass<"disc-ral-mark-linked-handlers", "::mlir::ModuleOp"> {
  let summary = "Marks the dispatches whose handlers are linked in";
  let description = [{
    Such a dispatch gets argument slots of its own, which LLVM keeps in
    registers once the handler is inlined, and the runtime does not look for its
    handler in the context. `disc-compile --link` reads the names from the
    library. A name that no dispatch calls is an error.
  }];
  let options = [
    ListOption<"handlers", "handlers", "std::string",
               "The call names of handlers that take no user data">,
    ListOption<"handlersWithData", "handlers-with-data", "std::string",
               "The call names of handlers that take user data">,
  ];
  let dependentDialects = ["::mlir::disc_ral::RalDialect"];
}

def ExtractWeightsPass : Pass<"disc-ral-extract-weights", "::mlir::ModuleOp"> {
  let summary = "Gives large constants a place in a weights file";
  let description = [{
    Lists the constant globals of 64 KiB or more in a `disc_ral.weights` op,
    which gives each an offset in the file. Equal constants share one offset.

    A global stays in the code if a function without a context reads it, if its
    layout is not the identity, or if it asks for an alignment above 4,096
    bytes. So does one whose elements are neither `i1` nor a power of two of
    whole bytes, such as `i4`.
  }];
  let options = [
    Option<"file", "file", "std::string", "",
           "The file's name, without a folder; it must be given">,
    Option<"folder", "folder", "std::string", "",
           "Where to write the file; by default, it is not written">,
  ];
  let dependentDialects = ["::mlir::disc_ral::RalDialect"];
}

#endif // DISC_RAL_TRANSFORMS_PASSES_TD
