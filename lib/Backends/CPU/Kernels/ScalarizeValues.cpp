//===- ScalarizeValues.cpp - Constants and arithmetic as scalars ----------===//

#include "Scalarizer.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::disc_ral;
using Predicate = LLVM::ICmpPredicate;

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
  SmallVector<Leaf> leaves = layout.getLeaves(type);
  if (elements.size() != leaves.size() ||
      !llvm::all_of(elements, llvm::IsaPred<IntegerAttr, FloatAttr>))
    return refuse(op, "this kind of constant is not supported");
  Values results;
  for (auto [leaf, element] : llvm::zip_equal(leaves, elements))
    llvm::append_range(results, copyConstant(op, leaf.type, element));
  return results;
}

Values Scalarizer::copyBitcast(LLVM::BitcastOp op) {
  Values parts = get(op.getArg());
  SmallVector<Leaf> leaves = layout.getLeaves(op.getType());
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
    outputs.push_back(layout.getLeaves(type));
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
