//===- VectorMath.cpp - Math functions that stay vectorised ---------------===//
//
// LLVM alone makes one scalar call per lane. Here exp is inlined, and the other
// functions call glibc's libmvec where the result is within CUDA's documented
// error. libmvec itself is up to 4 ulp off, so most f32 functions go through
// its f64 code, and f64 functions that it computes too loosely stay scalar.
//

#include "VectorMath.h"

#include "Backends/Common/Builder.h"
#include "KernelModule.h"
#include "disc-ral/Support/Symbols.h"
#include "llvm/MC/MCSubtargetInfo.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_CPUVECTORMATHPASS
#include "disc-ral/Backends/CPU/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
struct MathFunction {
  StringRef op, name;
  /// Whether libmvec's function for the type itself is accurate enough; for
  /// f64, its AVX2 one.
  bool goodF32, goodF64;
};

/// One instruction set of libmvec.
struct VectorLibrary {
  char letter;
  unsigned bits;
};

struct CPUVectorMathPass
    : KernelPass<disc_ral::impl::CPUVectorMathPassBase<CPUVectorMathPass>> {
  CpuKernelForm getInputForm(DeviceAttr) const override {
    return CpuKernelForm::Emitted;
  }
  LogicalResult runOnKernels(KernelModule &module, Machines machines) override;
};
} // namespace

static constexpr VectorLibrary kAvx2{'d', 256};

static constexpr MathFunction kFunctions[] = {
    {"acos", "acos", false, true},    {"acosh", "acosh", true, true},
    {"asin", "asin", false, false},   {"asinh", "asinh", true, true},
    {"atan", "atan", false, false},   {"atan2", "atan2", false, false},
    {"atanh", "atanh", true, false},  {"cbrt", "cbrt", false, false},
    {"cos", "cos", false, false},     {"cosh", "cosh", false, false},
    {"erf", "erf", false, false},     {"erfc", "erfc", true, true},
    {"exp2", "exp2", true, false},    {"expm1", "expm1", false, false},
    {"log", "log", false, true},      {"log10", "log10", false, true},
    {"log1p", "log1p", false, false}, {"log2", "log2", false, true},
    {"powf", "pow", false, true},     {"sin", "sin", false, false},
    {"sinh", "sinh", true, false},    {"tan", "tan", false, false},
    {"tanh", "tanh", true, false},
};

static std::optional<VectorLibrary>
findLibrary(const llvm::TargetMachine &machine) {
  const llvm::Triple &triple = machine.getTargetTriple();
  if (triple.getArch() != llvm::Triple::x86_64 || !triple.isGNUEnvironment() ||
      !triple.isOSLinux())
    return std::nullopt;
  const llvm::MCSubtargetInfo &info = *machine.getMCSubtargetInfo();
  if (info.checkFeatures("+avx512f"))
    return VectorLibrary{'e', 512};
  if (info.checkFeatures("+avx2"))
    return kAvx2;
  return VectorLibrary{'b', 128};
}

static const MathFunction *findFunction(Operation *op) {
  const MathFunction *found =
      llvm::find_if(kFunctions, [&](const MathFunction &candidate) {
        return candidate.op == op->getName().stripDialect();
      });
  return isa<math::MathDialect>(op->getDialect()) &&
                 found != std::end(kFunctions)
             ? found
             : nullptr;
}

static bool isVectorElement(Type type) {
  return isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(type);
}

bool disc_ral::isScalarMath(Operation *op, const llvm::TargetMachine &machine) {
  if (isa<LLVM::FRemOp>(op))
    return true;
  const MathFunction *function = findFunction(op);
  if (!function && !isa<math::ExpOp>(op))
    return false;
  Type element = getElementTypeOrSelf(op->getResult(0));
  if (!isVectorElement(element))
    return true;
  std::optional<VectorLibrary> library = findLibrary(machine);
  return function &&
         (!library || (element.isF64() &&
                       (!function->goodF64 || library->bits < kAvx2.bits)));
}

