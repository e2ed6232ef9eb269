//===- Survey.cpp - How a kernel would read its inputs --------------------===//

#include "Survey.h"

#include "Tensor/Rows.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::disc_ral;

MemoryOrder::MemoryOrder(const Node &node) {
  for (unsigned i = 0; i < node.shape.size(); ++i)
    if (i != node.innermost) {
      dimensions.push_back(i);
      shape.push_back(node.shape[i]);
    }
  if (node.shape.empty())
    return;
  dimensions.push_back(node.innermost);
  shape.push_back(node.paddedSize);
}

Values MemoryOrder::place(ArrayRef<Value> ordered) const {
  Values indices(ordered.size());
  for (auto [dimension, index] : llvm::zip_equal(dimensions, ordered))
    indices[dimension] = index;
  return indices;
}

Values MemoryOrder::locate(GridEmitter &e, size_t cut, Value row,
                           Value column) const {
  Values ordered = e.split(row, ArrayRef(shape).take_front(cut));
  ordered.append(e.split(column, ArrayRef(shape).drop_front(cut)));
  return place(ordered);
}

static Slope getSlope(Value position, Value variable,
                      DenseMap<Value, Slope> &known) {
  Operation *op = position.getDefiningOp();
  if (position == variable)
    return {true, 1};
  if (!op)
    return {};
  if (auto found = known.find(position); found != known.end())
    return found->second;
  Slope slope{false, std::nullopt};
  SmallVector<Slope, 2> parts;
  op->walk([&](Operation *nested) {
    for (Value operand : nested->getOperands()) {
      Slope &part = parts.emplace_back(getSlope(operand, variable, known));
      slope.varies |= part.varies;
      slope.hasJumps |= part.hasJumps;
    }
  });
  if (!slope.varies)
    return known[position] = {};
  if (llvm::any_of(parts, [](const Slope &part) { return !part.step; }))
    return known[position] = slope;

  int64_t first = *parts.front().step, last = *parts.back().step;
  if (isa<arith::IndexCastOp>(op)) {
    slope.step = first;
  } else if (isa<arith::AddIOp, arith::SubIOp>(op)) {
    slope.step = isa<arith::AddIOp>(op) ? first + last : first - last;
  } else if (isa<arith::MulIOp>(op)) {
    if (std::optional<int64_t> factor = getConstantIntValue(op->getOperand(1)))
      slope.step = llvm::checkedMul(first, *factor);
    else if (first == 0 && last == 0)
      slope.step = 0;
  } else if (isa<arith::DivUIOp, arith::RemUIOp>(op)) {
    slope.step = isa<arith::RemUIOp>(op) ? first : 0;
    slope.hasJumps = true;
  }
  return known[position] = slope;
}

Slope disc_ral::getSlope(ValueRange positions, Value variable) {
  DenseMap<Value, Slope> known;
  for (Value position : positions)
    if (Slope slope = ::getSlope(position, variable, known); slope.varies)
      return slope;
  return {};
}

Survey::Survey(GridEmitter &e, Node &root, size_t count,
               function_ref<void(Elements &, ArrayRef<Value>)> body) {
  e.rehearse([&] {
    KernelEmitter::Scope &top = e.getScope();
    for (size_t i = 0; i < count; ++i)
      variables.push_back(e.createVariable());
    Steered elements(
        e, root, [&](Steered &self, Node &node, ArrayRef<Value> at) {
          Value element = self.proceed(node, at);
          if (self.isLoaded(node)) {
            reads.push_back({&node, e.address(node.view, at),
                             e.getScope().loops > top.loops});
            return element;
          }
          if (&e.getScope() == &top && matchLongReduction(e.graph, node))
            reductions.push_back({&node, Values(at)});
          node.getOp()->walk([&](tensor::ExtractOp) { hasChecks = true; });
          return element;
        });
    body(elements, variables);
    top.end->getBlock()->walk([&](cf::AssertOp) { hasChecks = true; });
  });
}

Survey::Survey(GridEmitter &e, Node &root, const MemoryOrder &order)
    : Survey(e, root, order.shape.size(),
             [&](Elements &elements, ArrayRef<Value> ordered) {
               elements.get(root, order.place(ordered));
             }) {}

int64_t Survey::chooseWidth(Value variable, Type stored) const {
  int64_t width = stored ? getVectorWidth(stored) : kVectorBytes;
  bool hasVectors = stored != nullptr;
  for (const Read &read : reads) {
    if (!getSlope(read.address, variable).isUnit())
      continue;
    width = std::min(width, getVectorWidth(read.node->getElementType()));
    hasVectors = true;
  }
  return hasVectors ? width : 1;
}

std::pair<Node *, Values>
disc_ral::trace(GridEmitter &e, Node &root, function_ref<bool(Node &)> matches,
                function_ref<void(Elements &)> body,
                function_ref<bool(Node &)> isIrrelevant) {
  std::pair<Node *, Values> found;
  e.rehearse([&] {
    Steered elements(e, root, [&](Steered &, Node &node, ArrayRef<Value> at) {
      if (!found.first && matches(node))
        found = {&node, Values(at)};
      if (!found.first && !(isIrrelevant && isIrrelevant(node)))
        return Value();
      return Value(ub::PoisonOp::create(e, node.getElementType()));
    });
    body(elements);
    Region *rehearsed = e.getScope().end->getParentRegion();
    if (llvm::any_of(found.second, [&](Value index) {
          return rehearsed->isAncestor(index.getParentRegion());
        }))
      found = {};
  });
  return found;
}
