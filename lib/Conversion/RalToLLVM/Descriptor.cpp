//===- Descriptor.cpp - Emits the module's descriptor ---------------------===//

#include "Images.h"
#include "Lowering.h"
#include "Records.h"
#include "disc-ral-c/module.h"
#include "disc-ral/Dialect/Ral/IR/CallNames.h"
#include "mlir/Target/LLVMIR/TypeToLLVM.h"
#include "llvm/IR/LLVMContext.h"

using namespace mlir;
using namespace mlir::disc_ral;

static_assert(DISC_RAL_DYNAMIC == ShapedType::kDynamic);

namespace {
using Binaries = llvm::MapVector<Operation *, SmallVector<BinaryImage>>;

/// Each `emit` method returns the name of a new or shared global that holds an
/// array, or null for an empty one.
class DescriptorEmitter {
public:
  explicit DescriptorEmitter(ModuleLowering &lowering)
      : lowering(lowering), data(lowering.data), loc(lowering.module.getLoc()) {
  }
  LogicalResult emit();

private:
  template <typename Range, typename Fn>
  StringAttr emitArray(StringRef name, const Range &items, Fn createElement);
  template <typename T>
  StringAttr emitIntegers(StringRef name, ArrayRef<T> values);
  StringAttr emitTypes(FunctionType signature);
  StringAttr emitEntries(const DeviceCode &code);
  StringAttr emitImports(const DeviceCode &code);
  StringAttr emitExternals();
  StringAttr emitAssertions(ArrayRef<Attribute> assertions);
  StringAttr emitPrints(ArrayRef<Attribute> prints);
  /// Those of the level with that index, if there is one.
  StringAttr emitKernels(const DeviceCode &code,
                         std::optional<size_t> level = {});
  StringAttr emitLevels();
  StringAttr emitWeights();
  StringAttr emitBinaries(const DeviceCode &code);
  StringAttr emitGlobals(const DeviceCode &code);

  Value createType(Initializer &b, Type type);
  Value createDevice(Initializer &b, const DeviceCode &code);
  Value getString(Initializer &b, StringRef text) {
    return data.getString(b, loc, text);
  }

  ModuleLowering &lowering;
  ModuleData &data;
  Location loc;
  DenseMap<Attribute, StringAttr> shared;
  /// For each device, the images of each container that it launches from.
  DenseMap<const DeviceCode *, Binaries> deviceBinaries;
};
} // namespace

template <typename Range, typename Fn>
StringAttr DescriptorEmitter::emitArray(StringRef name, const Range &items,
                                        Fn createElement) {
  if (items.empty())
    return nullptr;
  Initializer b(loc, lowering.layout);
  SmallVector<Value> elements;
  for (const auto &item : items)
    elements.push_back(createElement(b, item));
  return b.finish(data, "disc_ral_" + name, b.createArray(elements))
      .getSymNameAttr();
}

template <typename T>
StringAttr DescriptorEmitter::emitIntegers(StringRef name, ArrayRef<T> values) {
  if (values.empty())
    return nullptr;
  Type element = IntegerType::get(loc.getContext(), 8 * sizeof(T));
  auto content = DenseElementsAttr::get(
      RankedTensorType::get(values.size(), element), values);
  StringAttr &symbol = shared[content];
  if (!symbol)
    symbol = data.createConstant(
                     loc, "disc_ral_" + name,
                     LLVM::LLVMArrayType::get(element, values.size()), content)
                 .getSymNameAttr();
  return symbol;
}

Value DescriptorEmitter::createType(Initializer &b, Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  SmallVector<int64_t> shape;
  int64_t offset = 0;
  if (memref) {
    SmallVector<int64_t> strides;
    std::tie(strides, offset) = memref.getStridesAndOffset();
    llvm::append_range(shape, memref.getShape());
    llvm::append_range(shape, strides);
  }
  std::string text;
  llvm::raw_string_ostream(text) << type;
  using T = disc_ral_type_t;
  return Record<T>(b)
      .set(&T::element,
           getElementCode(getElementTypeOrSelf(type)).value_or(DISC_RAL_UNUSED))
      .set(&T::rank, memref ? memref.getRank() : DISC_RAL_SCALAR)
      .set(&T::flags, memref && memref.getLayout().isIdentity()
                          ? DISC_RAL_TYPE_CONTIGUOUS
                          : 0)
      .set(&T::offset, offset)
      .set(&T::shape, b.getAddress(emitIntegers<int64_t>("shape", shape)))
      .set(&T::text, getString(b, text))
      .get();
}

