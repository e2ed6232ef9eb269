//===- Reports.cpp - Assertions and prints in CUDA kernels ----------------===//
//
// CUDA's own assertion destroys the caller's context, as does a stack overflow.
// Its printf has other formats than the CPU's, and loses text without a word.
// So a kernel reports to the runtime, as `disc_ral_kernel_t` describes.
//

#include "Kernels.h"
#include "Modules.h"
#include "disc-ral-c/module.h"
#include "disc-ral/Analysis/CallGraph.h"
#include "disc-ral/Support/Printing.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_CUDALOWERREPORTSPASS
#include "disc-ral/Backends/CUDA/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;
using Predicate = LLVM::ICmpPredicate;

namespace {
struct PrintfWidening : ConvertOpToLLVMPattern<gpu::PrintfOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(gpu::PrintfOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    std::string kinds;
    SmallVector<Value> words;
    for (auto [type, value] :
         llvm::zip_equal(op->getOperandTypes(), adaptor.getArgs()))
      words.push_back(widenForPrintf(rewriter, op.getLoc(), value,
                                     type.isUnsignedInteger(), kinds));
    rewriter.replaceOpWithNewOp<gpu::PrintfOp>(op, op.getFormatAttr(), words);
    return success();
  }
};

/// The lists that the runtime gets for a kernel.
struct Tables {
  SmallVector<Attribute> assertions, prints;
};

/// Lowers the reports of one function.
class Reporter {
public:
  /// The added parameters. A device function takes them all.
  enum Parameter { kWord, kTag, kRecords, kCursor, kDepth, kNumParameters };

  Reporter(LLVM::LLVMFuncOp function, Tables &tables)
      : function(function), tables(tables), b(function.getLoc(), function) {}

  void addParameters(bool prints, bool recurses);
  void lower(cf::AssertOp op) {
    failUnless(op, op.getArg(), op.getMsg());
    op.erase();
  }
  void lower(gpu::PrintfOp op);
  void lower(LLVM::CallOp op, bool goesDeeper);

private:
  Value constant(Type type, int64_t value) {
    return LLVM::ConstantOp::create(b, type, value);
  }
  Value i64(int64_t value) { return constant(b.getI64Type(), value); }
  void moveTo(Operation *op) {
    b.setInsertionPoint(op);
    b.setLoc(op->getLoc());
  }
  Value getCode(size_t number);
  Block *splitAt(Operation *op);
  void setErrorWord(const Twine &message);
  void failUnless(Operation *op, Value condition, const Twine &message);

  LLVM::LLVMFuncOp function;
  Tables &tables;
  ImplicitLocOpBuilder b;
  std::array<Value, kNumParameters> parameters;
};
} // namespace

void Reporter::addParameters(bool prints, bool recurses) {
  Type pointer = b.getType<LLVM::LLVMPointerType>(), i32 = b.getI32Type();
  b.setInsertionPointToStart(&function.front());
  auto add = [&](Parameter which, Type type, bool isPassed) {
    if (!isPassed) {
      parameters[which] = LLVM::ZeroOp::create(b, type);
      return;
    }
    parameters[which] = function.front().addArgument(type, function.getLoc());
  };
  add(kWord, pointer, true);
  add(kTag, i32, true);
  add(kRecords, pointer, prints);
  add(kCursor, pointer, prints);
  add(kDepth, i32, recurses);

  // `insertArgument` fails on a function without a result.
  function.setFunctionType(LLVM::LLVMFunctionType::get(
      function.getFunctionType().getReturnType(),
      llvm::to_vector(function.front().getArgumentTypes())));
  if (ArrayAttr known = function.getArgAttrsAttr()) {
    SmallVector<Attribute> attributes(known.getValue());
    attributes.resize(function.getNumArguments(), b.getDictionaryAttr({}));
    function.setArgAttrsAttr(b.getArrayAttr(attributes));
  }
}

Value Reporter::getCode(size_t number) {
  Value tag = LLVM::ZExtOp::create(b, b.getI64Type(), parameters[kTag]);
  return LLVM::OrOp::create(b, LLVM::ShlOp::create(b, tag, i64(32)),
                            i64(number));
}