/// Within 1 ulp: 2^n times a Taylor polynomial on [-ln 2 / 2, ln 2 / 2].
static Value emitExp(KernelBuilder &b, Value x) {
  auto type = cast<VectorType>(x.getType());
  auto element = cast<FloatType>(type.getElementType());
  bool isDouble = element.isF64();
  VectorType integers = type.clone(b.getIntegerType(element.getWidth()));
  int64_t fraction = element.getFPMantissaWidth() - 1;
  auto real = [&](double value) -> Value {
    return LLVM::ConstantOp::create(
        b, type, DenseElementsAttr::get(type, b.getFloatAttr(element, value)));
  };
  auto mulAdd = [&](Value a, Value c, Value d) -> Value {
    return LLVM::FMulAddOp::create(b, a, c, d);
  };
  auto clamp = [&](LLVM::FCmpPredicate beyond, double bound) {
    Value limit = real(bound);
    x = b.select(LLVM::FCmpOp::create(b, beyond, x, limit), limit, x);
  };
  // Past these the result is zero or infinite anyway. A NaN passes both.
  clamp(LLVM::FCmpPredicate::olt, isDouble ? -746 : -104);
  clamp(LLVM::FCmpPredicate::ogt, isDouble ? 710 : 89);

  // Adding this leaves n, rounded, in the low bits.
  Value shifter = real(std::ldexp(1.5, fraction));
  Value shifted = mulAdd(x, real(llvm::numbers::log2e), shifter);
  Value n = LLVM::FSubOp::create(b, shifted, shifter);
  // The high part of ln 2 is short enough for its product with n to be exact.
  double high = isDouble ? 0x1.62e42feep-1 : 0x1.62e4p-1;
  double low = isDouble ? 0x1.a39ef35793c76p-33 : 0x1.7f7d1cf79abcap-20;
  Value r = mulAdd(n, real(-low), mulAdd(n, real(-high), x));

  int degree = isDouble ? 13 : 7;
  double coefficient = 1 / std::tgamma(degree + 1);
  Value sum = real(coefficient);
  for (; degree > 2; --degree)
    sum = mulAdd(sum, r, real(coefficient *= degree));
  sum = mulAdd(sum, LLVM::FMulOp::create(b, r, r), r);
  sum = LLVM::FAddOp::create(b, sum, real(1));

  // In two halves, since 2^n itself may be out of range.
  Value power = b.sub(LLVM::BitcastOp::create(b, integers, shifted),
                      LLVM::BitcastOp::create(b, integers, shifter));
  Value half = LLVM::AShrOp::create(b, power, b.constant(integers, 1));
  for (Value part : {half, b.sub(power, half)}) {
    Value biased = b.add(part, b.constant(integers, isDouble ? 1023 : 127));
    Value bits = LLVM::ShlOp::create(b, biased, b.constant(integers, fraction));
    sum = LLVM::FMulOp::create(b, sum, LLVM::BitcastOp::create(b, type, bits));
  }
  return sum;
}

static Value callLibrary(KernelBuilder &b, SymbolTable &symbols,
                         VectorLibrary library, StringRef name,
                         ValueRange operands) {
  auto type = cast<VectorType>(operands[0].getType());
  int32_t lanes = library.bits / type.getElementTypeBitWidth();
  int32_t width = type.getNumElements();
  Type native = VectorType::get(lanes, type.getElementType());
  LLVM::LLVMFuncOp function = declareLibraryFunction(
      symbols,
      ("_ZGV" + Twine(library.letter) + "N" + Twine(lanes) +
       std::string(operands.size(), 'v') + "_" + name +
       (type.getElementType().isF32() ? "f" : ""))
          .str(),
      LLVM::LLVMFunctionType::get(native,
                                  SmallVector<Type>(operands.size(), native)));

  Values parts;
  for (int32_t first = 0; first < width; first += lanes) {
    SmallVector<int32_t> indices;
    for (int32_t lane = 0; lane < lanes; ++lane)
      indices.push_back((first + lane) % width);
    Values arguments;
    for (Value operand : operands)
      arguments.push_back(
          LLVM::ShuffleVectorOp::create(b, operand, operand, indices));
    parts.push_back(LLVM::CallOp::create(b, function, arguments).getResult());
  }
  for (; parts.size() > 1; parts.truncate(parts.size() / 2)) {
    lanes *= 2;
    for (size_t i = 0; i < parts.size(); i += 2)
      parts[i / 2] = b.slice(parts[i], 0, lanes, 1, parts[i + 1]);
  }
  return b.slice(parts[0], 0, width);
}

