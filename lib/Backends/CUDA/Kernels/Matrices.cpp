//===- Matrices.cpp - The matrices that tensor cores cannot have ----------===//
//
// They are emulated as on the CPU, with shuffles for a product. That includes
// operands of f32, of which tensor cores would keep 11 bits.
//

#include "Backends/Common/Matrices.h"

#include "Backends/Common/MatrixEmulation.h"
#include "Backends/Common/Warps.h"
#include "Kernels.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

#include <map>

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
/// Reads the elements of a matrix from the lanes that hold them.
class Reader {
public:
  Reader(MatrixBuilder &b, gpu::MMAMatrixType type, Value part, Type wide)
      : b(b) {
    b.forEachElement(type, [&](int64_t k, Value, Value) {
      own.push_back(b.widen(b.extract(part, k), type.getElementType(), wide));
    });
  }

  /// Each lane gets the element with its `number`, which is `numberAt(lane)`.
  Value read(Value number, function_ref<int64_t(int64_t)> numberAt) {
    auto numbers = llvm::map_to_vector(llvm::seq<int64_t>(kWarpSize), numberAt);
    Value &result = known[numbers];
    if (result)
      return result;
    SetVector<int64_t> places;
    for (int64_t each : numbers)
      places.insert(each / kWarpSize);
    Value size = b.i64(kWarpSize);
    Value source =
        b.resize(LLVM::URemOp::create(b, number, size), b.getI32Type());
    Value place = LLVM::UDivOp::create(b, number, size);
    for (int64_t k : places) {
      Value value = shuffle(own[k], source);
      Value isHere = b.compare(LLVM::ICmpPredicate::eq, place, b.i64(k));
      result = result ? b.select(isHere, value, result) : value;
    }
    return result;
  }

private:
  Value shuffle(Value value, Value source) {
    Type type = value.getType(), i32 = b.getI32Type();
    if (type.isF64()) {
      Value words = LLVM::BitcastOp::create(b, VectorType::get(2, i32), value);
      for (int64_t i : {0, 1})
        words = b.insert(words, shuffle(b.extract(words, i), source), i);
      return LLVM::BitcastOp::create(b, type, words);
    }
    return NVVM::ShflOp::create(b, type, b.constant(i32, -1), value, source,
                                b.constant(i32, kWarpSize - 1),
                                NVVM::ShflKind::idx, UnitAttr());
  }

  MatrixBuilder &b;
  Values own;
  std::map<SmallVector<int64_t>, Value> known;
};

struct CudaMatrices final : MatrixDevice {
  bool emulates(gpu::MMAMatrixType type) const override {
    return emulated.contains(type);
  }

  Value getLane(MatrixBuilder &b, Operation *) const override {
    return b.resize(NVVM::LaneIdOp::create(b, b.getI32Type()), b.getI64Type());
  }

  void joinLanes(MatrixBuilder &b) const override {
    NVVM::SyncWarpOp::create(b, b.constant(b.getI32Type(), -1));
  }

  Values accumulate(MatrixBuilder &b, gpu::SubgroupMmaComputeOp op, Value left,
                    Value right, Values sums) const override {
    Type wide = sums[0].getType();
    Reader lefts(b, getMatrixType(op.getOpA()), left, wide);
    Reader rights(b, getMatrixType(op.getOpB()), right, wide);
    int64_t depth = getMatrixType(op.getOpA()).getShape()[1];
    int64_t columns = getMatrixType(op).getShape()[1];
    b.forEachElement(getMatrixType(op), [&](int64_t k, Value row,
                                            Value column) {
      Value rowStart = b.mul(row, b.i64(depth));
      for (int64_t i = 0; i < depth; ++i) {
        Value x = lefts.read(b.add(rowStart, b.i64(i)), [&](int64_t lane) {
          return (k * kWarpSize + lane) / columns * depth + i;
        });
        Value y =
            rights.read(b.add(column, b.i64(i * columns)), [&](int64_t lane) {
              return i * columns + (k * kWarpSize + lane) % columns;
            });
        sums[k] = isa<FloatType>(wide) ? LLVM::FMAOp::create(b, x, y, sums[k])
                                       : b.add(b.mul(x, y), sums[k]);
      }
    });
    return sums;
  }

