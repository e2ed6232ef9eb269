//===- RuntimeCall.cpp - Builds one call of disc_ral_call -----------------===//

#include "RuntimeCall.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// Every place in a pack is aligned to this.
static constexpr int64_t kWordBytes = 8;

/// An upper bound on the bytes that a value of the LLVM `type` takes.
static int64_t getStorageBytes(Type type) {
  // The default layout has 64-bit pointers, but aligns i64 to four bytes.
  if (auto structure = dyn_cast<LLVM::LLVMStructType>(type)) {
    int64_t bytes = 0;
    for (Type field : structure.getBody())
      bytes += llvm::alignTo(getStorageBytes(field), kWordBytes);
    return bytes;
  }
  if (auto array = dyn_cast<LLVM::LLVMArrayType>(type))
    return array.getNumElements() * getStorageBytes(array.getElementType());
  return llvm::PowerOf2Ceil(DataLayout().getTypeSize(type));
}

static Value getElement(OpBuilder &builder, Location loc, Value array,
                        Type element, int32_t index) {
  if (index == 0)
    return array;
  return LLVM::GEPOp::create(builder, loc, array.getType(), element, array,
                             ArrayRef<LLVM::GEPArg>{index});
}

namespace {
/// Hands out the space of a pack from its start, and stores into it.
struct PackWriter {
  Value reserve(int64_t size) {
    Value address = getElement(b, b.getLoc(), pack, b.getI8Type(), bytes);
    bytes += llvm::alignTo(size, kWordBytes);
    return address;
  }

  Value spill(Value value) {
    // LLVM leaves the other seven bits of a stored i1 unspecified.
    if (value.getType().isInteger(1))
      value = LLVM::ZExtOp::create(b, b.getI8Type(), value);
    Value address = reserve(getStorageBytes(value.getType()));
    LLVM::StoreOp::create(b, value, address, kWordBytes);
    return address;
  }

  Value spillPointers(ValueRange pointers) {
    Value array = reserve(pointers.size() * kWordBytes);
    for (auto [i, pointer] : llvm::enumerate(pointers))
      LLVM::StoreOp::create(
          b, pointer, getElement(b, b.getLoc(), array, pointer.getType(), i));
    return array;
  }

  ImplicitLocOpBuilder &b;
  Value pack;
  int32_t bytes = 0;
};
} // namespace

RuntimeCall::RuntimeCall(ModuleLowering &lowering, CallOp op,
                         ConversionPatternRewriter &rewriter, Value context)
    : lowering(lowering), rewriter(rewriter), op(op), loc(op.getLoc()),
      frame(*lowering.getFrame(op)), pack(&frame.pack) {
  if (auto found = lowering.preheaders.find(op);
      found != lowering.preheaders.end()) {
    preheader = found->second;
    lowering.preheaders.erase(found);
  } else if (frame.sparePack.space &&
             // No call follows a failed assertion, so it may use any pack.
             op.getSignature().parameters[0] != Parameter::Assertion) {
    pack = &frame.sparePack;
  }
  add(context);
}

void RuntimeCall::add(Form form, ValueRange operands) {
  llvm::append_range(values, operands);
  forms.append(
      {static_cast<int32_t>(form), static_cast<int32_t>(operands.size())});
}

void RuntimeCall::addInteger(unsigned width, int64_t value) {
  add(LLVM::ConstantOp::create(rewriter, loc, rewriter.getIntegerType(width),
                               value));
}

void RuntimeCall::addString(StringRef text) {
  add(lowering.data.getString(rewriter, loc, text));
}

/// The function takes the pack, the location and the values, and returns
/// `args`.
PackLayout RuntimeCall::createFiller(TypeRange inputs, TypeRange results,
                                     bool refills) {
  ImplicitLocOpBuilder b(lowering.module.getLoc(), loc.getContext());
  Type pointer = pack->space.getType();
  PackLayout layout;
  layout.filler = LLVM::LLVMFuncOp::create(
      b, lowering.data.getUnusedName("disc_ral_pack"),
      LLVM::LLVMFunctionType::get(pointer, llvm::to_vector(inputs)),
      LLVM::Linkage::Internal);
  layout.filler.setAlwaysInline(true);
  lowering.symbols.insert(layout.filler);
  b.setInsertionPointToStart(layout.filler.addEntryBlock(b));

  PackWriter writer{b, layout.filler.getArgument(0)};
  SmallVector<Value> args{layout.filler.getArgument(1)}, slots;
  for (Type type : results) {
    layout.resultOffsets.push_back(writer.bytes);
    slots.push_back(writer.reserve(getStorageBytes(type)));
  }
  ValueRange rest = layout.filler.getArguments().drop_front(2);
  for (size_t i = 0; i < forms.size(); i += 2) {
    auto form = static_cast<Form>(forms[i]);
    SmallVector<Value> addresses;
    for (Value value : rest.take_front(forms[i + 1]))
      addresses.push_back(writer.spill(value));
    rest = rest.drop_front(addresses.size());
    if (form == Form::Itself)
      args.push_back(addresses[0]);
    else if (form == Form::Array && !addresses.empty())
      args.push_back(writer.spill(addresses[0]));
    else
      args.push_back(writer.spill(writer.spillPointers(addresses)));
  }
  llvm::append_range(args, slots);
  LLVM::ReturnOp::create(
      b, getElement(b, b.getLoc(), writer.spillPointers(args), pointer, 1));
  layout.bytes = writer.bytes;
  if (refills) {
    layout.filler.walk([&](LLVM::StoreOp store) {
      auto argument = dyn_cast<BlockArgument>(store.getValue());
      if (argument ? argument.getArgNumber() <= 2
                   : store.getValue().getDefiningOp<LLVM::GEPOp>() != nullptr)
        store.erase();
    });
  }
  return layout;
}

