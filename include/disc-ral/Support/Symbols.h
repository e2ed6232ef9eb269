//===- Symbols.h - Helpers for symbols ------------------------------------===//

#ifndef DISC_RAL_SUPPORT_SYMBOLS_H
#define DISC_RAL_SUPPORT_SYMBOLS_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/SymbolTable.h"

namespace mlir::disc_ral {

/// Returns `name`, with a number added if `symbols` has it already.
StringAttr getUnusedName(const SymbolTable &symbols, const Twine &name);

/// Returns `name` with '_' for each character that a C identifier cannot have.
std::string toIdentifier(StringRef name);

/// Returns "file:line:column" for the first source position in `loc`, or the
/// empty string.
std::string formatLocation(Location loc);

/// Declares the C library's function `name`, once. If the program uses that
/// name for something else, the declaration gets one that links the same.
LLVM::LLVMFuncOp declareLibraryFunction(SymbolTable &symbols, StringRef name,
                                        LLVM::LLVMFunctionType type);

} // namespace mlir::disc_ral

#endif // DISC_RAL_SUPPORT_SYMBOLS_H
