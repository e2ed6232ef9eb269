//===- Functions.cpp - Entries, frames and statuses -----------------------===//

#include "Lowering.h"
#include "disc-ral-c/module.h"
#include "disc-ral/Analysis/Transfers.h"
#include "disc-ral/Dialect/Ral/IR/Names.h"
#include "disc-ral/Support/Symbols.h"

using namespace mlir;
using namespace mlir::disc_ral;

static constexpr llvm::StringLiteral kCallFunction = "disc_ral_call";

ModuleLowering::ModuleLowering(ModuleOp module, const LoweringTarget &target,
                               const llvm::DataLayout &layout)
    : module(module), target(target), layout(layout),
      symbols(symbolTables.getSymbolTable(module)), data(module, symbols) {
  auto getCode = [&](DeviceKind kind) {
    DeviceCode &code = devices[kind.runtimeDevice];
    code.kind = kind;
    return &code;
  };
  DeviceKinds kinds(module);
  for (auto function : module.getOps<func::FuncOp>())
    if (Value context = getContextArgument(function))
      frames[function.getSymNameAttr()] = {
          context, {}, {}, getCode(kinds.get(function))};
  if (devices.empty())
    getCode(kDeviceForHostCode);
  for (auto kernel : module.getOps<KernelOp>())
    kernels.try_emplace(kernel.getKernel(), kernel);
}

const DeviceCode *ModuleLowering::findHostDevice() const {
  for (const DeviceCode &code : llvm::make_second_range(devices))
    if (!code.kind.runsBinaries)
      return &code;
  return nullptr;
}

Frame *ModuleLowering::getFrame(Operation *op) {
  auto function = op->getParentOfType<FunctionOpInterface>();
  auto found = function ? frames.find(function.getNameAttr()) : frames.end();
  return found == frames.end() ? nullptr : &found->second;
}

LogicalResult disc_ral::collectEntries(ModuleLowering &lowering) {
  auto functions = lowering.module.getOps<func::FuncOp>();
  bool marked = llvm::any_of(
      functions, [](Operation *op) { return op->hasAttr(kEntryAttr); });
  // It walks the module, which entries that have their signatures save.
  std::optional<TransferFinder> finder;
  for (func::FuncOp function : functions) {
    EntryAttr entry = getEntry(function);
    bool fits = hasEntryType(function) && !function.isExternal();
    if (marked ? !entry : !(fits && function.isPublic()))
      continue;
    if (!fits)
      return function.emitOpError("is marked as an entry, so it needs a body "
                                  "and the type (!disc_ral.context) -> ()");

    FailureOr<FunctionType> signature;
    if (entry && entry.getSignature()) {
      signature = entry.getSignature();
    } else {
      if (!finder)
        finder.emplace(lowering.symbols);
      signature = finder->inferSignature(function);
    }
    if (failed(signature))
      return failure();
    StringAttr symbol = function.getSymNameAttr();
    auto *device = lowering.frames[symbol].device;
    StringAttr name = entry ? entry.getName() : symbol;
    if (name.getValue().contains('\0'))
      return emitError(function.getLoc())
             << "the entry " << Attribute(name)
             << " has a NUL in its name, which callers cannot spell";
    if (!device->entryIndices.try_emplace(name, device->entries.size()).second)
      return emitError(function.getLoc())
             << "there is already an entry called " << Attribute(name);
    device->entries.push_back(
        {name, symbol, *signature, entry ? entry.getAccess() : nullptr,
         function.getLoc(), function->getAttrOfType<ArrayAttr>(kNamesAttr)});
  }
  return success();
}

