//===- TensorCores.cpp - The subgroup_mma ops as wmma ---------------------===//

#include "Backends/Common/Matrices.h"
#include "Backends/Common/MatrixEmulation.h"
#include "Kernels.h"
#include "disc-ral/Support/MemorySpaces.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// On a load: its fragment must have the other layout than the memory has.
static constexpr llvm::StringLiteral kCrossedAttr = "crossed";
/// On a load or a store: the tile is in memory that `wmma` cannot reach.
static constexpr llvm::StringLiteral kPrivateAttr = "private";
/// The rows of a table of positions are this many elements apart.
static constexpr int64_t kTablePitch = 32;

/// The scalars of a fragment, which is one, or a struct of them or of pairs.
static SmallVector<Value> split(ImplicitLocOpBuilder &b, Value fragment) {
  SmallVector<Value> scalars;
  if (auto type = dyn_cast<LLVM::LLVMStructType>(fragment.getType())) {
    for (size_t i = 0; i < type.getBody().size(); ++i)
      llvm::append_range(
          scalars, split(b, LLVM::ExtractValueOp::create(b, fragment, i)));
  } else if (auto type = dyn_cast<VectorType>(fragment.getType())) {
    for (int64_t i = 0; i < type.getNumElements(); ++i)
      scalars.push_back(LLVM::ExtractElementOp::create(
          b, fragment, LLVM::ConstantOp::create(b, b.getI32Type(), i)));
  } else {
    scalars.push_back(fragment);
  }
  return scalars;
}

/// Builds a `type` from the front of `scalars`.
static Value join(ImplicitLocOpBuilder &b, Type type,
                  ArrayRef<Value> &scalars) {
  if (type.isIntOrFloat())
    return scalars.consume_front();
  Value whole = LLVM::PoisonOp::create(b, type);
  if (auto vector = dyn_cast<VectorType>(type)) {
    for (int64_t i = 0; i < vector.getNumElements(); ++i)
      whole = LLVM::InsertElementOp::create(
          b, whole, scalars.consume_front(),
          LLVM::ConstantOp::create(b, b.getI32Type(), i));
    return whole;
  }
  for (auto [i, field] :
       llvm::enumerate(cast<LLVM::LLVMStructType>(type).getBody()))
    whole = LLVM::InsertValueOp::create(b, whole, join(b, field, scalars), i);
  return whole;
}

static NVVM::MMATypes getElementKind(gpu::MMAMatrixType type) {
  using Types = NVVM::MMATypes;
  Type scalar = type.getElementType();
  if (isa<FloatType>(scalar))
    return scalar.isF16()   ? Types::f16
           : scalar.isF32() ? Types::f32
                            : Types::f64;
  return scalar.isInteger(32)         ? Types::s32
         : scalar.isUnsignedInteger() ? Types::u8
                                      : Types::s8;
}

static void appendRegisters(ImplicitLocOpBuilder &b, Value fragment,
                            Values &registers) {
  auto type = dyn_cast<LLVM::LLVMStructType>(fragment.getType());
  if (!type)
    return registers.push_back(fragment);
  for (size_t i = 0; i < type.getBody().size(); ++i)
    registers.push_back(LLVM::ExtractValueOp::create(b, fragment, i));
}

namespace {
/// Moves one fragment between registers and memory.
///
/// `wmma` needs rows that are aligned and do not overlap. Any other tile is
/// accessed by elements. PTX does not say which of those a lane holds, so the
/// lane finds out by loading the fragment from a table of positions.
class FragmentAccess {
public:
  FragmentAccess(Operation *op, ConversionPatternRewriter &rewriter,
                 gpu::MMAMatrixType type, bool isTransposed);

