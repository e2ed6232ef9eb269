//===- Scalarize.cpp - Splits a thread's vectors and aggregates -----------===//

#include "Builder.h"
#include "ScalarKernel.h"
#include "disc-ral/Support/MemorySpaces.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Target/LLVMIR/TypeToLLVM.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/IR/DerivedTypes.h"
#include "llvm/IR/LLVMContext.h"

using namespace mlir;
using namespace mlir::disc_ral;
using Predicate = LLVM::ICmpPredicate;

namespace {
/// One scalar of a type, and where it lies in memory.
struct Leaf {
  Type type;
  int64_t offset;
};

/// Copies a function op by op, with a list of scalars for each of its values.
class Scalarizer {
public:
  Scalarizer(LLVM::LLVMFuncOp source, const llvm::DataLayout &layout)
      : source(source), layout(layout), translator(context),
        b(source.getLoc(), source.getContext()) {}
  FailureOr<ScalarKernel> run();

private:
  SmallVector<Leaf> getLeaves(Type type);
  int64_t getSize(Type type) {
    return layout.getTypeAllocSize(translator.translateType(type));
  }
  Values get(ValueRange values);
  Value getOne(Value value) { return scalars.at(value)[0]; }
  /// Hands out `flat` to `values`, each taking as many as it has leaves.
  void set(ValueRange values, ValueRange flat);
  Value addBuffer(Buffer::Kind kind, Type type, int64_t count,
                  uint64_t alignment);
  Values refuse(Operation *op, const Twine &why);

  /// Returns the scalars of the terminator's operands.
  Values copyBlock(Block &block, ValueRange arguments = {});
  /// Returns the scalars of the op's results.
  Values copy(Operation *op);
  Values copyConstant(Operation *op, Type type, Attribute value);
  Values copyAddress(LLVM::GEPOp op);
  Values copyBitcast(LLVM::BitcastOp op);
  Values copyReduction(Operation *op, StringRef kind);
  Values copyMasked(Operation *op);
  Values copyElementwise(Operation *op);
  Value divide(Operation *op, Value dividend, Value divisor);
  std::pair<size_t, size_t> findField(Type type, ArrayRef<int64_t> position);
  Value load(Type type, Value pointer, uint64_t alignment);
  void store(Value value, Value pointer, uint64_t alignment);
  uint64_t getLeafAlignment(std::optional<uint64_t> whole, const Leaf &leaf);

  LLVM::LLVMFuncOp source;
  const llvm::DataLayout &layout;
  llvm::LLVMContext context;
  LLVM::TypeToLLVMIRTranslator translator;
  KernelBuilder b;
  ScalarKernel kernel;
  DenseMap<Value, Values> scalars;
  DenseMap<Attribute, Value> sharedGlobals;
  bool refused = false;
};
} // namespace

SmallVector<Leaf> Scalarizer::getLeaves(Type type) {
  SmallVector<Leaf> leaves;
  auto append = [&](Type part, int64_t offset) {
    for (Leaf leaf : getLeaves(part))
      leaves.push_back({leaf.type, offset + leaf.offset});
  };
  auto repeat = [&](Type element, int64_t count) {
    for (int64_t i = 0; i < count; ++i)
      append(element, i * getSize(element));
  };
  if (auto structure = dyn_cast<LLVM::LLVMStructType>(type)) {
    const llvm::StructLayout *fields = layout.getStructLayout(
        cast<llvm::StructType>(translator.translateType(type)));
    for (auto [i, field] : llvm::enumerate(structure.getBody()))
      append(field, fields->getElementOffset(i));
  } else if (auto array = dyn_cast<LLVM::LLVMArrayType>(type)) {
    repeat(array.getElementType(), array.getNumElements());
  } else if (auto vector = dyn_cast<VectorType>(type)) {
    repeat(getLeaves(vector.getElementType())[0].type, vector.getNumElements());
  } else if (isa<LLVM::LLVMPointerType>(type)) {
    leaves.push_back({b.getPointerType(), 0});
  } else {
    leaves.push_back({type.isIndex() ? b.getI64Type() : type, 0});
  }
  return leaves;
}

Values Scalarizer::get(ValueRange values) {
  Values flat;
  for (Value value : values)
    llvm::append_range(flat, scalars.at(value));
  return flat;
}

void Scalarizer::set(ValueRange values, ValueRange flat) {
  for (Value value : values) {
    size_t count = getLeaves(value.getType()).size();
    scalars[value] = flat.take_front(count);
    flat = flat.drop_front(count);
  }
}

