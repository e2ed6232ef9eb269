//===- Divergence.cpp - Which threads reach an op together ----------------===//
//
// PTX does not say when the lanes of a warp rejoin, so `activemask` may miss
// some. Instead, the lanes that enter a branch or a turn of a loop vote on it,
// and a function is told its caller's. The branches are the CPU's, since both
// devices make them structured in the same way.
//
// A thread that fails an assertion exits. Those that would go on to use its
// values exit too, or garbage could become an address and lose the context.
//

#include "Divergence.h"

#include "Backends/Common/Warps.h"
#include "disc-ral/Analysis/CallGraph.h"
#include "disc-ral/Support/CoreDialects.h"
#include "disc-ral/Support/Structure.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;
using namespace mlir::disc_ral;
using Predicate = arith::CmpIPredicate;

namespace {
/// Why a thread may exit before the end of its kernel.
enum class Exits { Never, OnFailure, ByChoice };

/// The lanes that run each block of one function.
class Members {
public:
  Members(FunctionOpInterface function, Exits exits)
      : function(function), exits(exits), b(function.getLoc(), function) {}

  /// The lanes that reach `op`, computed in front of it.
  Value at(Operation *op);

private:
  Value of(Block *block);
  Value atEntry();
  void enter(scf::IfOp op);
  void enter(scf::ForOp op);
  void enter(scf::WhileOp op);
  Value createVariable();
  Value loadAtStart(Block *block, Value variable);

  FunctionOpInterface function;
  Exits exits;
  ImplicitLocOpBuilder b;
  DenseMap<Block *, Value> blocks;
};
} // namespace

static Value vote(ImplicitLocOpBuilder &b, Value lanes, Value condition) {
  return NVVM::VoteSyncOp::create(b, b.getI32Type(), lanes, condition,
                                  NVVM::VoteSyncKind::ballot);
}

/// Those of `lanes` that exist and have not exited.
static Value findLiving(ImplicitLocOpBuilder &b, Value lanes) {
  return vote(b, lanes, arith::ConstantIntOp::create(b, 1, 1));
}

static void exitIfDifferent(ImplicitLocOpBuilder &b, Value x, Value y) {
  auto branch =
      scf::IfOp::create(b, arith::CmpIOp::create(b, Predicate::ne, x, y));
  OpBuilder inside = branch.getThenBodyBuilder();
  NVVM::Exit::create(inside, b.getLoc());
}

Value Members::at(Operation *op) {
  Value lanes = of(op->getBlock());
  b.setInsertionPoint(op);
  b.setLoc(op->getLoc());
  if (exits == Exits::ByChoice)
    return findLiving(b, lanes);
  if (exits == Exits::OnFailure)
    exitIfDifferent(b, findLiving(b, lanes), lanes);
  return lanes;
}

Value Members::atEntry() {
  if (!gpu::GPUDialect::isKernel(function))
    return function.getArguments().back();
  b.setInsertionPointToStart(&function.front());
  auto kernel = dyn_cast<gpu::GPUFuncOp>(*function);
  int64_t threads = 0;
  if (kernel && kernel.getKnownBlockSize())
    threads = llvm::product_of(*kernel.getKnownBlockSize(), uint32_t{1});
  if (threads > 0 && threads < kWarpSize)
    return arith::ConstantIntOp::create(b, (int64_t{1} << threads) - 1, 32);
  Value all = arith::ConstantIntOp::create(b, -1, 32);
  return threads > 0 && threads % kWarpSize == 0 ? all : findLiving(b, all);
}

/// LLVM makes a register of it, which saves rebuilding the loop to carry one.
Value Members::createVariable() {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(&function.front());
  return LLVM::AllocaOp::create(b, b.getType<LLVM::LLVMPointerType>(),
                                b.getI32Type(),
                                arith::ConstantIntOp::create(b, 1, 32));
}

Value Members::loadAtStart(Block *block, Value variable) {
  b.setInsertionPointToStart(block);
  return LLVM::LoadOp::create(b, b.getI32Type(), variable);
}

