//===- Timing.cpp - Times rivals in turns ---------------------------------===//

#include "Support/Timing.h"

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <thread>

using namespace disc_ral;

/// Far longer than an idle worker spins.
static constexpr std::chrono::milliseconds idlePause(10);

static double timeTurn(const std::function<void()> &side) {
  using Clock = std::chrono::steady_clock;
  std::this_thread::sleep_for(idlePause);
  side();
  Clock::time_point start = Clock::now();
  side();
  return std::chrono::duration<double>(Clock::now() - start).count();
}

static double getMedian(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

std::vector<double>
bench::timeInTurns(const std::vector<std::function<void()>> &sides,
                   int repetitions) {
  if (repetitions < 1)
    throw std::runtime_error("at least one repetition is needed");
  std::vector<std::vector<double>> samples(sides.size());
  for (int repetition = 0; repetition < repetitions; ++repetition)
    for (size_t side = 0; side < sides.size(); ++side)
      samples[side].push_back(timeTurn(sides[side]));
  std::vector<double> medians(sides.size());
  std::transform(samples.begin(), samples.end(), medians.begin(), getMedian);
  return medians;
}