/// Reports `op`, and returns stand-ins so that copying can go on.
Values Scalarizer::refuse(Operation *op, const Twine &why) {
  if (!std::exchange(refused, true))
    emitError(op->getLoc())
        << "cannot lower '" << op->getName() << "' for the CPU: " << why;
  Values results;
  for (Type type : op->getResultTypes())
    for (Leaf leaf : getLeaves(type))
      results.push_back(b.zero(leaf.type));
  return results;
}

Value Scalarizer::addBuffer(Buffer::Kind kind, Type type, int64_t count,
                            uint64_t alignment) {
  alignment =
      std::max(alignment,
               layout.getABITypeAlign(translator.translateType(type)).value());
  Value argument = kernel.getBody().addArgument(b.getPointerType(), b.getLoc());
  kernel.buffers.push_back(
      {argument, kind,
       static_cast<int64_t>(std::min<uint64_t>(
           llvm::SaturatingMultiply<uint64_t>(count, getSize(type)),
           INT32_MAX)),
       static_cast<int64_t>(alignment)});
  return argument;
}

Values Scalarizer::copyConstant(Operation *op, Type type, Attribute value) {
  if (isa<IntegerAttr, FloatAttr>(value) && type.isIntOrFloat()) {
    if (auto integer = dyn_cast<IntegerAttr>(value))
      value = b.getIntegerAttr(
          type, integer.getValue().sextOrTrunc(type.getIntOrFloatBitWidth()));
    return {LLVM::ConstantOp::create(b, type, value)};
  }
  SmallVector<Attribute> elements;
  if (auto dense = dyn_cast<DenseElementsAttr>(value))
    llvm::append_range(elements, dense.getValues<Attribute>());
  else if (auto array = dyn_cast<ArrayAttr>(value))
    llvm::append_range(elements, array);
  SmallVector<Leaf> leaves = getLeaves(type);
  if (elements.size() != leaves.size() ||
      !llvm::all_of(elements, llvm::IsaPred<IntegerAttr, FloatAttr>))
    return refuse(op, "this kind of constant is not supported");
  Values results;
  for (auto [leaf, element] : llvm::zip_equal(leaves, elements))
    llvm::append_range(results, copyConstant(op, leaf.type, element));
  return results;
}

Values Scalarizer::copyAddress(LLVM::GEPOp op) {
  auto pick = [&](Value value, size_t lane) {
    const Values &all = scalars.at(value);
    return all[all.size() == 1 ? 0 : lane];
  };
  Values results;
  for (size_t lane = 0; lane < getLeaves(op.getType()).size(); ++lane) {
    Value bytes = b.i64(0);
    Type type = LLVM::LLVMArrayType::get(op.getElemType(), 0);
    for (auto index : op.getIndices()) {
      auto constant = dyn_cast<IntegerAttr>(index);
      if (auto structure = dyn_cast<LLVM::LLVMStructType>(type)) {
        bytes = b.add(bytes, b.i64(layout
                                       .getStructLayout(cast<llvm::StructType>(
                                           translator.translateType(type)))
                                       ->getElementOffset(constant.getInt())));
        type = structure.getBody()[constant.getInt()];
        continue;
      }
      auto array = dyn_cast<LLVM::LLVMArrayType>(type);
      type = array ? array.getElementType() : getElementTypeOrSelf(type);
      Value count = constant ? b.i64(constant.getInt())
                             : b.resize(pick(cast<Value>(index), lane),
                                        b.getI64Type(), /*isSigned=*/true);
      Value step = b.mul(count, b.i64(getSize(type)));
      bytes = matchPattern(bytes, m_Zero()) ? step : b.add(bytes, step);
    }
    results.push_back(b.offset(pick(op.getBase(), lane), bytes));
  }
  return results;
}

