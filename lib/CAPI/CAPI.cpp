//===- CAPI.cpp - The dialect and the passes in MLIR's C API --------------===//

#include "disc-ral/CAPI/Dialect.h"
#include "disc-ral/CAPI/Passes.h"
#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "disc-ral/Pipelines/Pipelines.h"
#include "mlir/CAPI/Registration.h"

using namespace mlir;
using namespace mlir::disc_ral;

static MlirDialect loadDialect(MlirContext context) {
  DialectRegistry registry;
  registerDialect(registry);
  unwrap(context)->appendDialectRegistry(registry);
  return wrap(unwrap(context)->getOrLoadDialect<RalDialect>());
}

// MLIR_DEFINE_CAPI_DIALECT_REGISTRATION would leave out the back ends.
MlirDialectHandle mlirGetDialectHandle__disc_ral__() {
  static const MlirDialectRegistrationHooks hooks = {
      [](MlirDialectRegistry registry) { registerDialect(*unwrap(registry)); },
      loadDialect, [] { return wrap(RalDialect::getDialectNamespace()); }};
  return {&hooks};
}

MlirType mlirDiscRalContextTypeGet(MlirContext context) {
  if (!unwrap(context)->getLoadedDialect<RalDialect>())
    loadDialect(context);
  return wrap(ContextType::get(unwrap(context)));
}

bool mlirTypeIsADiscRalContext(MlirType type) {
  return isa_and_present<ContextType>(unwrap(type));
}

MlirTypeID mlirDiscRalContextTypeGetTypeID() {
  return wrap(ContextType::getTypeID());
}

void mlirRegisterDiscRalPasses() { registerPassesAndPipelines(); }
