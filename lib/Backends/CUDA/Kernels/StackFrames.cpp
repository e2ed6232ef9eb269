//===- StackFrames.cpp - The stack of kernels that recurse ----------------===//

#include "Binaries.h"

using namespace mlir;
using namespace mlir::disc_ral;

void disc_ral::recordStackFrames(ArrayRef<KernelOp> records, StringRef log) {
  auto recursing = llvm::filter_to_vector(
      records, [](KernelOp record) { return bool(record.getStack()); });
  if (recursing.empty())
    return;
  int64_t ofKernel = 0, ofFunctions = 0, largest = 0;
  for (StringRef rest :
       llvm::drop_begin(llvm::split(log, "Function properties for "))) {
    auto [name, figures] = rest.split('\n');
    int64_t bytes = 0;
    figures.ltrim().take_while(llvm::isDigit).getAsInteger(10, bytes);
    if (log.contains(("entry function '" + name + "'").str())) {
      ofKernel = std::max(ofKernel, bytes);
    } else {
      ofFunctions += bytes;
      largest = std::max(largest, bytes);
    }
  }
  // Each architecture has its own frames.
  for (KernelOp record : recursing) {
    ArrayRef<int64_t> others = *record.getStack();
    record.setStackAttr(Builder(record).getDenseI64ArrayAttr(
        {std::max(others[0], ofKernel + ofFunctions),
         std::max(others[1], largest)}));
  }
}
