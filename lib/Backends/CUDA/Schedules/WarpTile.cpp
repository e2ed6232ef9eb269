//===- WarpTile.cpp - The sums that one warp keeps in registers -----------===//

#include "WarpTile.h"

#include "Backends/Common/Schedules/Elements.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// The depth of one tensor-core instruction.
static constexpr int64_t kFragmentBytes = 32;

WarpTile::WarpTile(GridEmitter &e, Value lane, Type sum, int64_t rows,
                   int64_t columns)
    : e(e), sum(sum), rows(rows), columns(columns), lane(lane) {
  std::tie(group, place) = e.divide(lane, 4);
}

bool WarpTile::hasTensorCores(GridEmitter &e, Type left, Type right, Type sum) {
  return e.hasAmpere && left == right && getBytes(sum) == 4 &&
         (left.isF16() || left.isBF16() || left.isInteger(8) ||
          (left.isF32() && e.allowsTf32));
}

Values WarpTile::getZeros() const {
  return Values(size(), e.constant(e.getZeroAttr(sum)));
}

Value WarpTile::getRow(size_t i) const {
  return e.add(group, 8 * getOwnRow(i));
}

Value WarpTile::getColumn(size_t i) const {
  return e.add(e.mul(place, 2), i / 4 % (columns / 8) * 8 + i % 2);
}

Value WarpTile::pack(ArrayRef<Value> elements) const {
  Value vector = vector::FromElementsOp::create(
      e, VectorType::get(elements.size(), elements[0].getType()), elements);
  return LLVM::BitcastOp::create(e, e.getI32Type(), vector);
}

WarpTile::Fragment WarpTile::loadFragment(const Operand &operand, int64_t line,
                                          Value depth) const {
  const SharedTile &tile = operand.tile;
  int64_t bytes = getBytes(tile.type), half = kFragmentBytes / 2 / bytes;
  Value first = e.add(operand.line, line);
  Fragment fragment;
  if (tile.isAlongDepth || bytes == 2) {
    // Each lane names a run of one of the four 8 by 8 matrices.
    Values digits = e.split(lane, {2, 2, 8});
    Value atLine = e.add(first, e.mul(digits[1], 8));
    Value atDepth = e.add(depth, e.mul(digits[0], half));
    Value &stepped = tile.isAlongDepth ? atLine : atDepth;
    stepped = e.add(stepped, digits[2]);
    int64_t perRegister = 4 / bytes;
    Value registers = nvgpu::LdMatrixOp::create(
        e, VectorType::get({4, perRegister}, tile.type), tile.buffer,
        e.toIndex(tile.locate(operand.stage, atLine, atDepth)),
        /*transpose=*/!tile.isAlongDepth, /*numTiles=*/4);
    for (auto [i, part] : llvm::enumerate(fragment))
      part = LLVM::BitcastOp::create(
          e, e.getI32Type(),
          vector::ExtractOp::create(e, registers, int64_t(i)));
  } else {
    for (auto [i, part] : llvm::enumerate(fragment)) {
      Value atLine = e.add(e.add(first, group), i % 2 * 8);
      Value atDepth =
          e.add(e.add(depth, e.mul(place, 4 / bytes)), i / 2 * half);
      part = pack(llvm::map_to_vector(llvm::seq(4 / bytes), [&](int64_t k) {
        return e.load(tile.buffer,
                      tile.locate(operand.stage, atLine, e.add(atDepth, k)));
      }));
    }
  }
  // Left to itself, a tensor core would cut the other bits off.
  if (tile.type.isF32())
    for (Value &part : fragment)
      part = NVVM::ConvertFloatToTF32Op::create(
          e, e.getI32Type(), arith::BitcastOp::create(e, tile.type, part),
          NVVM::FPRoundingMode::RNA);
  return fragment;
}

