//===- Descriptor.cpp - Emits the module's descriptor ---------------------===//

#include "Lowering.h"
#include "Records.h"
#include "disc-ral-c/module.h"
#include "disc-ral/Dialect/Ral/IR/CallNames.h"
#include "disc-ral/Dialect/Ral/IR/Names.h"
#include "mlir/Target/LLVMIR/TypeToLLVM.h"
#include "llvm/IR/LLVMContext.h"

using namespace mlir;
using namespace mlir::disc_ral;

static_assert(DISC_RAL_DYNAMIC == ShapedType::kDynamic);

namespace {
/// Each `emit` method returns the address of a new or shared array, or null for
/// an empty one.
class DescriptorEmitter {
public:
  explicit DescriptorEmitter(ModuleLowering &lowering)
      : lowering(lowering), data(lowering.data), table(data, lowering.layout),
        strings(data.getStringTable().getSymNameAttr()),
        names(data.getNameTable().getSymNameAttr()) {}
  LogicalResult emit();

private:
  template <typename Range, typename Fn>
  RecordPointer emitArray(const Range &items, Fn addElement);
  RecordPointer emitTypes(const EntryRecord &entry);
  RecordPointer emitEntries(const DeviceCode &code);
  RecordPointer emitImports(const DeviceCode &code);
  RecordPointer emitExternals();
  RecordPointer emitAssertions(ArrayRef<Attribute> assertions);
  RecordPointer emitPrints(ArrayRef<Attribute> prints);
  /// Those of the level with that index, if there is one.
  RecordPointer emitKernels(const DeviceCode &code,
                            std::optional<size_t> level = {});
  RecordPointer emitLevels();
  RecordPointer emitWeights();
  RecordPointer emitBinaries(const DeviceCode &code);
  RecordPointer emitGlobals(const DeviceCode &code);

  void addType(RecordBytes &b, Type type, StringAttr name);
  void addDevice(RecordBytes &b, const DeviceCode &code);
  RecordPointer getString(StringRef text) {
    return table.getData(strings, data.getStringOffset(text));
  }
  RecordPointer getLocation(Location loc) {
    std::optional<size_t> offset = data.getLocationOffset(loc);
    return offset ? table.getData(strings, *offset) : std::nullopt;
  }

  ModuleLowering &lowering;
  ModuleData &data;
  RecordTable table;
  StringAttr strings, names;
  DenseMap<std::pair<Type, Attribute>, RecordPointer> signatures;
};
} // namespace

template <typename Range, typename Fn>
RecordPointer DescriptorEmitter::emitArray(const Range &items, Fn addElement) {
  RecordBytes array(lowering.layout);
  for (const auto &item : items)
    addElement(array, item);
  return table.add(array);
}

void DescriptorEmitter::addType(RecordBytes &b, Type type, StringAttr name) {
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
  Record<T>(b)
      .set(&T::element,
           getElementCode(getElementTypeOrSelf(type)).value_or(DISC_RAL_UNUSED))
      .set(&T::rank, memref ? memref.getRank() : DISC_RAL_SCALAR)
      .set(&T::flags, memref && memref.getLayout().isIdentity()
                          ? DISC_RAL_TYPE_CONTIGUOUS
                          : 0)
      .set(&T::offset, offset)
      .set(&T::shape, table.getIntegers<int64_t>(shape))
      .set(&T::text, getString(text))
      .set(&T::name, name ? getString(name) : std::nullopt)
      .finish();
}

RecordPointer DescriptorEmitter::emitTypes(const EntryRecord &entry) {
  auto [found, added] =
      signatures.try_emplace({entry.signature, entry.valueNames});
  if (!added)
    return found->second;
  RecordBytes array(lowering.layout);
  for (auto [index, type] : llvm::enumerate(entry.signature.getInputs()))
    addType(array, type, getInputName(entry.valueNames, index));
  for (auto [index, type] : llvm::enumerate(entry.signature.getResults()))
    addType(array, type, getResultName(entry.valueNames, index));
  return found->second = table.add(array);
}

RecordPointer DescriptorEmitter::emitEntries(const DeviceCode &code) {
  return emitArray(code.entries, [&](RecordBytes &b, const EntryRecord &entry) {
    // Without placement, nothing is known but that the host has the input.
    SmallVector<int32_t> access;
    if (entry.access)
      llvm::append_range(access, entry.access.asArrayRef());
    access.resize(entry.signature.getNumInputs(),
                  entry.access
                      ? 0
                      : DISC_RAL_ACCESS_HOST_READ | DISC_RAL_ACCESS_HOST_WRITE);
    using T = disc_ral_entry_t;
    Record<T>(b)
        .set(&T::num_inputs, entry.signature.getNumInputs())
        .set(&T::num_results, entry.signature.getNumResults())
        .set(&T::name, getString(entry.name))
        .set(&T::location, getLocation(entry.loc))
        .set(&T::types, emitTypes(entry))
        .set(&T::access, table.getIntegers<int32_t>(access))
        .set(&T::function, table.getFunction(entry.function))
        .set(&T::body, table.getFunction(entry.body))
        .finish();
  });
}

