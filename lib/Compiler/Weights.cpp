//===- Weights.cpp - Large constants, in a file of their own --------------===//

#include "Weights.h"

#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "disc-ral/Support/Programs.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// Smaller constants stay in the object, where LLVM can fold loads from them.
static constexpr uint64_t kMinBytes = 64 * 1024;
/// A cache line, and the widest vector.
static constexpr uint64_t kMinAlignment = 64;
/// That of a mapping, on every target.
static constexpr uint64_t kMaxAlignment = 4096;

/// Zero for a type that an attribute does not store as memory does.
static uint64_t getElementBytes(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return complex.getElementType().isInteger(1)
               ? 0
               : 2 * getElementBytes(complex.getElementType());
  unsigned bits = type.isIndex()        ? 64
                  : type.isIntOrFloat() ? type.getIntOrFloatBitWidth()
                                        : 0;
  return bits == 1 ? 1 : llvm::isPowerOf2_32(bits) ? bits / 8 : 0;
}

/// Fills `out` with the bytes of `value` from `start`, which is an element's.
static void copyBytes(ElementsAttr value, uint64_t start,
                      MutableArrayRef<uint8_t> out) {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(value)) {
    llvm::copy(resource.getData().slice(start, out.size()), out.begin());
    return;
  }
  auto dense = cast<DenseElementsAttr>(value);
  ArrayRef<char> raw = dense.getRawData();
  if (dense.getElementType().isInteger(1)) {
    std::copy_n(dense.value_begin<bool>() + start, out.size(), out.begin());
  } else if (!dense.isSplat()) {
    llvm::copy(raw.slice(start, out.size()), out.begin());
  } else {
    llvm::copy(raw, out.begin());
    for (size_t done = raw.size(); done < out.size(); done *= 2)
      llvm::copy(out.take_front(std::min(done, out.size() - done)),
                 out.begin() + done);
  }
}

void WeightsFile::forEachChunk(
    function_ref<void(ArrayRef<uint8_t>, bool)> visit) const {
  std::vector<uint8_t> chunk;
  ArrayRef<Constant> rest = constants;
  for (uint64_t begin = DISC_RAL_WEIGHTS_HEADER_BYTES; begin < bytes;
       begin += chunk.size()) {
    chunk.assign(
        std::min<uint64_t>(DISC_RAL_WEIGHTS_CHUNK_BYTES, bytes - begin), 0);
    uint64_t end = begin + chunk.size();
    rest = rest.drop_while(
        [&](const Constant &c) { return c.offset + c.bytes <= begin; });
    for (const Constant &c :
         rest.take_while([&](const Constant &c) { return c.offset < end; })) {
      uint64_t from = std::max(begin, c.offset),
               to = std::min(end, c.offset + c.bytes);
      copyBytes(c.value, from - c.offset,
                MutableArrayRef(chunk).slice(from - begin, to - from));
    }
    visit(chunk, chunk[0] == 0 &&
                     std::equal(chunk.begin() + 1, chunk.end(), chunk.begin()));
  }
}

LogicalResult WeightsFile::collect(ModuleOp module, StringRef bundle) {
  // A function without a context cannot reach the file.
  DenseSet<StringRef> embedded;
  for (auto function : module.getOps<FunctionOpInterface>())
    if (!getContextArgument(function))
      function.walk(
          [&](memref::GetGlobalOp get) { embedded.insert(get.getName()); });

  Builder builder(module);
  DenseMap<std::pair<Attribute, uint64_t>, uint64_t> offsets;
  for (auto global : module.getOps<memref::GlobalOp>()) {
    auto value = dyn_cast_or_null<ElementsAttr>(global.getInitialValueAttr());
    if (!global.getConstant() ||
        !isa_and_present<DenseElementsAttr, DenseResourceElementsAttr>(value) ||
        !global.getType().getLayout().isIdentity() ||
        embedded.contains(global.getName()))
      continue;
    uint64_t size = llvm::SaturatingMultiply<uint64_t>(
        getElementBytes(value.getElementType()), value.getNumElements());
    uint64_t alignment =
        std::max(kMinAlignment, global.getAlignment().value_or(0));
    if (size < kMinBytes || alignment > kMaxAlignment)
      continue;
    if (size >> 40)
      return global.emitOpError("is over the limit of 1 TiB for a constant");
    if (auto resource = dyn_cast<DenseResourceElementsAttr>(value);
        resource && resource.getData().size() != size)
      return global.emitOpError()
             << "needs " << size << " bytes, but its resource '"
             << resource.getRawHandle().getKey() << "' has "
             << resource.getData().size();

    uint64_t &offset = offsets[{value, alignment}];
    if (!offset) {
      offset = llvm::alignTo(bytes, alignment);
      bytes = offset + size;
      constants.push_back({value, offset, size});
    }
    global->setAttr(kWeightAttr, builder.getDenseI64ArrayAttr(
                                     {int64_t(offset), int64_t(size)}));
  }
  if (empty())
    return success();

  SmallVector<llvm::support::ulittle64_t> hashes;
  forEachChunk([&](ArrayRef<uint8_t> chunk, bool) {
    llvm::XXH128_hash_t hash = llvm::xxh3_128bits(chunk);
    hashes.emplace_back(hash.low64);
    hashes.emplace_back(hash.high64);
  });
  llvm::XXH128_hash_t hash =
      llvm::xxh3_128bits({reinterpret_cast<const uint8_t *>(hashes.data()),
                          hashes.size_in_bytes()});
  digest[0] = hash.low64;
  digest[1] = hash.high64;
  module->setAttr(
      kWeightsAttr,
      builder.getDictionaryAttr(
          {builder.getNamedAttr("file", builder.getStringAttr(getName(bundle))),
           builder.getNamedAttr(
               "header",
               builder.getDenseI64ArrayAttr({int64_t(bytes), int64_t(digest[0]),
                                             int64_t(digest[1])}))}));
  return success();
}

LogicalResult WeightsFile::write(Location loc, StringRef path) const {
  static_assert(sizeof(disc_ral_weights_header_t) == 8 + 4 * sizeof(uint64_t));
  return writeFile(loc, path, [&](llvm::raw_fd_ostream &stream) {
    stream << DISC_RAL_WEIGHTS_MAGIC;
    for (uint64_t word :
         {uint64_t(DISC_RAL_WEIGHTS_VERSION), bytes, digest[0], digest[1]})
      llvm::support::endian::write(stream, word, llvm::endianness::little);
    stream.write_zeros(DISC_RAL_WEIGHTS_HEADER_BYTES - stream.tell());
    forEachChunk([&](ArrayRef<uint8_t> chunk, bool isZero) {
      // A hole takes no room on the disk, but cannot end a file.
      if (isZero && stream.tell() + chunk.size() < bytes && !stream.has_error())
        stream.seek(stream.tell() + chunk.size());
      else if (!stream.has_error())
        stream << llvm::toStringRef(chunk);
    });
  });
}
