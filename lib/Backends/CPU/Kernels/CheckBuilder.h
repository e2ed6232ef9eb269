//===- CheckBuilder.h - Builds the checks of one function -----------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CPU_KERNELS_CHECKBUILDER_H
#define DISC_RAL_LIB_BACKENDS_CPU_KERNELS_CHECKBUILDER_H

#include "Backends/Common/Builder.h"
#include "Backends/Common/TypeLayout.h"
#include "LaunchLayout.h"
#include "Strings.h"
#include "Threads.h"

namespace mlir::disc_ral {

struct CheckContext {
  const LLVMTypeConverter &converter;
  StringTable &strings;
  /// Those of the `disc_ral.cpu_kernel`, if the function has one.
  ArrayRef<int64_t> bufferBytes;
};

/// What one thread touches at once.
struct MemoryAccess {
  /// DISC_RAL_CHECK_LOAD, _STORE or _ATOMIC.
  int32_t kind;
  Value memref;
  Values indices;
  /// The value of a store, if the thread has it.
  Value stored = nullptr;
  /// How many elements follow each other along the last axis.
  int64_t count = 1;
  /// If set, the access is this many elements of memory past the indices.
  Value distance = nullptr;
};

/// Works on memrefs and indices, before they are lowered.
class CheckBuilder : public KernelBuilder {
public:
  /// `function` is the kernel if `isKernel`. Otherwise its last arguments are
  /// the launch and the thread.
  CheckBuilder(func::FuncOp function, bool isKernel,
               const CheckContext &context, TypeLayout &layout);

  Value launch;
  /// The thread's number, as an i32.
  Value thread;

  // The runtime: CheckBuilder.cpp

  Value loadField(ChecksField field);
  /// Passes the launch, the thread and the current location, then `operands`.
  void callBack(ChecksField field, ValueRange operands = {});
  /// Checks the bounds of `access`, and tells the runtime of it if threads may
  /// share the memory.
  void check(const MemoryAccess &access);

  Value index(int64_t value) {
    return arith::ConstantIndexOp::create(*this, value);
  }
  Value plus(Value a, Value b) { return createOrFold<arith::AddIOp>(a, b); }
  Value times(Value a, Value b) { return createOrFold<arith::MulIOp>(a, b); }
  Value toIndex(Value integer) {
    return createOrFold<arith::IndexCastOp>(getIndexType(), integer);
  }

  // Bounds: CheckBounds.cpp

  /// Requires all of `memref` to lie in its buffer. That is for where it leaves
  /// our sight, after which it counts as a buffer itself.
  void checkWholeView(Value memref);

private:
  /// Addresses, as indices.
  struct Range {
    Value begin, end;
  };

  /// Unless `condition` holds, reports `format` with the indices or strings in
  /// `values`.
  void require(Value condition, const Twine &format, ValueRange values);
  Value toWord(Value value);
  Value toLLVM(Value value);
  int64_t getElementBytes(Value memref);

  void checkBounds(const MemoryAccess &access);
  /// Checks the access against its memref's shape, and then against those of
  /// its parents for as long as indices carry over. Returns the last of them.
  Value checkIndices(const MemoryAccess &access, StringRef what);
  void requireWithin(Range inner, Range outer, const Twine &what);
  Value getAlignedAddress(Value memref);
  Range getRange(const MemoryAccess &access);
  /// From the lowest element to the highest.
  Range getExtent(Value memref);
  /// The memory that views of `root` may touch.
  Range getBuffer(Value root);
  /// The argument's position among the launch's operands, if it is one.
  std::optional<unsigned> findOperand(Value root) const;

  func::FuncOp function;
  bool isKernel;
  const CheckContext &context;
  TypeLayout &layout;
  /// Where stored values wait for the runtime to read them, by type.
  DenseMap<Type, Value> valueBuffers;
};

/// The ranked memref that `memref` is a view of, through any number of views.
Value findRoot(Value memref);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CPU_KERNELS_CHECKBUILDER_H