  Value load(Value address, int64_t pitch);
  void store(Value fragment, Value address, int64_t pitch);
  /// Calls `body` with the address of each of the fragment's elements.
  void forEachAddress(Value base, int64_t pitch,
                      function_ref<void(size_t, Value)> body);
  Value loadElements(Value address, int64_t pitch);
  void storeElements(Value fragment, Value address, int64_t pitch);
  /// Builds `native` for a tile that allows it, and else `byElements`. Both
  /// return the op's result, if it has one.
  Value choose(Value address, int64_t pitch, function_ref<Value()> native,
               function_ref<Value()> byElements);

private:
  Values getElements(Value fragment);
  Value getTable(unsigned shift);

  Operation *op;
  ConversionPatternRewriter &rewriter;
  MatrixBuilder b;
  gpu::MMAMatrixType type;
  unsigned width;
  /// An integer as wide as an element.
  Type bits;
  Type fragmentType;
  bool isCrossed;
  NVVM::MMALayout layout;
  NVVM::MMATypes element;
  NVVM::MMAFrag operand;
  int m, n, k;
};
} // namespace

FragmentAccess::FragmentAccess(Operation *op,
                               ConversionPatternRewriter &rewriter,
                               gpu::MMAMatrixType type, bool isTransposed)
    : op(op), rewriter(rewriter), b(op->getLoc(), rewriter), type(type),
      width(type.getElementType().getIntOrFloatBitWidth()),
      bits(b.getIntegerType(width)), fragmentType(convertMMAToLLVMType(type)),
      isCrossed(op->hasAttr(kCrossedAttr)),
      layout(isTransposed != isCrossed ? NVVM::MMALayout::col
                                       : NVVM::MMALayout::row),
      element(getElementKind(type)) {
  int rows = type.getShape()[0], columns = type.getShape()[1];
  if (type.getOperand() == "AOp") {
    operand = NVVM::MMAFrag::a;
    m = rows;
    k = columns;
    n = NVVM::WMMALoadOp::inferNDimension(m, k, element);
  } else if (type.getOperand() == "BOp") {
    operand = NVVM::MMAFrag::b;
    k = rows;
    n = columns;
    m = NVVM::WMMALoadOp::inferMDimension(k, n, element);
  } else {
    operand = NVVM::MMAFrag::c;
    m = rows;
    n = columns;
    k = width == 64 ? 4 : 16;
  }
}

Value FragmentAccess::load(Value address, int64_t pitch) {
  return NVVM::WMMALoadOp::create(b, fragmentType, address,
                                  b.constant(b.getI32Type(), pitch), m, n, k,
                                  layout, element, operand);
}

void FragmentAccess::store(Value fragment, Value address, int64_t pitch) {
  Values registers;
  appendRegisters(b, fragment, registers);
  NVVM::WMMAStoreOp::create(b, address, m, n, k, layout, element, registers,
                            b.constant(b.getI32Type(), pitch));
}

/// The bits of each element. Bytes are packed four to a scalar.
Values FragmentAccess::getElements(Value fragment) {
  Values elements;
  for (Value scalar : split(b, fragment)) {
    int64_t count = scalar.getType().getIntOrFloatBitWidth() / width;
    Value packed =
        LLVM::BitcastOp::create(b, VectorType::get(count, bits), scalar);
    for (int64_t i = 0; i < count; ++i)
      elements.push_back(b.extract(packed, i));
  }
  return elements;
}

/// A table whose elements hold their own positions, shifted to the right.
Value FragmentAccess::getTable(unsigned shift) {
  auto module = op->getParentOfType<gpu::GPUModuleOp>();
  std::string name =
      ("disc_ral_positions_" + Twine(width) + "_" + Twine(shift)).str();
  auto table = module.lookupSymbol<LLVM::GlobalOp>(name);
  if (!table) {
    int64_t size = kTablePitch * (width == 64 ? 8 : 32);
    auto positions = llvm::map_to_vector(llvm::seq(size), [&](int64_t i) {
      return APInt(64, i >> shift).zextOrTrunc(width);
    });
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(module.getBody());
    table = LLVM::GlobalOp::create(
        b, LLVM::LLVMArrayType::get(bits, size), /*isConstant=*/true,
        LLVM::Linkage::Internal, name,
        DenseElementsAttr::get(RankedTensorType::get(size, bits), positions),
        /*alignment=*/32, kGlobalSpace);
  }
  return LLVM::AddressOfOp::create(b, table);
}

