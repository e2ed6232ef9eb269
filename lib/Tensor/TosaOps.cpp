//===- TosaOps.cpp - The TOSA ops that upstream lowers wrongly ------------===//
//
// Its maxima start from a finite number, its casts take every integer for
// signed, and its resize rounds negative positions towards zero. Its argmax and
// its scatter leave all the work to one thread.
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "Checks.h"
#include "Tosa.h"
#include "disc-ral/Dialect/Ral/IR/OrderingOps.h"
#include "disc-ral/Support/Extremes.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tosa/Utils/ConversionUtils.h"

using namespace mlir;
using FloatTest = arith::CmpFPredicate;
using IntTest = arith::CmpIPredicate;

namespace {
struct TosaBuilder : ImplicitLocOpBuilder {
  TosaBuilder(Operation *op, PatternRewriter &rewriter)
      : ImplicitLocOpBuilder(op->getLoc(), rewriter), op(op),
        rewriter(rewriter) {}

  template <typename Op, typename... Args>
  Value make(Args... args) {
    return Op::create(*this, args...);
  }
  /// An infinity stands for that end of the type's range.
  Value real(Type type, double value) {
    return make<arith::ConstantOp>(
        std::isinf(value) ? disc_ral::getExtremeFloat(type, value < 0)
                          : getFloatAttr(type, value));
  }
  Value integer(Type type, int64_t value) {
    return make<arith::ConstantOp>(getIntegerAttr(type, value));
  }
  Value index(int64_t value) { return integer(getIndexType(), value); }
  /// Between floats, or between signed integers.
  Value convert(Value value, Type type) {
    return convertScalarToDtype(*this, getLoc(), value, type,
                                /*isUnsignedCast=*/false);
  }
  SmallVector<OpFoldResult> getSizes(Value tensor) {
    return tensor::getMixedSizes(*this, getLoc(), tensor);
  }
  Value fill(ArrayRef<OpFoldResult> sizes, Value value) {
    Value empty = make<tensor::EmptyOp>(sizes, value.getType());
    return linalg::FillOp::create(*this, value, empty).getResult(0);
  }

  /// A tensor of what `body` makes from the elements of `inputs`.
  Value map(ValueRange inputs, ArrayRef<OpFoldResult> sizes, Type element,
            function_ref<Value(ValueRange)> body) {
    Value empty = make<tensor::EmptyOp>(sizes, element);
    SmallVector<AffineMap> maps(inputs.size() + 1,
                                getMultiDimIdentityMap(sizes.size()));
    return linalg::GenericOp::create(
               *this, empty.getType(), inputs, empty, maps,
               tosa::getNParallelLoopsAttrs(sizes.size()),
               [&](OpBuilder &, Location, ValueRange elements) {
                 linalg::YieldOp::create(*this, body(elements));
               })
        .getResult(0);
  }

  /// Combines each line along `axis` into a value that begins as `start`.
  /// `body` gets an element, the line's element of `perLine` if that is not
  /// null, and the value so far.
  Value reduce(Value input, int64_t axis, Value start,
               function_ref<Value(ValueRange)> body, Value perLine = nullptr) {
    SmallVector<OpFoldResult> sizes = getSizes(input);
    AffineMap all = getMultiDimIdentityMap(sizes.size());
    auto iterators = tosa::getNParallelLoopsAttrs(sizes.size());
    iterators[axis] = utils::IteratorType::reduction;
    sizes.erase(sizes.begin() + axis);
    Value init = fill(sizes, start);
    SmallVector<Value> inputs{input};
    if (perLine)
      inputs.push_back(perLine);
    SmallVector<AffineMap> maps{all};
    maps.append(inputs.size(), all.dropResult(axis));
    return linalg::GenericOp::create(
               *this, init.getType(), inputs, init, maps, iterators,
               [&](OpBuilder &, Location, ValueRange elements) {
                 linalg::YieldOp::create(*this, body(elements));
               })
        .getResult(0);
  }

  LogicalResult finish(Value result) {
    rewriter.replaceOpWithNewOp<tensor::CastOp>(op, op->getResult(0).getType(),
                                                result);
    return success();
  }

