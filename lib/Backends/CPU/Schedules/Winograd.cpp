//===- Winograd.cpp - 3x3 convolutions with fewer products ----------------===//
//
// Winograd's F(m x m, 3 x 3), with the matrices of Lavin and Gray, "Fast
// Algorithms for Convolutional Neural Networks". A patch of (m + 2)^2 pixels is
// transformed, each of its points takes one matmul over the channels, and the
// sums are transformed back into m^2 pixels. An infinity, a NaN or an overflow
// spreads over those, so a patch that has one is summed again tap by tap.
//
//===----------------------------------------------------------------------===//

#include "Winograd.h"

#include "Products.h"
#include "Tensor/Constants.h"
#include "mlir/IR/DialectResourceBlobManager.h"

#include <numeric>

using namespace mlir;
using namespace mlir::disc_ral;

/// Results beyond this count as overflowed: their rounding errors alone would
/// swamp ordinary neighbours.
static constexpr float kMaxPatchMagnitude = 0x1p40F;

namespace {
using Matrix = std::vector<std::vector<double>>;

struct Transforms {
  Matrix input, filter, output;
};

class Emitter {
public:
  Emitter(TaskEmitter &e, Contraction &c);
  void emit();

private:
  /// Returns [tap, panel, input channel, column].
  ElementsAttr packFilter(int64_t width);
  ElementsAttr transformFilter();
  /// The same at run time, for a filter that is not constant.
  void transformFilter(Value points);
  /// `at` is an output channel, an input channel, a row and a column.
  Value loadWeight(const Values &at);
  Values transform(const Matrix &matrix, const Values &patch);
  /// Calls `body` with a patch's number, and the [n, c, h, w] of its corner.
  void forEachPatch(const Size &channels,
                    function_ref<void(Value patch, Values corner)> body);
  Value getAddress(Value patch, Value point, Value channel,
                   const Size &channels);
  /// `at` is an [n, c, h, w] in the padded input.
  Value loadPixel(Values at);
  /// The plain convolution's result `at` an [n, c, h, w].
  Value sumTaps(const Values &at);
  Value isOutOfRange(const Values &results);
  void transformInput(Value points);
  void transformOutput(Value points);

  TaskEmitter &e;
  Contraction &c;
  const Winograd &w;
  Transforms transforms;
  int64_t side;
  /// As [n, c, h, w].
  Shape in, out;
  /// The images, and the patches down and across one.
  Shape patches;
};
} // namespace

static Transforms getTransforms(int64_t size) {
  if (size == 2)
    return {{{1, 0, -1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, 1, 0, -1}},
            {{1, 0, 0}, {.5, .5, .5}, {.5, -.5, .5}, {0, 0, 1}},
            {{1, 1, 1, 0}, {0, 1, -1, -1}}};
  return {{{4, 0, -5, 0, 1, 0},
           {0, -4, -4, 1, 1, 0},
           {0, 4, -4, -1, 1, 0},
           {0, -2, -1, 2, 1, 0},
           {0, 2, -1, -2, 1, 0},
           {0, 4, 0, -5, 0, 1}},
          {{1. / 4, 0, 0},
           {-1. / 6, -1. / 6, -1. / 6},
           {-1. / 6, 1. / 6, -1. / 6},
           {1. / 24, 1. / 12, 1. / 6},
           {1. / 24, -1. / 12, 1. / 6},
           {0, 0, 1}},
          {{1, 1, 1, 1, 1, 0},
           {0, 1, -1, 2, -2, 0},
           {0, 1, 1, 4, 4, 0},
           {0, 1, -1, 8, -8, 1}}};
}

Emitter::Emitter(TaskEmitter &e, Contraction &c)
    : e(e), c(c), w(*c.winograd), transforms(getTransforms(w.size)),
      side(w.size + 2), in(permute(w.input->shape, w.image.input)),
      out(permute(e.graph[c.op.getResult(0)].shape, w.image.result)),
      patches{out[0], e.graph.sizes.ceilDiv(out[2], w.size),
              e.graph.sizes.ceilDiv(out[3], w.size)} {}

ElementsAttr Emitter::packFilter(int64_t width) {
  Shape strides = permute(c.right.strides, w.image.filterLoops);
  auto step = [&](const Size &size, unsigned i) {
    return Step{*size.getConstant(), *strides[i].getConstant()};
  };
  Packing packing{*c.right.offset.getConstant(),
                  {step(3, 2), step(3, 3)},
                  {step(in[1], 1)},
                  step(out[1], 0),
                  width,
                  c.scales};
  return packing.apply(c.right.base->constant);
}

