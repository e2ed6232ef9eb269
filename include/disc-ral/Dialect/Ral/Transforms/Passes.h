//===- Passes.h - Passes on host code -------------------------------------===//

#ifndef DISC_RAL_DIALECT_RAL_TRANSFORMS_PASSES_H
#define DISC_RAL_DIALECT_RAL_TRANSFORMS_PASSES_H

#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::disc_ral {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "disc-ral/Dialect/Ral/Transforms/Passes.h.inc"

} // namespace mlir::disc_ral

#endif // DISC_RAL_DIALECT_RAL_TRANSFORMS_PASSES_H
