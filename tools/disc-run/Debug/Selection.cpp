//===- Selection.cpp - The calls that --calls chooses ---------------------===//

#include "disc-run/Debug/Selection.h"
#include "Core/Error.h"
#include "Host/Text.h"

#include <algorithm>
#include <charconv>
#include <fnmatch.h>

using namespace disc_ral::runner;
using namespace disc_ral::runtime;

std::vector<Selection::Range> Selection::parseRanges(std::string_view text) {
  const char *next = text.data(), *end = next + text.size();
  auto takeNumber = [&](int64_t &number) {
    if (next == end || *next == '-')
      return false;
    auto [stop, status] = std::from_chars(next, end, number);
    if (status == std::errc())
      next = stop;
    return status == std::errc();
  };
  auto take = [&](char c) {
    bool isNext = next != end && *next == c;
    next += isNext;
    return isNext;
  };

  std::vector<Range> ranges;
  do {
    Range range = {};
    if (!takeNumber(range.first))
      return {};
    range.last = range.first;
    if (take('-') && !takeNumber(range.last))
      range.last = INT64_MAX;
    ranges.push_back(range);
  } while (take(','));
  return next == end ? ranges : std::vector<Range>();
}

Selection::Selection(const std::vector<std::string> &texts) {
  for (const std::string &text : texts) {
    Pattern pattern{text, "", parseRanges(text)};
    if (pattern.ranges.empty()) {
      size_t at = text.rfind('@');
      if (at != text.npos)
        pattern.ranges = parseRanges(std::string_view(text).substr(at + 1));
      pattern.name = pattern.ranges.empty() ? text : text.substr(0, at);
    }
    if (pattern.ranges.empty())
      pattern.ranges.push_back({0, INT64_MAX});
    for (Range range : pattern.ranges)
      if (range.last < range.first)
        throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, "--calls '", text,
                   "' has a range that ends before it starts");
    patterns.push_back(std::move(pattern));
  }
}

static bool hasName(const Call &call, const std::string &pattern) {
  for (std::string_view name : {std::string_view(call.event.name),
                                getShortName(call.event.name, call.isLaunch())})
    if (name == pattern ||
        fnmatch(pattern.c_str(), std::string(name).c_str(), 0) == 0)
      return true;
  return false;
}

bool Selection::chooses(const Call &call) {
  if (call.position < 0)
    return false;
  bool chosen = patterns.empty();
  for (Pattern &pattern : patterns) {
    if (!pattern.name.empty() && !hasName(call, pattern.name))
      continue;
    int64_t index = pattern.numNamed++;
    if (std::any_of(pattern.ranges.begin(), pattern.ranges.end(),
                    [&](Range range) {
                      return range.first <= index && index <= range.last;
                    }))
      chosen = pattern.isUsed = true;
  }
  return chosen;
}

void Selection::checkUsed(int64_t numCalls) const {
  for (const Pattern &pattern : patterns)
    if (!pattern.isUsed)
      throwError(DISC_RAL_ERROR_NOT_FOUND, "--calls '", pattern.text,
                 "' chooses none of the run's ", countOf(numCalls, "call"),
                 pattern.name.empty()
                     ? "; the first is call 0"
                     : concat(", of which ", pattern.numNamed,
                              " had that name; --benchmark lists the names"));
}
