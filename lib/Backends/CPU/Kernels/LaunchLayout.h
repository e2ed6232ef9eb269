//===- LaunchLayout.h - The structs that CPU kernels are given ------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CPU_KERNELS_LAUNCHLAYOUT_H
#define DISC_RAL_LIB_BACKENDS_CPU_KERNELS_LAUNCHLAYOUT_H

#include "disc-ral-c/checked.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::disc_ral {

/// The fields of `disc_ral_cpu_launch_t`.
enum class LaunchField {
  DynamicBytes = 1,
  Grid,
  Block,
  Parameters,
  Print,
  Fail,
  Cluster,
  Checks
};

/// The fields of `disc_ral_cpu_checks_t`.
enum class ChecksField {
  Missing = 1,
  Begin,
  Bounds,
  Fault,
  Access,
  Arrive,
  Leave,
  Proceed
};

/// The fields of `disc_ral_cpu_plan_t`.
enum class PlanField { Items = 1, ScratchBytes, ItemCost };

static_assert(offsetof(disc_ral_cpu_launch_t, dynamic_shared_bytes) == 4 &&
              offsetof(disc_ral_cpu_launch_t, grid) == 8 &&
              offsetof(disc_ral_cpu_launch_t, block) == 32 &&
              offsetof(disc_ral_cpu_launch_t, parameters) == 56 &&
              offsetof(disc_ral_cpu_launch_t, print) == 56 + sizeof(void *) &&
              offsetof(disc_ral_cpu_launch_t, fail) == 56 + 2 * sizeof(void *));
static_assert(offsetof(disc_ral_cpu_launch_t, cluster) ==
              llvm::alignTo<alignof(int64_t)>(56 + 3 * sizeof(void *)));
static_assert(offsetof(disc_ral_cpu_launch_t, checks) ==
              offsetof(disc_ral_cpu_launch_t, cluster) + 24);
static_assert(
    offsetof(disc_ral_cpu_checks_t, missing) == 4 &&
    offsetof(disc_ral_cpu_checks_t, begin) == 8 &&
    offsetof(disc_ral_cpu_checks_t, bounds) == 8 + 1 * sizeof(void *) &&
    offsetof(disc_ral_cpu_checks_t, fault) == 8 + 2 * sizeof(void *) &&
    offsetof(disc_ral_cpu_checks_t, access) == 8 + 3 * sizeof(void *) &&
    offsetof(disc_ral_cpu_checks_t, arrive) == 8 + 4 * sizeof(void *) &&
    offsetof(disc_ral_cpu_checks_t, leave) == 8 + 5 * sizeof(void *) &&
    offsetof(disc_ral_cpu_checks_t, proceed) == 8 + 6 * sizeof(void *));
static_assert(offsetof(disc_ral_cpu_plan_t, items) == alignof(int64_t) &&
              offsetof(disc_ral_cpu_plan_t, scratch_bytes) ==
                  alignof(int64_t) + 8 &&
              offsetof(disc_ral_cpu_plan_t, item_cost) ==
                  alignof(int64_t) + 16);

inline LLVM::LLVMStructType getLaunchType(Builder &b) {
  Type pointer = b.getType<LLVM::LLVMPointerType>();
  Type sizes = LLVM::LLVMArrayType::get(b.getI64Type(), 3);
  return LLVM::LLVMStructType::getLiteral(
      b.getContext(), {b.getI32Type(), b.getI32Type(), sizes, sizes, pointer,
                       pointer, pointer, sizes, pointer});
}

/// Loads `field`, or its element `axis` if it is an array.
inline Value loadLaunchField(ImplicitLocOpBuilder &b, Value launch,
                             LaunchField field, int32_t axis = 0) {
  Type type = getLaunchType(b).getBody()[static_cast<int32_t>(field)];
  Value address = LLVM::GEPOp::create(
      b, launch.getType(), getLaunchType(b), launch,
      ArrayRef<LLVM::GEPArg>{0, static_cast<int32_t>(field)});
  if (auto array = dyn_cast<LLVM::LLVMArrayType>(type)) {
    type = array.getElementType();
    address = LLVM::GEPOp::create(b, launch.getType(), type, address,
                                  ArrayRef<LLVM::GEPArg>{axis});
  }
  return LLVM::LoadOp::create(b, type, address);
}

inline Value loadChecksField(ImplicitLocOpBuilder &b, Value checks,
                             ChecksField field) {
  SmallVector<Type> fields(2, b.getI32Type());
  fields.resize(static_cast<size_t>(ChecksField::Proceed) + 1,
                checks.getType());
  auto number = static_cast<int32_t>(field);
  Value address = LLVM::GEPOp::create(
      b, checks.getType(),
      LLVM::LLVMStructType::getLiteral(b.getContext(), fields), checks,
      ArrayRef<LLVM::GEPArg>{0, number});
  return LLVM::LoadOp::create(b, fields[number], address);
}

inline void storePlanField(ImplicitLocOpBuilder &b, Value plan, PlanField field,
                           Value value) {
  Type i64 = b.getI64Type();
  auto type = LLVM::LLVMStructType::getLiteral(b.getContext(),
                                               {b.getI32Type(), i64, i64, i64});
  LLVM::StoreOp::create(
      b, value,
      LLVM::GEPOp::create(
          b, plan.getType(), type, plan,
          ArrayRef<LLVM::GEPArg>{0, static_cast<int32_t>(field)}));
}

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CPU_KERNELS_LAUNCHLAYOUT_H
