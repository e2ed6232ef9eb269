//===- ExtractWeights.cpp - Large constants, in a file of their own -------===//

#include "disc-ral/Dialect/Ral/Transforms/Passes.h"
#include "disc-ral/Dialect/Ral/Transforms/Weights.h"
#include "disc-ral/Support/Programs.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/xxhash.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_EXTRACTWEIGHTSPASS
#include "disc-ral/Dialect/Ral/Transforms/Passes.h.inc"
} // namespace mlir::disc_ral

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

LogicalResult WeightsFile::collect(ModuleOp module, StringRef name) {
  // A function without a context cannot reach the file.
  DenseSet<StringRef> embedded;
  for (auto function : module.getOps<FunctionOpInterface>())
    if (!getContextArgument(function))
      function.walk(
          [&](memref::GetGlobalOp get) { embedded.insert(get.getName()); });

  SmallVector<Attribute> globals;
  SmallVector<int64_t> starts, sizes;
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
    globals.push_back(FlatSymbolRefAttr::get(global.getSymNameAttr()));
    starts.push_back(offset);
    sizes.push_back(size);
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
  auto builder = OpBuilder::atBlockEnd(module.getBody());
  WeightsOp::create(builder, module.getLoc(), name,
                    builder.getArrayAttr(globals), starts, sizes, bytes,
                    ArrayRef<int64_t>{int64_t(digest[0]), int64_t(digest[1])});
  return success();
}

WeightsFile WeightsFile::read(ModuleOp module) {
  WeightsFile file;
  for (auto op : module.getOps<WeightsOp>()) {
    SymbolTable symbols(module);
    file.bytes = op.getBytes();
    llvm::copy(op.getDigest(), file.digest);
    for (auto [name, offset, size] :
         llvm::zip_equal(op.getGlobals().getAsValueRange<FlatSymbolRefAttr>(),
                         op.getOffsets(), op.getSizes()))
      // One that shares an earlier constant's place is there already.
      if (file.empty() || uint64_t(offset) > file.constants.back().offset)
        file.constants.push_back(
            {symbols.lookup<memref::GlobalOp>(name).getConstantInitValue(),
             uint64_t(offset), uint64_t(size)});
  }
  return file;
}

static std::string getHeader(uint64_t bytes, ArrayRef<uint64_t> digest) {
  static_assert(sizeof(disc_ral_weights_header_t) == 8 + 4 * sizeof(uint64_t));
  std::string header = DISC_RAL_WEIGHTS_MAGIC;
  llvm::raw_string_ostream stream(header);
  for (uint64_t word :
       {uint64_t(DISC_RAL_WEIGHTS_VERSION), bytes, digest[0], digest[1]})
    llvm::support::endian::write(stream, word, llvm::endianness::little);
  return header;
}

LogicalResult WeightsFile::open(Location loc, StringRef path, uint64_t size,
                                std::array<uint64_t, 2> expected) {
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false);
  if (!file)
    return emitError(loc) << "cannot read '" << path
                          << "', the weights that the module was lowered with: "
                          << file.getError().message();
  StringRef content = (*file)->getBuffer();
  if (content.size() != size || !content.starts_with(getHeader(size, expected)))
    return emitError(loc)
           << "'" << path
           << "' does not hold the weights that the module was lowered with";
  opened = std::move(*file);
  return success();
}

LogicalResult WeightsFile::write(Location loc, StringRef path) const {
  if (opened)
    return writeFile(loc, path, opened->getBuffer());
  return writeFile(loc, path, [&](llvm::raw_fd_ostream &stream) {
    stream << getHeader(bytes, digest);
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

namespace {
struct ExtractWeightsPass
    : disc_ral::impl::ExtractWeightsPassBase<ExtractWeightsPass> {
  using Base::Base;
  void runOnOperation() override {
    if (failed(extract(getOperation())))
      signalPassFailure();
  }

  LogicalResult extract(ModuleOp module) {
    if (file.empty() || StringRef(file).contains('/'))
      return emitError(module.getLoc())
             << "the weights need a 'file' that is a plain name, but got '"
             << file << "'";
    for (auto old : llvm::make_early_inc_range(module.getOps<WeightsOp>()))
      old.erase();
    WeightsFile weights;
    if (failed(weights.collect(module, file)))
      return failure();
    if (weights.empty() || folder.empty())
      return success();
    // A running program may have mapped the file that is there.
    TemporaryFolder scratch;
    if (failed(scratch.create(module.getLoc(), folder)) ||
        failed(weights.write(module.getLoc(), scratch / file)))
      return failure();
    std::string path = folder + "/" + file;
    if (std::error_code error = llvm::sys::fs::rename(scratch / file, path))
      return emitError(module.getLoc())
             << "cannot write '" << path << "': " << error.message();
    return success();
  }
};
} // namespace
