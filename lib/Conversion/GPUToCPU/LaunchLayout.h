//===- LaunchLayout.h - The structs that CPU kernels are given ------------===//

#ifndef DISC_RAL_LIB_CONVERSION_GPUTOCPU_LAUNCHLAYOUT_H
#define DISC_RAL_LIB_CONVERSION_GPUTOCPU_LAUNCHLAYOUT_H

#include "disc-ral-c/module.h"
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
  Cluster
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
static_assert(offsetof(disc_ral_cpu_plan_t, items) == alignof(int64_t) &&
              offsetof(disc_ral_cpu_plan_t, scratch_bytes) ==
                  alignof(int64_t) + 8 &&
              offsetof(disc_ral_cpu_plan_t, item_cost) ==
                  alignof(int64_t) + 16);

/// Loads `field`, or its element `axis` if it is an array.
inline Value loadLaunchField(ImplicitLocOpBuilder &b, Value launch,
                             LaunchField field, int32_t axis = 0) {
  Type pointer = launch.getType();
  Type sizes = LLVM::LLVMArrayType::get(b.getI64Type(), 3);
  auto type = LLVM::LLVMStructType::getLiteral(
      b.getContext(), {b.getI32Type(), b.getI32Type(), sizes, sizes, pointer,
                       pointer, pointer, sizes});
  SmallVector<LLVM::GEPArg> path{0, static_cast<int32_t>(field)};
  Type result = type.getBody()[static_cast<int32_t>(field)];
  if (result == sizes) {
    path.push_back(axis);
    result = b.getI64Type();
  }
  return LLVM::LoadOp::create(
      b, result, LLVM::GEPOp::create(b, pointer, type, launch, path));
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

#endif // DISC_RAL_LIB_CONVERSION_GPUTOCPU_LAUNCHLAYOUT_H
