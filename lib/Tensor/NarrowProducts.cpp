//===- NarrowProducts.cpp - Products that read narrow tensors -------------===//

#include "Constants.h"
#include "Contraction.h"
#include "TensorPass.h"
#include "disc-ral/Backends/Backend.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_TENSORNARROWPRODUCTSPASS
#include "disc-ral/Tensor/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

/// Bounds the ops between a conversion and its product.
static constexpr size_t kMaxMoves = 16;

namespace {
struct TensorNarrowProductsPass
    : TensorPass<disc_ral::impl::TensorNarrowProductsPassBase<
          TensorNarrowProductsPass>> {
  LogicalResult runOnFunction(func::FuncOp function) override;
};

/// How a factor comes from the tensor `origin`: through ops that only move
/// elements, each of which reads its first operand.
struct Route {
  Value origin;
  SmallVector<Operation *> moves;
  /// In the body of one of the moves, if the elements are widened on the way.
  Operation *widening = nullptr;
};
} // namespace

static bool isWidening(Operation *op) {
  return isa_and_present<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(op);
}

static bool isZeroPad(Operation *op) {
  auto pad = dyn_cast<tensor::PadOp>(op);
  Value value = pad ? pad.getConstantPaddingValue() : nullptr;
  return value && (matchPattern(value, m_PosZeroFloat()) ||
                   matchPattern(value, m_Zero()));
}

static Route findRoute(Value factor) {
  Route route{factor, {}};
  while (!route.widening && route.moves.size() < kMaxMoves) {
    Operation *op = route.origin.getDefiningOp();
    if (!op || !canFuse(op))
      break;
    if (auto generic = dyn_cast<linalg::GenericOp>(op)) {
      if (op->getNumOperands() != 2 || generic.getNumDpsInputs() != 1 ||
          !isa<TensorType>(op->getOperand(0).getType()) ||
          !getReducedLoops(generic, 0).empty())
        break;
      Block &body = *generic.getBody();
      bool widens = isWidening(&body.front());
      if (body.getOperations().size() != 1U + widens ||
          body.front().getOperand(0) != body.getArgument(0) ||
          (widens && body.back().getOperand(0) != body.front().getResult(0)))
        break;
      route.widening = widens ? &body.front() : nullptr;
    } else if (isa<RelayoutOp>(op) ||
               !(isReshape(op) || isa<tensor::ExtractSliceOp>(op) ||
                 isZeroPad(op))) {
      break;
    }
    route.moves.push_back(op);
    route.origin = op->getOperand(0);
  }
  return route;
}

/// `constant` in the type that `widening` takes, if that holds it exactly.
/// Small weights have been widened when constants were folded.
static Value narrowConstant(Value constant, Operation *widening) {
  DenseElementsAttr wide;
  if (!matchPattern(constant, m_Constant(&wide)))
    return nullptr;
  Type type = widening->getOperand(0).getType();
  bool isExact = true;
  DenseElementsAttr narrow;
  if (auto real = dyn_cast<FloatType>(type)) {
    narrow = wide.mapValues(type, [&](APFloat value) {
      bool losesInfo = false;
      value.convert(real.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                    &losesInfo);
      isExact &= !losesInfo;
      return value.bitcastToAPInt();
    });
  } else {
    unsigned width = type.getIntOrFloatBitWidth();
    narrow = wide.mapValues(type, [&](const APInt &value) {
      isExact &= isa<arith::ExtUIOp>(widening) ? value.isIntN(width)
                                               : value.isSignedIntN(width);
      return value.trunc(width);
    });
  }
  if (!isExact)
    return nullptr;
  OpBuilder b(constant.getDefiningOp());
  return arith::ConstantOp::create(b, constant.getLoc(), narrow);
}