Values Scalarizer::copyBitcast(LLVM::BitcastOp op) {
  Values parts = get(op.getArg());
  SmallVector<Leaf> leaves = getLeaves(op.getType());
  Type type = leaves[0].type;
  auto as = [&](Value value, Type to) -> Value {
    return value.getType() == to ? value
                                 : LLVM::BitcastOp::create(b, to, value);
  };
  if (parts.size() == leaves.size())
    return llvm::map_to_vector<6>(parts,
                                  [&](Value part) { return as(part, type); });

  // Regroup through the smallest integer that holds whole elements of both.
  unsigned from = parts[0].getType().getIntOrFloatBitWidth();
  unsigned to = type.getIntOrFloatBitWidth();
  unsigned width = std::lcm(from, to);
  Type group = b.getIntegerType(width);
  Values results;
  for (ValueRange rest = parts; !rest.empty();
       rest = rest.drop_front(width / from)) {
    Value bits = b.zero(group);
    for (auto [i, part] : llvm::enumerate(rest.take_front(width / from))) {
      Value wide = b.resize(as(part, b.getIntegerType(from)), group);
      bits = LLVM::OrOp::create(
          b, bits, LLVM::ShlOp::create(b, wide, b.constant(group, i * from)));
    }
    for (unsigned shift = 0; shift < width; shift += to) {
      Value part = LLVM::LShrOp::create(b, bits, b.constant(group, shift));
      results.push_back(as(b.resize(part, b.getIntegerType(to)), type));
    }
  }
  return results;
}

Values Scalarizer::copyReduction(Operation *op, StringRef kind) {
  std::string name =
      llvm::StringSwitch<std::string>(kind)
          .Case("fmax", "llvm.intr.maxnum")
          .Case("fmin", "llvm.intr.minnum")
          .Case("fmaximum", "llvm.intr.maximum")
          .Case("fminimum", "llvm.intr.minimum")
          .Cases({"smax", "smin", "umax", "umin"}, ("llvm.intr." + kind).str())
          .Default(("llvm." + kind).str());
  // A predicated one has a start, the terms, their mask, and their full number.
  bool isMasked = op->getNumOperands() == 4;
  Values terms = get(op->getOperands().take_front(2));
  Value sum = terms[0];
  for (auto [i, term] : llvm::enumerate(llvm::drop_begin(terms))) {
    Value next = b.OpBuilder::create(b.getLoc(), b.getStringAttr(name),
                                     {sum, term}, sum.getType())
                     ->getResult(0);
    sum =
        isMasked ? b.select(scalars.at(op->getOperand(2))[i], next, sum) : next;
  }
  return {sum};
}

/// An i1 in memory is a byte.
Value Scalarizer::load(Type type, Value pointer, uint64_t alignment) {
  if (!type.isInteger(1))
    return LLVM::LoadOp::create(b, type, pointer, alignment);
  return b.resize(LLVM::LoadOp::create(b, b.getI8Type(), pointer), type);
}

void Scalarizer::store(Value value, Value pointer, uint64_t alignment) {
  if (value.getType().isInteger(1))
    value = b.resize(value, b.getI8Type());
  LLVM::StoreOp::create(b, value, pointer, alignment);
}

uint64_t Scalarizer::getLeafAlignment(std::optional<uint64_t> whole,
                                      const Leaf &leaf) {
  uint64_t own =
      layout.getABITypeAlign(translator.translateType(leaf.type)).value();
  return whole ? std::min(own, llvm::MinAlign(*whole, leaf.offset)) : own;
}

/// Masked, gathering and compressing accesses: one branch per element.
Values Scalarizer::copyMasked(Operation *op) {
  bool loads = op->getNumResults() != 0;
  bool packs = isa<LLVM::masked_expandload, LLVM::masked_compressstore>(op);
  OperandRange operands = op->getOperands();
  Values pointers = get(operands[loads ? 0 : 1]);
  Values mask = get(operands[loads ? 1 : 2]);
  SmallVector<Leaf> leaves =
      getLeaves((loads ? op->getResult(0) : operands[0]).getType());
  Values data;
  if (!loads || operands.size() > 2)
    data = get(operands[loads ? 2 : 0]);

  Values results;
  Value packed = pointers[0];
  for (auto [i, leaf] : llvm::enumerate(leaves)) {
    Value pointer = packs                  ? packed
                    : pointers.size() == 1 ? b.offset(pointers[0], leaf.offset)
                                           : pointers[i];
    Type type = leaf.type;
    Value other = data.empty() ? b.zero(type) : data[i];
    if (loads)
      results.push_back(b.ifElse(
          mask[i], [&] { return Values{load(type, pointer, 1)}; },
          [&] { return Values{other}; })[0]);
    else
      b.ifThen(mask[i], [&] { store(other, pointer, 1); });
    if (packs)
      packed =
          b.offset(packed, b.select(mask[i], b.i64(getSize(type)), b.i64(0)));
  }
  return results;
}