  Operation *op;
  PatternRewriter &rewriter;
};
} // namespace

static bool isRankedFloat(Value tensor) {
  return isa<RankedTensorType>(tensor.getType()) &&
         isa<FloatType>(getElementTypeOrSelf(tensor));
}

template <typename Op>
static bool ignoresNan(Op op) {
  return op.getNanMode() == tosa::NanPropagationMode::IGNORE;
}

/// Restores the axis that a reduction has dropped, with a size of one.
static Value restoreAxis(TosaBuilder &b, Value reduced, int64_t axis) {
  auto type = cast<RankedTensorType>(reduced.getType());
  SmallVector<int64_t> shape(type.getShape());
  shape.insert(shape.begin() + axis, 1);
  SmallVector<ReassociationIndices> groups(type.getRank());
  if (!groups.empty())
    for (int64_t i = 0; i <= type.getRank(); ++i)
      groups[std::min(i - (i > axis), type.getRank() - 1)].push_back(i);
  return b.make<tensor::ExpandShapeOp>(type.clone(shape), reduced, groups);
}

template <typename Op, typename KeepingNan, typename IgnoringNan>
static LogicalResult lowerExtremum(Op op, PatternRewriter &rewriter) {
  if (!isRankedFloat(op.getInput()))
    return failure();
  TosaBuilder b(op, rewriter);
  double far = std::is_same_v<Op, tosa::ReduceMaxOp> ? -INFINITY : INFINITY;
  Value start =
      b.real(getElementTypeOrSelf(op.getType()), ignoresNan(op) ? NAN : far);
  Value reduced =
      b.reduce(op.getInput(), op.getAxis(), start, [&](ValueRange x) {
        return ignoresNan(op) ? b.make<IgnoringNan>(x[0], x[1])
                              : b.make<KeepingNan>(x[0], x[1]);
      });
  return b.finish(restoreAxis(b, reduced, op.getAxis()));
}

/// Sums halves in f32.
static LogicalResult lowerSum(tosa::ReduceSumOp op, PatternRewriter &rewriter) {
  Type half = getElementTypeOrSelf(op.getType()), wide = rewriter.getF32Type();
  if (!isRankedFloat(op.getInput()) || half.getIntOrFloatBitWidth() != 16)
    return failure();
  TosaBuilder b(op, rewriter);
  Value sums =
      b.reduce(op.getInput(), op.getAxis(), b.real(wide, 0), [&](ValueRange x) {
        return b.make<arith::AddFOp>(b.convert(x[0], wide), x[1]);
      });
  sums = b.map(sums, b.getSizes(sums), half,
               [&](ValueRange x) { return b.convert(x[0], half); });
  return b.finish(restoreAxis(b, sums, op.getAxis()));
}

/// Finds the greatest element and then its first place, since threads can share
/// each of these two reductions.
static LogicalResult lowerArgMax(tosa::ArgMaxOp op, PatternRewriter &rewriter) {
  Value input = op.getInput();
  Type element = getElementTypeOrSelf(input),
       counter = getElementTypeOrSelf(op.getType());
  bool isFloat = isa<FloatType>(element);
  if (!isa<RankedTensorType>(input.getType()) || !counter.isSignlessInteger() ||
      !(isFloat || element.isSignlessInteger()))
    return failure();
  TosaBuilder b(op, rewriter);
  Value start =
      isFloat
          ? b.real(element, ignoresNan(op) ? NAN : -INFINITY)
          : b.integer(element, llvm::minIntN(element.getIntOrFloatBitWidth()));
  Value best = b.reduce(input, op.getAxis(), start, [&](ValueRange x) {
    if (!isFloat)
      return b.make<arith::MaxSIOp>(x[0], x[1]);
    return ignoresNan(op) ? b.make<arith::MaxNumFOp>(x[0], x[1])
                          : b.make<arith::MaximumFOp>(x[0], x[1]);
  });
  auto isSame = [&](Value x, Value y) {
    if (!isFloat)
      return b.make<arith::CmpIOp>(IntTest::eq, x, y);
    Value areNans =
        b.make<arith::AndIOp>(b.make<arith::CmpFOp>(FloatTest::UNO, x, x),
                              b.make<arith::CmpFOp>(FloatTest::UNO, y, y));
    return b.make<arith::OrIOp>(b.make<arith::CmpFOp>(FloatTest::OEQ, x, y),
                                areNans);
  };
  Value nowhere =
      b.integer(counter, llvm::maxIntN(counter.getIntOrFloatBitWidth()));
  auto keepFirst = [&](ValueRange x) {
    Value here = b.make<arith::IndexCastOp>(
        counter, b.make<linalg::IndexOp>(op.getAxis()));
    return b.make<arith::MinSIOp>(
        b.make<arith::SelectOp>(isSame(x[0], x[1]), here, nowhere), x[2]);
  };
  return b.finish(b.reduce(input, op.getAxis(), nowhere, keepFirst, best));
}

