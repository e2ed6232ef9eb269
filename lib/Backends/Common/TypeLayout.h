//===- TypeLayout.h - How LLVM types lie in memory ------------------------===//

#ifndef DISC_RAL_LIB_BACKENDS_COMMON_TYPELAYOUT_H
#define DISC_RAL_LIB_BACKENDS_COMMON_TYPELAYOUT_H

#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/Target/LLVMIR/TypeToLLVM.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/LLVMContext.h"

namespace mlir::disc_ral {

/// One scalar of a type, and where it lies in memory.
struct Leaf {
  Type type;
  int64_t offset;
};

/// The target's sizes and offsets for the types of the LLVM dialect.
class TypeLayout {
public:
  /// A layout remembers struct types, which die with our context, so this keeps
  /// its own.
  explicit TypeLayout(const llvm::DataLayout &layout)
      : layout(layout.getStringRepresentation()), translator(context) {}

  int64_t getSize(Type type);
  uint64_t getAlignment(Type type);
  int64_t getFieldOffset(LLVM::LLVMStructType type, unsigned field);
  SmallVector<Leaf> getLeaves(Type type);
  /// The first leaf and the number of leaves of the part at `position`.
  std::pair<size_t, size_t> findField(Type type, ArrayRef<int64_t> position);

private:
  llvm::LLVMContext context;
  llvm::DataLayout layout;
  LLVM::TypeToLLVMIRTranslator translator;
};

/// Vectors of such elements are packed in memory, unlike arrays of them.
bool isPackedVector(Type type);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_COMMON_TYPELAYOUT_H
