//===- disc-plugin.cpp - DISC RAL as a plugin of mlir-opt -----------------===//

#include "disc-ral/Pipelines/Pipelines.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "DiscRal", DISC_RAL_VERSION,
          [](DialectRegistry *registry) {
            disc_ral::registerDialect(*registry);
            // Either kind of loading brings the passes.
            disc_ral::registerPassesAndPipelines();
          }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "DiscRal", DISC_RAL_VERSION,
          disc_ral::registerPassesAndPipelines};
}
