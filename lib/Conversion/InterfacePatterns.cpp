//===- InterfacePatterns.cpp - The lowerings that dialects bring ----------===//

#include "InterfacePatterns.h"

#include "mlir/Conversion/ConvertToLLVM/ToLLVMInterface.h"
#include "mlir/Transforms/DialectConversion.h"

using namespace mlir;

/// We choose the patterns of these dialects ourselves.
static constexpr llvm::StringLiteral kOwnDialects[] = {
    "arith", "cf",   "complex", "func", "gpu",
    "index", "math", "memref",  "ub",   "vector"};
/// These become instructions that a host may lack, at which LLVM would abort.
static constexpr llvm::StringLiteral kChipDialects[] = {"amx", "nvvm", "xevm"};

/// Null if `dialect` has no interface, or one that we do not use.
static const ConvertToLLVMPatternInterface *getInterface(Dialect *dialect) {
  // With assertions, it is fatal to ask for one that was only promised.
  if (llvm::is_contained(kOwnDialects, dialect->getNamespace()) ||
      llvm::is_contained(kChipDialects, dialect->getNamespace()) ||
      dialect->hasPromisedInterface(
          dialect->getTypeID(),
          ConvertToLLVMPatternInterface::getInterfaceID()))
    return nullptr;
  return dyn_cast<ConvertToLLVMPatternInterface>(dialect);
}

namespace {
using OpNames = DenseSet<OperationName>;

/// Keeps a pattern that names no op away from the ops that are `taken`.
struct YieldingPattern : RewritePattern {
  YieldingPattern(std::unique_ptr<RewritePattern> pattern, OpNames taken)
      : RewritePattern(MatchAnyOpTypeTag(), pattern->getBenefit(),
                       pattern->getContext()),
        inner(std::move(pattern)), taken(std::move(taken)) {
    setHasBoundedRewriteRecursion(inner->hasBoundedRewriteRecursion());
  }

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    OperationName name = op->getName();
    std::optional<TypeID> interface = inner->getRootInterfaceID(),
                          trait = inner->getRootTraitID();
    if (taken.contains(name) || (interface && !name.hasInterface(*interface)) ||
        (trait && !name.hasTrait(*trait)))
      return failure();
    return inner->matchAndRewrite(op, rewriter);
  }

  std::unique_ptr<RewritePattern> inner;
  OpNames taken;
};

/// It requires no dialect, and so is applied to each that is loaded.
struct DependencyLoader : DialectExtensionBase {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DependencyLoader)

  DependencyLoader() : DialectExtensionBase(/*dialectNames=*/{}) {}

  void apply(MLIRContext *context,
             MutableArrayRef<Dialect *> dialects) const override {
    for (Dialect *dialect : dialects)
      if (const auto *interface = getInterface(dialect))
        interface->loadDependentDialects(context);
  }
  std::unique_ptr<DialectExtensionBase> clone() const override {
    return std::make_unique<DependencyLoader>();
  }
};
} // namespace

void disc_ral::addInterfaceDependencies(DialectRegistry &registry) {
  registry.addExtensions<DependencyLoader>();
}

void disc_ral::populateInterfacePatterns(LLVMTypeConverter &converter,
                                         RewritePatternSet &patterns) {
  MLIRContext *context = patterns.getContext();
  // Host code must end in the LLVM dialect, whatever an interface calls legal.
  ConversionTarget ignored(*context);
  RewritePatternSet offered(context);
  for (Dialect *dialect : context->getLoadedDialects())
    if (const auto *interface = getInterface(dialect))
      interface->populateConvertToLLVMConversionPatterns(ignored, converter,
                                                         offered);
  if (offered.getNativePatterns().empty())
    return;

  OpNames taken;
  for (const auto &pattern : patterns.getNativePatterns())
    if (std::optional<OperationName> root = pattern->getRootKind())
      taken.insert(*root);
  for (auto &pattern : offered.getNativePatterns()) {
    std::optional<OperationName> root = pattern->getRootKind();
    if (!root)
      patterns.add<YieldingPattern>(std::move(pattern), taken);
    else if (!taken.contains(*root))
      patterns.add(std::move(pattern));
  }
}