/// Starts a block at `op`, and goes to the end of the one that it was in.
Block *Reporter::splitAt(Operation *op) {
  Block *before = op->getBlock(), *rest = before->splitBlock(op);
  b.setLoc(op->getLoc());
  b.setInsertionPointToEnd(before);
  return rest;
}

/// The word is in host memory, where a GPU may have no atomics. Threads that
/// race here each store a whole report, and any of those will do.
void Reporter::setErrorWord(const Twine &message) {
  tables.assertions.push_back(
      NameLoc::get(b.getStringAttr(message), b.getLoc()));
  Value earlier = LLVM::LoadOp::create(b, b.getI64Type(), parameters[kWord],
                                       /*alignment=*/8, /*isVolatile=*/true);
  Value isFirst = LLVM::ICmpOp::create(b, Predicate::eq, earlier, i64(0));
  Block *test = b.getInsertionBlock();
  Block *store = test->splitBlock(test->end());
  Block *done = store->splitBlock(store->end());
  LLVM::CondBrOp::create(b, isFirst, store, done);
  b.setInsertionPointToEnd(store);
  LLVM::StoreOp::create(b, getCode(tables.assertions.size()), parameters[kWord],
                        /*alignment=*/8, /*isVolatile=*/true);
  LLVM::BrOp::create(b, done);
  b.setInsertionPointToEnd(done);
}

void Reporter::failUnless(Operation *op, Value condition,
                          const Twine &message) {
  Block *rest = splitAt(op), *test = b.getInsertionBlock();
  Block *failing = test->splitBlock(test->end());
  LLVM::CondBrOp::create(b, condition, rest, failing);
  b.setInsertionPointToEnd(failing);
  setErrorWord(message);
  NVVM::Exit::create(b);
  LLVM::UnreachableOp::create(b);
}

void Reporter::lower(gpu::PrintfOp op) {
  std::string kinds;
  for (Type type : op->getOperandTypes())
    kinds += type.isF64() ? 'f' : 'i';
  tables.prints.push_back(b.getStrArrayAttr({op.getFormat(), kinds}));

  Block *rest = splitAt(op), *test = b.getInsertionBlock();
  Block *write = test->splitBlock(test->end());
  Block *full = write->splitBlock(write->end());
  SmallVector<Value> words{getCode(tables.prints.size())};
  llvm::append_range(words, op.getArgs());
  Value size = i64(words.size());
  Value start = LLVM::AtomicRMWOp::create(
      b, LLVM::AtomicBinOp::add, parameters[kCursor], size,
      LLVM::AtomicOrdering::monotonic, "device");
  Value fits = LLVM::ICmpOp::create(b, Predicate::ule,
                                    LLVM::AddOp::create(b, start, size),
                                    i64(DISC_RAL_PRINT_WORDS));
  LLVM::CondBrOp::create(b, fits, write, full);

  b.setInsertionPointToEnd(write);
  Value records = parameters[kRecords];
  for (auto [i, word] : llvm::enumerate(words)) {
    Value place = LLVM::AddOp::create(b, start, i64(i));
    LLVM::StoreOp::create(b, word,
                          LLVM::GEPOp::create(b, records.getType(),
                                              b.getI64Type(), records,
                                              ValueRange(place)));
  }
  LLVM::BrOp::create(b, rest);

  b.setInsertionPointToEnd(full);
  setErrorWord("it printed more than the limit of " +
               Twine(DISC_RAL_PRINT_WORDS) + " formats and values");
  LLVM::BrOp::create(b, rest);
  op.erase();
}

void Reporter::lower(LLVM::CallOp op, bool goesDeeper) {
  std::array<Value, kNumParameters> passed = parameters;
  if (goesDeeper) {
    moveTo(op);
    Value depth = parameters[kDepth];
    passed[kDepth] =
        LLVM::SubOp::create(b, depth, constant(depth.getType(), 1));
    failUnless(op,
               LLVM::ICmpOp::create(b, Predicate::ne, depth,
                                    constant(depth.getType(), 0)),
               "recursion is too deep for the stack of a GPU thread");
  }
  op.getCalleeOperandsMutable().append(ArrayRef<Value>(passed));
  op.removeArgAttrsAttr();
}

