// Runs a pipeline on a file, through MLIR's C API, and prints the result.
//
//   lower saxpy.mlir 'disc-lower-to-llvm{devices=cpu}'

#include "disc-ral/CAPI/Dialect.h"
#include "disc-ral/CAPI/Passes.h"
#include "mlir-c/Pass.h"
#include "mlir-c/RegisterEverything.h"

#include <stdio.h>

static void print(MlirStringRef text, void *file) {
  fwrite(text.data, 1, text.length, file);
}

static bool lower(MlirModule module, const char *pipeline) {
  MlirOperation op = mlirModuleGetOperation(module);
  MlirPassManager passes = mlirPassManagerCreate(mlirModuleGetContext(module));
  bool ok = mlirLogicalResultIsSuccess(mlirOpPassManagerAddPipeline(
                mlirPassManagerGetAsOpPassManager(passes),
                mlirStringRefCreateFromCString(pipeline), print, stderr)) &&
            mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(passes, op));
  mlirPassManagerDestroy(passes);
  if (ok)
    mlirOperationPrint(op, print, stdout);
  return ok;
}

int main(int argc, char **argv) {
  if (argc != 3) {
    fputs("usage: lower FILE PIPELINE\n", stderr);
    return 1;
  }
  mlirRegisterDiscRalPasses();
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirRegisterAllDialects(registry);
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__disc_ral__(), registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, true);
  mlirDialectRegistryDestroy(registry);

  MlirModule module = mlirModuleCreateParseFromFile(
      context, mlirStringRefCreateFromCString(argv[1]));
  bool ok = !mlirModuleIsNull(module) && lower(module, argv[2]);
  if (!mlirModuleIsNull(module))
    mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return ok ? 0 : 1;
}
