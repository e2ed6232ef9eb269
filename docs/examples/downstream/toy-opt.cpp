// A compiler with one op of its own, which it lowers along with ours.

#include "disc-ral/Conversion/RalToLLVM.h"
#include "disc-ral/Pipelines/Pipelines.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

using namespace mlir;

namespace {
struct SquareLowering : ConvertToLLVMPattern {
  explicit SquareLowering(const LLVMTypeConverter &converter)
      : ConvertToLLVMPattern("toy.square", &converter.getContext(), converter) {
  }

  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<Value> operands,
                  ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOpWithNewOp<LLVM::FMulOp>(op, operands[0], operands[0]);
    return success();
  }
};

struct ToyToLLVM : PassWrapper<ToyToLLVM, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ToyToLLVM)

  StringRef getArgument() const override { return "toy-to-llvm"; }
  void getDependentDialects(DialectRegistry &registry) const override {
    disc_ral::createRalToLLVMPass()->getDependentDialects(registry);
  }
  void runOnOperation() override {
    auto conversion = disc_ral::RalToLLVMConversion::create(getOperation(), {});
    if (!conversion)
      return signalPassFailure();
    RewritePatternSet patterns(&getContext());
    conversion->populatePatterns(patterns);
    patterns.add<SquareLowering>(conversion->getTypeConverter());
    if (failed(conversion->apply(std::move(patterns))))
      signalPassFailure();
  }
};
} // namespace

int main(int argc, char **argv) {
  PassRegistration<ToyToLLVM>();
  disc_ral::registerPassesAndPipelines();
  DialectRegistry registry;
  registry
      .insert<arith::ArithDialect, func::FuncDialect, memref::MemRefDialect>();
  disc_ral::registerDialect(registry);
  return asMainReturnCode(MlirOptMain(argc, argv, "Toy\n", registry));
}
