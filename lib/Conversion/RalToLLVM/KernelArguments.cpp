//===- KernelArguments.cpp - The values that a launch passes --------------===//

#include "Declarations.h"
#include "ImageChecks.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// Builds a packed struct with its padding spelled out, so that the host's
/// layout has no say in it.
static Value buildStruct(ImplicitLocOpBuilder &b,
                         const DeclaredParameter &parameter,
                         ArrayRef<Value> fields) {
  SmallVector<Type> types;
  SmallVector<std::pair<Value, int64_t>> places;
  uint64_t end = 0;
  auto padTo = [&](uint64_t offset) {
    if (offset > end)
      types.push_back(LLVM::LLVMArrayType::get(b.getI8Type(), offset - end));
  };
  for (auto [given, offset] : llvm::zip_equal(fields, parameter.offsets)) {
    Value field = given;
    // LLVM leaves the other seven bits of a stored i1 unspecified.
    if (field.getType().isInteger(1))
      field = LLVM::ZExtOp::create(b, b.getI8Type(), field);
    padTo(offset);
    places.emplace_back(field, types.size());
    types.push_back(field.getType());
    end = offset + getParameterBytes(field.getType());
  }
  padTo(parameter.bytes);
  Value value = LLVM::ZeroOp::create(
      b, LLVM::LLVMStructType::getLiteral(b.getContext(), types,
                                          /*isPacked=*/true));
  for (auto [field, index] : places)
    value = LLVM::InsertValueOp::create(b, value, field, ArrayRef(index));
  return value;
}

static SmallVector<Value> gather(ImplicitLocOpBuilder &b,
                                 const LaunchPlan &plan,
                                 ArrayRef<Value> values) {
  SmallVector<Value> arguments;
  for (const DeclaredParameter &parameter : plan.parameters) {
    size_t count = parameter.offsets.size();
    arguments.push_back(
        count ? buildStruct(b, parameter, values.take_front(count))
              : values.front());
    values = values.drop_front(std::max<size_t>(count, 1));
  }
  return arguments;
}

SmallVector<Value>
disc_ral::getKernelArguments(ModuleLowering &lowering, CallOp launch,
                             const LLVMTypeConverter &converter,
                             OpBuilder &builder, ValueRange converted) {
  TypeRange operands(launch.getArgs().take_back(converted.size()));
  bool isOurs = lowering.kernels.contains(getLaunchedKernel(launch));
  FailureOr<LaunchPlan> plan = isOurs
                                   ? FailureOr<LaunchPlan>(LaunchPlan())
                                   : planLaunch(lowering, launch, converter,
                                                operands, converted.getTypes());
  if (failed(plan)) {
    lowering.hasFailed = true;
    return {};
  }

  Location loc = launch.getLoc();
  SmallVector<Value> values;
  for (auto [type, value] : llvm::zip_equal(operands, converted)) {
    auto memref = dyn_cast<MemRefType>(type);
    if (!memref)
      values.push_back(value);
    else if (plan->barePointers)
      values.push_back(
          MemRefDescriptor(value).bufferPtr(builder, loc, converter, memref));
    else
      MemRefDescriptor::unpack(builder, loc, value, memref, values);
  }
  if (!plan->parameters.empty()) {
    ImplicitLocOpBuilder b(loc, builder);
    values = gather(b, *plan, values);
  }
  if (!isOurs && failed(checkImages(lowering, launch, *plan,
                                    ValueRange(values).getTypes())))
    lowering.hasFailed = true;
  return values;
}
