//===- Sides.h - The ways to run a case -------------------------*- C++ -*-===//

#ifndef DISC_RAL_BENCHMARKS_GPU_SIDES_H
#define DISC_RAL_BENCHMARKS_GPU_SIDES_H

#include "Buffers.h"

#include <memory>

namespace bench {

/// What the sides of a case share.
struct Setting {
  Application &application;
  CUmodule peers;
  const Buffers &buffers;
  /// Null for the runtime's own.
  const disc_ral_allocator_t *allocator;
};

/// Thrown for a side that this machine cannot run.
struct Unavailable {
  std::string reason;
};

class Side {
public:
  explicit Side(const Setting &setting)
      : setting(setting), stream(setting.application.stream) {}
  Side(const Side &) = delete;
  virtual ~Side() = default;

  virtual void enqueue() = 0;
  virtual void wait() { require(cuStreamSynchronize(stream)); }
  /// After a wait. By default, they are in the case's buffers.
  virtual std::vector<std::string> getResults();

protected:
  const Setting &setting;
  CUstream stream;
};

/// `kernels`: the side's launches.
std::unique_ptr<Side> makeKernels(const Setting &, const plan::Side &);
/// `copy BYTES`: a copy within the device, which has no results.
std::unique_ptr<Side> makeCopy(const Setting &, const plan::Side &);
/// `bundle FILE`, `graph FILE` and `cpu FILE`: a bundle's entry that is
/// enqueued, replayed as a graph, or run on the CPU device.
std::unique_ptr<Side> makeBundle(const Setting &, const plan::Side &);
/// `cublas M N K IS_NK IS_TF32`: the product of the two inputs.
std::unique_ptr<Side> makeCublas(const Setting &, const plan::Side &);

} // namespace bench

#endif // DISC_RAL_BENCHMARKS_GPU_SIDES_H