/// Division never traps on a GPU, and here lanes that are off divide too.
Value Scalarizer::divide(Operation *op, Value dividend, Value divisor) {
  Type type = dividend.getType();
  APInt known;
  if (matchPattern(divisor, m_ConstantInt(&known)) && !known.isZero() &&
      !known.isAllOnes())
    return b.rebuild(op, {dividend, divisor}, type)->getResult(0);

  divisor = LLVM::FreezeOp::create(b, divisor);
  Value one = b.constant(type, 1);
  bool isSigned = isa<LLVM::SDivOp, LLVM::SRemOp>(op);
  // For a signed divisor, this catches -1 as well as 0.
  Value unsafe = isSigned ? b.compare(Predicate::ule, b.add(divisor, one), one)
                          : b.compare(Predicate::eq, divisor, b.zero(type));
  Value result = b.rebuild(op, {dividend, b.select(unsafe, one, divisor)}, type)
                     ->getResult(0);
  return isa<LLVM::SDivOp>(op) ? b.mul(result, b.select(unsafe, divisor, one))
                               : result;
}

Values Scalarizer::copyElementwise(Operation *op) {
  // A struct result, as of a compare-and-swap, is taken apart at once.
  auto structure =
      op->getNumResults() == 1 && !isa<LLVM::SelectOp, LLVM::FreezeOp>(op)
          ? dyn_cast<LLVM::LLVMStructType>(op->getResult(0).getType())
          : nullptr;
  SmallVector<SmallVector<Leaf>> outputs;
  for (Type type : structure ? TypeRange(structure.getBody())
                             : TypeRange(op->getResultTypes()))
    outputs.push_back(getLeaves(type));
  size_t count = outputs.empty() ? 1 : outputs[0].size();
  bool fits = llvm::all_of(op->getOperands(), [&](Value operand) {
    return llvm::is_contained({size_t{1}, count}, scalars.at(operand).size());
  });
  bool isPerElement = isMemoryEffectFree(op) || isa<gpu::SubgroupReduceOp>(op);
  if (!fits || (count != 1 && !isPerElement) || op->getNumRegions() != 0 ||
      isa<LLVM::InlineAsmOp>(op))
    return refuse(op, "it cannot be applied to each thread's scalars");

  SmallVector<Values> results(outputs.size());
  for (size_t i = 0; i < count; ++i) {
    Values operands;
    for (Value operand : op->getOperands()) {
      const Values &all = scalars.at(operand);
      operands.push_back(all[all.size() == 1 ? 0 : i]);
    }
    SmallVector<Type> types;
    for (const SmallVector<Leaf> &leaves : outputs)
      types.push_back(leaves[std::min(i, leaves.size() - 1)].type);

    Values made;
    if (isa<LLVM::SDivOp, LLVM::UDivOp, LLVM::SRemOp, LLVM::URemOp>(op)) {
      made = {divide(op, operands[0], operands[1])};
    } else if (structure) {
      Type type = LLVM::LLVMStructType::getLiteral(b.getContext(), types);
      Value whole = b.rebuild(op, operands, type)->getResult(0);
      for (size_t field = 0; field < types.size(); ++field)
        made.push_back(LLVM::ExtractValueOp::create(b, whole, field));
    } else {
      made = b.rebuild(op, operands, types)->getResults();
    }
    for (auto [all, leaves, value] : llvm::zip_equal(results, outputs, made))
      if (i < leaves.size())
        all.push_back(value);
  }
  Values flat;
  for (const Values &all : results)
    llvm::append_range(flat, all);
  return flat;
}

/// The first leaf and the number of leaves of the part at `position`.
std::pair<size_t, size_t> Scalarizer::findField(Type type,
                                                ArrayRef<int64_t> position) {
  size_t first = 0;
  for (int64_t index : position) {
    if (auto array = dyn_cast<LLVM::LLVMArrayType>(type)) {
      type = array.getElementType();
      first += index * getLeaves(type).size();
      continue;
    }
    ArrayRef<Type> fields = cast<LLVM::LLVMStructType>(type).getBody();
    for (Type field : fields.take_front(index))
      first += getLeaves(field).size();
    type = fields[index];
  }
  return {first, getLeaves(type).size()};
}

/// Vectors of such elements are packed in memory, unlike arrays of them.
static bool isPackedVector(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  if (!vector || !vector.getElementType().isIntOrFloat())
    return false;
  unsigned width = vector.getElementTypeBitWidth();
  return width < 8 || !llvm::isPowerOf2_32(width);
}

