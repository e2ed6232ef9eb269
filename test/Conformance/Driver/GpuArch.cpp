//===- GpuArch.cpp - Prints the first GPU's architecture ------------------===//

#include "disc-ral/Runtime/Runtime.h"

#include <cstdio>

int main() try {
  int32_t arch = 0;
  disc_ral::check(disc_ral_context_cuda_arch(disc_ral::Context().get(), &arch));
  std::printf("%d\n", arch);
  return 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
