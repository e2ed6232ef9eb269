//===- Reports.cpp - Assertions and prints in CUDA kernels ----------------===//

#include "GPUToCUDA.h"
#include "disc-ral/Support/Structure.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// CUDA's own assertion would destroy the caller's context. See
/// `disc_ral_kernel_t::assertions`.
static void replaceAssertion(cf::AssertOp op, Value word, Value tag,
                             int64_t number) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto branch = scf::IfOp::create(b, op.getArg(), /*withElseRegion=*/true);
  b.setInsertionPointToStart(branch.elseBlock());
  auto i64 = [&](int64_t value) {
    return arith::ConstantIntOp::create(b, value, 64);
  };
  Value high = arith::ShLIOp::create(
      b, arith::ExtUIOp::create(b, b.getI64Type(), tag), i64(32));
  Value code = arith::OrIOp::create(b, high, i64(number));
  LLVM::AtomicCmpXchgOp::create(b, word, i64(0), code,
                                LLVM::AtomicOrdering::monotonic,
                                LLVM::AtomicOrdering::monotonic);
  NVVM::Exit::create(b);
  op.erase();
}

LogicalResult disc_ral::lowerAssertions(gpu::GPUModuleOp module,
                                        ArrayRef<gpu::LaunchFuncOp> launches) {
  // Only a kernel has the error word, so what asserts is inlined into it.
  SymbolTable symbols(module);
  SetVector<Operation *> asserting =
      findFunctionsThatReach(symbols, llvm::IsaPred<cf::AssertOp>);
  Builder b(module);
  for (auto kernel : module.getOps<gpu::GPUFuncOp>()) {
    if (failed(inlineCalls(
            kernel, symbols,
            [&](func::FuncOp f) { return asserting.contains(f); },
            "so it cannot have assertions")))
      return failure();
    SmallVector<cf::AssertOp> ops;
    kernel.walk([&](cf::AssertOp op) { ops.push_back(op); });
    if (ops.empty())
      continue;

    unsigned first = kernel.getNumArguments();
    (void)kernel.insertArgument(first, b.getType<LLVM::LLVMPointerType>(), {},
                                kernel.getLoc());
    (void)kernel.insertArgument(first + 1, b.getI32Type(), {}, kernel.getLoc());
    SmallVector<Attribute> assertions;
    for (cf::AssertOp op : ops) {
      assertions.push_back(NameLoc::get(op.getMsgAttr(), op.getLoc()));
      replaceAssertion(op, kernel.getArgument(first),
                       kernel.getArgument(first + 1), assertions.size());
    }
    for (gpu::LaunchFuncOp launch : launches)
      if (launch.getKernelName() == kernel.getName())
        launch->setAttr(kAssertionsAttr, b.getArrayAttr(assertions));
  }
  for (Operation *function : asserting)
    function->erase();
  return success();
}

void disc_ral::promotePrintfOperands(gpu::GPUModuleOp module) {
  module.walk([](gpu::PrintfOp op) {
    ImplicitLocOpBuilder b(op.getLoc(), op);
    for (OpOperand &operand : op->getOpOperands()) {
      auto type = dyn_cast<IntegerType>(operand.get().getType());
      if (!type || type.getWidth() >= 32)
        continue;
      Value value = operand.get();
      if (!type.isSignless())
        value = UnrealizedConversionCastOp::create(
                    b, b.getIntegerType(type.getWidth()), value)
                    .getResult(0);
      if (type.isUnsigned() || type.getWidth() == 1)
        operand.set(LLVM::ZExtOp::create(b, b.getI32Type(), value));
      else
        operand.set(LLVM::SExtOp::create(b, b.getI32Type(), value));
    }
  });
}