Values Scalarizer::copy(Operation *op) {
  auto isScalable = [](Type type) { return LLVM::isScalableVectorType(type); };
  for (Type type : op->getResultTypes())
    if (isa<VectorType>(type) && isScalable(type))
      return refuse(op, "a thread cannot have scalable vectors");
  StringRef name = op->getName().getStringRef();
  if (name.consume_front("llvm.intr.vector.reduce.") ||
      name.consume_front("llvm.intr.vp.reduce."))
    return copyReduction(op, name);

  return TypeSwitch<Operation *, Values>(op)
      .Case([&](scf::IfOp op) {
        return b.ifElse(
            getOne(op.getCondition()),
            [&] { return copyBlock(*op.thenBlock()); },
            [&] {
              return op.elseBlock() ? copyBlock(*op.elseBlock()) : Values();
            });
      })
      .Case([&](scf::WhileOp op) {
        return b.whileLoop(
            get(op.getInits()),
            [&](ValueRange flat) {
              return copyBlock(*op.getBeforeBody(), flat);
            },
            [&](ValueRange flat) {
              return copyBlock(*op.getAfterBody(), flat);
            });
      })
      .Case([&](LLVM::ConstantOp op) {
        return copyConstant(op, op.getType(), op.getValue());
      })
      .Case<LLVM::PoisonOp, LLVM::UndefOp, LLVM::ZeroOp>([&](Operation *op) {
        Values results;
        for (Leaf leaf : getLeaves(op->getResult(0).getType()))
          results.push_back(b.rebuild(op, {}, leaf.type)->getResult(0));
        return results;
      })
      .Case<UnrealizedConversionCastOp, LLVM::AddrSpaceCastOp>(
          [&](Operation *op) {
            Values same = get(op->getOperands());
            SmallVector<Type> types;
            for (Type type : op->getResultTypes())
              for (Leaf leaf : getLeaves(type))
                types.push_back(leaf.type);
            return llvm::equal(types, ValueRange(same).getTypes())
                       ? same
                       : refuse(op, "the two types differ");
          })
      .Case([&](LLVM::AllocaOp op) -> Values {
        std::optional<int64_t> count = getConstantIntValue(op.getArraySize());
        if (!count)
          return refuse(op, "a thread's memory needs a static size");
        auto kind = op->getAttrOfType<IntegerAttr>(kBufferKindAttr);
        return {addBuffer(
            kind ? static_cast<Buffer::Kind>(kind.getInt()) : Buffer::Private,
            op.getElemType(), *count, op.getAlignment().value_or(1))};
      })
      .Case([&](LLVM::AddressOfOp op) -> Values {
        if (op.getType().getAddressSpace() != kWorkgroupSpace)
          return copyElementwise(op);
        auto global = SymbolTable::lookupNearestSymbolFrom<LLVM::GlobalOp>(
            op, op.getGlobalNameAttr());
        Value &buffer = sharedGlobals[op.getGlobalNameAttr()];
        if (!buffer)
          buffer =
              addBuffer(getSize(global.getType()) == 0 ? Buffer::Dynamic
                                                       : Buffer::Workgroup,
                        global.getType(), 1, global.getAlignment().value_or(1));
        return {buffer};
      })
      .Case([&](LLVM::ExtractValueOp op) {
        auto [first, count] =
            findField(op.getContainer().getType(), op.getPosition());
        return Values(
            ArrayRef(scalars.at(op.getContainer())).slice(first, count));
      })
      .Case([&](LLVM::InsertValueOp op) {
        Values all = get(op.getContainer());
        llvm::copy(get(op.getValue()),
                   all.begin() +
                       findField(op.getType(), op.getPosition()).first);
        return all;
      })
      .Case<LLVM::ExtractElementOp, LLVM::InsertElementOp>([&](auto op) {
        Values all = get(op.getVector());
        Value position = b.resize(getOne(op.getPosition()), b.getI64Type());
        std::optional<int64_t> known =
            getConstantIntValue(getOne(op.getPosition()));
        auto choose = [&](int64_t i, Value there, Value elsewhere) {
          if (known)
            return *known == i ? there : elsewhere;
          return b.select(b.compare(Predicate::eq, position, b.i64(i)), there,
                          elsewhere);
        };
        constexpr bool inserts =
            std::is_same_v<decltype(op), LLVM::InsertElementOp>;
        Value found = all[0];
        for (auto [i, element] : llvm::enumerate(all)) {
          if constexpr (inserts)
            element = choose(i, getOne(op.getValue()), element);
          else
            found = choose(i, element, found);
        }
        return inserts ? all : Values{found};
      })
      .Case([&](LLVM::ShuffleVectorOp op) {
        Values all = get(op->getOperands()), results;
        for (int32_t index : op.getMask())
          results.push_back(all[std::max(index, 0)]);
        return results;
      })
      .Case([&](LLVM::LoadOp op) {
        if (isPackedVector(op.getType()))
          return refuse(op, "its elements are not whole bytes");
        if (op.getVolatile_() ||
            op.getOrdering() != LLVM::AtomicOrdering::not_atomic)
          return copyElementwise(op);
        Values results;
        for (Leaf leaf : getLeaves(op.getType()))
          results.push_back(load(leaf.type,
                                 b.offset(getOne(op.getAddr()), leaf.offset),
                                 getLeafAlignment(op.getAlignment(), leaf)));
        return results;
      })
      .Case([&](LLVM::StoreOp op) {
        if (isPackedVector(op.getValue().getType()))
          return refuse(op, "its elements are not whole bytes");
        if (op.getVolatile_() ||
            op.getOrdering() != LLVM::AtomicOrdering::not_atomic)
          return copyElementwise(op);
        for (auto [leaf, value] : llvm::zip_equal(
                 getLeaves(op.getValue().getType()), get(op.getValue())))
          store(value, b.offset(getOne(op.getAddr()), leaf.offset),
                getLeafAlignment(op.getAlignment(), leaf));
        return Values();
      })
      .Case<LLVM::MaskedLoadOp, LLVM::MaskedStoreOp, LLVM::masked_gather,
            LLVM::masked_scatter, LLVM::masked_expandload,
            LLVM::masked_compressstore>(
          [&](Operation *op) { return copyMasked(op); })
      .Case([&](LLVM::GEPOp op) { return copyAddress(op); })
      .Case([&](LLVM::BitcastOp op) { return copyBitcast(op); })
      // Hints about one thread say nothing about a warp.
      .Case<LLVM::AssumeOp, LLVM::Prefetch, LLVM::LifetimeStartOp,
            LLVM::LifetimeEndOp>([](Operation *) { return Values(); })
      .Default([&](Operation *op) { return copyElementwise(op); });
}