/// The batches become one axis, so each index gets its batch's offset.
LogicalResult disc_ral::lowerScatter(tosa::ScatterOp op,
                                     PatternRewriter &rewriter) {
  if (!llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>))
    return failure();
  TosaBuilder b(op, rewriter);
  Value dest = op.getValuesIn(), indices = op.getIndices();
  SmallVector<OpFoldResult> sizes = b.getSizes(dest);
  for (auto [tensor, axis] : {std::pair<Value, int64_t>(dest, 0),
                              {op.getInput(), 0},
                              {op.getInput(), 1}})
    cf::AssertOp::create(
        b,
        b.make<arith::CmpIOp>(IntTest::eq, b.make<tensor::DimOp>(tensor, axis),
                              b.make<tensor::DimOp>(indices, axis)),
        disc_ral::kSizesDiffer);

  Type i64 = b.getI64Type();
  Value length = b.make<arith::IndexCastOp>(
      i64, getValueOrCreateConstantIndexOp(b, b.getLoc(), sizes[1]));
  Value places = b.map(indices, b.getSizes(indices), i64, [&](ValueRange x) {
    Value index = b.convert(x[0], i64);
    Value batch = b.make<arith::IndexCastOp>(i64, b.make<linalg::IndexOp>(0));
    return b.make<arith::SelectOp>(
        b.make<arith::CmpIOp>(IntTest::ult, index, length),
        b.make<arith::AddIOp>(b.make<arith::MulIOp>(batch, length), index),
        b.integer(i64, -1));
  });
  SmallVector<ReassociationIndices> groups{{0, 1}, {2}};
  Value slices = b.make<tensor::CollapseShapeOp>(dest, groups);
  places =
      b.make<tensor::CollapseShapeOp>(places, ArrayRef(groups).take_front());
  Value updates = b.make<tensor::CollapseShapeOp>(op.getInput(), groups);
  slices = b.make<disc_ral::ScatterOp>(slices.getType(), slices, places,
                                       updates, 0, disc_ral::CombinerAttr());
  return b.finish(
      b.make<tensor::ExpandShapeOp>(dest.getType(), slices, groups, sizes));
}

static LogicalResult lowerMaxPool(tosa::MaxPool2dOp op,
                                  PatternRewriter &rewriter) {
  if (!isRankedFloat(op.getInput()))
    return failure();
  TosaBuilder b(op, rewriter);
  Type element = getElementTypeOrSelf(op.getInput());
  Value start = b.real(element, ignoresNan(op) ? NAN : -INFINITY);
  ArrayRef<int64_t> pad = op.getPad(), kernel = op.getKernel(),
                    stride = op.getStride();
  Value input = op.getInput();
  MLIRContext *context = b.getContext();
  if (llvm::any_of(pad, [](int64_t width) { return width != 0; }))
    input = b.make<tensor::PadOp>(
        Type(), input, getAsIndexOpFoldResult(context, {0, pad[0], pad[2], 0}),
        getAsIndexOpFoldResult(context, {0, pad[1], pad[3], 0}), start);

  SmallVector<OpFoldResult> sizes = b.getSizes(input);
  for (int i : {0, 1}) {
    Value room = b.createOrFold<arith::SubIOp>(
        getValueOrCreateConstantIndexOp(b, b.getLoc(), sizes[i + 1]),
        b.index(kernel[i] - stride[i]));
    sizes[i + 1] = getAsOpFoldResult(
        b.createOrFold<arith::DivSIOp>(room, b.index(stride[i])));
  }
  Value init = b.fill(sizes, start),
        window = b.make<tensor::EmptyOp>(kernel, element);
  auto pool = linalg::PoolingNhwcMaxOp::create(
      b, init.getType(), ValueRange{input, window}, init,
      b.getI64VectorAttr(stride), b.getI64VectorAttr({1, 1}));
  if (!ignoresNan(op))
    return b.finish(pool.getResult(0));
  auto ignoring = linalg::GenericOp::create(
      b, init.getType(), pool.getInputs(), init, pool.getIndexingMapsArray(),
      pool.getIteratorTypesArray(), [&](OpBuilder &, Location, ValueRange x) {
        linalg::YieldOp::create(b, b.make<arith::MaxNumFOp>(x[0], x[2]));
      });
  rewriter.eraseOp(pool);
  return b.finish(ignoring.getResult(0));
}

