//===- Accesses.cpp - Joins loads and stores into vectors -----------------===//

#include "GridEmitter.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::disc_ral;

int64_t disc_ral::getBytes(Type element) {
  return element.isIndex() ? 8
                           : llvm::PowerOf2Ceil(llvm::divideCeil(
                                 element.getIntOrFloatBitWidth(), 8));
}

int64_t disc_ral::getVectorWidth(Type element) {
  // A vector of anything narrower than a byte would be packed.
  bool isWhole = element.isIntOrFloat() && !element.isFloat(8) &&
                 element.getIntOrFloatBitWidth() == 8 * getBytes(element);
  return isWhole ? std::max<int64_t>(kVectorBytes / getBytes(element), 1) : 1;
}

Type disc_ral::getSignless(Type type) {
  if (auto vector = dyn_cast<VectorType>(type))
    return vector.clone(getSignless(vector.getElementType()));
  return type.isInteger()
             ? IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth())
             : type;
}

Value disc_ral::castSign(ImplicitLocOpBuilder &b, Value value, Type type) {
  return value.getType() == type
             ? value
             : UnrealizedConversionCastOp::create(b, type, value).getResult(0);
}

static bool isShared(Value buffer) {
  return buffer.getDefiningOp<memref::ViewOp>();
}

bool GridEmitter::makeAligned(Value buffer) {
  auto argument = dyn_cast<BlockArgument>(buffer);
  if (!argument || argument.getArgNumber() == 0)
    return true;
  // The caller of an entry may pass a view that starts anywhere.
  Value passed = getOperands()[argument.getArgNumber() - 1];
  if (isa_and_present<ComputeOp, arith::ConstantOp>(passed.getDefiningOp()))
    return true;
  if (isWide())
    facts->aligned.insert(buffer);
  return isWide();
}

void GridEmitter::record(Operation *op, Value buffer, Value position,
                         Value condition) {
  if (rehearsals)
    return;
  auto [base, offset] = peel(position);
  accesses.push_back(
      {op, buffer, toIndex(base), condition, offset, getMultiple(base),
       isShared(buffer) && !settled.contains(buffer) ? phase : 0});
}

Value GridEmitter::load(Value buffer, Value position) {
  // No kernel writes the global memory that it reads.
  Value unshared,
      &known = isShared(buffer)
                   ? unshared
                   : getScope().elements[{buffer.getAsOpaquePointer(),
                                          position.getAsOpaquePointer()}];
  if (!known) {
    Value condition = findCondition(position);
    known = KernelEmitter::load(buffer, toIndex(position));
    record(known.getDefiningOp(), buffer, position, condition);
  }
  return known;
}

Value GridEmitter::load(const View &view, ArrayRef<Value> indices) {
  Value buffer = getBuffer(*view.base);
  capacities[buffer] = view.base->capacity;
  return load(buffer, address(view, indices));
}

void GridEmitter::store(Value element, Value buffer, Value position) {
  record(memref::StoreOp::create(*this, element, buffer, toIndex(position)),
         buffer, position, /*condition=*/nullptr);
}

/// A load takes the place of the first of them, and a store that of the last.
Operation *GridEmitter::merge(ArrayRef<Access> adjacent) {
  const Access &lowest = adjacent.front();
  auto isEarlier = [](const Access &a, const Access &b) {
    return a.op->isBeforeInBlock(b.op);
  };
  bool isLoad = isa<memref::LoadOp>(lowest.op);
  ImplicitLocOpBuilder b(lowest.op->getLoc(),
                         (isLoad ? llvm::min_element(adjacent, isEarlier)
                                 : llvm::max_element(adjacent, isEarlier))
                             ->op);
  Type element = getElementTypeOrSelf(lowest.buffer);
  auto type = VectorType::get(adjacent.size(), element);
  llvm::Align alignment(adjacent.size() * getBytes(element));
  Value position = arith::AddIOp::create(b, lowest.base,
                                         constant(getIndexAttr(lowest.offset)));
  if (!isLoad) {
    auto elements = llvm::map_to_vector(adjacent, [&](const Access &each) {
      return castSign(b, each.op->getOperand(0), getSignless(element));
    });
    return vector::StoreOp::create(
        b,
        castSign(b,
                 vector::FromElementsOp::create(b, getSignless(type), elements),
                 type),
        lowest.buffer, position, /*nontemporal=*/false, alignment);
  }
  auto whole = vector::LoadOp::create(b, type, lowest.buffer, position,
                                      /*nontemporal=*/false, alignment);
  // LLVM would take the load apart again, and might not put it together.
  Value frozen =
      LLVM::FreezeOp::create(b, castSign(b, whole, getSignless(type)));
  for (auto [i, each] : llvm::enumerate(adjacent))
    each.op->getResult(0).replaceAllUsesWith(
        castSign(b, vector::ExtractOp::create(b, frozen, int64_t(i)), element));
  return whole;
}

