//===- CallName.cpp - The parts of a call name ----------------------------===//

#include "Core/CallName.h"
#include "Core/Error.h"

#include <algorithm>
#include <numeric>
#include <tuple>

using namespace disc_ral::runtime;

static constexpr std::string_view separator = "___";
static constexpr size_t maxNearMisses = 4;

std::optional<CallName> CallName::parse(std::string_view name) {
  // From the right, since a target may hold the separator itself.
  CallName parts;
  for (std::string_view *part :
       {&parts.outputs, &parts.inputs, &parts.device}) {
    size_t position = name.rfind(separator);
    if (position == std::string_view::npos)
      return std::nullopt;
    *part = name.substr(position + separator.size());
    name = name.substr(0, position);
  }
  parts.target = name;
  if (parts.target.empty() || parts.inputs.empty() || parts.outputs.empty())
    return std::nullopt;
  return parts;
}

std::string CallName::canonical() const {
  return concat(target, separator, device.empty() ? "cpu" : device, separator,
                inputs, separator, outputs);
}

static size_t editDistance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      size_t replace = diagonal + (letter != to[i - 1]);
      diagonal = row[i];
      row[i] = std::min({replace, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

std::vector<std::string_view> disc_ral::runtime::findNearMisses(
    const CallName &name, const std::vector<std::string_view> &candidates) {
  std::string wanted = name.canonical();
  size_t tolerance = std::max<size_t>(2, name.target.size() / 3);
  std::vector<std::tuple<size_t, size_t, std::string_view>> ranked;
  for (std::string_view candidate : candidates) {
    size_t distance =
        editDistance(name.target, CallName::parse(candidate)->target);
    if (distance <= tolerance)
      ranked.emplace_back(distance, editDistance(wanted, candidate), candidate);
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<std::string_view> misses;
  for (size_t i = 0; i < std::min(ranked.size(), maxNearMisses); ++i)
    misses.push_back(std::get<2>(ranked[i]));
  return misses;
}