void FragmentAccess::forEachAddress(Value base, int64_t pitch,
                                    function_ref<void(size_t, Value)> body) {
  Type i64 = b.getI64Type();
  Values low = getElements(load(getTable(0), kTablePitch)), high;
  if (width == 8)
    high = getElements(load(getTable(8), kTablePitch));
  Value all = b.constant(b.getI32Type(), -1);
  NVVM::SyncWarpOp::create(b, all);
  for (size_t i = 0; i < low.size(); ++i) {
    Value position = b.resize(low[i], i64);
    if (width == 8)
      position = b.add(position, b.mul(b.resize(high[i], i64), b.i64(256)));
    Value major = LLVM::UDivOp::create(b, position, b.i64(kTablePitch));
    Value minor = LLVM::URemOp::create(b, position, b.i64(kTablePitch));
    if (isCrossed)
      std::swap(major, minor);
    body(i, b.locate(base, bits, major, pitch, minor));
  }
  NVVM::SyncWarpOp::create(b, all);
}

Value FragmentAccess::loadElements(Value address, int64_t pitch) {
  Values elements;
  forEachAddress(address, pitch, [&](size_t, Value place) {
    elements.push_back(LLVM::LoadOp::create(b, bits, place));
  });
  ArrayRef<Value> rest = elements;
  Values scalars = split(b, b.zero(fragmentType));
  auto packed = VectorType::get(elements.size() / scalars.size(), bits);
  for (Value &scalar : scalars)
    scalar =
        LLVM::BitcastOp::create(b, scalar.getType(), join(b, packed, rest));
  rest = scalars;
  return join(b, fragmentType, rest);
}

void FragmentAccess::storeElements(Value fragment, Value address,
                                   int64_t pitch) {
  Values elements = getElements(fragment);
  forEachAddress(address, pitch, [&](size_t i, Value place) {
    LLVM::StoreOp::create(b, elements[i], place);
  });
}

Value FragmentAccess::choose(Value address, int64_t pitch,
                             function_ref<Value()> native,
                             function_ref<Value()> byElements) {
  // PTX wants a multiple of the fragment's size, and CUDA one of 16 bytes.
  int64_t alignment = std::max<int64_t>(
      16, getElements(b.zero(fragmentType)).size() * width / 8);
  if (isCrossed || op->hasAttr(kPrivateAttr) || !llvm::isInt<32>(pitch) ||
      pitch < type.getShape()[layout == NVVM::MMALayout::row ? 1 : 0] ||
      pitch * width / 8 % alignment != 0)
    return byElements();

  // LLVM decides this wherever it knows the address well enough.
  Value excess = LLVM::AndOp::create(
      b, LLVM::PtrToIntOp::create(b, b.getI64Type(), address),
      b.i64(alignment - 1));
  Value isAligned = b.compare(LLVM::ICmpPredicate::eq, excess, b.i64(0));
  Block *test = op->getBlock();
  Block *rest = rewriter.splitBlock(test, op->getIterator());
  Value result = op->getNumResults() != 0
                     ? rest->addArgument(fragmentType, b.getLoc())
                     : nullptr;
  auto addPath = [&](function_ref<Value()> build) {
    Block *block = b.createBlock(rest);
    Value value = build();
    LLVM::BrOp::create(b, value ? ValueRange(value) : ValueRange(), rest);
    return block;
  };
  Block *fast = addPath(native), *slow = addPath(byElements);
  b.setInsertionPointToEnd(test);
  LLVM::CondBrOp::create(b, isAligned, fast, slow);
  rewriter.setInsertionPoint(op);
  return result;
}