Values Scalarizer::copyBlock(Block &block, ValueRange arguments) {
  set(block.getArguments(), arguments);
  for (Operation &op : block.without_terminator()) {
    b.setLoc(op.getLoc());
    set(op.getResults(), copy(&op));
  }
  return get(block.getTerminator()->getOperands());
}

FailureOr<ScalarKernel> Scalarizer::run() {
  kernel.function = func::FuncOp::create(source.getLoc(), source.getName(),
                                         b.getFunctionType({}, {}));
  Block *body = kernel.function->addEntryBlock();
  for (auto [index, type] : llvm::enumerate(source.getArgumentTypes())) {
    if (isPackedVector(type))
      return source.emitError() << "a kernel on the CPU cannot take a " << type;
    for (Leaf leaf : getLeaves(type)) {
      Value argument = body->addArgument(leaf.type, source.getLoc());
      if (index >= kNumIds)
        kernel.parameters.push_back({argument,
                                     static_cast<int32_t>(index - kNumIds),
                                     static_cast<int32_t>(leaf.offset)});
    }
  }
  b.setInsertionPointToStart(body);
  copyBlock(source.front(), Values(body->getArguments()));
  func::ReturnOp::create(b);
  if (refused)
    return failure();
  return std::move(kernel);
}

FailureOr<ScalarKernel> disc_ral::scalarize(LLVM::LLVMFuncOp function,
                                            const llvm::DataLayout &layout) {
  // The layout remembers struct types, which die with the Scalarizer's context.
  llvm::DataLayout own(layout.getStringRepresentation());
  return Scalarizer(function, own).run();
}

const Buffer *ScalarKernel::findBuffer(Value pointer) const {
  while (auto address = pointer.getDefiningOp<LLVM::GEPOp>())
    pointer = address.getBase();
  const auto *found = llvm::find_if(buffers, [&](const Buffer &buffer) {
    return buffer.argument == pointer;
  });
  return found == buffers.end() ? nullptr : found;
}
