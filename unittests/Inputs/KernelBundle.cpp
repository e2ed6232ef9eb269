//===- KernelBundle.cpp - A bundle for both devices -----------------------===//
//
// `main(data: memref<?xf32>, mode: i32)` adds one to `data` in a kernel, and
// returns both arguments. Mode 1 crashes, and mode 2 reads `data` on the host
// without having declared that.
//
//===----------------------------------------------------------------------===//

#include "Support/Program.h"

#include <csignal>

using namespace disc_ral::test;

static void runMain(Code &code) {
  auto data = code.receive<Vector>(0);
  auto mode = code.receive<int32_t>(1);
  if (mode == 1)
    std::raise(SIGFPE);
  if (mode == 2)
    mode = data(0);
  code.launch(data.sizes[0], data.data());
  code.send(0, data);
  code.send(1, mode);
}

static const disc_ral_module_descriptor_t &build() {
  std::vector<Type> types = {Type::dense(DISC_RAL_F32, {dynamic}, kernelWrite),
                             Type::scalar(DISC_RAL_I32)};
  static Program program(types, types, runMain);
  program.kernels = {addOneKernel()};
  return program.build();
}

extern "C" const disc_ral_module_descriptor_t disc_ral_module = build();
