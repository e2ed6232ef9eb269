//===- CallName.h - The parts of a call name --------------------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CORE_CALLNAME_H
#define DISC_RAL_RUNTIME_CORE_CALLNAME_H

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace disc_ral::runtime {

/// `target___device___inputs___outputs`.
struct CallName {
  std::string_view target, device, inputs, outputs;

  static std::optional<CallName> parse(std::string_view name);
  /// The spelling under which a handler is kept: an empty device is "cpu".
  std::string canonical() const;
};

/// The few `candidates` that someone who wrote `name` may have meant, closest
/// first: the same target with other types, or a target spelled much like it.
std::vector<std::string_view>
findNearMisses(const CallName &name,
               const std::vector<std::string_view> &candidates);

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CORE_CALLNAME_H