/// Rounds to nearest, and saturates.
static Value castToUnsigned(TosaBuilder &b, Value x, IntegerType type) {
  Type wide = x.getType().isF64() ? x.getType() : b.getF32Type();
  x = b.make<arith::MaxNumFOp>(b.make<math::RoundEvenOp>(b.convert(x, wide)),
                               b.real(wide, 0));
  Value fits = b.make<arith::CmpFOp>(
      FloatTest::OLT, x, b.real(wide, std::ldexp(1.0, type.getWidth())));
  return b.make<arith::SelectOp>(fits, b.make<arith::FPToUIOp>(type, x),
                                 b.integer(type, -1));
}

static LogicalResult lowerCast(tosa::CastOp op, PatternRewriter &rewriter) {
  Type from = getElementTypeOrSelf(op.getInput()),
       to = getElementTypeOrSelf(op.getType());
  // Upstream compares with infinities, and has no cast between equal widths.
  if (from.isFloat(8) && from != to && !to.isF32()) {
    Value wide = tosa::CastOp::create(
        rewriter, op.getLoc(),
        op.getInput().getType().clone(rewriter.getF32Type()), op.getInput());
    rewriter.replaceOpWithNewOp<tosa::CastOp>(op, op.getType(), wide);
    return success();
  }
  bool isHalves =
      (from.isF16() && to.isBF16()) || (from.isBF16() && to.isF16());
  if (!op.getInput().getType().hasRank() || !from.isIntOrFloat() ||
      !to.isIntOrFloat() ||
      !(isHalves || from.isUnsignedInteger() || to.isUnsignedInteger()))
    return failure();
  TosaBuilder b(op, rewriter);
  auto retype = [&](Value x, Type type) {
    return x.getType() == type
               ? x
               : UnrealizedConversionCastOp::create(b, type, x).getResult(0);
  };
  auto dropSign = [&](Type type) {
    return type.isInteger() ? b.getIntegerType(type.getIntOrFloatBitWidth())
                            : type;
  };
  auto convert = [&](Value x, Type type) -> Value {
    if (isHalves)
      return b.convert(b.convert(x, b.getF32Type()), type);
    if (isa<FloatType>(from))
      return castToUnsigned(b, x, cast<IntegerType>(type));
    if (type.isInteger(1))
      return b.make<arith::CmpIOp>(IntTest::ne, x, b.integer(x.getType(), 0));
    return convertScalarToDtype(b, b.getLoc(), x, type,
                                from.isUnsignedInteger() || from.isInteger(1));
  };
  return b.finish(
      b.map(op.getInput(), b.getSizes(op.getInput()), to, [&](ValueRange x) {
        return retype(convert(retype(x[0], dropSign(from)), dropSign(to)), to);
      }));
}

