//===- MatrixOps.cpp - The tensor cores' instructions ---------------------===//

#include "Access.h"
#include "Floats.h"
#include "Fragments.h"

#include <charconv>

using namespace ptx;

static Shape takeShape(Decoder &d) {
  std::string_view text = d.takePrefixed("m");
  Shape shape;
  const char *at = text.data(), *end = at + text.size();
  for (unsigned *size : {&shape.m, &shape.n, &shape.k})
    if (at != end)
      at = std::from_chars(at + 1, end, *size).ptr;
  require(shape.m >= 8 && shape.m <= 32 && shape.n >= 8 && shape.n <= 32 &&
          shape.k <= 64);
  return shape;
}

/// Makes `run` an instruction that all 32 lanes must come to.
template <typename Run>
static Handler forWholeWarp(Decoder &d, Run run) {
  require(d.take("sync"));
  d.ignore({"aligned"});
  d.instruction.kind = Instruction::Aligned;
  return [=](Warp &warp, Mask lanes) {
    if (lanes != allLanes)
      fail(Fault::Instruction, firstLane(lanes),
           "it needs all 32 lanes, but lane ", firstLane(~lanes), " is absent");
    run(warp);
  };
}

static Handler decodeProduct(Decoder &d, bool isOpaque) {
  Shape shape = takeShape(d);
  int first = d.takeOneOf({"row", "col"}), second = d.takeOneOf({"row", "col"});
  require(isOpaque || (first == 0 && second == 1));
  bool saturates = d.take("satfinite");
  d.ignore({"rn"});
  std::vector<Type> types = {d.takeType(), d.takeType()};
  // `wmma` leaves out the types of A and B if they are f16.
  if (isOpaque && types[0].isFloat() && types[0].bits <= 32 &&
      !types[1].is(bf16Format) && !types[1].is(tf32Format))
    types.insert(types.begin() + 1, 2, *Type::parse("f16"));
  else
    types.insert(types.end(), {d.takeType(), d.takeType()});
  Fragment out(Fragment::C, shape, types[0], isOpaque, d.results()),
      a(Fragment::A, shape, types[1], isOpaque, d.sources(1)),
      b(Fragment::B, shape, types[2], isOpaque, d.sources(2)),
      c(Fragment::C, shape, types[3], isOpaque, d.sources(3, types[3]));

  return forWholeWarp(d, [=](Warp &warp) {
    auto read = [&](const Fragment &fragment) {
      std::vector<double> numbers;
      numbers.reserve(fragment.rows * fragment.columns);
      for (uint64_t bits : fragment.gather(warp))
        numbers.push_back(fragment.getNumber(bits));
      return numbers;
    };
    std::vector<double> left = read(a), right = read(b), sums = read(c);
    // Only f64 has products that a `double` cannot hold.
    bool isWide = out.type.bits == 64;
    for (unsigned i = 0; i < shape.m; ++i)
      for (unsigned k = 0; k < shape.k; ++k)
        for (unsigned j = 0; j < shape.n; ++j) {
          double x = left[i * shape.k + k], y = right[k * shape.n + j];
          double &sum = sums[i * shape.n + j];
          sum = isWide ? std::fma(x, y, sum) : sum + x * y;
        }
    // The ISA does not say how a sum is rounded. Hardware cuts an f32 off.
    Rounding rounding =
        out.type.bits == 32 ? Rounding::Zero : Rounding::Nearest;
    Tile tile;
    for (double sum : sums) {
      if (out.type.isFloat())
        tile.push_back(out.type.format->encode(
            sum, std::abs(sum) < 0x1p128 ? rounding : Rounding::Nearest));
      else
        tile.push_back(int64_t(
            saturates ? std::clamp<double>(sum, INT32_MIN, INT32_MAX) : sum));
    }
    out.scatter(warp, tile);
    ++warp.worker.counters.tensorOps;
    warp.worker.counters.tensorMultiplyAdds += shape.m * shape.n * shape.k;
  });
}