StringAttr DescriptorEmitter::emitTypes(FunctionType signature) {
  auto key = TypeAttr::get(signature);
  if (StringAttr symbol = shared.lookup(key))
    return symbol;
  SmallVector<Type> types(signature.getInputs());
  llvm::append_range(types, signature.getResults());
  StringAttr symbol = emitArray("types", types, [&](Initializer &b, Type type) {
    return createType(b, type);
  });
  return shared[key] = symbol;
}

StringAttr DescriptorEmitter::emitEntries(const DeviceCode &code) {
  return emitArray(
      "entries", code.entries, [&](Initializer &b, const EntryRecord &entry) {
        // Without placement, nothing is known but that the host has the input.
        SmallVector<int32_t> access;
        if (entry.access)
          llvm::append_range(access, entry.access.asArrayRef());
        access.resize(entry.signature.getNumInputs(),
                      entry.access ? 0
                                   : DISC_RAL_ACCESS_HOST_READ |
                                         DISC_RAL_ACCESS_HOST_WRITE);
        using T = disc_ral_entry_t;
        return Record<T>(b)
            .set(&T::num_inputs, entry.signature.getNumInputs())
            .set(&T::num_results, entry.signature.getNumResults())
            .set(&T::name, getString(b, entry.name))
            .set(&T::location, data.getLocation(b, entry.loc))
            .set(&T::types, b.getAddress(emitTypes(entry.signature)))
            .set(&T::access,
                 b.getAddress(emitIntegers<int32_t>("access", access)))
            .set(&T::function, b.getAddress(entry.function))
            .get();
      });
}

static Value createImport(Initializer &b, uint32_t index, Value name,
                          Value location, uint32_t flags = 0) {
  using T = disc_ral_import_t;
  return Record<T>(b)
      .set(&T::index, index)
      .set(&T::name, name)
      .set(&T::location, location)
      .set(&T::flags, flags)
      .get();
}

StringAttr DescriptorEmitter::emitImports(const DeviceCode &code) {
  return emitArray("imports", code.imports, [&](Initializer &b, auto import) {
    Value name = data.getName(b, loc, import.first);
    return createImport(b, import.first, name,
                        data.getLocation(b, import.second.firstUse),
                        import.second.flags);
  });
}

StringAttr DescriptorEmitter::emitExternals() {
  return emitArray(
      "externals", lowering.externals, [&](Initializer &b, auto external) {
        Value name = getString(b, external.first);
        return createImport(b, 0, name, data.getLocation(b, external.second));
      });
}

StringAttr DescriptorEmitter::emitAssertions(ArrayRef<Attribute> assertions) {
  return emitArray("assertions", assertions,
                   [&](Initializer &b, Attribute attr) {
                     auto named = cast<NameLoc>(attr);
                     using T = disc_ral_assertion_t;
                     return Record<T>(b)
                         .set(&T::message, getString(b, named.getName()))
                         .set(&T::location, data.getLocation(b, named))
                         .get();
                   });
}

StringAttr DescriptorEmitter::emitPrints(ArrayRef<Attribute> prints) {
  return emitArray("prints", prints, [&](Initializer &b, Attribute attr) {
    auto pair = cast<ArrayAttr>(attr);
    using T = disc_ral_print_t;
    return Record<T>(b)
        .set(&T::format, getString(b, cast<StringAttr>(pair[0])))
        .set(&T::kinds, getString(b, cast<StringAttr>(pair[1])))
        .get();
  });
}

