//===- Dialect.h - The dialect in MLIR's C API --------------------*- C -*-===//

#ifndef DISC_RAL_CAPI_DIALECT_H
#define DISC_RAL_CAPI_DIALECT_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The handle of the `disc_ral` dialect. A context that gets the dialect from
/// it can also compile for each of our devices.
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(DiscRal, disc_ral);

/// Returns `!disc_ral.context`, and loads the dialect if `context` lacks it.
MLIR_CAPI_EXPORTED MlirType mlirDiscRalContextTypeGet(MlirContext context);

/// Returns whether `type` is `!disc_ral.context`.
MLIR_CAPI_EXPORTED bool mlirTypeIsADiscRalContext(MlirType type);

/// Returns what `mlirTypeGetTypeID` returns for `!disc_ral.context`.
MLIR_CAPI_EXPORTED MlirTypeID mlirDiscRalContextTypeGetTypeID(void);

#ifdef __cplusplus
} // extern "C"
#endif

#endif // DISC_RAL_CAPI_DIALECT_H