/// To find the last bit that is shifted out, upstream shifts by one less, which
/// is poison for a count of zero.
static LogicalResult lowerRoundingShift(tosa::ArithmeticRightShiftOp op,
                                        PatternRewriter &rewriter) {
  if (!op.getRound())
    return failure();
  TosaBuilder b(op, rewriter);
  Type type = op.getType();
  Value x = op.getInput1(), count = op.getInput2();
  // The bit is the lowest of 2x, shifted as far.
  Value doubled = b.make<tosa::AddOp>(x.getType(), x, x);
  Value lost = b.make<tosa::LogicalRightShiftOp>(type, doubled, count);
  Value bit = b.map(
      lost, b.getSizes(lost), getElementTypeOrSelf(type), [&](ValueRange bits) {
        return b.make<arith::AndIOp>(bits[0], b.integer(bits[0].getType(), 1));
      });
  Value floor = b.make<tosa::ArithmeticRightShiftOp>(type, x, count, false);
  return b.finish(b.make<tosa::AddOp>(type, floor, bit));
}

namespace {
/// Where an element of a resized image comes from, along one axis.
struct Sample {
  Value before, after;
  /// How far it is past `before`, in `unit`ths.
  Value distance;
  int64_t unit;
};
} // namespace

static LogicalResult lowerResize(tosa::ResizeOp op, PatternRewriter &rewriter) {
  SmallVector<int64_t> scale, offset, border;
  Value input = op.getInput();
  if (!op.getInput().getType().hasRank() ||
      !tosa::getConstShapeValues(op.getScale().getDefiningOp(), scale) ||
      !tosa::getConstShapeValues(op.getOffset().getDefiningOp(), offset) ||
      !tosa::getConstShapeValues(op.getBorder().getDefiningOp(), border))
    return failure();
  TosaBuilder b(op, rewriter);
  SmallVector<OpFoldResult> sizes = b.getSizes(input);
  Value lasts[2];
  for (int i : {0, 1}) {
    lasts[i] = b.createOrFold<arith::SubIOp>(
        getValueOrCreateConstantIndexOp(b, b.getLoc(), sizes[i + 1]),
        b.index(1));
    Value span = b.createOrFold<arith::AddIOp>(
        b.createOrFold<arith::MulIOp>(lasts[i], b.index(scale[2 * i])),
        b.index(border[i] - offset[i] + scale[2 * i + 1]));
    sizes[i + 1] = getAsOpFoldResult(
        b.createOrFold<arith::DivSIOp>(span, b.index(scale[2 * i + 1])));
    // The op's verifier lets an axis of one element stretch to any length.
    if (op.getType().hasRank() && !op.getType().isDynamicDim(i + 1))
      sizes[i + 1] = b.getIndexAttr(op.getType().getDimSize(i + 1));
  }

  auto locate = [&](int i) {
    Value unit = b.index(scale[2 * i]);
    Value at = b.make<arith::AddIOp>(
        b.make<arith::MulIOp>(b.make<linalg::IndexOp>(i + 1),
                              b.index(scale[2 * i + 1])),
        b.index(offset[i]));
    // Outside the image, both neighbours are the pixel at its edge.
    at = b.make<arith::MinSIOp>(b.make<arith::MaxSIOp>(at, b.index(0)),
                                b.make<arith::MulIOp>(lasts[i], unit));
    return Sample{b.make<arith::DivUIOp>(at, unit),
                  b.make<arith::CeilDivUIOp>(at, unit),
                  b.make<arith::RemUIOp>(at, unit), scale[2 * i]};
  };
  Type element = getElementTypeOrSelf(op.getType());
  bool isFloat = isa<FloatType>(element);
  Type wide = isFloat && !element.isF64() ? b.getF32Type() : element;
  auto read = [&](Value y, Value x) {
    Value batch = b.make<linalg::IndexOp>(0),
          channel = b.make<linalg::IndexOp>(3);
    return b.convert(
        b.make<tensor::ExtractOp>(input, ValueRange{batch, y, x, channel}),
        wide);
  };
  auto getNearest = [&](const Sample &s) {
    return b.make<arith::SelectOp>(
        b.make<arith::CmpIOp>(IntTest::ult, s.distance,
                              b.index((s.unit + 1) / 2)),
        s.before, s.after);
  };
  auto blend = [&](const Sample &s, Value first, Value second) -> Value {
    Value share =
        b.convert(b.make<arith::IndexCastOp>(b.getI32Type(), s.distance), wide);
    if (!isFloat) {
      Value rest = b.make<arith::SubIOp>(b.integer(wide, s.unit), share);
      first = b.make<arith::MulIOp>(first, rest);
      return b.make<arith::AddIOp>(first, b.make<arith::MulIOp>(second, share));
    }
    share = b.make<arith::DivFOp>(share, b.real(wide, s.unit));
    Value rest = b.make<arith::SubFOp>(b.real(wide, 1), share);
    Value sum = b.make<arith::MulFOp>(first, rest);
    sum = b.make<arith::AddFOp>(sum, b.make<arith::MulFOp>(second, share));
    // Zero times an infinity would spoil a pixel that is only copied.
    return b.make<arith::SelectOp>(
        b.make<arith::CmpIOp>(IntTest::eq, s.before, s.after), first, sum);
  };
  return b.finish(b.map({}, sizes, element, [&](ValueRange) {
    Sample y = locate(0), x = locate(1);
    if (op.getMode() == tosa::ResizeMode::NEAREST_NEIGHBOR) {
      Value row = getNearest(y);
      return b.convert(read(row, getNearest(x)), element);
    }
    auto blendRow = [&](Value row) {
      Value left = read(row, x.before);
      return blend(x, left, read(row, x.after));
    };
    Value top = blendRow(y.before);
    return b.convert(blend(y, top, blendRow(y.after)), element);
  }));
}