/// Notes the external functions that `op` refers to.
static void collectExternals(ModuleLowering &lowering, Operation *op) {
  FlatSymbolRefAttr name;
  if (auto constant = dyn_cast<func::ConstantOp>(op))
    name = constant.getValueAttr();
  else if (auto call = dyn_cast<func::CallOp>(op))
    name = call.getCalleeAttr();
  else if (auto call = dyn_cast<LLVM::CallOp>(op))
    name = call.getCalleeAttr();
  auto callee =
      name ? lowering.symbols.lookup<FunctionOpInterface>(name.getAttr())
           : nullptr;
  if (!callee || !callee.isExternal() || name.getValue() == kCallFunction ||
      name.getValue().starts_with("llvm."))
    return;
  if (llvm::any_of(callee.getResultTypes(), llvm::IsaPred<BaseMemRefType>))
    lowering.flags |= DISC_RAL_MODULE_FOREIGN_MEMORY;
  bool wrapped = isa<func::FuncOp>(*callee) &&
                 callee->hasAttr(LLVM::LLVMDialect::getEmitCWrapperAttrName());
  lowering.externals.try_emplace(
      StringAttr::get(op->getContext(), (wrapped ? "_mlir_ciface_" : "") +
                                            name.getValue().ltrim('\1')),
      op->getLoc());
}

/// Makes `call` take the status that its callee now returns first.
static void addStatusToCall(func::CallOp call) {
  OpBuilder builder(call);
  SmallVector<Type> types{builder.getI32Type()};
  llvm::append_range(types, call.getResultTypes());
  auto replacement = func::CallOp::create(
      builder, call.getLoc(), call.getCalleeAttr(), types, call.getOperands());
  call.replaceAllUsesWith(replacement.getResults().drop_front());
  call.erase();
}

/// Its size is set when all calls are lowered.
static Pack createPack(func::FuncOp function) {
  auto builder =
      ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &function.front());
  Value size = LLVM::ConstantOp::create(builder, builder.getI32Type(), 0);
  return {LLVM::AllocaOp::create(builder,
                                 builder.getType<LLVM::LLVMPointerType>(),
                                 builder.getI8Type(), size, /*alignment=*/8)};
}

static void finishPack(Pack pack) {
  if (!pack.space)
    return;
  auto size = pack.space.getArraySize().getDefiningOp<LLVM::ConstantOp>();
  size.setValueAttr(IntegerAttr::get(size.getType(), pack.bytes));
  if (pack.space->use_empty()) {
    pack.space.erase();
    size.erase();
  }
}

static void addStatusResult(func::FuncOp function) {
  ImplicitLocOpBuilder builder(function.getLoc(), function.getContext());
  (void)function.insertResult(0, builder.getI32Type(), {});
  for (Block &block : function) {
    if (auto ret = dyn_cast<func::ReturnOp>(block.getTerminator())) {
      builder.setInsertionPoint(ret);
      Value ok = LLVM::ConstantOp::create(builder, builder.getI32Type(), 0);
      ret->insertOperands(0, ok);
    }
  }
}

/// Returns whether there is any.
static bool findPreheaders(ModuleLowering &lowering, Region &region) {
  bool found = false;
  for (Operation &op : region.getOps()) {
    if (!isa<scf::ForOp, scf::WhileOp, scf::IfOp>(op))
      continue;
    SmallVector<Operation *> calls;
    op.walk([&](CallOp call) {
      calls.push_back(call);
      return calls.size() > 1 ? WalkResult::interrupt() : WalkResult::advance();
    });
    if (calls.size() == 1 && !isa<scf::IfOp>(op)) {
      // It outlasts the loop's lowering, and goes with the other unused ops.
      OpBuilder builder(&op);
      lowering.preheaders[calls[0]] =
          LLVM::PoisonOp::create(builder, op.getLoc(), builder.getI1Type());
      found = true;
    } else if (!calls.empty()) {
      for (Region &nested : op.getRegions())
        found |= findPreheaders(lowering, nested);
    }
  }
  return found;
}

static LogicalResult declareCallFunction(ModuleLowering &lowering) {
  Builder builder(lowering.module);
  Type pointer = builder.getType<LLVM::LLVMPointerType>();
  auto type = LLVM::LLVMFunctionType::get(builder.getI32Type(),
                                          {pointer, pointer, pointer});
  Operation *existing = lowering.symbols.lookup(kCallFunction);
  lowering.callFunction =
      declareLibraryFunction(lowering.symbols, kCallFunction, type);
  if (existing && existing != lowering.callFunction)
    return existing->emitError()
           << "the name '" << kCallFunction
           << "' is the runtime's, whose function has the type " << type;
  return success();
}