/// `sums` are a lane's eight of 16 by 16 results.
void WarpTile::multiplyFragments(const Fragment &left, bool isUnsigned,
                                 const Operand &right, const Fragment &columns,
                                 MutableArrayRef<Value> sums) const {
  using NVVM::MMATypes;
  Type type = right.tile.type;
  auto name = [&](bool isZeroExtended) {
    return type.isF16()     ? MMATypes::f16
           : type.isBF16()  ? MMATypes::bf16
           : type.isF32()   ? MMATypes::tf32
           : isZeroExtended ? MMATypes::u8
                            : MMATypes::s8;
  };
  auto retype = [&](ArrayRef<Value> registers) {
    return llvm::map_to_vector(registers, [&](Value part) -> Value {
      return type.isF16()
                 ? LLVM::BitcastOp::create(e, VectorType::get(2, type), part)
                 : part;
    });
  };
  auto results = LLVM::LLVMStructType::getLiteral(e.getContext(),
                                                  SmallVector<Type>(4, sum));
  for (size_t half : {0, 1}) {
    MutableArrayRef<Value> own = sums.slice(4 * half, 4);
    Value next = NVVM::MmaOp::create(
        e, results, retype(left), retype({columns[half], columns[half + 2]}),
        ValueRange(own), {16, 8, kFragmentBytes / getBytes(type)},
        /*b1Op=*/std::nullopt,
        type.isInteger() ? std::optional(NVVM::MMAIntOverflow::wrapped)
                         : std::nullopt,
        std::array{name(isUnsigned), name(right.isUnsigned)},
        std::array{NVVM::MMALayout::row, NVVM::MMALayout::col});
    for (auto [i, total] : llvm::enumerate(own))
      total = LLVM::ExtractValueOp::create(e, next, int64_t(i));
  }
}

/// Takes `steps` terms of each sum, which one load of a run gives.
Values WarpTile::multiplyScalars(const Operand &left, const Operand &right,
                                 Value depth, int64_t steps,
                                 ValueRange given) const {
  auto load = [&](const Operand &operand, Value line) {
    return llvm::map_to_vector(llvm::seq(steps), [&](int64_t k) {
      Value place = operand.tile.locate(
          operand.stage, e.add(operand.line, line), e.add(depth, k));
      return convert(e, e.load(operand.tile.buffer, place), sum,
                     operand.isUnsigned);
    });
  };
  DenseMap<Value, Values> lefts, rights;
  for (size_t i = 0; i < size(); ++i)
    if (!lefts.contains(getRow(i)))
      lefts[getRow(i)] = load(left, getRow(i));

  // Column by column, so that few of the right factor's elements are live.
  Values sums = given;
  size_t perBand = columns / 2;
  for (size_t n = 0; n < size(); ++n) {
    size_t bands = rows / 16,
           i = n / 4 % bands * perBand + n / 4 / bands * 4 + n % 4;
    if (!rights.contains(getColumn(i)))
      rights[getColumn(i)] = load(right, getColumn(i));
    for (auto [a, b] : llvm::zip_equal(lefts[getRow(i)], rights[getColumn(i)]))
      sums[i] = multiplyAdd(e, a, b, sums[i]);
  }
  return sums;
}

Values WarpTile::multiply(const Operand &left, const Operand &right,
                          ValueRange given) const {
  int64_t depth = right.tile.depth;
  if (!hasTensorCores(e, left.tile.type, right.tile.type, sum)) {
    int64_t steps = getVectorWidth(sum);
    return e.loop(e.index(0), e.index(depth), steps, given,
                  [&](Value at, ValueRange running) {
                    return multiplyScalars(left, right, at, steps, running);
                  });
  }
  Values sums = given;
  for (int64_t at = 0; at < depth;
       at += kFragmentBytes / getBytes(right.tile.type)) {
    SmallVector<Fragment> bands;
    for (int64_t row = 0; row < rows; row += 16)
      bands.push_back(loadFragment(left, row, e.index(at)));
    for (int64_t column = 0; column < columns; column += 16) {
      Fragment fragment = loadFragment(right, column, e.index(at));
      for (auto [i, band] : llvm::enumerate(bands))
        multiplyFragments(
            band, left.isUnsigned, right, fragment,
            MutableArrayRef(sums).slice((i * columns + column) / 2, 8));
    }
  }
  return sums;
}

Values WarpTile::multiply(ArrayRef<Value> left, const Operand &right,
                          ValueRange given) const {
  Values sums = given;
  for (int64_t at = 0; at < right.tile.depth; at += 16) {
    Fragment band;
    for (auto [i, part] : llvm::enumerate(band))
      part = pack(left.slice(at / 2 + 2 * i, 2));
    for (int64_t column = 0; column < columns; column += 16)
      multiplyFragments(band, /*isUnsigned=*/false, right,
                        loadFragment(right, column, e.index(at)),
                        MutableArrayRef(sums).slice(column / 2, 8));
  }
  return sums;
}
