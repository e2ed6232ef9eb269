//===- Passes.h - The passes in MLIR's C API ----------------------*- C -*-===//

#ifndef DISC_RAL_CAPI_PASSES_H
#define DISC_RAL_CAPI_PASSES_H

#include "mlir-c/Support.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Makes every pass and pipeline of ours known to `mlirParsePassPipeline`.
/// Only the first call has an effect.
MLIR_CAPI_EXPORTED void mlirRegisterDiscRalPasses(void);

#ifdef __cplusplus
} // extern "C"
#endif

#endif // DISC_RAL_CAPI_PASSES_H
