//===- CheckBounds.cpp - Keeps accesses within their views and buffers ----===//

#include "CheckBuilder.h"
#include "Checks.h"
#include "disc-ral/Support/MemorySpaces.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace mlir::disc_ral;
using Comparison = arith::CmpIPredicate;

static Value getParent(Value memref) {
  Operation *op = memref.getDefiningOp();
  if (auto view = dyn_cast_or_null<ViewLikeOpInterface>(op))
    return view.getViewSource();
  return isa_and_present<memref::TransposeOp>(op) ? op->getOperand(0) : nullptr;
}

Value disc_ral::findRoot(Value memref) {
  Value root = memref;
  for (Value view = memref; view; view = getParent(view))
    if (isa<MemRefType>(view.getType()))
      root = view;
  return root;
}

SmallVector<int64_t> disc_ral::findBufferBytes(gpu::LaunchFuncOp launch) {
  auto find = [](Value view) -> int64_t {
    // The size counts from the aligned pointer, which only memref.view moves.
    while (!view.getDefiningOp<memref::ViewOp>() && getParent(view))
      view = getParent(view);
    if (!isa_and_present<memref::AllocaOp, memref::GetGlobalOp>(
            view.getDefiningOp()))
      return -1;
    auto type = cast<MemRefType>(view.getType());
    if (!type.hasStaticShape() || !type.getLayout().isIdentity() ||
        !type.getElementType().isIntOrIndexOrFloat())
      return -1;
    return type.getNumElements() *
           llvm::PowerOf2Ceil(DataLayout().getTypeSize(type.getElementType()));
  };
  return llvm::map_to_vector(launch.getKernelOperands(), find);
}

/// An empty global stands for dynamic shared memory, whatever its shape says.
static bool isUnsized(Value memref) {
  auto type = cast<MemRefType>(memref.getType());
  return isWorkgroupMemory(type) && type.hasStaticShape() &&
         type.getNumElements() == 0 && memref == findRoot(memref);
}

std::optional<unsigned> CheckBuilder::findOperand(Value root) const {
  auto argument = dyn_cast<BlockArgument>(root);
  if (!isKernel || !argument || argument.getOwner()->getParentOp() != function)
    return std::nullopt;
  return argument.getArgNumber() - kNumIds;
}

Value CheckBuilder::getAlignedAddress(Value memref) {
  // A view's shift is added as an integer. LLVM 22's InstCombine breaks the IR
  // when it subtracts vectors of pointers that are offsets from one base.
  for (Value view = memref; view; view = getParent(view))
    if (auto shifted = view.getDefiningOp<memref::ViewOp>())
      return plus(getAlignedAddress(shifted.getSource()),
                  shifted.getByteShift());
  Value pointer = MemRefDescriptor(toLLVM(memref)).alignedPtr(*this, getLoc());
  return toIndex(LLVM::PtrToIntOp::create(*this, getI64Type(), pointer));
}

CheckBuilder::Range CheckBuilder::getRange(const MemoryAccess &access) {
  auto metadata =
      memref::ExtractStridedMetadataOp::create(*this, access.memref);
  Value position = metadata.getOffset();
  for (auto [at, stride] :
       llvm::zip_equal(access.indices, metadata.getStrides()))
    position = plus(position, times(at, stride));
  if (access.distance)
    position = plus(position, access.distance);
  int64_t bytes = getElementBytes(access.memref);
  Value begin =
      plus(getAlignedAddress(access.memref), times(position, index(bytes)));
  return {begin, plus(begin, index(access.count * bytes))};
}

CheckBuilder::Range CheckBuilder::getExtent(Value memref) {
  if (isUnsized(memref)) {
    Value begin = getAlignedAddress(memref);
    return {begin, plus(begin, toIndex(loadLaunchField(
                                   *this, launch, LaunchField::DynamicBytes)))};
  }
  auto metadata = memref::ExtractStridedMetadataOp::create(*this, memref);
  Value none = index(0), low = metadata.getOffset(), high = plus(low, index(1));
  Value isEmpty = arith::ConstantIntOp::create(*this, 0, 1);
  for (auto [size, stride] :
       llvm::zip_equal(metadata.getSizes(), metadata.getStrides())) {
    Value reach = times(plus(size, index(-1)), stride);
    low = plus(low, arith::MinSIOp::create(*this, reach, none));
    high = plus(high, arith::MaxSIOp::create(*this, reach, none));
    isEmpty = arith::OrIOp::create(
        *this, isEmpty,
        arith::CmpIOp::create(*this, Comparison::sle, size, none));
  }
  high = arith::SelectOp::create(*this, isEmpty, low, high);
  Value base = getAlignedAddress(memref),
        bytes = index(getElementBytes(memref));
  return {plus(base, times(low, bytes)), plus(base, times(high, bytes))};
}

