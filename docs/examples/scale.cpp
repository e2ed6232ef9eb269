// A handler library for dispatch.mlir.

#include "disc-ral/Runtime/Handler.h"

using namespace disc_ral;

// Serves scale___cpu___pvoid_m1df32_f32___m1df32.
static MemRef<float, 1> scale(Call call, MemRef<float, 1> in, float factor) {
  auto out = call.allocate<float, 1>(in.sizes);
  for (int64_t i = 0; i < in.sizes[0]; ++i)
    out(i) = factor * in(i);
  return out;
}

disc_ral_error_t *disc_ral_register_handlers(disc_ral_context_t *context) {
  return captureError([&] { registerHandler(context, "scale", "cpu", scale); });
}
