// Typed handlers: a function, lambdas without and with state, and one whose
// name is known only at run time.

#include "disc-ral/Runtime/Handler.h"

#include <cstdlib>
#include <memory>

using namespace disc_ral;

static float total(MemRef<float, 1> values) {
  float sum = 0;
  for (int64_t i = 0; i < values.sizes[0]; ++i)
    sum += values(i);
  return sum;
}

disc_ral_error_t *disc_ral_register_handlers(disc_ral_context_t *context) {
  return captureError([&] {
    registerHandler(context, "total", "cpu", total);
    registerHandler(context, "visits", "cpu", [](Call call, bool fails) {
      if (fails)
        throw std::runtime_error("thrown in a handler");
      return ++call.state<int32_t>();
    });
    auto base = std::make_shared<int32_t>(40);
    registerHandler(context, "offset", "cpu",
                    [base](int32_t v) { return *base + v; });
    registerHandler(context, "spare", "cpu", [] {
      throw std::runtime_error("text of an unused handler");
    });
#ifdef NAME_FROM_ENVIRONMENT
    const char *name = std::getenv("HANDLER");
    registerHandler(context, name ? name : "", "cpu", [] { return 7.5; });
#endif
  });
}