/// Returns [point, panel, input channel, column].
ElementsAttr Emitter::transformFilter() {
  auto taps = cast<DenseResourceElementsAttr>(packFilter(c.tile.getWidth()));
  const auto *from = reinterpret_cast<const float *>(taps.getData().data());
  int64_t count = taps.getNumElements() / 9, total = side * side * count;

  AsmResourceBlob blob =
      HeapAsmResourceBlob::allocate(total * sizeof(float), 64);
  auto *to = reinterpret_cast<float *>(blob.getMutableData().data());
  for (const auto &down : transforms.filter) {
    for (const auto &across : transforms.filter) {
      double factors[9];
      for (int tap = 0; tap < 9; ++tap)
        factors[tap] = down[tap / 3] * across[tap % 3];
      for (int64_t i = 0; i < count; ++i) {
        double sum = 0;
        for (int tap = 0; tap < 9; ++tap)
          sum += factors[tap] * from[tap * count + i];
        *to++ = sum;
      }
    }
  }
  return DenseResourceElementsAttr::get(
      RankedTensorType::get(total, e.getF32Type()), "packed", std::move(blob));
}

Value Emitter::loadWeight(const Values &at) {
  if (c.hasConstantWeights())
    return memref::LoadOp::create(
        e, e.getBuffer(packFilter(*out[1].getConstant())),
        e.dot(at, {1, out[1], in[1] * out[1] * 3, in[1] * out[1]}));
  View view{nullptr, c.right.offset,
            permute(c.right.strides, w.image.filterLoops)};
  return memref::LoadOp::create(e, e.getBuffer(*c.right.base),
                                e.address(view, at));
}

void Emitter::transformFilter(Value points) {
  int64_t width = c.tile.getWidth(), lanes = std::gcd(width, Winograd::kLanes);
  Size panels = e.graph.sizes.ceilDiv(out[1], width);
  Shape tasks{panels, width / lanes};
  e.launch(product(tasks), lanes, 1, [&](Value task, Value lane) {
    Values at = e.split(task, tasks);
    Value column = e.add(e.mul(at[1], e.index(lanes)), lane);
    Value channel = e.add(e.mul(at[0], e.index(width)), column);
    if (!out[1].divide(width))
      channel = e.min(channel, e.size(out[1] - 1));
    e.repeat(e.size(in[1]), [&](Value k) {
      Values taps;
      for (int64_t i = 0; i < 9; ++i)
        taps.push_back(
            loadWeight({channel, k, e.index(i / 3), e.index(i % 3)}));
      for (auto [i, point] :
           llvm::enumerate(transform(transforms.filter, taps)))
        memref::StoreOp::create(
            e, point, points,
            e.dot({e.index(i), at[0], k, column},
                  {panels * in[1] * width, in[1] * width, width, 1}));
    });
  });
}

/// `matrix` times the square `patch` times the transpose of `matrix`.
Values Emitter::transform(const Matrix &matrix, const Values &patch) {
  constexpr auto contract = arith::FastMathFlags::contract;
  // Transforms each row, and transposes.
  auto half = [&](const Values &from) {
    Values to;
    for (const auto &factors : matrix) {
      for (size_t row = 0; row < from.size(); row += factors.size()) {
        Value sum;
        for (auto [i, factor] : llvm::enumerate(factors)) {
          if (factor == 0)
            continue;
          Value term = e.createOrFold<arith::MulFOp>(
              from[row + i], e.constant(e.getF32FloatAttr(factor)), contract);
          sum = sum ? arith::AddFOp::create(e, term, sum, contract) : term;
        }
        to.push_back(sum);
      }
    }
    return to;
  };
  return half(half(patch));
}

void Emitter::forEachPatch(const Size &channels,
                           function_ref<void(Value, Values)> body) {
  // Small images have too few patches to share out.
  int64_t pieces =
      std::gcd(*channels.getConstant() / Winograd::kMinChannels, 4);
  Size piece = channels.divide(pieces * Winograd::kLanes)
                   ? *channels.divide(pieces)
                   : channels;
  Shape tasks{product(patches), *channels.divide(piece)};
  e.launch(product(tasks), Winograd::kLanes, 1, [&](Value task, Value lane) {
    Values at = e.split(task, tasks), place = e.split(at[0], patches);
    Value first = e.mul(at[1], e.size(piece));
    e.loop(first, e.add(first, e.size(piece)), Winograd::kLanes, {},
           [&](Value channel, ValueRange) {
             body(at[0], {place[0], e.add(channel, lane),
                          e.mul(place[1], e.index(w.size)),
                          e.mul(place[2], e.index(w.size))});
             return Values();
           });
  });
}

/// Points are stored as [patch, point, channel].
Value Emitter::getAddress(Value patch, Value point, Value channel,
                          const Size &channels) {
  return e.add(e.dot({patch, channel}, {channels * side * side, 1}),
               e.mul(point, e.size(channels)));
}

Value Emitter::loadPixel(Values at) {
  View view{nullptr, w.input->view.offset,
            permute(w.input->view.strides, w.image.input)};
  Value isInside;
  for (unsigned axis : {2, 3}) {
    at[axis] = e.sub(at[axis], e.index(w.image.window[4 * axis - 5]));
    Value fits = e.isBelow(at[axis], e.size(in[axis]));
    isInside = isInside ? arith::AndIOp::create(e, isInside, fits) : fits;
    at[axis] = e.min(at[axis], e.size(in[axis] - 1));
  }
  Value pixel = memref::LoadOp::create(e, e.getBuffer(*w.input->view.base),
                                       e.address(view, at));
  return arith::SelectOp::create(e, isInside, pixel,
                                 e.constant(e.getF32FloatAttr(0)));
}

