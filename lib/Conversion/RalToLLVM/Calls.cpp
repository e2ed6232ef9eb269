//===- Calls.cpp - Lowers a call as its signature says --------------------===//

#include "Conversion/RalToCalls/RalToCalls.h"
#include "RuntimeCall.h"
#include "disc-ral/Analysis/Transfers.h"
#include "disc-ral/Support/Printing.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// The product of `bytes` and `sizes`, or -1 if one is negative or it
/// overflows.
static Value multiplyChecked(ImplicitLocOpBuilder b, Value bytes,
                             ValueRange sizes) {
  Type i64 = b.getI64Type();
  auto pair =
      LLVM::LLVMStructType::getLiteral(b.getContext(), {i64, b.getI1Type()});
  Value zero = LLVM::ConstantOp::create(b, i64, 0);
  Value bad = LLVM::ConstantOp::create(b, b.getBoolAttr(false));
  for (Value size : sizes) {
    Value product = LLVM::SMulWithOverflowOp::create(b, pair, bytes, size);
    bytes = LLVM::ExtractValueOp::create(b, product, 0);
    bad =
        LLVM::OrOp::create(b, bad, LLVM::ExtractValueOp::create(b, product, 1));
    bad = LLVM::OrOp::create(
        b, bad, LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::slt, size, zero));
  }
  return LLVM::SelectOp::create(b, bad, LLVM::ConstantOp::create(b, i64, -1),
                                bytes);
}

/// Goes on in a new block after `op`, which runs unless `holds`.
static void branchUnless(RewriterBase &rewriter, Operation *op, Value holds) {
  Block *before = op->getBlock();
  Block *after = rewriter.splitBlock(before, std::next(op->getIterator()));
  Block *failing = rewriter.createBlock(after);
  auto exit = LLVM::BrOp::create(rewriter, op->getLoc(), after);
  rewriter.setInsertionPointToEnd(before);
  LLVM::CondBrOp::create(rewriter, op->getLoc(), holds, after, failing);
  rewriter.setInsertionPoint(exit);
}

namespace {
struct CallLowering : RalPattern<CallOp> {
  CallLowering(const LLVMTypeConverter &converter, ModuleLowering &lowering)
      : RalPattern(converter, lowering) {
    // The check of a handler's result is a call too.
    setHasBoundedRewriteRecursion();
  }

  /// One call, while its parameters are added.
  struct State {
    CallOp op;
    ConversionPatternRewriter &rewriter;
    Location loc;
    RuntimeCall call;
    /// The variadic operands, with a memref taken apart if it is passed so.
    SmallVector<Value> rest = {};
    Memory memory = Memory::device;
    /// The descriptor of the View.
    Value view = {};
    /// Of a new buffer.
    SmallVector<Value> sizes = {}, strides = {};
  };

  LogicalResult
  matchAndRewrite(CallOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    SmallVector<Type> results;
    if (lowering.hasFailed ||
        failed(getTypeConverter()->convertTypes(op.getResultTypes(), results)))
      return failure();
    if (failed(checkCall(lowering, op)))
      return lowering.fail();

    State state{op, rewriter, op.getLoc(),
                RuntimeCall(lowering, op, rewriter, adaptor.getCtx())};
    const Signature &signature = op.getSignature();
    size_t numFixed = signature.getNumFixedOperands(), next = 0;
    TypeRange types(op.getArgs());
    ValueRange values = adaptor.getArgs();
    if (getLaunchedKernel(op))
      state.rest = getKernelArguments(lowering, op, *getTypeConverter(),
                                      rewriter, values.drop_front(numFixed));
    else
      for (size_t i = numFixed; i < values.size(); ++i)
        unpack(state, types[i], values[i]);
    ArrayRef<Attribute> constants = op.getConstantList();
    for (Parameter parameter : signature.getParameters()) {
      if (isConstant(parameter)) {
        addConstant(state, parameter, constants.consume_front());
      } else if (isVariadic(parameter)) {
        addRest(state, parameter, types.drop_front(numFixed));
      } else {
        addOperand(state, parameter, types[next], values[next]);
        ++next;
      }
    }
    rewriter.replaceOp(op, emit(state, signature.returned, results));
    return success();
  }