/// Computes the f64 `x` in the x87's long double, one lane at a time.
static Value callLongDouble(KernelBuilder &b, SymbolTable &symbols,
                            StringRef name, Value x) {
  if (auto type = dyn_cast<VectorType>(x.getType())) {
    for (int64_t lane = 0; lane < type.getNumElements(); ++lane)
      x = b.insert(x, callLongDouble(b, symbols, name, b.extract(x, lane)),
                   lane);
    return x;
  }
  Type wide = b.getF80Type();
  LLVM::LLVMFuncOp function = declareLibraryFunction(
      symbols, (name + "l").str(), LLVM::LLVMFunctionType::get(wide, wide));
  Value argument = LLVM::FPExtOp::create(b, wide, x);
  return LLVM::FPTruncOp::create(
      b, x.getType(), LLVM::CallOp::create(b, function, argument).getResult());
}

/// Whether `type` is a vector as `disc-cpu-emit-warps` makes them.
static bool isGroup(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector && vector.getRank() == 1 && !vector.isScalable() &&
         llvm::isPowerOf2_64(vector.getNumElements());
}

static void lowerVectorMath(LLVM::LLVMFuncOp function, SymbolTable &symbols,
                            const llvm::TargetMachine &machine) {
  std::optional<VectorLibrary> library = findLibrary(machine);
  function.walk([&](Operation *op) {
    if (!isa_and_present<math::MathDialect>(op->getDialect()))
      return;
    Type type = op->getResult(0).getType(),
         element = getElementTypeOrSelf(type);
    if (isa<ShapedType>(type) && !isGroup(type))
      return;
    KernelBuilder b(op->getLoc(), op);
    auto replace = [&](Value result) {
      op->getResult(0).replaceAllUsesWith(result);
      op->erase();
    };
    // For these, even glibc's scalar code is too loose.
    if (library && element.isF64() &&
        (isa<math::CbrtOp, math::TanhOp>(op) ||
         (isa<math::Log10Op>(op) &&
          (library->bits < kAvx2.bits || !isa<VectorType>(type)))))
      return replace(callLongDouble(b, symbols, op->getName().stripDialect(),
                                    op->getOperand(0)));
    const MathFunction *found = findFunction(op);
    bool isExp = isa<math::ExpOp>(op);
    if (!isa<VectorType>(type) || (!isExp && !found) ||
        isScalarMath(op, machine))
      return;

    bool needsDouble =
        element.isF64() || (element.isF32() && !isExp && !found->goodF32);
    Type wide = cast<VectorType>(type).clone(needsDouble ? b.getF64Type()
                                                         : b.getF32Type());
    Values operands(op->getOperands());
    if (wide != type)
      for (Value &operand : operands)
        operand = LLVM::FPExtOp::create(b, wide, operand);
    // Where there is no precision to spare, keep to the code that was measured.
    VectorLibrary chosen = library.value_or(kAvx2);
    if (chosen.bits > kAvx2.bits && needsDouble == element.isF64())
      chosen = kAvx2;
    Value result = isExp
                       ? emitExp(b, operands[0])
                       : callLibrary(b, symbols, chosen, found->name, operands);
    if (wide != type)
      result = LLVM::FPTruncOp::create(b, type, result);
    replace(result);
  });
}

LogicalResult CPUVectorMathPass::runOnKernels(KernelModule &module,
                                              Machines machines) {
  for (CpuKernelOp kernel : module.kernels) {
    ArrayAttr runs = kernel.getRunsAttr();
    if (runs.size() != machines.size())
      return emitError(kernel.getLoc())
             << "the kernel '" << kernel.getFunction()
             << "' was emitted for other chips than its device has";
    for (auto [run, machine] :
         llvm::zip_equal(runs.getAsRange<FlatSymbolRefAttr>(), machines))
      lowerVectorMath(module.symbols.lookup<LLVM::LLVMFuncOp>(run.getAttr()),
                      module.symbols, *machine);
  }
  return success();
}