void Members::enter(scf::IfOp op) {
  Value outer = at(op), taken = vote(b, outer, op.getCondition());
  blocks[op.thenBlock()] = taken;
  if (op.elseBlock())
    blocks[op.elseBlock()] = arith::XOrIOp::create(b, outer, taken);
}

void Members::enter(scf::ForOp op) {
  Value variable = createVariable();
  auto voteOn = [&](Value lanes, Value position) {
    Value stays = arith::CmpIOp::create(
        b, op.getUnsignedCmp() ? Predicate::ult : Predicate::slt, position,
        op.getUpperBound());
    LLVM::StoreOp::create(b, vote(b, lanes, stays), variable);
  };
  voteOn(at(op), op.getLowerBound());
  blocks[op.getBody()] = loadAtStart(op.getBody(), variable);
  Value lanes = at(op.getBody()->getTerminator());
  voteOn(lanes, arith::AddIOp::create(b, op.getInductionVar(), op.getStep()));
}

void Members::enter(scf::WhileOp op) {
  Value variable = createVariable(), outer = at(op);
  LLVM::StoreOp::create(b, outer, variable);
  for (Block *block : {op.getBeforeBody(), op.getAfterBody()})
    blocks[block] = loadAtStart(block, variable);
  scf::ConditionOp test = op.getConditionOp();
  Value staying = vote(b, at(test), test.getCondition());
  LLVM::StoreOp::create(b, staying, variable);
}

Value Members::of(Block *block) {
  if (Value known = blocks.lookup(block))
    return known;
  Operation *parent = block->getParentOp();
  if (parent == function) {
    blocks[block] = atEntry();
  } else if (!isa<scf::IfOp, scf::ForOp, scf::WhileOp>(parent) ||
             isUniformBranch(parent)) {
    Value outer = of(parent->getBlock());
    blocks[block] = outer;
  } else if (auto branch = dyn_cast<scf::IfOp>(parent)) {
    enter(branch);
  } else if (auto loop = dyn_cast<scf::ForOp>(parent)) {
    enter(loop);
  } else {
    enter(cast<scf::WhileOp>(parent));
  }
  return blocks.lookup(block);
}

template <typename... Ops>
static bool contains(Operation *root) {
  return root
      ->walk([](Operation *op) { return WalkResult(failure(isa<Ops...>(op))); })
      .wasInterrupted();
}

/// A call from a device function counts, since recursion can go too deep.
static DenseMap<Operation *, Exits> findExits(gpu::GPUModuleOp module) {
  auto functions = module.getOps<FunctionOpInterface>();
  bool chooses = contains<NVVM::Exit>(module);
  bool callsFail = llvm::any_of(functions, [](Operation *function) {
    return !gpu::GPUDialect::isKernel(function) &&
           contains<cf::AssertOp, CallOpInterface>(function);
  });
  bool anyFails = callsFail || contains<cf::AssertOp>(module);
  DenseMap<Operation *, Exits> exits;
  for (Operation *function : functions) {
    bool fails = gpu::GPUDialect::isKernel(function)
                     ? contains<cf::AssertOp>(function) ||
                           (callsFail && contains<CallOpInterface>(function))
                     : anyFails;
    exits[function] = chooses ? Exits::ByChoice
                      : fails ? Exits::OnFailure
                              : Exits::Never;
  }
  return exits;
}

/// The usual barrier is `.aligned`, which all threads must reach together.
static void lowerBarriers(Operation *function, Exits exits) {
  DenseMap<Block *, bool> convergent;
  function->walk([&](gpu::BarrierOp op) {
    auto [found, isNew] = convergent.try_emplace(op->getBlock());
    if (isNew)
      found->second = isConvergent(op);
    bool isAligned = found->second && exits != Exits::ByChoice;
    ImplicitLocOpBuilder b(op.getLoc(), op);
    if (isAligned && exits == Exits::Never) {
      NVVM::Barrier0Op::create(b);
      return op.erase();
    }
    Type i32 = b.getI32Type();
    Value zero = arith::ConstantIntOp::create(b, 0, 32);
    if (isAligned) {
      Value arrived =
          LLVM::CallIntrinsicOp::create(
              b, i32,
              b.getStringAttr("llvm.nvvm.barrier.cta.red.popc.aligned.all"),
              ValueRange{zero, arith::ConstantIntOp::create(b, 1, 1)})
              .getResult(0);
      Value threads = NVVM::BlockDimXOp::create(b, i32);
      threads =
          arith::MulIOp::create(b, threads, NVVM::BlockDimYOp::create(b, i32));
      threads =
          arith::MulIOp::create(b, threads, NVVM::BlockDimZOp::create(b, i32));
      exitIfDifferent(b, arrived, threads);
    } else {
      LLVM::CallIntrinsicOp::create(
          b, b.getStringAttr("llvm.nvvm.barrier.cta.sync.all"), zero);
    }
    op.erase();
  });
}

