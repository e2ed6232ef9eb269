// Runs the bundle of twice.mlir into an array of its own.

#include "disc-ral/Runtime/Runtime.h"

#include <cstdio>

using namespace disc_ral;

int main() {
  Module module(Context(), "out/libtwice.so");
  Execution execution(module);

  alignas(16) float data[] = {1, 2, 3}, own[3];
  using Vector = MemRef<float, 1>;
  execution.runInto(module.findEntry("main"), outputs(Vector::dense(own, {3})),
                    Vector::dense(data, {3}));
  std::printf("%g %g %g\n", own[0], own[1], own[2]);
}