const PackLayout &RuntimeCall::getLayout(ValueRange operands, TypeRange results,
                                         bool refills) {
  SmallVector<int32_t> key(forms);
  key.push_back(refills);
  FunctionType type = rewriter.getFunctionType(operands.getTypes(), results);
  PackLayout &layout =
      lowering.packLayouts[{type, rewriter.getDenseI32ArrayAttr(key)}];
  if (!layout.filler)
    layout = createFiller(type.getInputs(), results, refills);
  return layout;
}

static Value loadResult(OpBuilder &builder, Location loc, Type type,
                        Value address) {
  bool isBit = type.isInteger(1);
  Type byte = builder.getI8Type();
  Value value = LLVM::LoadOp::create(builder, loc, isBit ? byte : type, address,
                                     kWordBytes);
  if (!isBit)
    return value;
  return LLVM::ICmpOp::create(builder, loc, LLVM::ICmpPredicate::ne, value,
                              LLVM::ZeroOp::create(builder, loc, byte));
}

SmallVector<Value> RuntimeCall::emitLinked(StringRef name, TypeRange results,
                                           uint32_t flags) {
  ImplicitLocOpBuilder b(loc, rewriter);
  SmallVector<Value> slots;
  auto reserve = [&](int64_t bytes) {
    Value slot;
    {
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPoint(pack->space);
      slot = LLVM::AllocaOp::create(
          b, pack->space.getType(), b.getI8Type(),
          LLVM::ConstantOp::create(b, b.getI32Type(), bytes), kWordBytes);
    }
    LLVM::LifetimeStartOp::create(b, slot);
    return slots.emplace_back(slot);
  };
  SmallVector<Value> args{lowering.data.getLocation(b, loc)};
  for (Value value : values)
    args.push_back(
        PackWriter{b, reserve(getStorageBytes(value.getType()))}.spill(value));
  for (Type type : results)
    args.push_back(reserve(getStorageBytes(type)));
  Value array =
      PackWriter{b, reserve(args.size() * kWordBytes)}.spillPointers(args);

  uint32_t index = lowering.data.getImportIndex(name);
  frame.device->imports.try_emplace(index, ImportRecord{loc, flags});
  LLVM::CallOp::create(
      b, lowering.callFunction,
      ValueRange{values[0], lowering.data.getName(b, loc, index),
                 getElement(b, loc, array, array.getType(), 1)});
  SmallVector<Value> loaded;
  for (auto [type, slot] :
       llvm::zip_equal(results, ArrayRef(args).take_back(results.size())))
    loaded.push_back(loadResult(b, loc, type, slot));
  for (Value slot : slots)
    LLVM::LifetimeEndOp::create(b, slot);
  return loaded;
}

SmallVector<Value> RuntimeCall::emitPacked(StringRef name, TypeRange results) {
  SmallVector<Value> operands{pack->space,
                              lowering.data.getLocation(rewriter, loc)};
  llvm::append_range(operands, values);
  // In a loop of its own, a call stores only its operands each time round.
  bool refills =
      preheader && values[0] == rewriter.getRemappedValue(frame.context);
  if (refills) {
    OpBuilder::InsertionGuard guard(rewriter);
    rewriter.setInsertionPoint(preheader);
    SmallVector<Value> fixed{
        pack->space, lowering.data.getLocation(rewriter, loc), values[0]};
    for (Value value : llvm::drop_begin(values))
      fixed.push_back(LLVM::PoisonOp::create(rewriter, loc, value.getType()));
    LLVM::CallOp::create(rewriter, loc, getLayout(fixed, results, false).filler,
                         fixed);
  }
  const PackLayout &layout = getLayout(operands, results, refills);
  pack->bytes = std::max(pack->bytes, layout.bytes);

  uint32_t index = lowering.data.getImportIndex(name);
  frame.device->imports.try_emplace(index, ImportRecord{loc});
  Value args =
      LLVM::CallOp::create(rewriter, loc, layout.filler, operands).getResult();
  LLVM::CallOp::create(
      rewriter, loc, lowering.callFunction,
      ValueRange{values[0], lowering.data.getName(rewriter, loc, index), args});

  SmallVector<Value> loaded;
  for (auto [type, offset] : llvm::zip_equal(results, layout.resultOffsets))
    loaded.push_back(loadResult(
        rewriter, loc, type,
        getElement(rewriter, loc, pack->space, rewriter.getI8Type(), offset)));
  return loaded;
}

SmallVector<Value> RuntimeCall::emit(TypeRange results) {
  HandlerFlags flags = op.getFlags().value_or(HandlerFlags::none);
  if (!bitEnumContainsAll(flags, HandlerFlags::linked))
    return emitPacked(op.getCallName(), results);
  bool hasData = bitEnumContainsAll(flags, HandlerFlags::has_data);
  return emitLinked(op.getCallName(), results,
                    DISC_RAL_IMPORT_LINKED |
                        (hasData ? DISC_RAL_IMPORT_HAS_DATA : 0));
}