static void requireWholeWarp(Operation *op) {
  if (!isa<gpu::SubgroupMmaLoadMatrixOp, gpu::SubgroupMmaStoreMatrixOp,
           gpu::SubgroupMmaComputeOp>(op))
    return;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value all = arith::ConstantIntOp::create(b, -1, 32);
  exitIfDifferent(b, findLiving(b, all), all);
}

static bool isBehindBranch(Operation *op, Operation *function) {
  for (; op != function; op = op->getParentOp())
    if (!op->getBlock()->isEntryBlock())
      return true;
  return false;
}

/// Gives each of the `callees` a last argument for its caller's lanes.
static LogicalResult addMemberArguments(gpu::GPUModuleOp module,
                                        const SymbolTable &symbols,
                                        const SetVector<Operation *> &callees) {
  WalkResult result = module.walk([&](func::ConstantOp op) -> WalkResult {
    if (callees.contains(symbols.lookup(op.getValue())))
      return op.emitOpError() << "cannot take the address of '" << op.getValue()
                              << "', which has warp ops";
    return success();
  });
  for (Operation *callee : callees) {
    auto function = cast<func::FuncOp>(callee);
    if (!gpu::GPUDialect::isKernel(function))
      (void)function.insertArgument(function.getNumArguments(),
                                    Builder(module).getI32Type(), {},
                                    function.getLoc());
  }
  return failure(result.wasInterrupted());
}

LogicalResult disc_ral::lowerCollectives(
    gpu::GPUModuleOp module, function_ref<bool(Operation *)> isExchange,
    function_ref<void(Operation *, Value members)> lower) {
  SymbolTable symbols(module);
  DenseMap<Operation *, Exits> allExits = findExits(module);
  SetVector<Operation *> callees = CallGraph(symbols).findReaching(isExchange);
  callees.remove_if([](Operation *op) { return !isa<func::FuncOp>(op); });
  if (failed(addMemberArguments(module, symbols, callees)))
    return failure();

  auto findOps = [&](Operation *function) {
    SmallVector<Operation *> ops;
    function->walk([&](Operation *op) {
      auto call = dyn_cast<func::CallOp>(op);
      if (call ? callees.contains(symbols.lookup(call.getCallee()))
               : isExchange(op))
        ops.push_back(op);
    });
    return ops;
  };
  for (auto function : module.getOps<FunctionOpInterface>()) {
    SmallVector<Operation *> ops = findOps(function);
    if (!ops.empty() && !gpu::GPUDialect::isKernel(function) &&
        !callees.contains(function))
      return ops.front()->emitOpError(
          "works across a warp, so it must be in a kernel or a 'func.func'");
    if (llvm::any_of(
            ops, [&](Operation *op) { return isBehindBranch(op, function); })) {
      if (failed(liftToStructuredControlFlow(function)))
        return failure();
      // Lifting drops the blocks that nothing reaches.
      ops = findOps(function);
    }
    if (!ops.empty())
      function.walk(replaceWithIfs);

    Exits exits = allExits.lookup(function);
    lowerBarriers(function, exits);
    Members members(function, exits);
    auto lanes =
        llvm::map_to_vector(ops, [&](Operation *op) { return members.at(op); });
    for (auto [op, mask] : llvm::zip_equal(ops, lanes)) {
      if (auto call = dyn_cast<func::CallOp>(op))
        call.getOperandsMutable().append(mask);
      else
        lower(op, mask);
    }
    if (exits == Exits::OnFailure)
      function.walk(requireWholeWarp);
  }
  return success();
}