LogicalResult disc_ral::prepareFunctions(ModuleLowering &lowering) {
  if (failed(declareCallFunction(lowering)))
    return failure();
  for (auto function : lowering.module.getOps<FunctionOpInterface>()) {
    WalkResult result = function.walk([&](Operation *op) {
      if (failed(checkOp(lowering, op)))
        return WalkResult::interrupt();
      collectExternals(lowering, op);
      if (isa<CallOp>(op))
        lowering.preheaders[op] = nullptr;
      else if (auto call = dyn_cast<func::CallOp>(op);
               call && lowering.frames.contains(call.getCalleeAttr().getAttr()))
        addStatusToCall(call);
      return WalkResult::advance();
    });
    if (result.wasInterrupted())
      return failure();
    auto found = lowering.frames.find(function.getNameAttr());
    if (found != lowering.frames.end()) {
      auto own = cast<func::FuncOp>(*function);
      found->second.pack = createPack(own);
      addStatusResult(own);
      if (findPreheaders(lowering, own.getBody()))
        found->second.sparePack = createPack(own);
    }
    for (StringRef name : {kDeviceAttr, kEntryAttr, kNamesAttr, kOriginalAttr})
      function->removeAttr(name);
  }
  return success();
}

/// Adds the block that takes a status and returns it.
static Block *createFailureBlock(LLVM::LLVMFuncOp function) {
  ImplicitLocOpBuilder builder(function.getLoc(), function.getContext());
  Region &body = function.getBody();
  Block *block = builder.createBlock(&body, body.end(), builder.getI32Type(),
                                     function.getLoc());
  Value result = block->getArgument(0);
  Type type = function.getFunctionType().getReturnType();
  if (isa<LLVM::LLVMStructType>(type))
    result = LLVM::InsertValueOp::create(builder,
                                         LLVM::PoisonOp::create(builder, type),
                                         result, ArrayRef<int64_t>{0});
  LLVM::ReturnOp::create(builder, result);
  return block;
}

/// If the function only goes on to return success, makes it return the status
/// of `call` instead.
static bool returnStatus(LLVM::CallOp call) {
  Operation *next = call->getNextNode();
  while (isa<LLVM::ConstantOp>(next))
    next = next->getNextNode();
  auto exit = dyn_cast<LLVM::ReturnOp>(next);
  if (!exit || !exit.getArg().getType().isInteger(32) ||
      !call.getResult().getType().isInteger(32))
    return false;
  exit->setOperand(0, call.getResult());
  return true;
}

void disc_ral::finishFunction(ModuleLowering &lowering,
                              LLVM::LLVMFuncOp function) {
  auto found = lowering.frames.find(function.getSymNameAttr());
  if (found == lowering.frames.end())
    return;
  finishPack(found->second.pack);
  finishPack(found->second.sparePack);

  SmallVector<LLVM::CallOp> calls;
  function.walk([&](LLVM::CallOp call) {
    FlatSymbolRefAttr callee = call.getCalleeAttr();
    if (callee && (callee.getValue() == kCallFunction ||
                   lowering.callerNames.contains(callee.getAttr()) ||
                   lowering.frames.contains(callee.getAttr())))
      calls.push_back(call);
  });
  llvm::erase_if(calls, returnStatus);
  Block *failure = calls.empty() ? nullptr : createFailureBlock(function);
  // Last first, so that each split moves only the ops up to the next call.
  for (LLVM::CallOp call : llvm::reverse(calls)) {
    Block *block = call->getBlock();
    Block *rest = block->splitBlock(std::next(call->getIterator()));
    auto builder = ImplicitLocOpBuilder::atBlockEnd(call.getLoc(), block);
    Value status = call.getResult();
    if (isa<LLVM::LLVMStructType>(status.getType()))
      status = LLVM::ExtractValueOp::create(builder, status, 0);
    Value failed = LLVM::ICmpOp::create(
        builder, LLVM::ICmpPredicate::ne, status,
        LLVM::ZeroOp::create(builder, builder.getI32Type()));
    LLVM::CondBrOp::create(builder, failed, failure, status, rest, ValueRange(),
                           std::pair<uint32_t, uint32_t>{1, 2000});
  }
  if (found->second.isShared)
    finishSharedFunction(lowering, function);
}