  DenseSet<Type> emulated;
};
} // namespace

/// Whether the tensor cores of sm_`chip` have this fragment.
static bool isNative(gpu::MMAMatrixType type, unsigned chip) {
  Type element = type.getElementType();
  int64_t rows = type.getShape()[0], columns = type.getShape()[1];
  if (chip < (element.isF64() ? 80 : 75))
    return false;
  if (type.getOperand() == "COp")
    return element.isF64() ? rows == 8 && columns == 8
                           : !element.isInteger(8) && rows * columns == 256 &&
                                 rows >= 8 && columns >= 8;
  if (type.getOperand() == "BOp")
    std::swap(rows, columns);
  if (element.isF64())
    return rows == 8 && columns == 4;
  // Upstream mistranslates a fragment of one register, as 8 x 16 bytes are.
  if (element.isInteger(8) && rows == 8)
    return false;
  return element.getIntOrFloatBitWidth() < 32 && columns == 16 &&
         llvm::is_contained({8, 16, 32}, rows);
}

/// Whether `op` can work on the fragments of its `types`, whose layout is not
/// documented, and which may hold elements twice or packed.
static bool isNative(Operation *op, ArrayRef<gpu::MMAMatrixType> types) {
  Type element = types[0].getElementType();
  if (isa<gpu::SubgroupMmaComputeOp>(op)) {
    Type sum = types[2].getElementType();
    return element == types[1].getElementType() &&
           (element.isF16()   ? sum.isF16() || sum.isF32()
            : element.isF64() ? sum.isF64()
                              : sum.isInteger(32));
  }
  if (isa<gpu::SubgroupMmaElementwiseOp, gpu::SubgroupMmaConstantMatrixOp>(op))
    return llvm::all_equal(types) && !element.isInteger(8);
  return !isa<gpu::SubgroupMmaExtractThreadLocalOp,
              gpu::SubgroupMmaInsertThreadLocalOp>(op) ||
         types[0].getOperand() == "COp";
}

LogicalResult disc_ral::populateMatrixPatterns(gpu::GPUModuleOp module,
                                               unsigned chip,
                                               LLVMTypeConverter &converter,
                                               RewritePatternSet &patterns) {
  // The matrices of one op are all native, or all emulated.
  SetVector<Type> emulated;
  DenseMap<Type, SetVector<Type>> partners;
  auto visit = [&](Operation *op, TypeRange all) -> LogicalResult {
    SmallVector<gpu::MMAMatrixType> types;
    for (Type type : all)
      if (auto matrix = dyn_cast<gpu::MMAMatrixType>(type))
        types.push_back(matrix);
    for (gpu::MMAMatrixType type : types) {
      int64_t size = ShapedType::getNumElements(type.getShape());
      if (size == 0 || size % kWarpSize != 0)
        return op->emitOpError() << "has a " << type << ", whose elements the "
                                 << kWarpSize << " lanes cannot share equally";
      if (!isNative(type, chip) || !isNative(op, types))
        emulated.insert(type);
      if (isa<gpu::SubgroupMmaComputeOp, gpu::SubgroupMmaElementwiseOp>(op))
        partners[type].insert_range(types);
    }
    return success();
  };
  WalkResult result = module.walk([&](Operation *op) -> WalkResult {
    SmallVector<Type> types(op->getOperandTypes());
    llvm::append_range(types, op->getResultTypes());
    if (auto function = dyn_cast<FunctionOpInterface>(op))
      llvm::append_range(types, function.getArgumentTypes());
    return visit(op, types);
  });
  if (result.wasInterrupted())
    return failure();
  for (size_t i = 0; i < emulated.size(); ++i)
    emulated.insert_range(partners[emulated[i]]);

  auto device = std::make_shared<CudaMatrices>();
  device->emulated.insert_range(emulated);
  populateTensorCorePatterns(module, device->emulated, converter, patterns);
  populateMatrixEmulation(converter, patterns, device);
  return success();
}
