//===- Trial.cpp - Checks and times the sides of one case -----------------===//

#include "Trial.h"

#include <algorithm>
#include <cmath>
#include <dlfcn.h>
#include <map>
#include <sstream>

using namespace bench;

namespace {
struct Event {
  Event() { require(cuEventCreate(&event, CU_EVENT_DEFAULT)); }
  Event(const Event &) = delete;
  ~Event() { cuEventDestroy(event); }

  CUevent event = nullptr;
};
} // namespace

Trial::Trial(const plan::Case &planned, Application &application,
             CUmodule peers, const disc_ral_allocator_t *allocator,
             bool skipsLibraries)
    : planned(planned), setting{application, peers, buffers, allocator} {
  for (const plan::Buffer &buffer : planned.buffers)
    buffers.emplace_back(buffer, buffers.size(), application.stream);
  for (const plan::Side &side : planned.sides) {
    Entrant &entrant = entrants.emplace_back(Entrant{side});
    try {
      if (skipsLibraries && (side.kind == "cublas" || !side.needs.empty()))
        throw Unavailable{"the stand-in cannot run NVIDIA's libraries"};
      start(entrant);
      check(entrant);
    } catch (const Unavailable &unavailable) {
      entrant.whySkipped = unavailable.reason;
    } catch (const std::exception &error) {
      entrant.failure = error.what();
    }
    if (!entrant.failure.empty() || side.kind == "cpu")
      entrant.side.reset();
  }
}

void Trial::start(Entrant &entrant) {
  static const std::map<std::string, decltype(&makeCopy)> makers = {
      {"bundle", makeBundle}, {"copy", makeCopy},    {"cpu", makeBundle},
      {"cublas", makeCublas}, {"graph", makeBundle}, {"kernels", makeKernels}};
  const plan::Side &side = entrant.planned;
  if (!makers.count(side.kind))
    throw std::runtime_error("there is no kind of side '" + side.kind + "'");
  for (const std::string &library : side.needs)
    if (!dlopen(library.c_str(), RTLD_NOW))
      throw Unavailable{dlerror()};
  entrant.side = makers.at(side.kind)(setting, side);
  // What an earlier side left there must not pass for this one's.
  if (side.kind == "cublas")
    for (const Buffer *result : withRole(buffers, "result"))
      require(cuMemsetD8Async(result->address, 0xff, result->bytes,
                              setting.application.stream));
  entrant.side->enqueue();
  entrant.side->wait();
  entrant.results = entrant.side->getResults();
}

void Trial::check(const Entrant &entrant) const {
  const std::string &name = entrant.planned.equals;
  const Entrant *reference = name.empty() ? &entrant : find(name);
  if (!reference || reference->results.size() != entrant.results.size())
    throw std::runtime_error("there are no results of " + name +
                             " to check it");
  std::vector<const Buffer *> results = withRole(buffers, "result");
  for (size_t i = 0; i < entrant.results.size(); ++i) {
    double error =
        results[i]->element.compare(entrant.results[i], reference->results[i]);
    if (error <= planned.tolerance)
      continue;
    std::ostringstream message;
    message << "result " << i;
    if (std::isnan(error))
      message << " is not finite, or is all zeros";
    else
      message << " is " << error << " off that of " << name;
    throw std::runtime_error(message.str());
  }
}

void Trial::time() {
  CUstream stream = setting.application.stream;
  Memory flushed(planned.flushedBytes + 1);
  Event start, end;
  std::vector<std::vector<float>> times(entrants.size());
  for (int round = 0; round < planned.rounds; ++round) {
    for (size_t i = 0; i < entrants.size(); ++i) {
      Side *side = entrants[i].side.get();
      if (!side)
        continue;
      // This empties the L2 cache, and lets the host get ahead of the GPU.
      if (planned.flushedBytes)
        require(cuMemsetD8Async(flushed.address, round, planned.flushedBytes,
                                stream));
      require(cuEventRecord(start.event, stream));
      side->enqueue();
      require(cuEventRecord(end.event, stream));
      side->wait();
      require(
          cuEventElapsedTime(&times[i].emplace_back(), start.event, end.event));
    }
  }
  for (size_t i = 0; i < entrants.size(); ++i) {
    std::sort(times[i].begin(), times[i].end());
    if (!times[i].empty())
      entrants[i].microseconds = 1e3 * times[i][times[i].size() / 2];
  }
}

const Entrant *Trial::find(const std::string &name) const {
  for (const Entrant &entrant : entrants)
    if (entrant.planned.name == name)
      return &entrant;
  return nullptr;
}
