//===- Trial.h - Checks and times the sides of one case ---------*- C++ -*-===//

#ifndef DISC_RAL_BENCHMARKS_GPU_TRIAL_H
#define DISC_RAL_BENCHMARKS_GPU_TRIAL_H

#include "Sides.h"

namespace bench {

struct Entrant {
  const plan::Side &planned;
  /// Null if it was skipped or has failed, or if it only gives results.
  std::unique_ptr<Side> side = {};
  std::vector<std::string> results = {};
  std::string whySkipped = {}, failure = {};
  /// The median of its rounds.
  double microseconds = 0;
};

class Trial {
public:
  /// Runs each side once, and checks its results.
  Trial(const plan::Case &planned, Application &application, CUmodule peers,
        const disc_ral_allocator_t *allocator, bool skipsLibraries);

  /// The sides take turns, and each turn is between two events.
  void time();

  const Entrant *find(const std::string &name) const;
  const std::deque<Entrant> &getEntrants() const { return entrants; }

private:
  void start(Entrant &entrant);
  void check(const Entrant &entrant) const;

  const plan::Case &planned;
  Buffers buffers;
  Setting setting;
  std::deque<Entrant> entrants;
};

} // namespace bench

#endif // DISC_RAL_BENCHMARKS_GPU_TRIAL_H