static void addImport(RecordBytes &b, uint32_t index, RecordPointer name,
                      RecordPointer location, uint32_t flags = 0) {
  using T = disc_ral_import_t;
  Record<T>(b)
      .set(&T::index, index)
      .set(&T::name, name)
      .set(&T::location, location)
      .set(&T::flags, flags)
      .finish();
}

RecordPointer DescriptorEmitter::emitImports(const DeviceCode &code) {
  return emitArray(code.imports, [&](RecordBytes &b, auto import) {
    RecordPointer name = table.getData(names, data.getNameOffset(import.first));
    addImport(b, import.first, name, getLocation(import.second.firstUse),
              import.second.flags);
  });
}

RecordPointer DescriptorEmitter::emitExternals() {
  return emitArray(lowering.externals, [&](RecordBytes &b, auto external) {
    RecordPointer name = getString(external.first);
    addImport(b, 0, name, getLocation(external.second));
  });
}

RecordPointer
DescriptorEmitter::emitAssertions(ArrayRef<Attribute> assertions) {
  return emitArray(assertions, [&](RecordBytes &b, Attribute attr) {
    auto named = cast<NameLoc>(attr);
    using T = disc_ral_assertion_t;
    Record<T>(b)
        .set(&T::message, getString(named.getName()))
        .set(&T::location, getLocation(named))
        .finish();
  });
}

RecordPointer DescriptorEmitter::emitPrints(ArrayRef<Attribute> prints) {
  return emitArray(prints, [&](RecordBytes &b, Attribute attr) {
    auto pair = cast<ArrayAttr>(attr);
    using T = disc_ral_print_t;
    Record<T>(b)
        .set(&T::format, getString(cast<StringAttr>(pair[0])))
        .set(&T::kinds, getString(cast<StringAttr>(pair[1])))
        .finish();
  });
}

