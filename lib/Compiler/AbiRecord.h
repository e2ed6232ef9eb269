//===- AbiRecord.h - Reads the structs of the C ABI from LLVM IR ----------===//

#ifndef DISC_RAL_LIB_COMPILER_ABIRECORD_H
#define DISC_RAL_LIB_COMPILER_ABIRECORD_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/IR/GlobalVariable.h"

namespace mlir::disc_ral {

/// One struct of module.h in the initializer of a global. A field is named by
/// its position. One that is missing, or of another kind, reads as empty.
class AbiRecord {
public:
  /// The structs in `global`, in order. A long array of them is nested.
  static SmallVector<AbiRecord, 0> getAll(llvm::GlobalVariable *global);

  llvm::Constant *get(unsigned field) const;
  uint64_t getInteger(unsigned field) const;
  StringRef getString(unsigned field) const;
  /// The global that `field` points to, if it is a definition.
  llvm::GlobalVariable *getGlobal(unsigned field) const;
  SmallVector<AbiRecord, 0> getRecords(unsigned field) const {
    return getAll(getGlobal(field));
  }
  SmallVector<int32_t> getIntegers(unsigned field) const;

  /// Does nothing unless the field has the type of `value`.
  void set(unsigned field, llvm::Constant *value) const;

private:
  void collect(llvm::Constant *value, SmallVectorImpl<AbiRecord> &all);

  llvm::GlobalVariable *global = nullptr;
  SmallVector<unsigned, 4> path;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_COMPILER_ABIRECORD_H
