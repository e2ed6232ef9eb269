//===- Passes.td - The choice of devices ----------------------------------===//

#ifndef DISC_RAL_BACKENDS_PASSES_TD
#define DISC_RAL_BACKENDS_PASSES_TD

include "disc-ral/Support/PassBase.td"

def AssignDevicesPass : Pass<"disc-ral-assign-devices", "::mlir::ModuleOp"> {
  let summary = "Gives each device its own host code and kernels";
  let description = [{
    Gives a `disc_ral.device` to each function that takes a context, and to each
    `gpu.module` with bodies that is launched. The first device takes the
    original, and each other gets a copy, whose `disc_ral.original` is the
    original's name. Where no device is named, code keeps the one that it has.

    The schedules of tensor ops follow from the device, so the functions with
    tensors, and their callers, are copied earlier, with the option `tensors`.
  }];
  let options = [
    ListOption<"devices", "devices", "std::string",
               "Any of cpu and cuda; by default cpu, or cuda if the kernels "
               "are precompiled">,
    Option<"tensors", "tensors", "bool", "false",
           "Copy a program with tensors, before it has its contexts">,
  ];
  let dependentDialects = ["::mlir::disc_ral::RalDialect"];
}

#endif // DISC_RAL_BACKENDS_PASSES_TD