namespace {
struct LoadLowering : ConvertOpToLLVMPattern<gpu::SubgroupMmaLoadMatrixOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(gpu::SubgroupMmaLoadMatrixOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Value address =
        getStridedElementPtr(rewriter, op.getLoc(), op.getSrcMemref().getType(),
                             adaptor.getSrcMemref(), adaptor.getIndices());
    int64_t pitch = op.getLeadDimension().getSExtValue();
    FragmentAccess access(op, rewriter, getMatrixType(op),
                          op.getTransposeAttr() != nullptr);
    rewriter.replaceOp(
        op, access.choose(
                address, pitch, [&] { return access.load(address, pitch); },
                [&] { return access.loadElements(address, pitch); }));
    return success();
  }
};

struct StoreLowering : ConvertOpToLLVMPattern<gpu::SubgroupMmaStoreMatrixOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(gpu::SubgroupMmaStoreMatrixOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Value address =
        getStridedElementPtr(rewriter, op.getLoc(), op.getDstMemref().getType(),
                             adaptor.getDstMemref(), adaptor.getIndices());
    int64_t pitch = op.getLeadDimension().getSExtValue();
    FragmentAccess access(op, rewriter, getMatrixType(op.getSrc()),
                          op.getTransposeAttr() != nullptr);
    access.choose(
        address, pitch,
        [&] {
          access.store(adaptor.getSrc(), address, pitch);
          return Value();
        },
        [&] {
          access.storeElements(adaptor.getSrc(), address, pitch);
          return Value();
        });
    rewriter.eraseOp(op);
    return success();
  }
};

struct ComputeLowering : ConvertOpToLLVMPattern<gpu::SubgroupMmaComputeOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(gpu::SubgroupMmaComputeOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    // The emulation has turned it down.
    if (isa<VectorType>(adaptor.getOpC().getType()))
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    Values registers;
    for (Value fragment : adaptor.getOperands())
      appendRegisters(b, fragment, registers);
    auto getLayout = [](UnitAttr isTransposed) {
      return isTransposed ? NVVM::MMALayout::col : NVVM::MMALayout::row;
    };
    gpu::MMAMatrixType left = getMatrixType(op.getOpA()),
                       sum = getMatrixType(op);
    rewriter.replaceOpWithNewOp<NVVM::WMMAMmaOp>(
        op, adaptor.getOpC().getType(), sum.getShape()[0], sum.getShape()[1],
        left.getShape()[1], getLayout(op.getATransposeAttr()),
        getLayout(op.getBTransposeAttr()), getElementKind(left),
        getElementKind(sum), registers);
    return success();
  }
};

struct ConstantLowering
    : ConvertOpToLLVMPattern<gpu::SubgroupMmaConstantMatrixOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(gpu::SubgroupMmaConstantMatrixOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    Type type = convertMMAToLLVMType(getMatrixType(op));
    Values scalars(split(b, LLVM::ZeroOp::create(b, type)).size(),
                   adaptor.getValue());
    ArrayRef<Value> rest = scalars;
    rewriter.replaceOp(op, join(b, type, rest));
    return success();
  }
};

struct ElementwiseLowering
    : ConvertOpToLLVMPattern<gpu::SubgroupMmaElementwiseOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(gpu::SubgroupMmaElementwiseOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    // The emulation has turned it down.
    if (adaptor.getArgs().empty() ||
        isa<VectorType>(adaptor.getArgs()[0].getType()))
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    auto operands = llvm::map_to_vector(
        adaptor.getArgs(), [&](Value fragment) { return split(b, fragment); });
    SmallVector<Value> results;
    for (size_t i = 0; i < operands[0].size(); ++i) {
      auto scalars =
          llvm::map_to_vector(operands, [&](auto &all) { return all[i]; });
      results.push_back(emitElementwise(b, op, scalars, scalars[0].getType()));
      if (!results.back())
        return op.emitOpError(
            "has an operation that does not fit its operands");
    }
    ArrayRef<Value> rest = results;
    rewriter.replaceOp(op, join(b, adaptor.getArgs()[0].getType(), rest));
    return success();
  }
};

