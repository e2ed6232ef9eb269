//===- Plan.h - What the GPU's benchmark is to run --------------*- C++ -*-===//
//
// A plan is a text that gpu_cases/ writes. Its paths are relative to it.
//
//   peers FILE                  The PTX of the kernels that `launch` names.
//   case NAME TOLERANCE         Starts a case.
//   rounds COUNT BYTES          How often it is timed, each time after a write
//                               of so many bytes.
//   input TYPE SHAPE BOUND      A buffer of random elements. The buffers of a
//   constant TYPE SHAPE FILE    case are @0, @1 and so on, and a bundle gets
//   result TYPE SHAPE           only the inputs.
//   scratch TYPE SHAPE
//   side NAME KIND ARGUMENTS    Starts a way to compute the results. Sides.h
//                               has the kinds.
//   launch KERNEL X Y Z THREADS ARGUMENTS
//   equals SIDE                 The earlier side whose results it must have.
//   target PERCENT              How much of its speed `ours` should reach.
//   needs FILE                  A library without which it is skipped.
//   weights FILE BOUND          The header of its weights, which are made up.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_BENCHMARKS_GPU_PLAN_H
#define DISC_RAL_BENCHMARKS_GPU_PLAN_H

#include <cstdint>
#include <string>
#include <vector>

namespace bench::plan {

struct Buffer {
  std::string role, element;
  std::vector<int64_t> sizes;
  double bound = 0;
  std::string file;
};

struct Launch {
  std::string kernel;
  unsigned x = 0, y = 0, z = 0, threads = 0;
  std::vector<std::string> arguments;
};

struct Side {
  std::string name, kind;
  std::vector<std::string> arguments, needs;
  std::vector<Launch> launches;
  std::string equals, weights;
  double target = 0, weightsBound = 0;
};

struct Case {
  std::string name;
  /// Relative to the largest magnitude in a result.
  double tolerance = 0;
  int rounds = 1;
  size_t flushedBytes = 0;
  std::vector<Buffer> buffers;
  std::vector<Side> sides;
};

struct Plan {
  std::string peers;
  std::vector<Case> cases;
};

Plan read(const std::string &path);

std::string readFile(const std::string &path);

} // namespace bench::plan

#endif // DISC_RAL_BENCHMARKS_GPU_PLAN_H
