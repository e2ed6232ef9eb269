//===- OrderingEnums.td - How scans and scatters combine elements ---------===//

#ifndef DISC_RAL_DIALECT_RAL_IR_ORDERINGENUMS_TD
#define DISC_RAL_DIALECT_RAL_IR_ORDERINGENUMS_TD

include "mlir/IR/EnumAttr.td"

// Bytecode and the Python package hold these numbers.
def Ral_Combiner : I32EnumAttr<"Combiner", "way to combine two elements", [
  I32EnumAttrCase<"add", 0>,
  I32EnumAttrCase<"mul", 1>,
  I32EnumAttrCase<"max", 2>,
  I32EnumAttrCase<"min", 3>,
  I32EnumAttrCase<"umax", 4>,
  I32EnumAttrCase<"umin", 5>,
  I32EnumAttrCase<"logaddexp", 6>,
]> {
  let cppNamespace = "::mlir::disc_ral";
}

#endif // DISC_RAL_DIALECT_RAL_IR_ORDERINGENUMS_TD
