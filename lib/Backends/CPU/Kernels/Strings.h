//===- Strings.h - The text that kernels give the runtime -----------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CPU_KERNELS_STRINGS_H
#define DISC_RAL_LIB_BACKENDS_CPU_KERNELS_STRINGS_H

#include "Backends/Common/Builder.h"
#include "disc-ral/Support/Symbols.h"

namespace mlir::disc_ral {

/// Adds one global to a module for each different string.
class StringTable {
public:
  /// Takes over the strings of an earlier pass.
  explicit StringTable(SymbolTable &symbols) : symbols(symbols) {
    for (auto global : symbols.getOp()->getRegion(0).getOps<LLVM::GlobalOp>()) {
      auto value = dyn_cast_if_present<StringAttr>(global.getValueOrNull());
      StringRef text = value ? value.getValue() : "";
      if (global.getSymName().starts_with(kPrefix) && global.getConstant() &&
          global.getAddrSpace() == 0 && text.consume_back(StringRef("", 1)))
        globals[text] = global;
    }
  }

  /// The address of `text`, with a NUL after it.
  Value get(KernelBuilder &b, StringRef text) {
    LLVM::GlobalOp &global = globals[text];
    if (!global) {
      OpBuilder detached(b.getContext());
      global = LLVM::GlobalOp::create(
          detached, b.getLoc(),
          LLVM::LLVMArrayType::get(b.getI8Type(), text.size() + 1),
          /*isConstant=*/true, LLVM::Linkage::Internal,
          (kPrefix + Twine(globals.size())).str(),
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
  static constexpr llvm::StringLiteral kPrefix = "disc_ral_text_";

  SymbolTable &symbols;
  llvm::StringMap<LLVM::GlobalOp> globals;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CPU_KERNELS_STRINGS_H
