//===- Records.h - Constants with the layout of the C ABI -----------------===//

#ifndef DISC_RAL_LIB_CONVERSION_RALTOLLVM_RECORDS_H
#define DISC_RAL_LIB_CONVERSION_RALTOLLVM_RECORDS_H

#include "ModuleData.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/Support/ErrorHandling.h"

namespace mlir::disc_ral {

/// Builds the initializer of one global.
struct Initializer : ImplicitLocOpBuilder {
  Initializer(Location loc, const llvm::DataLayout &layout)
      : ImplicitLocOpBuilder(loc, loc.getContext()), layout(layout) {
    setInsertionPointToStart(block.get());
  }

  Value getInteger(unsigned width, int64_t value);
  /// The address of `symbol`, or a null pointer if it is null.
  Value getAddress(StringAttr symbol);
  Value createStruct(ValueRange fields);
  /// Lays out `elements`, which have one type, as an array.
  Value createArray(ValueRange elements);
  /// Makes `value` the content of a new constant.
  LLVM::GlobalOp finish(ModuleData &data, const Twine &name, Value value);

  const llvm::DataLayout &layout;

private:
  Value createAggregate(Type type, ValueRange elements);

  std::unique_ptr<Block> block = std::make_unique<Block>();
  DenseMap<Attribute, Value> constants;
  DenseMap<std::tuple<Value, Value, int64_t>, Value> insertions;
};

/// Builds a value of the ABI's struct T for any target. Each field is named, in
/// order, and is checked against where this machine's C compiler puts it.
template <typename T>
class Record {
public:
  explicit Record(Initializer &builder) : builder(builder) {
    set(&T::struct_size, 0);
  }

  template <typename Field>
  std::enable_if_t<std::is_integral_v<Field>, Record &> set(Field T::*member,
                                                            int64_t value) {
    return add(member, builder.getInteger(8 * sizeof(Field), value));
  }

  template <typename Field>
  Record &set(Field *T::*member, Value pointer) {
    return add(member, pointer);
  }

  template <size_t N>
  Record &set(int32_t (T::*member)[N], ArrayRef<int32_t> values) {
    SmallVector<Value> elements;
    for (size_t i = 0; i < N; ++i)
      elements.push_back(builder.getInteger(32, values[i]));
    return add(member, builder.createArray(elements));
  }

  Value get() {
    if (llvm::alignTo(hostBytes, alignof(T)) != sizeof(T))
      llvm::reportFatalInternalError("an ABI struct lacks its last field");
    fields[0] = builder.getInteger(32, llvm::alignTo(bytes, alignment));
    return builder.createStruct(fields);
  }

private:
  template <typename Field>
  Record &add(Field T::*member, Value value) {
    T probe{};
    size_t offset = reinterpret_cast<char *>(&(probe.*member)) -
                    reinterpret_cast<char *>(&probe);
    if (offset != llvm::alignTo(hostBytes, alignof(Field)))
      llvm::reportFatalInternalError("an ABI struct's fields are out of order");
    // NOLINTBEGIN(bugprone-sizeof-expression)
    hostBytes = offset + sizeof(Field);

    constexpr bool isPointer = std::is_pointer_v<Field>;
    const llvm::DataLayout &layout = builder.layout;
    llvm::Align align = isPointer
                            ? layout.getPointerABIAlignment(0)
                            : layout.getABIIntegerTypeAlignment(
                                  8 * sizeof(std::remove_extent_t<Field>));
    bytes = llvm::alignTo(bytes, align) +
            (isPointer ? layout.getPointerSize() : sizeof(Field));
    // NOLINTEND(bugprone-sizeof-expression)
    alignment = std::max(alignment, align);
    fields.push_back(value);
    return *this;
  }

  Initializer &builder;
  SmallVector<Value> fields;
  size_t hostBytes = 0;
  /// On the target.
  uint64_t bytes = 0;
  llvm::Align alignment;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_CONVERSION_RALTOLLVM_RECORDS_H