  void unpack(State &s, Type type, Value value) const {
    auto memref = dyn_cast<MemRefType>(type);
    if (!memref)
      s.rest.push_back(value);
    else
      MemRefDescriptor::unpack(s.rewriter, s.loc, value, memref, s.rest);
  }

  void addConstant(State &s, Parameter parameter, Attribute constant) const {
    switch (parameter) {
    case Parameter::Number:
      return s.call.addInteger(64, cast<IntegerAttr>(constant).getInt());
    case Parameter::Text:
      return s.call.addString(cast<StringAttr>(constant));
    case Parameter::Kernel:
      return s.call.addKernel(
          getKernelIndex(lowering, s.op, ValueRange(s.rest).getTypes()));
    case Parameter::Memory:
      s.memory = cast<MemoryAttr>(constant).getValue();
      return;
    case Parameter::Global: {
      auto &globals = lowering.getFrame(s.op)->device->globals;
      StringAttr name = cast<FlatSymbolRefAttr>(constant).getAttr();
      auto *found = globals.try_emplace(name, s.memory).first;
      return s.call.addInteger(32, found - globals.begin());
    }
    case Parameter::Entry:
      // No run is of an entry that the device lacks.
      return s.call.addInteger(
          32, lowering.getFrame(s.op)->device->entryIndices.lookup_or(
                  cast<StringAttr>(constant), INT32_MAX));
    default:
      llvm_unreachable("the parameter is not a constant");
    }
  }

  /// `type` is the one that `value` had before it was converted.
  void addOperand(State &s, Parameter parameter, Type type, Value value) const {
    auto memref = dyn_cast<BaseMemRefType>(type);
    auto getRankedDescriptor = [&] {
      return UnrankedMemRefDescriptor(value).memRefDescPtr(s.rewriter, s.loc);
    };
    switch (parameter) {
    case Parameter::Assertion:
      return branchUnless(s.rewriter, s.op, value);
    case Parameter::Size:
      if (!value.getType().isInteger(64))
        value = LLVM::SExtOp::create(s.rewriter, s.loc, getIndexType(), value);
      [[fallthrough]];
    case Parameter::Int32:
      return s.call.add(value);
    case Parameter::Allocation:
      if (memref.hasRank())
        return s.call.add(
            MemRefDescriptor(value).allocatedPtr(s.rewriter, s.loc));
      return s.call.add(LLVM::LoadOp::create(s.rewriter, s.loc, getPtrType(),
                                             getRankedDescriptor()));
    case Parameter::View:
      s.view = value;
      s.call.add(getSizeInBytes(s.loc, memref.getElementType(), s.rewriter));
      if (memref.hasRank())
        s.call.addInteger(64, memref.getRank());
      else
        s.call.add(UnrankedMemRefDescriptor(value).rank(s.rewriter, s.loc));
      [[fallthrough]];
    case Parameter::SecondView:
      if (!memref.hasRank())
        return s.call.add(getRankedDescriptor());
      [[fallthrough]];
    case Parameter::Element:
      return s.call.addArray(value);
    default:
      llvm_unreachable("the parameter is not one operand");
    }
  }

  void addRest(State &s, Parameter parameter, TypeRange types) const {
    switch (parameter) {
    case Parameter::Shape: {
      auto type = cast<MemRefType>(s.op.getResult(0).getType());
      Value unchecked;
      getMemRefDescriptorSizes(s.loc, type, s.rest, s.rewriter, s.sizes,
                               s.strides, unchecked);
      Value element = getSizeInBytes(s.loc, type.getElementType(), s.rewriter);
      return s.call.add(multiplyChecked(ImplicitLocOpBuilder(s.loc, s.rewriter),
                                        element, s.sizes));
    }
    case Parameter::Tokens:
    case Parameter::Indices:
      s.call.addInteger(64, s.rest.size());
      return s.call.addArray(s.rest);
    case Parameter::Allocations: {
      SmallVector<Value> pointers;
      ArrayRef<Value> fields = s.rest;
      for (Type type : types) {
        pointers.push_back(fields.front());
        fields = fields.drop_front(
            MemRefDescriptor::getNumUnpackedValues(cast<MemRefType>(type)));
      }
      s.call.addInteger(64, pointers.size());
      return s.call.addAddresses(pointers);
    }
    case Parameter::KernelOperands:
      return s.call.addAddresses(s.rest);
    case Parameter::Printed: {
      std::string kinds;
      for (auto [type, value] : llvm::zip_equal(types, s.rest))
        value = widenForPrintf(s.rewriter, s.loc, value,
                               type.isUnsignedInteger(), kinds);
      s.call.addString(kinds);
      return s.call.addArray(s.rest);
    }
    case Parameter::HandlerOperands:
      for (Value value : s.rest)
        s.call.add(value);
      return;
    default:
      llvm_unreachable("the parameter is not variadic");
    }
  }