static void loadOnlyIf(Operation *load, Value condition) {
  if (!condition)
    return;
  ImplicitLocOpBuilder b(load->getLoc(), load);
  Value loaded = load->getResult(0);
  auto branch = scf::IfOp::create(b, loaded.getType(), condition, true);
  loaded.replaceAllUsesWith(branch.getResult(0));
  load->moveBefore(branch.thenBlock(), branch.thenBlock()->end());
  b.setInsertionPointAfter(load);
  scf::YieldOp::create(b, loaded);
  b.setInsertionPointToStart(branch.elseBlock());
  Value zero = arith::ConstantOp::create(
      b, b.getZeroAttr(getSignless(loaded.getType())));
  scf::YieldOp::create(b, castSign(b, zero, loaded.getType()));
}

/// Whether an assertion may guard some of these loads but not others.
static bool straddlesCheck(ArrayRef<Operation *> ops) {
  auto [first, last] = std::minmax_element(
      ops.begin(), ops.end(),
      [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  return std::any_of((*first)->getIterator(), (*last)->getIterator(),
                     llvm::IsaPred<cf::AssertOp>);
}

/// Merges accesses that differ only in their offsets, and forgets their ops.
void GridEmitter::mergeRun(MutableArrayRef<Access> run) {
  Value buffer = run[0].buffer;
  int64_t most =
      std::min(getVectorWidth(getElementTypeOrSelf(buffer)), run[0].multiple);
  // If the buffer holds whole vectors, one good element proves the others.
  int64_t whole = isWide() && capacities.contains(buffer)
                      ? getMultiple(capacities.at(buffer))
                      : 1;
  for (size_t i = 0, width; i < run.size(); i += width) {
    auto fits = [&](ArrayRef<Access> some) {
      auto ops =
          llvm::map_to_vector(some, [](const Access &a) { return a.op; });
      return some[0].offset % int64_t(some.size()) == 0 &&
             llvm::all_of(llvm::enumerate(some),
                          [&](auto each) {
                            return each.value().offset ==
                                   some[0].offset + int64_t(each.index());
                          }) &&
             (whole >= int64_t(some.size()) || isa<memref::StoreOp>(ops[0]) ||
              !straddlesCheck(ops)) &&
             makeAligned(buffer);
    };
    width = std::min<size_t>(most, llvm::bit_floor(run.size() - i));
    while (width > 1 && !fits(run.slice(i, width)))
      width /= 2;
    if (width == 1) {
      loadOnlyIf(run[i].op, run[i].condition);
      continue;
    }
    loadOnlyIf(merge(run.slice(i, width)), run[i].condition);
    // A load stays, unused, since the emitter's tables may have its address.
    for (Access &each : run.slice(i, width))
      if (auto store =
              dyn_cast<memref::StoreOp>(std::exchange(each.op, nullptr)))
        store.erase();
  }
}

void GridEmitter::mergeAccesses() {
  using Key = std::tuple<Block *, Value, Value, unsigned, OperationName>;
  llvm::MapVector<Key, SmallVector<Access, 4>> runs;
  for (const Access &each : std::exchange(accesses, {}))
    runs[{each.op->getBlock(), each.buffer, each.base, each.phase,
          each.op->getName()}]
        .push_back(each);

  DenseMap<std::pair<Value, Value>, std::set<int64_t>> scalars;
  for (auto &[key, run] : runs) {
    llvm::sort(run, [](const Access &a, const Access &b) {
      return a.offset != b.offset ? a.offset < b.offset
                                  : a.op != b.op && a.op->isBeforeInBlock(b.op);
    });
    mergeRun(run);
    for (const Access &each : run)
      if (isa_and_present<memref::LoadOp>(each.op) && !isShared(each.buffer))
        scalars[{each.buffer, each.base}].insert(each.offset);
  }
  for (const auto &[place, offsets] : scalars)
    for (int64_t offset : offsets)
      if (facts && facts->insistsOnVectors &&
          (offsets.count(offset + 1) || offsets.count(offset + 2)))
        facts->isDropped = true;
}