StringAttr DescriptorEmitter::emitKernels(const DeviceCode &code,
                                          std::optional<size_t> level) {
  const Binaries &binaries = deviceBinaries[&code];
  return emitArray(
      "kernels", code.kernels, [&](Initializer &b, const KernelRecord &kernel) {
        KernelOp op = kernel.compiled;
        bool onHost = !code.kind.runsBinaries;
        auto getFunction = [&](ArrayAttr names) {
          return b.getAddress(
              cast<FlatSymbolRefAttr>(names[level ? *level + 1 : 0]).getAttr());
        };
        int32_t anyBlock[3] = {};
        ArrayRef<Attribute> assertions, prints;
        if (op && op.getPrints())
          prints = op.getPrints()->getValue();
        if (op && op.getAssertions())
          assertions = op.getAssertions()->getValue();
        DenseI64ArrayAttr stack = op ? op.getStackAttr() : nullptr;
        using T = disc_ral_kernel_t;
        return Record<T>(b)
            .set(&T::num_parameters, kernel.parameters.size())
            .set(&T::parameters,
                 b.getAddress(emitIntegers("parameters",
                                           kernel.parameters.asArrayRef())))
            .set(&T::name, getString(b, kernel.name))
            .set(&T::location, data.getLocation(b, kernel.loc))
            .set(&T::block, onHost ? *op.getBlock() : ArrayRef(anyBlock))
            .set(&T::binary,
                 onHost ? 0
                        : binaries.find(kernel.container) - binaries.begin())
            .set(&T::symbol,
                 onHost ? b.getAddress(nullptr) : getString(b, kernel.symbol))
            .set(&T::plan,
                 onHost ? getFunction(*op.getPlans()) : b.getAddress(nullptr))
            .set(&T::run,
                 onHost ? getFunction(*op.getRuns()) : b.getAddress(nullptr))
            .set(&T::num_assertions, assertions.size())
            .set(&T::assertions, b.getAddress(emitAssertions(assertions)))
            .set(&T::signature, kernel.signature
                                    ? getString(b, *kernel.signature)
                                    : b.getAddress(nullptr))
            .set(&T::num_prints, prints.size())
            .set(&T::prints, b.getAddress(emitPrints(prints)))
            .set(&T::stack_bytes, stack ? stack[0] : 0)
            .set(&T::frame_bytes, stack ? stack[1] : 0)
            .get();
      });
}

StringAttr DescriptorEmitter::emitBinaries(const DeviceCode &code) {
  const Binaries &binaries = deviceBinaries[&code];
  SmallVector<std::pair<Operation *, BinaryImage>> all;
  for (const auto &[container, images] : binaries)
    for (const BinaryImage &image : images)
      all.emplace_back(container, image);
  Type imageType;
  StringAttr images = emitArray("images", all, [&](Initializer &b, auto &item) {
    const auto &[container, image] = item;
    LLVM::GlobalOp blob =
        data.getBlob(container->getLoc(),
                     SymbolTable::getSymbolName(container).getValue() + "_blob",
                     image.content);
    bool addsNul = image.format == DISC_RAL_IMAGE_PTX &&
                   image.content.getValue().back() != '\0';
    using T = disc_ral_image_t;
    Value record = Record<T>(b)
                       .set(&T::format, image.format)
                       .set(&T::arch, image.arch)
                       .set(&T::arch_suffix, image.archSuffix)
                       .set(&T::data, b.getAddress(blob.getSymNameAttr()))
                       .set(&T::size, image.content.size() + addsNul)
                       .get();
    imageType = record.getType();
    return record;
  });

  int32_t next = 0;
  return emitArray("binaries", binaries, [&](Initializer &b, auto &binary) {
    Value start = b.getAddress(images);
    Value own = LLVM::GEPOp::create(b, start.getType(), imageType, start,
                                    ArrayRef<LLVM::GEPArg>{next});
    next += binary.second.size();
    using T = disc_ral_binary_t;
    return Record<T>(b)
        .set(&T::num_images, binary.second.size())
        .set(&T::images, own)
        .set(&T::name, getString(b, SymbolTable::getSymbolName(binary.first)))
        .get();
  });
}

StringAttr DescriptorEmitter::emitLevels() {
  return emitArray(
      "levels", lowering.target.levels,
      [&](Initializer &b, const TargetRecord &level) {
        size_t index = &level - lowering.target.levels.data();
        using T = disc_ral_level_t;
        return Record<T>(b)
            .set(&T::cpu, getString(b, level.cpu))
            .set(&T::features, getString(b, level.features))
            .set(&T::kernels,
                 b.getAddress(emitKernels(*lowering.findHostDevice(), index)))
            .get();
      });
}

StringAttr DescriptorEmitter::emitWeights() {
  WeightsOp weights = lowering.weightsFile;
  return emitArray("weights", ArrayRef(&weights, weights ? 1 : 0),
                   [&](Initializer &b, WeightsOp file) {
                     using T = disc_ral_weights_t;
                     return Record<T>(b)
                         .set(&T::file, getString(b, file.getFile()))
                         .set(&T::bytes, file.getBytes())
                         .set(&T::digest_low, file.getDigest()[0])
                         .set(&T::digest_high, file.getDigest()[1])
                         .get();
                   });
}