Value Emitter::sumTaps(const Values &at) {
  auto addTap = [&](Value tap, ValueRange running) {
    Values place = e.split(tap, {3, 3});
    Values from{at[0], nullptr, e.add(at[2], place[0]), e.add(at[3], place[1])};
    return e.loop(e.index(0), e.size(in[1]), 1, running,
                  [&](Value channel, ValueRange sum) {
                    from[1] = channel;
                    Value pixel = loadPixel(from);
                    Value weight =
                        loadWeight({at[1], channel, place[0], place[1]});
                    return Values{arith::AddFOp::create(
                        e, arith::MulFOp::create(e, pixel, weight), sum[0])};
                  });
  };
  return e.loop(e.index(0), e.index(9), 1, e.constant(e.getF32FloatAttr(0)),
                addTap)[0];
}

Value Emitter::isOutOfRange(const Values &results) {
  // In pairs, for a short chain of additions.
  Values terms;
  for (Value result : results)
    terms.push_back(math::AbsFOp::create(e, result));
  for (size_t i = 0; i + 1 < terms.size(); i += 2)
    terms.push_back(arith::AddFOp::create(e, terms[i], terms[i + 1]));
  return arith::CmpFOp::create(
      e, arith::CmpFPredicate::UGT, terms.back(),
      e.constant(e.getF32FloatAttr(kMaxPatchMagnitude)));
}

void Emitter::transformInput(Value points) {
  forEachPatch(in[1], [&](Value patch, Values corner) {
    Values pixels;
    for (int64_t i = 0; i < side * side; ++i)
      pixels.push_back(
          loadPixel({corner[0], corner[1], e.add(corner[2], e.index(i / side)),
                     e.add(corner[3], e.index(i % side))}));
    for (auto [i, point] : llvm::enumerate(transform(transforms.input, pixels)))
      memref::StoreOp::create(e, point, points,
                              getAddress(patch, e.index(i), corner[1], in[1]));
  });
}

void Emitter::transformOutput(Value points) {
  Epilogue epilogue(e, c);
  forEachPatch(out[1], [&](Value patch, Values corner) {
    Values sums;
    for (int64_t i = 0; i < side * side; ++i)
      sums.push_back(memref::LoadOp::create(
          e, points, getAddress(patch, e.index(i), corner[1], out[1])));
    Values results = transform(transforms.output, sums);
    Value kept = e.keep(results, w.size);
    auto count = [&](unsigned axis) {
      return e.min(e.sub(e.size(out[axis]), corner[axis]), e.index(w.size));
    };
    auto forEachPixel = [&](function_ref<void(Values, Values)> body) {
      e.repeat(count(2), [&](Value y) {
        e.repeat(count(3), [&](Value x) {
          body({y, x}, {corner[0], corner[1], e.add(corner[2], y),
                        e.add(corner[3], x)});
        });
      });
    };
    e.when(isOutOfRange(results), [&] {
      forEachPixel([&](const Values &place, const Values &at) {
        memref::StoreOp::create(e, sumTaps(at), kept, place);
      });
    });
    forEachPixel([&](const Values &place, const Values &at) {
      Values indices(4);
      for (auto [dimension, index] : llvm::zip_equal(w.image.result, at))
        indices[dimension] = index;
      epilogue.store(memref::LoadOp::create(e, kept, place), indices,
                     corner[1]);
    });
  });
}

void Emitter::emit() {
  Size count = product(patches) * side * side;
  auto allocate = [&](const Size &elements) -> Value {
    return memref::AllocOp::create(
        e, MemRefType::get({ShapedType::kDynamic}, e.getF32Type()),
        e.size(elements), e.getI64IntegerAttr(64));
  };
  Product p;
  p.left = allocate(count * in[1]);
  Value sums = allocate(count * out[1]);
  transformInput(p.left);

  p.outer = {{0, side * side, in[1], 0}};
  p.rows = {{0, product(patches), in[1] * side * side, 0}};
  p.sums = {{0, in[1], 1, 0}};
  p.columns = out[1];
  p.tile = c.tile;
  p.type = e.getF32Type();
  p.setPacked(e.graph.sizes);
  if (c.hasConstantWeights())
    p.right = e.getBuffer(transformFilter());
  else
    transformFilter(p.right = allocate(p.outer[0].right * p.outer[0].size));
  p.finish = [&](Value sum, auto point, auto patch, Value column) {
    memref::StoreOp::create(e, sum, sums,
                            getAddress(patch[0], point[0], column, out[1]));
  };
  p.prefetch = [&](auto point, auto patch, Value column) {
    e.prefetch(sums, getAddress(patch[0], point[0], column, out[1]),
               /*isWrite=*/true);
  };
  p.launch(e);
  memref::DeallocOp::create(e, p.left);
  if (!c.hasConstantWeights())
    memref::DeallocOp::create(e, p.right);
  transformOutput(sums);
  memref::DeallocOp::create(e, sums);
}

StringRef disc_ral::emitWinograd(TaskEmitter &e) {
  Emitter(e, *e.fusion.contraction).emit();
  return "winograd";
}
