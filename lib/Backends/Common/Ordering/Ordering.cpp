//===- Ordering.cpp - From scans, sorts and scatters to functions ---------===//

#include "Ordering.h"

#include "disc-ral/Dialect/Ral/IR/Placement.h"
#include "disc-ral/Dialect/Ral/IR/TensorOps.h"
#include "disc-ral/Support/Symbols.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::disc_ral;
using namespace mlir::disc_ral::ordering;

namespace {
class Scheduler {
public:
  Scheduler(ModuleOp module, const Schedules &schedules)
      : symbols(module), schedules(schedules) {}
  void replace(Operation *op);

private:
  std::string makeName(Operation *op);
  /// The function's arguments are the result and then `inputs`, which end with
  /// the four sizes that `replace` lists.
  func::FuncOp getFunction(Operation *op, ValueRange inputs);
  void emit(Routine &r, Operation *op, ArrayRef<Expr> arguments) const;

  SymbolTable symbols;
  const Schedules &schedules;
  DenseMap<Attribute, func::FuncOp> functions;
  DenseMap<OperationName, unsigned> counts;
};
} // namespace

static func::FuncOp getCaller(Operation *op) {
  return op->getParentOfType<func::FuncOp>();
}

static int64_t getAxis(Operation *op) {
  if (auto sort = dyn_cast<ArgsortOp>(op))
    return sort.getType().getRank() - 1;
  return op->getAttrOfType<IntegerAttr>("axis").getInt();
}

static Exprs getShape(Routine &r, Value tensor) {
  Exprs shape;
  for (auto [i, size] :
       llvm::enumerate(cast<ShapedType>(tensor.getType()).getShape()))
    shape.push_back(ShapedType::isDynamic(size)
                        ? r.make<tensor::DimOp>(tensor, int64_t(i))
                        : r.index(size));
  return shape;
}

/// Upstream's test would also take a tensor of equal integers.
static std::optional<int64_t> getStaticSize(Value input) {
  return input.getType().isIndex() ? getConstantIntValue(input) : std::nullopt;
}

static Expr multiply(Routine &r, ArrayRef<Expr> sizes) {
  Expr product = r.index(1);
  for (Expr size : sizes)
    product = product * size;
  return product;
}

std::string Scheduler::makeName(Operation *op) {
  std::string name =
      (op->getName().stripDialect() + "_" + Twine(counts[op->getName()]++))
          .str();
  // It is named as the copy that calls it is.
  if (getCaller(op)->hasAttr(kOriginalAttr))
    name += "_" + getDevice(getCaller(op)).getName().str();
  return getUnusedName(symbols, name).str();
}

void Scheduler::emit(Routine &r, Operation *op,
                     ArrayRef<Expr> arguments) const {
  Expr result = arguments[0], source = arguments[1];
  ArrayRef<Expr> sizes = arguments.take_back(4);
  Lines lines{sizes[0], sizes[1], sizes[2]};
  Expr count = sizes[3];
  if (isa<ScatterOp>(op))
    copyTensor(r, r.getLoc(), source.value, result.value);
  r.when(lines.getCount() * count > 0, [&] {
    if (auto scan = dyn_cast<ScanOp>(op))
      return schedules.scan(r, {scan.getCombiner(), result, source, lines});
    if (auto sort = dyn_cast<ArgsortOp>(op))
      return schedules.argsort(r, {{sort.getDescending(), sort.getIsUnsigned()},
                                   result,
                                   source,
                                   lines.outer,
                                   lines.length,
                                   sort.getFirst() ? count : lines.length});
    schedules.scatter(r, {cast<ScatterOp>(op).getCombiner(),
                          result,
                          arguments[2],
                          arguments[3],
                          lines,
                          {lines.outer, count, lines.inner}});
  });
}

