//===- Handlers.cpp - General handlers, to be linked ----------------------===//

#include "disc-ral/Runtime/Handler.h"

using namespace disc_ral;

static int64_t mix(int64_t value, Config direction) {
  uint64_t bits = value;
  return (bits ^ (direction.text == "right" ? bits >> 7 : bits << 7)) *
         2654435761;
}

static void add(MemRef<float, 1> row, float amount) {
  for (int64_t i = 0; i < row.sizes[0]; ++i)
    row(i) += amount;
}

disc_ral_error_t *disc_ral_register_handlers(disc_ral_context_t *context) {
  return captureError([&] {
    registerHandler(context, "mix", "cpu", mix);
    registerHandler(context, "add", "cpu", add);
  });
}
