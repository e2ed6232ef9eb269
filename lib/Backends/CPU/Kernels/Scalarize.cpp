//===- Scalarize.cpp - Splits a thread's vectors and aggregates -----------===//

#include "KernelModule.h"
#include "Scalarizer.h"
#include "Threads.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_CPUSCALARIZEPASS
#include "disc-ral/Backends/CPU/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;
using Predicate = LLVM::ICmpPredicate;

namespace {
struct CPUScalarizePass
    : KernelPass<disc_ral::impl::CPUScalarizePassBase<CPUScalarizePass>> {
  CpuKernelForm getInputForm(DeviceAttr) const override {
    return CpuKernelForm::Lowered;
  }
  LogicalResult runOnKernels(KernelModule &module, Machines machines) override;
};
} // namespace

Values Scalarizer::get(ValueRange values) {
  Values flat;
  for (Value value : values)
    llvm::append_range(flat, scalars.at(value));
  return flat;
}

void Scalarizer::set(ValueRange values, ValueRange flat) {
  for (Value value : values) {
    size_t count = layout.getLeaves(value.getType()).size();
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
    for (Leaf leaf : layout.getLeaves(type))
      results.push_back(b.zero(leaf.type));
  return results;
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
        for (Leaf leaf : layout.getLeaves(op->getResult(0).getType()))
          results.push_back(b.rebuild(op, {}, leaf.type)->getResult(0));
        return results;
      })
      .Case<UnrealizedConversionCastOp, LLVM::AddrSpaceCastOp>(
          [&](Operation *op) {
            Values same = get(op->getOperands());
            SmallVector<Type> types;
            for (Type type : op->getResultTypes())
              for (Leaf leaf : layout.getLeaves(type))
                types.push_back(leaf.type);
            return llvm::equal(types, ValueRange(same).getTypes())
                       ? same
                       : refuse(op, "the two types differ");
          })
      .Case([&](LLVM::AllocaOp op) { return copyAlloca(op); })
      .Case([&](CpuBufferOp op) {
        return Values{addBuffer(op.getKind(), op.getElement(), op.getCount(),
                                op.getAlignment())};
      })
      .Case([&](LLVM::AddressOfOp op) { return copyGlobal(op); })
      .Case([&](LLVM::ExtractValueOp op) {
        auto [first, count] =
            layout.findField(op.getContainer().getType(), op.getPosition());
        return Values(
            ArrayRef(scalars.at(op.getContainer())).slice(first, count));
      })
      .Case([&](LLVM::InsertValueOp op) {
        Values all = get(op.getContainer());
        llvm::copy(get(op.getValue()),
                   all.begin() +
                       layout.findField(op.getType(), op.getPosition()).first);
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
      .Case([&](LLVM::LoadOp op) { return copyLoad(op); })
      .Case([&](LLVM::StoreOp op) { return copyStore(op); })
      .Case<LLVM::MaskedLoadOp, LLVM::MaskedStoreOp, LLVM::masked_gather,
            LLVM::masked_scatter, LLVM::masked_expandload,
            LLVM::masked_compressstore>(
          [&](Operation *op) { return copyMasked(op); })
      .Case([&](LLVM::GEPOp op) { return copyAddress(op); })
      .Case([&](LLVM::BitcastOp op) { return copyBitcast(op); })
      // Hints about one thread say nothing about a warp.
      .Case<LLVM::AssumeOp, LLVM::LifetimeStartOp, LLVM::LifetimeEndOp>(
          [](Operation *) { return Values(); })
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

OwningOpRef<func::FuncOp> Scalarizer::run() {
  if (failed(restoreThreadOps(source)))
    return nullptr;
  WalkResult foreign = source.walk<WalkOrder::PreOrder>([](Operation *op) {
    if (isThreadOp(op) || isa<UnrealizedConversionCastOp>(op))
      return WalkResult::advance();
    return WalkResult(emitError(op->getLoc())
                      << "cannot lower '" << op->getName()
                      << "' for the CPU: it is not as 'disc-cpu-lower-threads' "
                         "leaves a thread's ops");
  });
  if (foreign.wasInterrupted())
    return nullptr;

  OwningOpRef<func::FuncOp> function = func::FuncOp::create(
      source.getLoc(), source.getName(),
      b.getFunctionType(source.getArgumentTypes().take_front(kNumIds), {}));
  kernel.function = *function;
  Block *body = &function->getBody().emplaceBlock();
  for (auto [index, type] : llvm::enumerate(source.getArgumentTypes())) {
    if (isPackedVector(type)) {
      emitError(source.getLoc())
          << "a kernel on the CPU cannot take a " << type;
      return nullptr;
    }
    for (Leaf leaf : layout.getLeaves(type)) {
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
  if (refused || failed(checkBuffers()))
    return nullptr;
  kernel.close();
  return function;
}

LogicalResult CPUScalarizePass::runOnKernels(KernelModule &module,
                                             Machines machines) {
  TypeLayout layout(machines[0]->createDataLayout());
  for (CpuKernelOp kernel : module.kernels) {
    auto source = module.getFunction<LLVM::LLVMFuncOp>(kernel);
    OwningOpRef<func::FuncOp> function = Scalarizer(source, layout).run();
    if (!function)
      return failure();
    module.replaceFunction(source, function.release());
  }
  module.setForm(CpuKernelForm::Scalar);
  return success();
}