func::FuncOp Scheduler::getFunction(Operation *op, ValueRange inputs) {
  Builder b(op->getContext());
  SmallVector<Type> types{getBufferType(op->getResult(0).getType())};
  for (Type type : inputs.getTypes())
    types.push_back(getBufferType(type));
  FunctionType type = b.getFunctionType(types, {});
  DeviceAttr device = getDevice(getCaller(op));

  SmallVector<Attribute> key{op->getName().getIdentifier(), device,
                             op->getAttrDictionary(), TypeAttr::get(type),
                             b.getIndexAttr(op->getNumOperands())};
  for (Value input : inputs)
    key.push_back(b.getIndexAttr(getStaticSize(input).value_or(-1)));
  // A failure must name its own op.
  if (isa<ScatterOp>(op))
    key.push_back(LocationAttr(op->getLoc()));
  func::FuncOp &function = functions[b.getArrayAttr(key)];
  if (function)
    return function;

  function = func::FuncOp::create(op->getLoc(), makeName(op), type);
  function.setPrivate();
  setDevice(function, device);
  if (device.getBackend().hasOwnMemory())
    function->setAttr(kScheduledAttr, b.getUnitAttr());
  symbols.insert(function);
  Routine r(op->getLoc(), function.getName());
  r.setInsertionPointToStart(function.addEntryBlock());
  Exprs arguments{r.wrap(function.getArgument(0))};
  for (auto [input, argument] :
       llvm::zip_equal(inputs, function.getArguments().drop_front())) {
    std::optional<int64_t> known = getStaticSize(input);
    arguments.push_back(known ? r.index(*known) : r.wrap(argument));
  }
  emit(r, op, arguments);
  func::ReturnOp::create(r);
  return function;
}

void Scheduler::replace(Operation *op) {
  auto expect = dyn_cast<ExpectOp>(op);
  Routine r(op->getLoc(), expect ? makeName(op) : "");
  r.setInsertionPoint(op);
  if (expect) {
    schedules.expect(r, expect);
    return op->erase();
  }

  Exprs shape = getShape(r, op->getOperand(0));
  int64_t axis = getAxis(op);
  Expr length = shape[axis], count = length;
  if (auto scatter = dyn_cast<ScatterOp>(op))
    count = getShape(r, scatter.getIndices())[0];
  else if (auto sort = dyn_cast<ArgsortOp>(op); sort && sort.getFirst())
    count = shape[axis] = r.wrap(sort.getFirst());
  SmallVector<Value> inputs =
      llvm::filter_to_vector(op->getOperands(), [](Value operand) {
        return isa<TensorType>(operand.getType());
      });
  for (Expr size : {multiply(r, ArrayRef(shape).take_front(axis)), length,
                    multiply(r, ArrayRef(shape).drop_front(axis + 1)), count})
    inputs.push_back(size.value);

  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  Value storage = ComputeOp::create(r, type.clone({ShapedType::kDynamic}),
                                    getFunction(op, inputs).getName(), inputs,
                                    multiply(r, shape).value);
  SmallVector<Value> dynamic;
  for (auto [i, size] : llvm::enumerate(shape))
    if (type.isDynamicDim(i))
      dynamic.push_back(size.value);
  op->replaceAllUsesWith(
      ViewOp::create(r, type, storage, dynamic, IntegerAttr(), IntegerAttr()));
  op->erase();
}

bool ordering::scheduleOps(ModuleOp module, const Backend &backend,
                           const Schedules &schedules) {
  SmallVector<Operation *> ops;
  for (auto function : module.getOps<func::FuncOp>())
    if (DeviceAttr device = getDevice(function);
        device && &device.getBackend() == &backend)
      function.walk([&](Operation *op) {
        if (isa<ArgsortOp, ExpectOp, ScanOp, ScatterOp>(op) &&
            !op->getParentOfType<gpu::LaunchOp>())
          ops.push_back(op);
      });
  if (ops.empty())
    return false;
  Scheduler scheduler(module, schedules);
  for (Operation *op : ops)
    scheduler.replace(op);
  return true;
}