/// `wmma.load` and `wmma.store`.
static Handler decodeTransfer(Decoder &d, bool stores) {
  int role = d.takeOneOf({"a", "b", "c", "d"});
  int isByColumns = d.takeOneOf({"row", "col"});
  require(role >= 0 && isByColumns >= 0);
  Shape shape = takeShape(d);
  Type type = d.takeType();
  require(type.bits >= 8);
  Fragment fragment(Fragment::Role(std::min(role, 2)), shape, type, true,
                    stores ? d.sources(1, type) : d.results());
  unsigned numLines = isByColumns ? fragment.columns : fragment.rows,
           length = isByColumns ? fragment.rows : fragment.columns;
  Value strides = d.size() > 2 ? d.source(2) : d.linker.getConstant(length);
  // The lines move in pieces, each as one lane's access.
  unsigned elementBytes = type.getBytes();
  unsigned piece = std::min({16u, length * elementBytes, fragment.getBytes()});
  Access access{d.takeSpace(), stores ? Access::Write : Access::Read, piece};
  Address address = d.address(d[!stores], access.space);

  return forWholeWarp(d, [=](Warp &warp) {
    Lanes bases = warp.compute(address);
    uint32_t stride = warp[strides][0];
    for (unsigned lane = 1; lane < warpSize; ++lane)
      if (bases[lane] != bases[0] || uint32_t(warp[strides][lane]) != stride)
        fail(Fault::Instruction, lane,
             "its address or stride differs from that of lane 0");
    if (unsigned wanted = std::min(32u, fragment.getBytes()); bases[0] % wanted)
      fail(Fault::Misaligned, 0, "a matrix is misaligned: it needs ", wanted,
           " bytes, and has ", bases[0] & -bases[0]);
    Tile tile = stores ? fragment.gather(warp) : Tile(numLines * length);
    warp.hasStored |= stores;
    unsigned perPiece = piece / elementBytes;
    for (unsigned first = 0; first < tile.size();
         first += perPiece * warpSize) {
      Mask lanes = lowBits((tile.size() - first) / perPiece);
      Lanes hosts;
      forEachLane(lanes, [&](unsigned lane) {
        unsigned at = first + lane * perPiece;
        hosts[lane] =
            bases[0] +
            (uint64_t(at / length) * stride + at % length) * elementBytes;
      });
      locate(warp, lanes, access, hosts);
      forEachLane(lanes, [&](unsigned lane) {
        for (unsigned index = 0; index < perPiece; ++index) {
          unsigned at = first + lane * perPiece + index;
          uint64_t *element =
              &tile[isByColumns ? at % length * numLines + at / length : at];
          void *host =
              reinterpret_cast<char *>(hosts[lane]) + index * elementBytes;
          std::memcpy(stores ? host : element, stores ? element : host,
                      elementBytes);
        }
      });
    }
    if (!stores)
      fragment.scatter(warp, tile);
  });
}

static Handler decodeWmma(Decoder &d) {
  int kind = d.takeOneOf({"load", "store", "mma"});
  require(kind >= 0);
  return kind == 2 ? decodeProduct(d, /*isOpaque=*/true)
                   : decodeTransfer(d, /*stores=*/kind == 1);
}

static Handler decodeMma(Decoder &d) {
  return decodeProduct(d, /*isOpaque=*/false);
}

/// An 8 x 8 matrix of 16-bit elements is one register. This is the row and the
/// column of one of a lane's two elements.
static std::pair<unsigned, unsigned> place(unsigned lane, unsigned half,
                                           bool transposes) {
  unsigned row = lane / 4, column = lane % 4 * 2 + half;
  return transposes ? std::pair(column, row) : std::pair(row, column);
}

/// `ldmatrix` and `stmatrix`.
template <bool Stores>
static Handler decodeRows(Decoder &d) {
  require(d.take("m8n8") && d.take("b16"));
  bool transposes = d.take("trans");
  std::vector<Value> registers = Stores ? d.sources(1) : d.results();
  require(registers.size() * 2 == 1u << (d.takeOneOf({"x1", "x2", "x4"}) + 1));
  Access access{d.takeSpace(), Stores ? Access::Write : Access::Read, 16};
  Address address = d.address(d[!Stores], access.space);
  return forWholeWarp(d, [=](Warp &warp) {
    Lanes rows = warp.compute(address);
    locate(warp, lowBits(8 * registers.size()), access, rows);
    warp.hasStored |= Stores;
    for (size_t index = 0; index < registers.size(); ++index) {
      for (unsigned lane = 0; lane < warpSize; ++lane) {
        uint64_t &word = warp[registers[index]][lane];
        for (unsigned half = 0; half < 2; ++half) {
          auto [row, column] = place(lane, half, transposes);
          uint64_t host = rows[8 * index + row] + 2 * column;
          if (Stores)
            store<uint16_t>(host, word >> 16 * half);
          else
            word = (half ? word : 0) | uint64_t(load<uint16_t>(host))
                                           << 16 * half;
        }
      }
    }
  });
}

static Handler decodeMovmatrix(Decoder &d) {
  require(d.take("m8n8") && d.take("trans") && d.take("b16"));
  return forWholeWarp(
      d, [result = d.result(), source = d.source(1)](Warp &warp) {
        Lanes out = {};
        for (unsigned lane = 0; lane < warpSize; ++lane) {
          for (unsigned half = 0; half < 2; ++half) {
            auto [row, column] = place(lane, half, /*transposes=*/true);
            uint64_t word = warp[source][row * 4 + column / 2];
            out[lane] |= (word >> column % 2 * 16 & 0xffff) << 16 * half;
          }
        }
        warp[result] = out;
      });
}

const Decoders &ptx::getMatrixDecoders() {
  static const Decoders decoders = {{"ldmatrix", decodeRows<false>},
                                    {"mma", decodeMma},
                                    {"movmatrix", decodeMovmatrix},
                                    {"stmatrix", decodeRows<true>},
                                    {"wmma", decodeWmma}};
  return decoders;
}
