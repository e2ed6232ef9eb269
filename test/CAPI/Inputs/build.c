// Builds an entry that returns its input, lowers it and prints it. The argument
// says by which call the context gets our dialect.

#include "disc-ral/CAPI/Dialect.h"
#include "disc-ral/CAPI/Passes.h"
#include "mlir-c/BuiltinAttributes.h"
#include "mlir-c/BuiltinTypes.h"
#include "mlir-c/Dialect/Arith.h"
#include "mlir-c/Dialect/Func.h"
#include "mlir-c/Pass.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition)

static void expect(bool holds, const char *text) {
  if (holds)
    return;
  fprintf(stderr, "false: %s\n", text);
  exit(1);
}

static MlirStringRef str(const char *text) {
  return mlirStringRefCreateFromCString(text);
}

static void print(MlirStringRef text, void *file) {
  fwrite(text.data, 1, text.length, file);
}

static void addAttribute(MlirOperationState *state, const char *name,
                         MlirAttribute value) {
  MlirNamedAttribute named = mlirNamedAttributeGet(
      mlirIdentifierGet(mlirAttributeGetContext(value), str(name)), value);
  mlirOperationStateAddAttributes(state, 1, &named);
}

static MlirOperation append(MlirBlock block, MlirOperationState *state) {
  MlirOperation op = mlirOperationCreate(state);
  mlirBlockAppendOwnedOperation(block, op);
  return op;
}

static MlirModule build(MlirContext context, MlirType contextType) {
  MlirLocation loc = mlirLocationUnknownGet(context);
  MlirType f32 = mlirF32TypeGet(context), index = mlirIndexTypeGet(context);
  MlirBlock body = mlirBlockCreate(1, &contextType, &loc);
  MlirValue operands[3] = {mlirBlockGetArgument(body, 0)};

  MlirOperationState state = mlirOperationStateGet(str("arith.constant"), loc);
  addAttribute(&state, "value", mlirIntegerAttrGet(index, 0));
  mlirOperationStateAddResults(&state, 1, &index);
  operands[1] = mlirOperationGetResult(append(body, &state), 0);

  state = mlirOperationStateGet(str("disc_ral.recv_input"), loc);
  mlirOperationStateAddOperands(&state, 2, operands);
  mlirOperationStateAddResults(&state, 1, &f32);
  operands[2] = mlirOperationGetResult(append(body, &state), 0);

  state = mlirOperationStateGet(str("disc_ral.send_output"), loc);
  mlirOperationStateAddOperands(&state, 3, operands);
  append(body, &state);

  state = mlirOperationStateGet(str("func.return"), loc);
  append(body, &state);

  MlirRegion region = mlirRegionCreate();
  mlirRegionAppendOwnedBlock(region, body);
  state = mlirOperationStateGet(str("func.func"), loc);
  addAttribute(&state, "sym_name", mlirStringAttrGet(context, str("main")));
  addAttribute(
      &state, "function_type",
      mlirTypeAttrGet(mlirFunctionTypeGet(context, 1, &contextType, 0, NULL)));
  mlirOperationStateAddOwnedRegions(&state, 1, &region);
  MlirModule module = mlirModuleCreateEmpty(loc);
  append(mlirModuleGetBody(module), &state);
  return module;
}

int main(int argc, char **argv) {
  EXPECT(argc == 2);
  MlirContext context = mlirContextCreate();
  MlirDialectHandle handle = mlirGetDialectHandle__disc_ral__();
  EXPECT(mlirStringRefEqual(mlirDialectHandleGetNamespace(handle),
                            str("disc_ral")));
  if (strcmp(argv[1], "register") == 0) {
    mlirDialectHandleRegisterDialect(handle, context);
    EXPECT(!mlirDialectIsNull(
        mlirContextGetOrLoadDialect(context, str("disc_ral"))));
  } else if (strcmp(argv[1], "load") == 0) {
    mlirDialectHandleLoadDialect(handle, context);
    EXPECT(mlirContextIsRegisteredOperation(context, str("disc_ral.dispatch")));
  }

  MlirType type = mlirDiscRalContextTypeGet(context);
  EXPECT(
      mlirTypeEqual(type, mlirTypeParseGet(context, str("!disc_ral.context"))));
  EXPECT(mlirTypeIsADiscRalContext(type));
  EXPECT(!mlirTypeIsADiscRalContext(mlirIndexTypeGet(context)));
  EXPECT(mlirTypeIDEqual(mlirTypeGetTypeID(type),
                         mlirDiscRalContextTypeGetTypeID()));

  mlirDialectHandleLoadDialect(mlirGetDialectHandle__arith__(), context);
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__func__(), context);
  MlirModule module = build(context, type);
  MlirOperation op = mlirModuleGetOperation(module);
  EXPECT(mlirOperationVerify(op));

  mlirRegisterDiscRalPasses();
  mlirRegisterDiscRalPasses();
  MlirPassManager passes = mlirPassManagerCreate(context);
  EXPECT(mlirLogicalResultIsSuccess(mlirParsePassPipeline(
      mlirPassManagerGetAsOpPassManager(passes),
      str("builtin.module(disc-lower-to-llvm)"), print, stderr)));
  EXPECT(mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(passes, op)));
  mlirOperationPrint(op, print, stdout);

  mlirPassManagerDestroy(passes);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return 0;
}