  /// Gives the new buffer the sizes of the View.
  void copyShape(State &s) const {
    auto type = cast<MemRefType>(s.op.getResult(0).getType());
    SmallVector<Value> dynamic;
    for (int64_t axis = 0; axis < type.getRank(); ++axis)
      if (type.isDynamicDim(axis))
        dynamic.push_back(
            MemRefDescriptor(s.view).size(s.rewriter, s.loc, axis));
    Value count;
    getMemRefDescriptorSizes(s.loc, type, dynamic, s.rewriter, s.sizes,
                             s.strides, count, /*sizeInBytes=*/false);
  }

  /// Makes the call, and returns the op's results, which have the `types`.
  SmallVector<Value> emit(State &s, Returned returned, TypeRange types) const {
    if (returned == Returned::DenseBuffer) {
      copyShape(s);
      returned = Returned::NewBuffer;
    }
    if (returned == Returned::NewBuffer || returned == Returned::GlobalBuffer) {
      auto type = cast<MemRefType>(s.op.getResult(0).getType());
      Value data = s.call.emit(getPtrType())[0];
      Value buffer =
          returned == Returned::NewBuffer
              ? createMemRefDescriptor(s.loc, type, data, data, s.sizes,
                                       s.strides, s.rewriter)
              : MemRefDescriptor::fromStaticShape(
                    s.rewriter, s.loc, *getTypeConverter(), type, data);
      return {buffer};
    }
    SmallVector<Value> values = s.call.emit(types);
    if (returned == Returned::HandlerResults && !Transfer::match(s.op))
      for (auto [result, value] : llvm::zip_equal(s.op.getResults(), values))
        checkHandlerResult(s.rewriter, result, value, s.op.getCallee());
    return values;
  }
};

struct NullTokenLowering : RalPattern<NullTokenOp> {
  using RalPattern::RalPattern;

  LogicalResult
  matchAndRewrite(NullTokenOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOpWithNewOp<LLVM::ZeroOp>(op, rewriter.getI64Type());
    return success();
  }
};

/// Rewrites into calls an op that another pattern has created. It outranks
/// upstream's lowering of that op.
struct CreatedOpRewrite : RewritePattern {
  CreatedOpRewrite(StringRef name, ModuleLowering &lowering)
      : RewritePattern(name, /*benefit=*/2, lowering.module.getContext()),
        lowering(lowering) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    Frame *frame = lowering.getFrame(op);
    if (lowering.hasFailed || !becomesCalls(op, frame != nullptr))
      return failure();
    bool hasStream = frame && frame->device->kind.hasOwnMemory;
    // The waits are placed already, so this one cannot be put off.
    if (hasStream && seemsToBlock(op)) {
      rewriter.setInsertionPointAfter(op);
      WaitOp::create(rewriter, op->getLoc());
    }
    if (failed(replaceWithCalls(rewriter, op, frame ? frame->context : nullptr,
                                hasStream)))
      return lowering.fail();
    return success();
  }

  ModuleLowering &lowering;
};
} // namespace

template <typename... Ops>
static void addCreatedOpRewrites(OpList<Ops...>, RewritePatternSet &patterns,
                                 ModuleLowering &lowering) {
  for (StringRef name : {Ops::getOperationName()...})
    patterns.add<CreatedOpRewrite>(name, lowering);
}

void disc_ral::populateCallPatterns(const LLVMTypeConverter &converter,
                                    RewritePatternSet &patterns,
                                    ModuleLowering &lowering) {
  patterns.add<CallLowering, NullTokenLowering>(converter, lowering);
  addCreatedOpRewrites(RuntimeOps(), patterns, lowering);
}
