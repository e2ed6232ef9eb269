//===- Hand.h - The kernels, vectorised by hand -----------------*- C++ -*-===//
//
// These are the limit for a compiler of the kernels. Each keeps its kernel's
// blocks and algorithm, but lays a block's threads over registers as it likes,
// skips idle threads, knows that buffers do not overlap, and may regroup sums.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_BENCHMARKS_KERNELS_HAND_HAND_H
#define DISC_RAL_BENCHMARKS_KERNELS_HAND_HAND_H

#include "Kernels/Workloads.h"

namespace disc_ral::bench::hand {

void attention(Workload &work, int64_t bx, int64_t by);
void bitonic(Workload &work, int64_t bx, int64_t by);
void histogram(Workload &work, int64_t bx, int64_t by);
void mandelbrot(Workload &work, int64_t bx, int64_t by);
void matmulNaive(Workload &work, int64_t bx, int64_t by);
void matmulTiled(Workload &work, int64_t bx, int64_t by);
void nbody(Workload &work, int64_t bx, int64_t by);
void reduction(Workload &work, int64_t bx, int64_t by);
void saxpy(Workload &work, int64_t bx, int64_t by);
void scan(Workload &work, int64_t bx, int64_t by);
void softmax(Workload &work, int64_t bx, int64_t by);
void spmv(Workload &work, int64_t bx, int64_t by);
void stencil(Workload &work, int64_t bx, int64_t by);
void transpose(Workload &work, int64_t bx, int64_t by);

} // namespace disc_ral::bench::hand

#endif // DISC_RAL_BENCHMARKS_KERNELS_HAND_HAND_H