/// Upstream's ends in a reshape that can infer only one dynamic size.
static LogicalResult lowerTile(tosa::TileOp op, PatternRewriter &rewriter) {
  auto type = dyn_cast<RankedTensorType>(op.getInput1().getType());
  SmallVector<int64_t> multiples, repeated;
  if (!type || failed(op.getConstantMultiples(multiples)))
    return failure();
  TosaBuilder b(op, rewriter);
  SmallVector<OpFoldResult> sizes;
  SmallVector<ReassociationIndices> pairs;
  for (auto [multiple, size] :
       llvm::zip_equal(multiples, b.getSizes(op.getInput1()))) {
    repeated.push_back(sizes.size());
    pairs.push_back({repeated.back(), repeated.back() + 1});
    sizes.append({b.getIndexAttr(multiple), size});
  }
  Value empty = tensor::EmptyOp::create(b, sizes, type.getElementType());
  Value copies = linalg::BroadcastOp::create(b, op.getInput1(), empty, repeated)
                     ->getResult(0);
  rewriter.replaceOpWithNewOp<tensor::CastOp>(
      op, op.getType(), tensor::CollapseShapeOp::create(b, copies, pairs));
  return success();
}

/// One product gives each pixel's share for each tap. A result then adds up the
/// shares that land on it.
LogicalResult disc_ral::lowerTransposedConvolution(tosa::TransposeConv2DOp op,
                                                   PatternRewriter &rewriter) {
  Value input = op.getInput(), weights = op.getWeight(), bias = op.getBias();
  if (!llvm::all_of(ValueRange{input, weights, bias}, isRankedFloat))
    return failure();
  ArrayRef<int64_t> stride = op.getStride(), pad = op.getOutPad(),
                    kernel = op.getWeight().getType().getShape().slice(1, 2);
  if (ShapedType::isDynamicShape(kernel) ||
      (kernel[0] % stride[0] == 0 && kernel[1] % stride[1] == 0))
    return failure();

  TosaBuilder b(op, rewriter);
  Type element = getElementTypeOrSelf(op.getType()),
       wide = element.isF64() ? element : b.getF32Type();
  auto toValue = [&](OpFoldResult size) {
    return getValueOrCreateConstantIndexOp(b, b.getLoc(), size);
  };
  SmallVector<OpFoldResult> in = b.getSizes(input), taps = b.getSizes(weights);
  Value zeros =
      b.fill({in[0], in[1], in[2], taps[0], taps[1], taps[2]}, b.real(wide, 0));
  AffineMap loops = b.getMultiDimIdentityMap(7);
  auto iterators = tosa::getNParallelLoopsAttrs(6);
  iterators.push_back(utils::IteratorType::reduction);
  Value shares =
      linalg::GenericOp::create(
          b, zeros.getType(), ValueRange{input, weights}, zeros,
          ArrayRef{loops.getSubMap({0, 1, 2, 6}), loops.getSubMap({3, 4, 5, 6}),
                   loops.dropResult(6)},
          iterators,
          [&](OpBuilder &, Location, ValueRange x) {
            Value pixel = b.convert(x[0], wide);
            Value share = b.make<arith::MulFOp>(pixel, b.convert(x[1], wide));
            linalg::YieldOp::create(b, b.make<arith::AddFOp>(x[2], share));
          })
          .getResult(0);

  SmallVector<OpFoldResult> sizes{in[0], in[1], in[2], taps[0]};
  for (int i : {0, 1})
    sizes[i + 1] = getAsOpFoldResult(b.createOrFold<arith::AddIOp>(
        b.createOrFold<arith::MulIOp>(toValue(in[i + 1]), b.index(stride[i])),
        b.index(pad[2 * i] + pad[2 * i + 1] + kernel[i] - stride[i])));
  struct Source {
    Value exists, pixel, tap;
  };
  auto findSources = [&](int i) {
    Value at = b.make<arith::SubIOp>(b.make<linalg::IndexOp>(i + 1),
                                     b.index(pad[2 * i]));
    Value last = b.make<arith::FloorDivSIOp>(at, b.index(stride[i]));
    SmallVector<Source> sources;
    for (int64_t back = 0; back * stride[i] < kernel[i]; ++back) {
      Value pixel = b.make<arith::SubIOp>(last, b.index(back));
      Value tap = b.make<arith::SubIOp>(
          at, b.make<arith::MulIOp>(pixel, b.index(stride[i])));
      Value isInside =
          b.make<arith::CmpIOp>(IntTest::ult, pixel, toValue(in[i + 1]));
      Value exists = b.make<arith::AndIOp>(
          isInside,
          b.make<arith::CmpIOp>(IntTest::ult, tap, b.index(kernel[i])));
      sources.push_back({exists,
                         b.make<arith::SelectOp>(exists, pixel, b.index(0)),
                         b.make<arith::SelectOp>(exists, tap, b.index(0))});
    }
    return sources;
  };
  Value isShared = b.make<arith::CmpIOp>(
      IntTest::eq, toValue(b.getSizes(bias)[0]), b.index(1));
  return b.finish(b.map({}, sizes, element, [&](ValueRange) {
    Value batch = b.make<linalg::IndexOp>(0),
          channel = b.make<linalg::IndexOp>(3), sum = b.real(wide, 0);
    SmallVector<Source> columns = findSources(1);
    for (const Source &y : findSources(0)) {
      for (const Source &x : columns) {
        Value share = b.make<tensor::ExtractOp>(
            shares, ValueRange{batch, y.pixel, x.pixel, channel, y.tap, x.tap});
        Value exists = b.make<arith::AndIOp>(y.exists, x.exists);
        sum = b.make<arith::SelectOp>(exists, b.make<arith::AddFOp>(sum, share),
                                      sum);
      }
    }
    Value own = b.make<tensor::ExtractOp>(
        bias, b.make<arith::SelectOp>(isShared, b.index(0), channel));
    return b.convert(b.make<arith::AddFOp>(sum, b.convert(own, wide)), element);
  }));
}

void disc_ral::populateOwnTosaPatterns(RewritePatternSet &patterns) {
  // More than upstream's have.
  constexpr int kBenefit = 500;
  patterns.add(
      lowerExtremum<tosa::ReduceMaxOp, arith::MaximumFOp, arith::MaxNumFOp>,
      kBenefit);
  patterns.add(
      lowerExtremum<tosa::ReduceMinOp, arith::MinimumFOp, arith::MinNumFOp>,
      kBenefit);
  patterns.add(lowerSum, kBenefit);
  patterns.add(lowerArgMax, kBenefit);
  patterns.add(lowerMaxPool, kBenefit);
  patterns.add(lowerCast, kBenefit);
  patterns.add(lowerRoundingShift, kBenefit);
  patterns.add(lowerResize, kBenefit);
  patterns.add(lowerTile, kBenefit);
}
