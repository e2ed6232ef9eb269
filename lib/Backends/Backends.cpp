//===- Backends.cpp - The list of back ends -------------------------------===//

#include "disc-ral/Backends/CPU/Passes.h"
#include "disc-ral/Backends/CUDA/Passes.h"
#include "disc-ral/Backends/Passes.h"

using namespace mlir;
using namespace mlir::disc_ral;

ArrayRef<const Backend *> disc_ral::getBackends() {
  static const Backend *const backends[] = {&getCpuBackend(),
                                            &getCudaBackend()};
  return backends;
}

void disc_ral::registerBackends(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *, RalDialect *dialect) {
    dialect->backends = getBackends();
  });
}
