//===- Extension.cpp - The module disc_ral._native ------------------------===//

#include "Support.h"

using namespace disc_ral::python;

NB_MODULE(_native, module) {
  // A program that a global variable holds at exit is no leak.
  nb::set_leak_warnings(false);
  module.attr("VERSION") = DISC_RAL_VERSION;
  prepareForForks();
  bindArrays(module);
  bindCompiler(module);
  bindDLPack(module);
  bindEntry(module);
  bindModule(module);
  bindOutline(module);
  bindQueue(module);
  bindTensorFunction(module);
  bindTorchKernel(module);
  bindXlaTarget(module);
}
