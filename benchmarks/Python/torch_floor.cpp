//===- torch_floor.cpp - The trivial ops, as PyTorch's own kernels --------===//
//
// They do the entries' work and nothing else: they check no argument, and leave
// autograd to its default.
//
//===----------------------------------------------------------------------===//

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <torch/library.h>

static void addFirst(const at::Tensor &a, const at::Tensor &b,
                     const at::Tensor &c) {
  *c.data_ptr<float>() = *a.data_ptr<float>() + *b.data_ptr<float>();
}

static at::Tensor sumFirst(const at::Tensor &a, const at::Tensor &b) {
  at::Tensor c = at::empty(a.sizes(), a.options());
  addFirst(a, b, c);
  return c;
}

TORCH_LIBRARY(cpp, library) {
  library.def("add_first(Tensor a, Tensor b, Tensor(a2!) c) -> ()");
  library.def("sum_first(Tensor a, Tensor b) -> Tensor");
}

TORCH_LIBRARY_IMPL(cpp, CPU, library) {
  library.impl("add_first", addFirst);
  library.impl("sum_first", sumFirst);
}
