//===- CompileFlags.cpp - What is passed on to disc-compile ---------------===//

#include "disc-run/CompileFlags.h"

using namespace disc_ral::runner;

std::string CompileFlags::get(OptionId id) const {
  auto found = values.find(id);
  return found == values.end() ? "" : found->second;
}

std::vector<std::string> CompileFlags::getAll(OptionId id) const {
  std::vector<std::string> all;
  for (auto [it, end] = values.equal_range(id); it != end; ++it)
    all.push_back(it->second);
  return all;
}

std::vector<std::string>
CompileFlags::spell(Effect effect,
                    std::string (*mapPath)(const std::string &)) const {
  std::vector<std::string> flags;
  for (const auto &[id, value] : values)
    if (const auto &option = disc_ral_options::get(id); option.effect == effect)
      flags.push_back(
          option.spell(mapPath && option.isPath() ? mapPath(value) : value));
  return flags;
}
