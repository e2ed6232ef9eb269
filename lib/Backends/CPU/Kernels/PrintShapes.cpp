//===- PrintShapes.cpp - Prints the analysis of shapes --------------------===//

#include "KernelModule.h"
#include "Schedule.h"
#include "mlir/IR/AsmState.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_CPUPRINTSHAPESPASS
#include "disc-ral/Backends/CPU/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
struct CPUPrintShapesPass
    : disc_ral::impl::CPUPrintShapesPassBase<CPUPrintShapesPass> {
  void runOnOperation() override;
};
} // namespace

static std::string describe(Shape shape) {
  if (shape.kind != Shape::Linear)
    return shape.kind == Shape::Varying ? "varying" : "undefined";
  std::string text = "linear, with a stride at run time";
  if (shape.stride == 0)
    text = shape.perBlock ? "uniform in the block" : "uniform";
  else if (shape.stride)
    text = "linear, with stride " + std::to_string(*shape.stride);
  return shape.guarded ? text + ", if a test holds" : text;
}

/// Values have the names that they are printed with in `function`.
static void printShapes(raw_ostream &out, func::FuncOp function,
                        const ShapeAnalysis &shapes) {
  AsmState names(function, OpPrintingFlags().useLocalScope());
  auto print = [&](Value value, const Twine &source) {
    out << "  ";
    value.printAsOperand(out, names);
    out << source << ": " << describe(shapes[value]) << "\n";
  };
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<CpuParameterOp, CpuBufferOp>(op) ||
        op->hasTrait<OpTrait::ConstantLike>())
      return;
    for (Value result : op->getResults())
      print(result, " = " + op->getName().getStringRef());
    if (auto loop = dyn_cast<scf::WhileOp>(op))
      for (Value carried : loop.getBeforeArguments())
        print(carried, ", which it carries");
  });
}

void CPUPrintShapesPass::runOnOperation() {
  for (gpu::GPUModuleOp op : getCpuModules(getOperation())) {
    KernelModule module(op);
    if (failed(module.require(CpuKernelForm::Grouped)))
      return signalPassFailure();
    for (CpuKernelOp record : module.kernels) {
      FailureOr<ScalarKernel> kernel = ScalarKernel::open(module, record);
      if (failed(kernel))
        return signalPassFailure();
      ShapeAnalysis shapes = analyzeShapes(*kernel, Schedule::read(record));
      kernel->close();

      std::string text;
      llvm::raw_string_ostream out(text);
      out << "@" << op.getName() << "::" << record.getFunctionAttr() << ": "
          << *record.getWidth() << " lanes along "
          << stringifyEnum(*record.getAxis()) << "\n";
      printShapes(out, kernel->function, shapes);
      llvm::errs() << text;
    }
  }
}