RecordPointer DescriptorEmitter::emitKernels(const DeviceCode &code,
                                             std::optional<size_t> level) {
  const auto &binaries = code.binaries;
  return emitArray(code.kernels, [&](RecordBytes &b,
                                     const KernelRecord &kernel) {
    KernelOp op = kernel.compiled;
    bool onHost = !code.kind.runsBinaries;
    auto getFunction = [&](ArrayAttr names) {
      return table.getFunction(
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
    Record<T>(b)
        .set(&T::num_parameters, kernel.parameters.size())
        .set(&T::parameters, table.getIntegers(kernel.parameters.asArrayRef()))
        .set(&T::name, getString(kernel.name))
        .set(&T::location, getLocation(kernel.loc))
        .set(&T::block, onHost ? *op.getBlock() : ArrayRef(anyBlock))
        .set(&T::binary,
             onHost ? 0 : binaries.find(kernel.container) - binaries.begin())
        .set(&T::symbol, onHost ? std::nullopt : getString(kernel.symbol))
        .set(&T::plan, onHost ? getFunction(*op.getPlans()) : std::nullopt)
        .set(&T::run, onHost ? getFunction(*op.getRuns()) : std::nullopt)
        .set(&T::num_assertions, assertions.size())
        .set(&T::assertions, emitAssertions(assertions))
        .set(&T::signature,
             kernel.signature ? getString(*kernel.signature) : std::nullopt)
        .set(&T::num_prints, prints.size())
        .set(&T::prints, emitPrints(prints))
        .set(&T::stack_bytes, stack ? stack[0] : 0)
        .set(&T::frame_bytes, stack ? stack[1] : 0)
        .finish();
  });
}

RecordPointer DescriptorEmitter::emitBinaries(const DeviceCode &code) {
  auto addImage = [&](RecordBytes &b, const BinaryImage &image) {
    bool addsNul = image.format == DISC_RAL_IMAGE_PTX &&
                   image.content.getValue().back() != '\0';
    using T = disc_ral_image_t;
    Record<T>(b)
        .set(&T::format, image.format)
        .set(&T::arch, image.arch)
        .set(&T::arch_suffix, image.archSuffix)
        .set(&T::data, table.getData(image.global))
        .set(&T::size, image.content.size() + addsNul)
        .finish();
  };
  return emitArray(code.binaries, [&](RecordBytes &b, auto &binary) {
    using T = disc_ral_binary_t;
    Record<T>(b)
        .set(&T::num_images, binary.second.size())
        .set(&T::images, emitArray(binary.second, addImage))
        .set(&T::name, getString(SymbolTable::getSymbolName(binary.first)))
        .finish();
  });
}

RecordPointer DescriptorEmitter::emitLevels() {
  return emitArray(
      lowering.target.levels, [&](RecordBytes &b, const TargetRecord &level) {
        size_t index = &level - lowering.target.levels.data();
        using T = disc_ral_level_t;
        Record<T>(b)
            .set(&T::cpu, getString(level.cpu))
            .set(&T::features, getString(level.features))
            .set(&T::kernels, emitKernels(*lowering.findHostDevice(), index))
            .finish();
      });
}

RecordPointer DescriptorEmitter::emitWeights() {
  WeightsOp weights = lowering.weightsFile;
  return emitArray(
      ArrayRef(&weights, weights ? 1 : 0), [&](RecordBytes &b, WeightsOp file) {
        // A global of its own, which a bundle changes to its own name.
        LLVM::GlobalOp name = data.createBytes(
            file.getLoc(), "disc_ral_weights_name",
            StringAttr::get(file.getContext(), file.getFile().str() + '\0'));
        using T = disc_ral_weights_t;
        Record<T>(b)
            .set(&T::file, table.getData(name.getSymNameAttr()))
            .set(&T::bytes, file.getBytes())
            .set(&T::digest_low, file.getDigest()[0])
            .set(&T::digest_high, file.getDigest()[1])
            .finish();
      });
}

RecordPointer DescriptorEmitter::emitGlobals(const DeviceCode &code) {
  llvm::LLVMContext context;
  LLVM::TypeToLLVMIRTranslator translator(context);
  return emitArray(code.globals, [&](RecordBytes &b, auto placed) {
    WeightRecord place = lowering.weights.lookup(placed.first);
    if (!place.offset) {
      auto global = lowering.symbols.lookup<LLVM::GlobalOp>(placed.first);
      llvm::Type *type = translator.translateType(global.getType());
      place.bytes = lowering.layout.getTypeAllocSize(type);
      place.alignment = global.getAlignment().value_or(
          lowering.layout.getABITypeAlign(type).value());
    }
    using T = disc_ral_global_t;
    Record<T>(b)
        .set(&T::memory, placed.second == Memory::managed
                             ? DISC_RAL_MEMORY_MANAGED
                             : DISC_RAL_MEMORY_DEVICE)
        .set(&T::bytes, place.bytes)
        .set(&T::alignment, place.alignment)
        .set(&T::initial, table.getData(place.offset ? nullptr : placed.first))
        .set(&T::name, getString(placed.first))
        .set(&T::weights_offset, place.offset)
        .finish();
  });
}

void DescriptorEmitter::addDevice(RecordBytes &b, const DeviceCode &code) {
  using T = disc_ral_device_code_t;
  Record<T>(b)
      .set(&T::device, code.kind.runtimeDevice)
      .set(&T::num_entries, code.entries.size())
      .set(&T::num_imports, code.imports.size())
      .set(&T::num_kernels, code.kernels.size())
      .set(&T::num_binaries, code.binaries.size())
      .set(&T::num_globals, code.globals.size())
      .set(&T::entries, emitEntries(code))
      .set(&T::imports, emitImports(code))
      .set(&T::kernels, emitKernels(code))
      .set(&T::binaries, emitBinaries(code))
      .set(&T::globals, emitGlobals(code))
      .finish();
}

LogicalResult DescriptorEmitter::emit() {
  std::string name = lowering.getDescriptorName();
  if (Operation *existing = lowering.symbols.lookup(name))
    return existing->emitError()
           << "the name '" << name
           << "' is the module descriptor's; is the module lowered already?";
  RecordPointer code =
      emitArray(lowering.devices, [&](RecordBytes &b, const auto &device) {
        addDevice(b, device.second);
      });

  RecordBytes b(lowering.layout);
  using T = disc_ral_module_descriptor_t;
  Record<T>(b)
      .set(&T::magic, DISC_RAL_MODULE_MAGIC)
      .set(&T::abi_version, DISC_RAL_ABI_VERSION)
      .set(&T::flags, lowering.flags)
      .set(&T::num_devices, lowering.devices.size())
      .set(&T::num_externals, lowering.externals.size())
      .set(&T::num_names, data.getNumNames())
      .set(&T::names_bytes, data.getNameTableBytes())
      .set(&T::names, table.getData(names))
      .set(&T::devices, code)
      .set(&T::externals, emitExternals())
      .set(&T::triple, getString(lowering.target.base.triple))
      .set(&T::cpu, getString(lowering.target.base.cpu))
      .set(&T::features, getString(lowering.target.base.features))
      .set(&T::num_levels, lowering.target.levels.size())
      .set(&T::levels, emitLevels())
      .set(&T::weights, emitWeights())
      .set(&T::register_handlers, std::nullopt)
      .finish();
  return table.emit(lowering.module.getLoc(), name, b);
}

LogicalResult disc_ral::emitDescriptor(ModuleLowering &lowering) {
  return DescriptorEmitter(lowering).emit();
}
