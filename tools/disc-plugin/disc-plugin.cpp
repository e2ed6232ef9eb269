//===- disc-plugin.cpp - DISC RAL as a plugin of mlir-opt -----------------===//

#include "disc-ral/Pipelines/Pipelines.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

#include <mutex>

using namespace mlir;

/// Either kind of loading brings the passes, and a pipeline can be registered
/// only once.
static void registerPassesOnce() {
  static std::once_flag once;
  std::call_once(once, disc_ral::registerPassesAndPipelines);
}

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "DiscRal", DISC_RAL_VERSION,
          [](DialectRegistry *registry) {
            disc_ral::registerDialect(*registry);
            registerPassesOnce();
          }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "DiscRal", DISC_RAL_VERSION,
          registerPassesOnce};
}
