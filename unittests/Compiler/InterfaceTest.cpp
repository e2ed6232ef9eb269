//===- InterfaceTest.cpp - The lowering, with a dialect of a user's -------===//

#include "disc-ral/Conversion/Passes.h"
#include "mlir/Conversion/ConvertToLLVM/ToLLVMInterface.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "gtest/gtest.h"

using namespace mlir;
using namespace mlir::disc_ral;

namespace {

/// Lowers `toy.report(%ctx, %n)` to an op of a dialect that the pass does not
/// load itself, and to one of ours.
LogicalResult lowerReport(Operation *op, PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op->getLoc(), rewriter);
  Value n = op->getOperand(1);
  Value square = index::MulOp::create(b, n, n);
  DispatchOp::create(b, TypeRange(), op->getOperand(0), square, "report",
                     nullptr, nullptr, nullptr);
  rewriter.eraseOp(op);
  return success();
}

LogicalResult lowerCheck(Operation *op, PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<cf::AssertOp>(op, op->getOperand(0), "false");
  return success();
}

/// Would also drop the assertions, which we lower.
LogicalResult erase(Operation *op, PatternRewriter &rewriter) {
  if (!isa<cf::AssertOp>(op) && op->getName().getStringRef() != "toy.nothing")
    return failure();
  rewriter.eraseOp(op);
  return success();
}

/// `root` is an op's name or `MatchAnyOpTypeTag`. It outranks our patterns.
struct ToyPattern : RewritePattern {
  using RewritePattern::MatchAnyOpTypeTag;

  template <typename Root>
  ToyPattern(MLIRContext *context, Root root, decltype(&erase) rewrite)
      : RewritePattern(root, /*benefit=*/100, context), rewrite(rewrite) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    return rewrite(op, rewriter);
  }

  decltype(&erase) rewrite;
};

struct ToyToLLVM : ConvertToLLVMPatternInterface {
  using ConvertToLLVMPatternInterface::ConvertToLLVMPatternInterface;

  void loadDependentDialects(MLIRContext *context) const override {
    context->loadDialect<index::IndexDialect>();
  }
  void populateConvertToLLVMConversionPatterns(
      ConversionTarget &target, LLVMTypeConverter &converter,
      RewritePatternSet &patterns) const override {
    MLIRContext *context = patterns.getContext();
    converter.addConversion(
        [=](OpaqueType) { return IntegerType::get(context, 24); });
    target.addLegalDialect<cf::ControlFlowDialect>();
    patterns.add<ToyPattern>(context, "toy.report", lowerReport);
    patterns.add<ToyPattern>(context, "toy.check", lowerCheck);
    patterns.add<ToyPattern>(context, "cf.assert", erase);
    patterns.add<ToyPattern>(context, ToyPattern::MatchAnyOpTypeTag(), erase);
  }
};

struct ToyDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ToyDialect)

  explicit ToyDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<ToyDialect>()) {
    allowUnknownOperations();
    allowUnknownTypes();
    addInterfaces<ToyToLLVM>();
  }
  static StringRef getDialectNamespace() { return "toy"; }
};

/// Lowers `source`, and returns the module or the errors.
std::string lower(StringRef source) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<ToyDialect, RalDialect, func::FuncDialect,
                      cf::ControlFlowDialect>();
  std::string text;
  llvm::raw_string_ostream out(text);
  ScopedDiagnosticHandler handler(&context,
                                  [&](Diagnostic &error) { out << error; });
  auto module = parseSourceString<ModuleOp>(source, &context);
  PassManager passes(&context);
  passes.addPass(createRalToLLVMPass());
  if (module && succeeded(passes.run(*module)))
    out << *module;
  return text;
}

bool has(StringRef text, StringRef part) { return text.contains(part); }

TEST(InterfaceTest, OpsAndTypesLowerWithOurs) {
  std::string text = lower(R"(
    func.func @f(%ctx: !disc_ral.context, %n: index, %handle: !toy.handle) {
      "toy.report"(%ctx, %n) : (!disc_ral.context, index) -> ()
      "toy.nothing"() : () -> ()
      return
    })");
  for (StringRef part : {"llvm.mul", "report___cpu___pvoid_i64___", ": i24)"})
    EXPECT_PRED2(has, text, part.str());
}

TEST(InterfaceTest, OurPatternsWin) {
  EXPECT_PRED2(has, lower(R"(
    func.func @f(%ctx: !disc_ral.context, %holds: i1) {
      "toy.check"(%holds) : (i1) -> ()
      return
    })"),
               "ral_assert_failed___");
}

TEST(InterfaceTest, AnOpWithoutAPatternIsNamed) {
  EXPECT_PRED2(has, lower(R"(
    func.func @f() {
      "toy.other"() : () -> ()
      return
    })"),
               "cannot lower 'toy.other' for the host");
}

} // namespace