template <typename Op>
struct ThreadLocalLowering : ConvertOpToLLVMPattern<Op> {
  using ConvertOpToLLVMPattern<Op>::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(Op op, typename Op::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (op.getIndices().size() != 1)
      return failure();
    constexpr bool inserts =
        std::is_same_v<Op, gpu::SubgroupMmaInsertThreadLocalOp>;
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    SmallVector<Value> scalars = split(b, adaptor.getMatrix());
    Value found = scalars[0];
    for (auto [i, scalar] : llvm::enumerate(scalars)) {
      Value isHere = LLVM::ICmpOp::create(
          b, LLVM::ICmpPredicate::eq, adaptor.getIndices()[0],
          LLVM::ConstantOp::create(b, b.getI64Type(), i));
      if constexpr (inserts)
        scalar = LLVM::SelectOp::create(b, isHere, adaptor.getValue(), scalar);
      else
        found = LLVM::SelectOp::create(b, isHere, scalar, found);
    }
    ArrayRef<Value> rest = scalars;
    rewriter.replaceOp(
        op, inserts ? join(b, adaptor.getMatrix().getType(), rest) : found);
    return success();
  }
};
} // namespace

/// A product must name the layouts in which its operands were loaded, whatever
/// its own attributes say. Operands that do not come straight from a load have
/// one layout for each type.
static void matchLayouts(gpu::GPUModuleOp module,
                         const DenseSet<Type> &emulated) {
  DenseMap<Type, UnitAttr> layouts;
  module.walk([&](gpu::SubgroupMmaLoadMatrixOp op) {
    if (emulated.contains(op.getType()) ||
        getMatrixType(op).getOperand() == "COp" ||
        llvm::all_of(op->getUsers(), llvm::IsaPred<gpu::SubgroupMmaComputeOp>))
      return;
    UnitAttr own = op.getTransposeAttr();
    if (layouts.try_emplace(op.getType(), own).first->second != own)
      op->setAttr(kCrossedAttr, UnitAttr::get(op.getContext()));
  });
  auto getLayout = [&](Value matrix) {
    auto load = matrix.getDefiningOp<gpu::SubgroupMmaLoadMatrixOp>();
    return load && !load->hasAttr(kCrossedAttr)
               ? load.getTransposeAttr()
               : layouts.lookup(matrix.getType());
  };
  module.walk([&](gpu::SubgroupMmaComputeOp op) {
    op.setATransposeAttr(getLayout(op.getOpA()));
    op.setBTransposeAttr(getLayout(op.getOpB()));
  });
}

void disc_ral::populateTensorCorePatterns(gpu::GPUModuleOp module,
                                          const DenseSet<Type> &emulated,
                                          const LLVMTypeConverter &converter,
                                          RewritePatternSet &patterns) {
  matchLayouts(module, emulated);
  auto markPrivate = [](Operation *op, Value memref) {
    if (isThreadPrivate(memref).value_or(false))
      op->setAttr(kPrivateAttr, UnitAttr::get(op->getContext()));
  };
  module.walk([&](Operation *op) {
    if (auto load = dyn_cast<gpu::SubgroupMmaLoadMatrixOp>(op))
      markPrivate(op, load.getSrcMemref());
    else if (auto store = dyn_cast<gpu::SubgroupMmaStoreMatrixOp>(op))
      markPrivate(op, store.getDstMemref());
  });
  patterns.add<LoadLowering, StoreLowering, ComputeLowering, ConstantLowering,
               ElementwiseLowering,
               ThreadLocalLowering<gpu::SubgroupMmaExtractThreadLocalOp>,
               ThreadLocalLowering<gpu::SubgroupMmaInsertThreadLocalOp>>(
      converter);
}