CheckBuilder::Range CheckBuilder::getBuffer(Value root) {
  std::optional<unsigned> operand = findOperand(root);
  if (!operand)
    return getExtent(root);
  if (int64_t bytes = context.bufferBytes[*operand]; bytes >= 0) {
    Value begin = getAlignedAddress(root);
    return {begin, plus(begin, index(bytes))};
  }

  // The host passes a memref as its descriptor's fields.
  int64_t parameter = 0;
  for (Type type : function.getArgumentTypes().slice(kNumIds, *operand)) {
    auto memref = dyn_cast<MemRefType>(type);
    parameter += memref ? 3 + 2 * memref.getRank() : 1;
  }
  Value bounds = offset(loadField(ChecksField::Bounds),
                        parameter * int64_t{sizeof(disc_ral_bounds_t)});
  auto load = [&](int64_t field) {
    return toIndex(
        LLVM::LoadOp::create(*this, getI64Type(), offset(bounds, field)));
  };
  Range known{load(offsetof(disc_ral_bounds_t, begin)),
              load(offsetof(disc_ral_bounds_t, end))};
  Range own = getExtent(root);
  Value isKnown =
      arith::CmpIOp::create(*this, Comparison::ne, known.end, index(-1));
  return {arith::SelectOp::create(*this, isKnown, known.begin, own.begin),
          arith::SelectOp::create(*this, isKnown, known.end, own.end)};
}

void CheckBuilder::requireWithin(Range inner, Range outer, const Twine &what) {
  Value first = arith::SubIOp::create(*this, inner.begin, outer.begin);
  Value end = arith::SubIOp::create(*this, inner.end, outer.begin);
  Value size = arith::SubIOp::create(*this, outer.end, outer.begin);
  require(arith::AndIOp::create(
              *this, arith::CmpIOp::create(*this, Comparison::ult, first, size),
              arith::CmpIOp::create(*this, Comparison::ule, end, size)),
          what + ": bytes [%lld, %lld) of %lld", {first, end, size});
}

/// The indices in the parent of `view` of its element at `indices`.
static Values mapToParent(CheckBuilder &b, memref::SubViewOp view,
                          ValueRange indices) {
  Values mapped =
      getValueOrCreateConstantIndexOp(b, b.getLoc(), view.getMixedOffsets());
  Values strides =
      getValueOrCreateConstantIndexOp(b, b.getLoc(), view.getMixedStrides());
  llvm::SmallBitVector dropped = view.getDroppedDims();
  for (auto [axis, at] : llvm::enumerate(mapped)) {
    if (dropped[axis])
      continue;
    at = b.plus(at, b.times(indices.front(), strides[axis]));
    indices = indices.drop_front();
  }
  return mapped;
}

Value CheckBuilder::checkIndices(const MemoryAccess &access, StringRef what) {
  Values first = access.indices, last = first;
  if (!last.empty())
    last.back() = plus(last.back(), index(access.count - 1));
  std::string subject =
      access.count == 1 ? "index "
                        : std::to_string(access.count) + " elements at index ";
  Value view = access.memref, child;
  while (!isUnsized(view)) {
    Values sizes = getValueOrCreateConstantIndexOp(
        *this, getLoc(), memref::getMixedSizes(*this, getLoc(), view));
    Value inside = arith::ConstantIntOp::create(*this, 1, 1);
    for (ValueRange corner : {ValueRange(first), ValueRange(last)})
      for (auto [at, size] : llvm::zip_equal(corner, sizes))
        inside = createOrFold<arith::AndIOp>(
            inside, createOrFold<arith::CmpIOp>(Comparison::ult, at, size));

    std::string list =
        "[" + llvm::join(SmallVector<StringRef>(sizes.size(), "%lld"), ", ") +
        "]";
    Values values;
    if (child) {
      std::string where = formatLocation(child.getLoc());
      values.push_back(context.strings.get(
          *this, where.empty() ? "its view" : "the view at " + where));
    }
    llvm::append_range(values, first);
    llvm::append_range(values, sizes);
    require(inside,
            what + (child ? ": %s runs past its parent: " : ": ") + subject +
                list + (access.count == 1 ? " is outside" : " do not fit") +
                " shape " + list,
            values);

    Operation *op = view.getDefiningOp();
    if (auto subview = dyn_cast_or_null<memref::SubViewOp>(op)) {
      first = mapToParent(*this, subview, first);
      last = access.count == 1 ? first : mapToParent(*this, subview, last);
    } else if (!isa_and_present<memref::CastOp, memref::MemorySpaceCastOp,
                                memref::AssumeAlignmentOp>(op) ||
               !isa<MemRefType>(getParent(view).getType())) {
      break;
    }
    child = std::exchange(view, getParent(view));
  }
  return view;
}

void CheckBuilder::checkBounds(const MemoryAccess &access) {
  std::string what = std::string("out-of-bounds ") +
                     std::array{"load", "store", "atomic"}[access.kind];
  Value root = findRoot(access.memref), checked = access.memref;
  // Such an access has no index of its own.
  if (access.distance || (access.indices.empty() && access.count != 1))
    requireWithin(getRange(access), getExtent(access.memref),
                  what + " past the memref");
  else
    checked = checkIndices(access, what);
  if (checked != root || findOperand(root) || isUnsized(root))
    requireWithin(getRange(access), getBuffer(root),
                  what + ": the view runs past its buffer");
}

void CheckBuilder::checkWholeView(Value memref) {
  Value root = findRoot(memref);
  if (memref == root && !findOperand(root))
    return;
  Range own = getExtent(memref);
  ifThen(arith::CmpIOp::create(*this, Comparison::ne, own.begin, own.end), [&] {
    requireWithin(own, getBuffer(root),
                  "out-of-bounds view: an operand runs past its buffer");
  });
}
