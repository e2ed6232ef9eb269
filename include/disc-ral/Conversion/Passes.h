//===- Passes.h - Passes that lower ---------------------------------------===//

#ifndef DISC_RAL_CONVERSION_PASSES_H
#define DISC_RAL_CONVERSION_PASSES_H

#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::disc_ral {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "disc-ral/Conversion/Passes.h.inc"

class StageObserver;

/// As the pass with those options, but shows `observer` the kernels' stages.
std::unique_ptr<Pass> createGPUToCUDAPass(GPUToCUDAPassOptions options,
                                          StageObserver *observer);

} // namespace mlir::disc_ral

#endif // DISC_RAL_CONVERSION_PASSES_H