StringAttr DescriptorEmitter::emitGlobals(const DeviceCode &code) {
  llvm::LLVMContext context;
  LLVM::TypeToLLVMIRTranslator translator(context);
  return emitArray("globals", code.globals, [&](Initializer &b, auto placed) {
    WeightRecord place = lowering.weights.lookup(placed.first);
    if (!place.offset) {
      auto global = lowering.symbols.lookup<LLVM::GlobalOp>(placed.first);
      llvm::Type *type = translator.translateType(global.getType());
      place.bytes = lowering.layout.getTypeAllocSize(type);
      place.alignment = global.getAlignment().value_or(
          lowering.layout.getABITypeAlign(type).value());
    }
    using T = disc_ral_global_t;
    return Record<T>(b)
        .set(&T::memory, placed.second == Memory::managed
                             ? DISC_RAL_MEMORY_MANAGED
                             : DISC_RAL_MEMORY_DEVICE)
        .set(&T::bytes, place.bytes)
        .set(&T::alignment, place.alignment)
        .set(&T::initial, b.getAddress(place.offset ? nullptr : placed.first))
        .set(&T::name, getString(b, placed.first))
        .set(&T::weights_offset, place.offset)
        .get();
  });
}

Value DescriptorEmitter::createDevice(Initializer &b, const DeviceCode &code) {
  using T = disc_ral_device_code_t;
  return Record<T>(b)
      .set(&T::device, code.kind.runtimeDevice)
      .set(&T::num_entries, code.entries.size())
      .set(&T::num_imports, code.imports.size())
      .set(&T::num_kernels, code.kernels.size())
      .set(&T::num_binaries, deviceBinaries[&code].size())
      .set(&T::num_globals, code.globals.size())
      .set(&T::entries, b.getAddress(emitEntries(code)))
      .set(&T::imports, b.getAddress(emitImports(code)))
      .set(&T::kernels, b.getAddress(emitKernels(code)))
      .set(&T::binaries, b.getAddress(emitBinaries(code)))
      .set(&T::globals, b.getAddress(emitGlobals(code)))
      .get();
}

LogicalResult DescriptorEmitter::emit() {
  std::string name = lowering.getDescriptorName();
  if (Operation *existing = lowering.symbols.lookup(name))
    return existing->emitError()
           << "the name '" << name
           << "' is the module descriptor's; is the module lowered already?";
  for (const DeviceCode &code : llvm::make_second_range(lowering.devices)) {
    Binaries &binaries = deviceBinaries[&code];
    for (const KernelRecord &kernel : code.kernels) {
      if (!code.kind.runsBinaries || binaries.contains(kernel.container))
        continue;
      FailureOr<SmallVector<BinaryImage>> images = getImages(kernel.container);
      if (failed(images))
        return failure();
      binaries[kernel.container] = std::move(*images);
    }
  }
  StringAttr code = emitArray("devices", lowering.devices,
                              [&](Initializer &b, const auto &device) {
                                return createDevice(b, device.second);
                              });

  Initializer b(loc, lowering.layout);
  using T = disc_ral_module_descriptor_t;
  Value descriptor =
      Record<T>(b)
          .set(&T::magic, DISC_RAL_MODULE_MAGIC)
          .set(&T::abi_version, DISC_RAL_ABI_VERSION)
          .set(&T::flags, lowering.flags)
          .set(&T::num_devices, lowering.devices.size())
          .set(&T::num_externals, lowering.externals.size())
          .set(&T::num_names, data.getNumNames())
          .set(&T::names_bytes, data.getNameTableBytes())
          .set(&T::names, data.getNameTable(b, loc))
          .set(&T::devices, b.getAddress(code))
          .set(&T::externals, b.getAddress(emitExternals()))
          .set(&T::triple, getString(b, lowering.target.base.triple))
          .set(&T::cpu, getString(b, lowering.target.base.cpu))
          .set(&T::features, getString(b, lowering.target.base.features))
          .set(&T::num_levels, lowering.target.levels.size())
          .set(&T::levels, b.getAddress(emitLevels()))
          .set(&T::weights, b.getAddress(emitWeights()))
          .set(&T::register_handlers, b.getAddress(nullptr))
          .get();
  b.finish(data, name, descriptor).setLinkage(LLVM::Linkage::External);
  return success();
}

LogicalResult disc_ral::emitDescriptor(ModuleLowering &lowering) {
  return DescriptorEmitter(lowering).emit();
}