/// A copy of `move` on the elements of `source`, which it leaves as they are.
static Value redo(Operation *move, Value source) {
  ImplicitLocOpBuilder b(move->getLoc(), move);
  Type element = getElementTypeOrSelf(source);
  auto type =
      cast<RankedTensorType>(move->getResult(0).getType()).clone(element);
  if (auto generic = dyn_cast<linalg::GenericOp>(move)) {
    if (source.getType() == type &&
        llvm::all_equal(generic.getIndexingMapsArray()))
      return source;
    Value empty = tensor::EmptyOp::create(
        b, tensor::getMixedSizes(b, b.getLoc(), generic.getOutputs()[0]),
        element);
    return linalg::GenericOp::create(
               b, empty.getType(), source, empty,
               generic.getIndexingMapsArray(), generic.getIteratorTypesArray(),
               [](OpBuilder &body, Location loc, ValueRange elements) {
                 linalg::YieldOp::create(body, loc, elements[0]);
               })
        .getResult(0);
  }
  if (auto pad = dyn_cast<tensor::PadOp>(move))
    return tensor::PadOp::create(
        b, type, source, pad.getMixedLowPad(), pad.getMixedHighPad(),
        arith::ConstantOp::create(b, b.getZeroAttr(element)), pad.getNofold());
  Operation *copy = b.clone(*move);
  copy->setOperand(0, source);
  copy->getResult(0).setType(type);
  return copy->getResult(0);
}

/// Has `op` read its input number `factor` along `route` from `narrow`.
static void widenInside(linalg::GenericOp op, unsigned factor,
                        const Route &route, Value narrow, Operation *widening) {
  for (Operation *move : llvm::reverse(route.moves))
    narrow = redo(move, narrow);
  op->setOperand(factor, narrow);
  BlockArgument element = op.getBody()->getArgument(factor);
  Operation *copy = OpBuilder::atBlockBegin(op.getBody()).clone(*widening);
  // The op may widen it further, which one step does as well.
  Value wide = element;
  if (Operation *further = *element.user_begin(); isWidening(further))
    wide = further->getResult(0);
  copy->getResult(0).setType(wide.getType());
  wide.replaceAllUsesWith(copy->getResult(0));
  if (wide != element)
    wide.getDefiningOp()->erase();
  element.setType(getElementTypeOrSelf(narrow));
  copy->setOperand(0, element);
}

/// Returns the op that widens the input number `factor` inside `op`, or null.
static Operation *narrowFactor(linalg::GenericOp op, unsigned factor) {
  Route route = findRoute(op.getOperand(factor));
  Value element = op.getBody()->getArgument(factor);
  Type type = getElementTypeOrSelf(route.origin);
  if (route.widening && (type.isF16() || type.isBF16() || type.isInteger(8)) &&
      !(isa<arith::ExtUIOp>(*element.user_begin()) &&
        isa<arith::ExtSIOp>(route.widening)))
    widenInside(op, factor, route, route.origin, route.widening);
  Operation *user = *element.user_begin();
  return isWidening(user) ? user : nullptr;
}

/// Tensor cores take two factors of one type.
static void narrowBothFactors(linalg::GenericOp op) {
  std::array<Operation *, 2> widenings{narrowFactor(op, 0),
                                       narrowFactor(op, 1)};
  for (unsigned i : {0, 1})
    if (Route route = findRoute(op.getOperand(i));
        !widenings[i] && widenings[1 - i] && !route.widening)
      if (Value narrow = narrowConstant(route.origin, widenings[1 - i]))
        widenInside(op, i, route, narrow, widenings[1 - i]);
}

static Value convertTensor(ImplicitLocOpBuilder &b, Value tensor, Type element,
                           bool isUnsigned = false) {
  auto type = cast<RankedTensorType>(tensor.getType());
  if (type.getElementType() == element)
    return tensor;
  Value empty = tensor::EmptyOp::create(
      b, tensor::getMixedSizes(b, b.getLoc(), tensor), element);
  return linalg::GenericOp::create(
             b, empty.getType(), tensor, empty,
             SmallVector<AffineMap>(2,
                                    b.getMultiDimIdentityMap(type.getRank())),
             SmallVector<utils::IteratorType>(type.getRank(),
                                              utils::IteratorType::parallel),
             [&](OpBuilder &body, Location loc, ValueRange elements) {
               linalg::YieldOp::create(
                   body, loc,
                   convertScalarToDtype(body, loc, elements[0], element,
                                        isUnsigned));
             })
      .getResult(0);
}

