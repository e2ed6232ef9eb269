//===- CheckBuilder.cpp - The calls of a checked kernel to the runtime ----===//

#include "CheckBuilder.h"

#include "disc-ral/Support/MemorySpaces.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::disc_ral;

CheckBuilder::CheckBuilder(func::FuncOp function, bool isKernel,
                           const CheckContext &context, TypeLayout &layout)
    : KernelBuilder(function.getLoc(), function.getContext()),
      function(function), isKernel(isKernel), context(context), layout(layout) {
  if (!isKernel) {
    launch = function.getArguments().take_back(2)[0];
    thread = function.getArguments().back();
    return;
  }
  launch = function.getArgument(kLaunch);
  setInsertionPointToStart(&function.front());
  Value number = index(0);
  for (auto axis : {gpu::Dimension::z, gpu::Dimension::y, gpu::Dimension::x}) {
    number = times(number, gpu::BlockDimOp::create(*this, axis));
    number = plus(number, gpu::ThreadIdOp::create(*this, axis));
  }
  thread = arith::IndexCastOp::create(*this, getI32Type(), number);
}

Value CheckBuilder::loadField(ChecksField field) {
  return loadChecksField(
      *this, loadLaunchField(*this, launch, LaunchField::Checks), field);
}

void CheckBuilder::callBack(ChecksField field, ValueRange operands) {
  Values all{launch, thread, context.strings.getLocation(*this)};
  // What follows a fault's format is variadic.
  size_t numFixed =
      all.size() + (field == ChecksField::Fault ? 1 : operands.size());
  llvm::append_range(all, operands);
  callPointer(loadField(field), all,
              field == ChecksField::Fault ? std::optional(numFixed)
                                          : std::nullopt);
}

Value CheckBuilder::toWord(Value value) {
  return value.getType().isIndex()
             ? createOrFold<arith::IndexCastOp>(getI64Type(), value)
             : value;
}

Value CheckBuilder::toLLVM(Value value) {
  return bridge(value, context.converter.convertType(value.getType()));
}

int64_t CheckBuilder::getElementBytes(Value memref) {
  return layout.getSize(context.converter.convertType(
      cast<MemRefType>(memref.getType()).getElementType()));
}

void CheckBuilder::require(Value condition, const Twine &format,
                           ValueRange values) {
  if (matchPattern(condition, m_One()))
    return;
  Value fails = arith::XOrIOp::create(
      *this, condition, arith::ConstantIntOp::create(*this, 1, 1));
  ifThen(fails, [&] {
    Values operands{context.strings.get(*this, format.str())};
    for (Value value : values)
      operands.push_back(toWord(value));
    callBack(ChecksField::Fault, operands);
  });
}

/// Neither a view's type nor an attribution's need say where its memory is.
static bool mayBeShared(Value root, bool isOperand) {
  unsigned space =
      getAddressSpace(cast<MemRefType>(root.getType()).getMemorySpace());
  if (space != kGenericSpace)
    return space == kWorkgroupSpace;
  return !isOperand &&
         !isa_and_present<memref::AllocOp, memref::AllocaOp,
                          memref::GetGlobalOp>(root.getDefiningOp());
}

void CheckBuilder::check(const MemoryAccess &access) {
  checkBounds(access);
  Value root = findRoot(access.memref);
  if (!mayBeShared(root, findOperand(root).has_value()))
    return;
  Value value = zero(getPointerType());
  if (access.stored) {
    Value stored = toLLVM(access.stored);
    Value &buffer = valueBuffers[stored.getType()];
    value = buffer = buffer ? buffer : allocate(stored.getType());
    LLVM::StoreOp::create(*this, stored, buffer);
  }
  callBack(ChecksField::Access,
           {constant(getI32Type(), access.kind), toWord(getRange(access).begin),
            i64(access.count * getElementBytes(access.memref)), value});
}

void disc_ral::beginChecks(KernelBuilder &b, StringTable &strings, Value launch,
                           function_ref<void()> plan) {
  // Whether the struct at `start`, by its size, has the pointer at `field`.
  auto holds = [&](Value start, Value field) {
    Type word = b.getI32Type(), pointer = b.getPointerType();
    Value end = LLVM::GEPOp::create(b, pointer, pointer, field,
                                    ArrayRef<LLVM::GEPArg>{1});
    Value needed = b.sub(LLVM::PtrToIntOp::create(b, word, end),
                         LLVM::PtrToIntOp::create(b, word, start));
    return b.compare(LLVM::ICmpPredicate::uge,
                     LLVM::LoadOp::create(b, word, start), needed);
  };
  auto andThen = [&](Value condition, function_ref<Value()> next) {
    return b.ifElse(
        condition, [&] { return Values{next()}; },
        [&] { return Values{condition}; })[0];
  };
  Value field = getLaunchField(b, launch, LaunchField::Checks);
  Value isServed = andThen(holds(launch, field), [&] {
    Value checks = loadLaunchField(b, launch, LaunchField::Checks);
    return andThen(
        b.compare(LLVM::ICmpPredicate::ne, checks, b.zero(checks.getType())),
        [&] {
          return holds(checks, getChecksField(b, checks, ChecksField::Proceed));
        });
  });
  b.ifElse(
      isServed,
      [&] {
        Value checks = loadLaunchField(b, launch, LaunchField::Checks);
        b.callPointer(loadChecksField(b, checks, ChecksField::Begin), launch);
        plan();
        return Values();
      },
      [&] {
        Value message = strings.get(
            b, "it was compiled with --checked, which this runtime does not "
               "support; use a newer one, or compile without the flag");
        b.callPointer(loadLaunchField(b, launch, LaunchField::Fail),
                      {launch, message, strings.getLocation(b)});
        return Values();
      });
}
