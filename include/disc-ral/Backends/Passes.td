//===- Passes.td - The choice of devices ----------------------------------===//

#ifndef DISC_RAL_BACKENDS_PASSES_TD
#define DISC_RAL_BACKENDS_PASSES_TD

include "disc-ral/Support/PassBase.td"

def AssignDevicesPass : Pass<"disc-ral-assign-devices", "::mlir::ModuleOp"> {
  let summary = "Gives each device its own host code and kernels";
  let description = [{
    Gives a `disc_ral.device` to each function that takes a context, and to each
    `gpu.module` with bodies that is launched. The first device takes the
    original, and each other gets a copy. What has a device keeps it. If all
    of that has one device, any other that is named gets a copy of it.

    The schedules of tensor ops follow from the device, so a program with
    tensors is copied earlier, with `tensors`: that takes each function which a
    context can reach, and does nothing in a module without tensors.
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
