//===- Strings.h - The text that kernels give the runtime -----------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CPU_KERNELS_STRINGS_H
#define DISC_RAL_LIB_BACKENDS_CPU_KERNELS_STRINGS_H

#include "Backends/Common/Builder.h"
#include "disc-ral/Support/Symbols.h"

namespace mlir::disc_ral {

/// Adds one global to a module for each different string.
class StringTable {
public:
  explicit StringTable(SymbolTable &symbols) : symbols(symbols) {}

  /// The address of `text`, with a NUL after it.
  Value get(KernelBuilder &b, StringRef text) {
    LLVM::GlobalOp &global = globals[text];
    if (!global) {
      OpBuilder detached(b.getContext());
      global = LLVM::GlobalOp::create(
          detached, b.getLoc(),
          LLVM::LLVMArrayType::get(b.getI8Type(), text.size() + 1),
          /*isConstant=*/true, LLVM::Linkage::Internal,
          ("disc_ral_text_" + Twine(globals.size())).str(),
          b.getStringAttr(text.str() + '\0'));
      symbols.insert(global);
    }
    return LLVM::AddressOfOp::create(b, global);
  }

  /// The builder's location as the runtime takes it.
  Value getLocation(KernelBuilder &b) {
    std::string text = formatLocation(b.getLoc());
    return text.empty() ? b.zero(b.getPointerType()) : get(b, text);
  }

private:
  SymbolTable &symbols;
  llvm::StringMap<LLVM::GlobalOp> globals;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CPU_KERNELS_STRINGS_H
