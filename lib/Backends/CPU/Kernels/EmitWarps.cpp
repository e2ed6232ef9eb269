//===- EmitWarps.cpp - The functions that the runtime calls ---------------===//

#include "BlockEmitter.h"
#include "Conversion/CorePatterns.h"
#include "KernelModule.h"
#include "LaunchLayout.h"
#include "VectorMath.h"
#include "disc-ral/Support/HostTarget.h"
#include "disc-ral/Support/Symbols.h"
#include "llvm/MC/MCSubtargetInfo.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_CPUEMITWARPSPASS
#include "disc-ral/Backends/CPU/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;
using Predicate = LLVM::ICmpPredicate;

namespace {
struct KernelFunctions {
  /// As in `disc_ral_kernel_t`.
  LLVM::LLVMFuncOp plan, run;
  DictionaryAttr figures;
};

struct CPUEmitWarpsPass
    : KernelPass<disc_ral::impl::CPUEmitWarpsPassBase<CPUEmitWarpsPass>> {
  CpuKernelForm getInputForm(DeviceAttr) const override {
    return CpuKernelForm::Grouped;
  }
  LogicalResult runOnKernels(KernelModule &module, Machines machines) override;
};
} // namespace

static LLVM::LLVMFuncOp startFunction(KernelBuilder &b, SymbolTable &symbols,
                                      const Twine &name, ArrayRef<Type> inputs,
                                      const llvm::TargetMachine &machine) {
  b.clearInsertionPoint();
  auto function = LLVM::LLVMFuncOp::create(
      b, getUnusedName(symbols, name),
      LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(), inputs),
      LLVM::Linkage::Internal);
  symbols.insert(function);
  function.setNoUnwind(true);
  setTargetAttributes(function, machine);
  b.setInsertionPointToStart(function.addEntryBlock(b));
  return function;
}

static void bindArguments(KernelBuilder &b, WarpEmitter &warp,
                          const ScalarKernel &kernel, const Geometry &geometry,
                          Value launch) {
  for (unsigned axis = 0; axis < 3; ++axis) {
    warp.bind(kernel.getId(kBlockDim + axis), {geometry.block[axis]});
    warp.bind(kernel.getId(kGridDim + axis), {geometry.grid[axis]});
  }
  warp.bind(kernel.getId(kDynamicBytes), {geometry.dynamicBytes});
  warp.bind(kernel.getId(kLaunch), {launch});

  Type pointer = b.getPointerType();
  Value parameters = loadLaunchField(b, launch, LaunchField::Parameters);
  for (const ScalarParameter &parameter : kernel.parameters) {
    if (parameter.argument.use_empty())
      continue;
    Value address = LLVM::LoadOp::create(
        b, pointer,
        LLVM::GEPOp::create(b, pointer, pointer, parameters,
                            ArrayRef<LLVM::GEPArg>{parameter.index}));
    Type type = parameter.argument.getType();
    bool isBit = type.isInteger(1);
    Value value = LLVM::LoadOp::create(b, isBit ? b.getI8Type() : type,
                                       b.offset(address, parameter.offset), 1);
    warp.bind(parameter.argument, {isBit ? b.resize(value, type) : value});
  }
}

/// Calls `body` with the coordinates of each item from `begin` up to `end`. It
/// divides once, and counts from there.
static void forEachItem(KernelBuilder &b, const std::array<Value, 3> &counts,
                        Value begin, Value end,
                        function_ref<void(ValueRange)> body) {
  Value row = LLVM::UDivOp::create(b, begin, counts[0]);
  Values first{begin, LLVM::URemOp::create(b, begin, counts[0]),
               LLVM::URemOp::create(b, row, counts[1]),
               LLVM::UDivOp::create(b, row, counts[1])};
  b.whileLoop(
      first,
      [&](ValueRange state) {
        Values passed{b.compare(Predicate::slt, state[0], end)};
        llvm::append_range(passed, state);
        return passed;
      },
      [&](ValueRange state) {
        body(state.drop_front());
        Values next{b.add(state[0], b.i64(1))};
        Value carry = b.i64(1);
        for (auto [position, count] : llvm::zip(state.drop_front(), counts)) {
          Value moved = b.add(position, carry);
          Value wraps = b.compare(Predicate::eq, moved, count);
          next.push_back(b.select(wraps, b.i64(0), moved));
          carry = b.resize(wraps, b.getI64Type());
        }
        return next;
      });
}

