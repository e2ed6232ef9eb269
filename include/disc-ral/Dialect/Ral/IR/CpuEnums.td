//===- CpuEnums.td - The keywords of the CPU back end's ops ---------------===//

#ifndef DISC_RAL_DIALECT_RAL_IR_CPUENUMS_TD
#define DISC_RAL_DIALECT_RAL_IR_CPUENUMS_TD

include "mlir/IR/EnumAttr.td"

let cppNamespace = "::mlir::disc_ral" in {

def Ral_CpuKernelForm : I32EnumAttr<"CpuKernelForm",
    "how far a kernel has been compiled", [
  I32EnumAttrCase<"Specialized", 0, "specialized">,
  I32EnumAttrCase<"Flat", 1, "flat">,
  I32EnumAttrCase<"Checked", 2, "checked">,
  I32EnumAttrCase<"Lowered", 3, "lowered">,
  I32EnumAttrCase<"Scalar", 4, "scalar">,
  I32EnumAttrCase<"Grouped", 5, "grouped">,
  I32EnumAttrCase<"Emitted", 6, "emitted">]>;

// Each number is that of the id among a kernel's arguments.
def Ral_CpuLaneAxis : I32EnumAttr<"CpuLaneAxis",
    "the id that counts up across lanes", [
  I32EnumAttrCase<"ThreadX", 0, "thread_x">,
  I32EnumAttrCase<"ThreadY", 1, "thread_y">,
  I32EnumAttrCase<"ThreadZ", 2, "thread_z">,
  I32EnumAttrCase<"BlockX", 3, "block_x">,
  I32EnumAttrCase<"BlockY", 4, "block_y">,
  I32EnumAttrCase<"BlockZ", 5, "block_z">]>;

def Ral_CpuBufferKind : I32EnumAttr<"CpuBufferKind", "whose memory it is", [
  I32EnumAttrCase<"Workgroup", 0, "workgroup">,
  I32EnumAttrCase<"Dynamic", 1, "dynamic">,
  I32EnumAttrCase<"Private", 2, "private">]>;

}

#endif // DISC_RAL_DIALECT_RAL_IR_CPUENUMS_TD
