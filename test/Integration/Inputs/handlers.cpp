// Handlers and external functions for the integration tests.

#include "disc-ral/Runtime/Handler.h"

#include <cstdlib>
#include <stdexcept>
#include <string>

using namespace disc_ral;

extern "C" void _mlir_ciface_add_rank(disc_ral_memref_head_t *sum,
                                      const int64_t *unranked) {
  *static_cast<int64_t *>(sum->aligned) += unranked[0];
}

disc_ral_error_t *disc_ral_register_handlers(disc_ral_context_t *context) {
  return captureError([&] {
    registerHandler(context, "next", "cpu", [](int64_t v) { return v + 1; });
    registerHandler(context, "compare", "cpu",
                    [](bool flip, MemRef<float, 2> x, Config limit) {
                      float corner = x(x.sizes[0] - 1, x.sizes[1] - 1);
                      return std::tuple(
                          flip != (corner > std::stof(std::string(limit.text))),
                          corner);
                    });
    registerHandler(context, "iota", "cpu", [](Call call, int64_t size) {
      if (size < 0)
        throw std::runtime_error("a negative size");
      auto out = call.allocate<float, 1>({size});
      for (int64_t i = 0; i < size; ++i)
        out(i) = static_cast<float>(i);
      return out;
    });
  });
}