/// Has `op` sum in at least 32 bits, and read its factors in that type, but for
/// the one that is `kept`.
static void widenOutside(linalg::GenericOp op, std::optional<unsigned> kept) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Type own = getElementTypeOrSelf(op.getResult(0)), sum = getSumType(own);
  SmallVector<Value> operands(op->getOperands());
  std::array<bool, 3> isUnsigned{};
  for (unsigned i : {0, 1, 2}) {
    isUnsigned[i] =
        isa<arith::ExtUIOp>(*op.getBody()->getArgument(i).user_begin());
    if (i != kept)
      operands[i] = convertTensor(b, operands[i], sum, isUnsigned[i]);
  }
  if (llvm::equal(operands, op->getOperands()))
    return;
  auto wide = linalg::GenericOp::create(
      b, operands[2].getType(), ArrayRef(operands).drop_back(), operands[2],
      op.getIndexingMapsArray(), op.getIteratorTypesArray(),
      [&](OpBuilder &body, Location loc, ValueRange elements) {
        auto read = [&](unsigned i) {
          return convertScalarToDtype(body, loc, elements[i], sum,
                                      isUnsigned[i]);
        };
        Value left = read(0), right = read(1);
        ArithBuilder numbers(body, loc);
        linalg::YieldOp::create(
            body, loc, numbers.add(elements[2], numbers.mul(left, right)));
      });
  op.getResult(0).replaceAllUsesWith(convertTensor(b, wide.getResult(0), own));
  op.erase();
}

/// The factor that a CPU's tile loads in vectors, which widen cheaply. The
/// other is loaded element by element, and many times. A convolution's filter
/// is small beside its work, and Winograd's method and oneDNN take only f32.
static std::optional<unsigned> findVectorFactor(Graph &graph,
                                                linalg::GenericOp op) {
  DeviceAttr device = getDevice(op->getParentOfType<func::FuncOp>());
  if (findChannelLoop(op) ||
      llvm::any_of(device.getBackend().getTensorBackend().getLibraries(),
                   [&](const VendorLibrary &library) {
                     return device.hasLibrary(library.name);
                   }))
    return std::nullopt;
  auto isConstant = [&](unsigned i) {
    return graph[findRoute(op.getOperand(i)).origin].constant != nullptr;
  };
  bool isSwapped = isConstant(0) && !isConstant(1);
  return matchContraction(graph, op, isSwapped) ? !isSwapped : isSwapped;
}

LogicalResult TensorNarrowProductsPass::runOnFunction(func::FuncOp function) {
  if (!getDevice(function))
    return success();
  bool isGpu = sharesTiles(&function.front().front());
  SmallVector<std::pair<linalg::GenericOp, std::optional<unsigned>>> products;
  Sizes sizes = inferSizes(function);
  for (Block *block : getHostBlocks(function)) {
    Graph graph(*block, sizes);
    for (Operation *op : graph.getOps()) {
      if (graph.isDead(op) || !isSumOfProducts(graph, op))
        continue;
      auto generic = cast<linalg::GenericOp>(op);
      if (isGpu)
        products.emplace_back(generic, std::nullopt);
      else if (llvm::all_of(op->getOperandTypes(), llvm::IsaPred<TensorType>))
        products.emplace_back(generic, findVectorFactor(graph, generic));
    }
  }
  for (auto [op, factor] : products) {
    if (isGpu) {
      narrowBothFactors(op);
      continue;
    }
    if (factor)
      narrowFactor(op, *factor);
    widenOutside(op, factor);
  }
  return success();
}
