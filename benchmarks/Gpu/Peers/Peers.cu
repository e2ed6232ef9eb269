//===- Peers.cu - The kernels that ours are measured against --------------===//
//
// They are one module, and gpu_cases/ has the grid of each.
//
//===----------------------------------------------------------------------===//

#include "Attention.cuh"
#include "Maps.cuh"
#include "Order.cuh"
#include "Products.cuh"
#include "Reductions.cuh"