/// Makes each `disc_ral.cpu_stop` a call, and returns from `function` after it.
static void lowerStops(LLVM::LLVMFuncOp function) {
  SmallVector<CpuStopOp> stops;
  function.walk([&](CpuStopOp stop) { stops.push_back(stop); });
  for (CpuStopOp stop : stops) {
    KernelBuilder b(stop.getLoc(), stop);
    Operation *call = b.callPointer(stop.getCallee(), stop.getArgs());
    stop.erase();
    Block *block = call->getBlock();
    Block *rest = block->splitBlock(std::next(call->getIterator()));
    Block *exit = block->splitBlock(block->end());
    b.setInsertionPointToEnd(exit);
    LLVM::ReturnOp::create(b, ValueRange());
    // The rest stays reachable until LLVM folds this, so its uses stay valid.
    b.setInsertionPointToEnd(block);
    LLVM::CondBrOp::create(b, b.constant(b.getI1Type(), 1), exit, rest);
  }
}

LLVM::LoopAnnotationAttr
disc_ral::getRolledLoopAnnotation(MLIRContext *context) {
  BoolAttr off = BoolAttr::get(context, true);
  return LLVM::LoopAnnotationAttr::get(
      context, {},
      LLVM::LoopVectorizeAttr::get(context, off, {}, {}, {}, {}, {}, {}), {},
      LLVM::LoopUnrollAttr::get(context, off, {}, {}, {}, {}, {}, {}), {}, {},
      {}, {}, {}, {}, {}, {}, {}, {}, {});
}

/// Rolls `all` loops of `function`, or those that ask for it. Its blocks are in
/// the order that lowering `scf` gives.
static void keepLoopsRolled(LLVM::LLVMFuncOp function, bool all) {
  auto annotation = getRolledLoopAnnotation(function.getContext());
  DenseSet<Block *> earlier;
  for (Block &block : function) {
    earlier.insert(&block);
    if (llvm::none_of(block.getSuccessors(),
                      [&](Block *next) { return earlier.contains(next); }))
      continue;
    // The lowering of `cf` would not keep the annotation.
    Operation *latch = block.getTerminator();
    if (!all && !latch->hasAttr("loop_annotation"))
      continue;
    IRRewriter rewriter(latch);
    if (auto jump = dyn_cast<cf::BranchOp>(latch))
      rewriter
          .replaceOpWithNewOp<LLVM::BrOp>(jump, jump.getOperands(),
                                          jump.getDest())
          .setLoopAnnotationAttr(annotation);
    else if (auto test = dyn_cast<cf::CondBranchOp>(latch))
      rewriter
          .replaceOpWithNewOp<LLVM::CondBrOp>(
              test, test.getCondition(), test.getTrueDest(),
              test.getTrueOperands(), test.getFalseDest(),
              test.getFalseOperands())
          .setLoopAnnotationAttr(annotation);
  }
}

/// How well a kernel vectorised. It counts the ops of one thread's scalar code:
/// the loads and stores that are not one vector, and what else goes lane by
/// lane.
static DictionaryAttr countFigures(const ScalarKernel &kernel,
                                   const ShapeAnalysis &shapes,
                                   const WarpEmitter &warp, unsigned width,
                                   const llvm::TargetMachine &machine) {
  int64_t gathers = 0, scalarizedOps = 0;
  if (width != 1)
    kernel.getBody().walk([&](Operation *op) {
      if (isa<LLVM::LoadOp, LLVM::StoreOp>(op))
        gathers += warp.scalarized.contains(op);
      else
        scalarizedOps += warp.scalarized.contains(op) ||
                         (isScalarMath(op, machine) &&
                          shapes[op->getResult(0)].kind == Shape::Varying);
    });
  Builder b(kernel.function);
  return b.getDictionaryAttr(
      {b.getNamedAttr("vector_width", b.getI64IntegerAttr(width)),
       b.getNamedAttr("gathers", b.getI64IntegerAttr(gathers)),
       b.getNamedAttr("scalarized_ops", b.getI64IntegerAttr(scalarizedOps))});
}