void disc_ral::deferReports(const LLVMTypeConverter &converter,
                            RewritePatternSet &patterns,
                            ConversionTarget &target) {
  patterns.add<PrintfWidening>(converter, /*benefit=*/20);
  target.addDynamicallyLegalOp<cf::AssertOp, gpu::PrintfOp>(isReport);
}

static void addReports(gpu::GPUModuleOp module, ArrayRef<KernelOp> records) {
  CallGraph calls(SymbolTable(module), /*throughPointers=*/true);
  SetVector<Operation *> reporting, printing;
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    function.walk([&](Operation *op) {
      if (isa<gpu::PrintfOp>(op))
        printing.insert(function);
      if (isa<gpu::PrintfOp, cf::AssertOp>(op))
        reporting.insert(function);
    });
    if (calls.mayRecurse(function))
      reporting.insert(function);
  }
  for (CallGraph::Functions *functions : {&reporting, &printing}) {
    calls.addCallers(*functions);
    // All that a pointer may call must take the same arguments.
    if (!functions->contains(module))
      continue;
    functions->insert_range(calls.getAddressed());
    functions->remove_if([](Operation *op) {
      auto function = dyn_cast<LLVM::LLVMFuncOp>(op);
      return function && function.isExternal();
    });
    calls.addCallers(*functions);
  }

  auto lower = [&](LLVM::LLVMFuncOp function, Tables &tables, bool isKernel) {
    SmallVector<Operation *> ops;
    function.walk([&](Operation *op) {
      auto call = dyn_cast<LLVM::CallOp>(op);
      if (call ? reporting.contains(calls.getCallee(call))
               : isa<gpu::PrintfOp, cf::AssertOp>(op))
        ops.push_back(op);
    });
    Reporter reporter(function, tables);
    reporter.addParameters(!isKernel || printing.contains(function),
                           !isKernel || calls.mayRecurse(function));
    // From the end, so that splitting a block moves few ops.
    for (Operation *op : llvm::reverse(ops)) {
      if (auto call = dyn_cast<LLVM::CallOp>(op))
        reporter.lower(call,
                       !isKernel && calls.mayRecurse(calls.getCallee(call)));
      else if (auto print = dyn_cast<gpu::PrintfOp>(op))
        reporter.lower(print);
      else
        reporter.lower(cast<cf::AssertOp>(op));
    }
  };

  // The reports of device functions have the same numbers in every kernel.
  Tables shared;
  SmallVector<LLVM::LLVMFuncOp> kernels;
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    if (!reporting.contains(function))
      continue;
    if (gpu::GPUDialect::isKernel(function))
      kernels.push_back(function);
    else
      lower(function, shared, /*isKernel=*/false);
  }
  Builder b(module);
  DenseMap<StringAttr, KernelOp> byName;
  for (KernelOp record : records)
    byName[record.getKernel().getLeafReference()] = record;
  for (LLVM::LLVMFuncOp kernel : kernels) {
    Tables tables = shared;
    lower(kernel, tables, /*isKernel=*/true);
    KernelOp record = byName.lookup(kernel.getSymNameAttr());
    if (!record)
      continue;
    record.setAssertionsAttr(b.getArrayAttr(tables.assertions));
    if (printing.contains(kernel))
      record.setPrintsAttr(b.getArrayAttr(tables.prints));
    if (calls.mayRecurse(kernel))
      record.setStackAttr(b.getDenseI64ArrayAttr({1, 0}));
  }
}

static LogicalResult lowerReports(const CudaModule &kernels) {
  if (failed(getLoweredKernels(kernels, /*mayHaveReports=*/true)))
    return failure();
  // The kernels of a module that has been here have their parameters already.
  if (llvm::none_of(kernels.records, [](KernelOp record) {
        return bool(record.getAssertions());
      }))
    addReports(kernels.module, kernels.records);
  else if (Operation *op = findOp(kernels.module, isReport))
    return op->emitOpError("is in a module whose reports are lowered already");
  return success();
}

namespace {
struct CUDALowerReportsPass
    : disc_ral::impl::CUDALowerReportsPassBase<CUDALowerReportsPass> {
  void runOnOperation() override {
    SmallVector<CudaModule> all = findKernelModules(getOperation());
    if (all.empty())
      return markAllAnalysesPreserved();
    for (const CudaModule &kernels : all)
      if (failed(lowerReports(kernels)))
        return signalPassFailure();
  }
};
} // namespace
