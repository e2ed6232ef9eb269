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