/// Vectorises `kernel` into two new functions of `symbols`, named after `name`.
static FailureOr<KernelFunctions>
emitFunctions(const ScalarKernel &kernel, const Schedule &schedule,
              const ShapeAnalysis &shapes, SymbolTable &symbols,
              const Twine &name, const llvm::TargetMachine &machine) {
  Location loc = kernel.function->getLoc();
  KernelBuilder b(loc, loc.getContext());
  Type pointer = b.getPointerType(), i64 = b.getI64Type();

  LLVM::LLVMFuncOp run = startFunction(b, symbols, name + "_run",
                                       {pointer, i64, i64, pointer}, machine);
  run.setArgAttr(3, LLVM::LLVMDialect::getNoAliasAttrName(), b.getUnitAttr());
  ScratchLayout layout;
  DictionaryAttr figures;
  {
    bool hasAvx512 = machine.getTargetTriple().isX86() &&
                     machine.getMCSubtargetInfo()->checkFeatures("+avx512f");
    WarpEmitter warp(b, kernel, shapes, schedule, hasAvx512);
    WarpEmitter::Scope scope(warp);
    Geometry geometry(b, run.getArgument(0), kernel, schedule);
    bindArguments(b, warp, kernel, geometry, run.getArgument(0));
    forEachItem(b, geometry.items, run.getArgument(1), run.getArgument(2),
                [&](ValueRange item) {
                  WarpEmitter::Scope itemScope(warp);
                  for (auto [axis, position] : llvm::enumerate(item)) {
                    Value id =
                        LLVM::AndOp::create(b, position, b.i64(INT32_MAX));
                    if (kBlockId + axis == schedule.laneId)
                      id = b.mul(id, b.i64(schedule.width));
                    warp.bind(kernel.getId(kBlockId + axis), {id});
                  }
                  layout = BlockEmitter(b, warp, kernel, schedule, shapes,
                                        geometry, run.getArgument(3))
                               .emit();
                });
    b.setLoc(loc);
    LLVM::ReturnOp::create(b, ValueRange());
    figures = countFigures(kernel, shapes, warp, schedule.width, machine);
  }
  if (failed(lowerToBranches(run.getOperation())))
    return failure();
  keepLoopsRolled(run, schedule.isCompact);
  lowerStops(run);

  LLVM::LLVMFuncOp plan =
      startFunction(b, symbols, name + "_plan", {pointer, pointer}, machine);
  Geometry geometry(b, plan.getArgument(0), kernel, schedule);
  // A loop may be long, and sharing out a short launch costs less than keeping
  // a long one on one thread. A core does a few operations in a nanosecond.
  double cost = estimateCost(kernel, shapes, schedule.width, /*loopTrips=*/256);
  Value nanoseconds = b.i64(std::clamp(cost / 4, 1.0, 1e6));
  Value result = plan.getArgument(1);
  if (kernel.checked) {
    Value launch = plan.getArgument(0);
    Value checks = loadLaunchField(b, launch, LaunchField::Checks);
    b.callPointer(loadChecksField(b, checks, ChecksField::Begin), launch);
  }
  storePlanField(b, result, PlanField::Items, geometry.numItems);
  storePlanField(b, result, PlanField::ScratchBytes,
                 layout.getSize(b, geometry));
  storePlanField(b, result, PlanField::ItemCost,
                 b.mul(nanoseconds, geometry.numGroups));
  LLVM::ReturnOp::create(b, ValueRange());
  return KernelFunctions{plan, run, figures};
}

static LLVM::TargetFeaturesAttr
listFeatures(MLIRContext *context, const llvm::TargetMachine &machine) {
  SmallVector<StringAttr> features;
  for (const llvm::SubtargetFeatureKV &feature :
       machine.getMCSubtargetInfo()->getEnabledProcessorFeatures())
    features.push_back(StringAttr::get(context, Twine("+") + feature.Key));
  return LLVM::TargetFeaturesAttr::get(context, features);
}

LogicalResult CPUEmitWarpsPass::runOnKernels(KernelModule &module,
                                             Machines machines) {
  OpBuilder b(&getContext());
  for (CpuKernelOp record : module.kernels) {
    FailureOr<ScalarKernel> kernel = ScalarKernel::open(module, record);
    if (failed(kernel))
      return failure();
    Schedule schedule = Schedule::read(record);
    eraseNeedlessBarriers(*kernel, schedule);
    ShapeAnalysis shapes = analyzeShapes(*kernel, schedule);

    SmallVector<Attribute> plans, runs;
    for (auto [chip, machine] : llvm::enumerate(machines)) {
      std::string name = record.getOriginal().str();
      if (chip != 0)
        name += "_" + toIdentifier(machine->getTargetCPU());
      FailureOr<KernelFunctions> functions = emitFunctions(
          *kernel, schedule, shapes, module.symbols, name, *machine);
      if (failed(functions))
        return failure();
      plans.push_back(SymbolRefAttr::get(functions->plan));
      runs.push_back(SymbolRefAttr::get(functions->run));
      if (chip == 0) {
        record.setFiguresAttr(functions->figures);
        continue;
      }
      // A function that lists no features gets those of the base target.
      for (LLVM::LLVMFuncOp function : {functions->plan, functions->run})
        function.setTargetFeaturesAttr(listFeatures(&getContext(), *machine));
    }
    record.setForm(CpuKernelForm::Emitted);
    record.setPlansAttr(b.getArrayAttr(plans));
    record.setRunsAttr(b.getArrayAttr(runs));
    module.replaceFunction(
        kernel->function,
        LLVM::LLVMFuncOp::create(
            b, record.getLoc(), record.getFunction(),
            LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(), {})));
  }
  return success();
}
