//===- Constants.cpp - Reads and lays out constants -----------------------===//

#include "Constants.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/Support/Endian.h"

using namespace mlir;
using namespace mlir::disc_ral;

static unsigned getBytes(Type element) {
  return element.isIndex()
             ? 8
             : llvm::divideCeil(element.getIntOrFloatBitWidth(), 8);
}

bool disc_ral::isReadable(ElementsAttr elements) {
  if (!elements.getElementType().isIntOrIndexOrFloat())
    return false;
  auto resource = dyn_cast<DenseResourceElementsAttr>(elements);
  if (!resource)
    return isa<DenseIntOrFPElementsAttr>(elements);
  return int64_t(resource.getData().size()) ==
         elements.getNumElements() * getBytes(elements.getElementType());
}

TypedAttr disc_ral::getElement(ElementsAttr elements, int64_t position) {
  if (auto dense = dyn_cast<DenseElementsAttr>(elements))
    return cast<TypedAttr>(dense.getValues<Attribute>()[position]);
  Type type = elements.getElementType();
  unsigned bytes = getBytes(type);
  APInt bits(8 * bytes, 0);
  llvm::LoadIntFromMemory(
      bits,
      reinterpret_cast<const uint8_t *>(
          cast<DenseResourceElementsAttr>(elements).getData().data()) +
          position * bytes,
      bytes);
  if (!type.isIndex())
    bits = bits.trunc(type.getIntOrFloatBitWidth());
  if (auto real = dyn_cast<FloatType>(type))
    return FloatAttr::get(type, APFloat(real.getFloatSemantics(), bits));
  return IntegerAttr::get(type, bits);
}

TypedAttr disc_ral::getSplat(Graph &graph, const Node &node) {
  const Node &base = *node.view.base;
  if (base.constant)
    return base.constant.getNumElements() > 0 && base.constant.isSplat()
               ? getElement(base.constant, 0)
               : nullptr;
  if (base.kind != Node::Map)
    return nullptr;
  Operation *op = base.getOp();
  Value value;
  if (isa<tensor::SplatOp>(op)) {
    value = op->getOperand(0);
  } else if (auto generic = dyn_cast<linalg::GenericOp>(op);
             generic && op->getNumResults() == 1) {
    value = generic.getBody()->back().getOperand(0);
    if (auto argument = dyn_cast<BlockArgument>(value);
        argument && argument.getOwner() == generic.getBody())
      value = generic.getMatchingOpOperand(argument)->get();
  }
  TypedAttr splat;
  return value && !isa<TensorType>(value.getType()) &&
                 matchPattern(value, m_Constant(&splat))
             ? splat
             : nullptr;
}

bool disc_ral::isZero(Attribute value) {
  return value && (matchPattern(value, m_AnyZeroFloat()) ||
                   matchPattern(value, m_Zero()));
}

ElementsAttr disc_ral::createVector(Type element, ArrayRef<double> values) {
  auto type = RankedTensorType::get(values.size(), element);
  if (element.isF64())
    return DenseElementsAttr::get(type, values);
  if (element.isF32())
    return DenseElementsAttr::get(type,
                                  ArrayRef(llvm::to_vector_of<float>(values)));
  return DenseElementsAttr::get(
      type, llvm::map_to_vector(values, [&](double value) -> Attribute {
        return FloatAttr::get(element, value);
      }));
}

ElementsAttr disc_ral::flatten(ElementsAttr elements) {
  auto type = RankedTensorType::get(elements.getNumElements(),
                                    elements.getElementType());
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(elements))
    return DenseResourceElementsAttr::get(type, resource.getRawHandle());
  return cast<DenseElementsAttr>(elements).reshape(type);
}

/// A splat has just one element here.
static ArrayRef<char> getData(ElementsAttr elements) {
  auto dense = dyn_cast<DenseElementsAttr>(elements);
  return dense ? dense.getRawData()
               : cast<DenseResourceElementsAttr>(elements).getData();
}

template <typename T, typename Widen = llvm::identity>
static Magnitudes scanMagnitudes(ArrayRef<char> data, Widen widen = {}) {
  Magnitudes found;
  for (size_t i = 0; i < data.size(); i += sizeof(T)) {
    double value = std::abs(widen(
        llvm::support::endian::read<T>(&data[i], llvm::endianness::native)));
    found.areFinite &= std::isfinite(value);
    if (value == 0 || !std::isfinite(value))
      continue;
    found.least = std::min(found.least, value);
    found.greatest = std::max(found.greatest, value);
  }
  return found;
}

Magnitudes disc_ral::findMagnitudes(ElementsAttr elements) {
  auto type = cast<FloatType>(elements.getElementType());
  if (type.getWidth() == 16) {
    std::vector<double> values;
    for (uint64_t bits = 0; bits <= UINT16_MAX; ++bits)
      values.push_back(
          APFloat(type.getFloatSemantics(), APInt(16, bits)).convertToDouble());
    return scanMagnitudes<uint16_t>(
        getData(elements), [&](uint16_t bits) { return values[bits]; });
  }
  return type.isF32() ? scanMagnitudes<float>(getData(elements))
                      : scanMagnitudes<double>(getData(elements));
}

/// The offset of each point of `steps`, with the last step running fastest.
static std::vector<int64_t> listOffsets(ArrayRef<Step> steps) {
  std::vector<int64_t> offsets{0};
  for (Step step : steps) {
    std::vector<int64_t> longer;
    for (int64_t offset : offsets)
      for (int64_t i = 0; i < step.size; ++i)
        longer.push_back(offset + i * step.stride);
    offsets = std::move(longer);
  }
  return offsets;
}

template <typename T>
static ElementsAttr pack(const Packing &packing, ElementsAttr weights) {
  const char *from = getData(weights).data();
  int64_t spread = getData(weights).size() == sizeof(T) ? 0 : sizeof(T);
  std::vector<int64_t> outer = listOffsets(packing.outer);
  std::vector<int64_t> inner = listOffsets(packing.inner);
  auto [columns, stride] = packing.columns;
  int64_t count =
      outer.size() * inner.size() * llvm::alignTo(columns, packing.width);

  AsmResourceBlob blob = HeapAsmResourceBlob::allocate(count * sizeof(T), 64);
  T *to = reinterpret_cast<T *>(blob.getMutableData().data());
  for (int64_t start : outer) {
    for (int64_t first = 0; first < columns; first += packing.width) {
      for (int64_t row : inner) {
        for (int64_t i = first; i < first + packing.width; ++i, ++to) {
          *to = 0;
          if (i >= columns)
            continue;
          std::memcpy(
              to, from + (packing.offset + start + row + i * stride) * spread,
              sizeof(T));
          if (!packing.scales.empty())
            *to *= packing.scales[i];
        }
      }
    }
  }
  return DenseResourceElementsAttr::get(
      RankedTensorType::get(count, weights.getElementType()), "packed",
      std::move(blob));
}

ElementsAttr Packing::apply(ElementsAttr weights) const {
  switch (getBytes(weights.getElementType())) {
  case 1:
    return pack<uint8_t>(*this, weights);
  case 2:
    return pack<uint16_t>(*this, weights);
  case 4:
    return scales.empty() ? pack<uint32_t>(*this, weights)
                          : pack<float>(*this, weights);
  default:
    return scales.empty() ? pack<uint64_t>(*this, weights)
                          : pack<double>(*this, weights);
  }
}
