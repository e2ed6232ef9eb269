//===- Names.h - The names of an entry's inputs and results ---------------===//

#ifndef DISC_RAL_DIALECT_RAL_IR_NAMES_H
#define DISC_RAL_DIALECT_RAL_IR_NAMES_H

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::disc_ral {

/// On an argument or a result of a function that will be an entry.
constexpr llvm::StringLiteral kNameAttr = "disc_ral.name";
/// On an entry: an array of its inputs' names and one of its results'. The
/// empty string is no name.
constexpr llvm::StringLiteral kNamesAttr = "disc_ral.names";

/// These read a kNamesAttr, or null. They return null if there is no name.
StringAttr getInputName(ArrayAttr names, size_t index);
StringAttr getResultName(ArrayAttr names, size_t index);

/// Gives each argument that has no kNameAttr the name that `suggest` returns,
/// unless another has that name or it is a printer's, such as `0` or `arg0`.
void nameArguments(FunctionOpInterface function,
                   function_ref<StringRef(BlockArgument)> suggest);

/// Moves the names of `function`'s arguments and results into a kNamesAttr,
/// which is null if there are none. An argument's NameLoc counts as a name.
FailureOr<ArrayAttr> takeNames(FunctionOpInterface function);

LogicalResult verifyNames(Operation *entry, Attribute names);

} // namespace mlir::disc_ral

#endif // DISC_RAL_DIALECT_RAL_IR_NAMES_H
