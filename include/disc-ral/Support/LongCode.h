//===- LongCode.h - Keeps LLVM's time linear in long functions ------------===//

#ifndef DISC_RAL_SUPPORT_LONGCODE_H
#define DISC_RAL_SUPPORT_LONGCODE_H

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace mlir::disc_ral {

/// Makes the default pipelines of `builder` prepare very long functions for the
/// passes that take quadratic time on them. Ordinary code is left as it is.
void guardAgainstLongCode(llvm::PassBuilder &builder);

} // namespace mlir::disc_ral

#endif // DISC_RAL_SUPPORT_LONGCODE_H
