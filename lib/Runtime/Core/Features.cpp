//===- Features.cpp - What this machine's CPU can run ---------------------===//

#include "Core/Features.h"

#include "Core/Error.h"
#include "Core/StructArray.h"
#include "disc-ral-c/features.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <optional>
#include <sys/auxv.h>
#include <unistd.h>
#include <vector>

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

using namespace disc_ral::runtime;
using Descriptor = disc_ral_module_descriptor_t;

namespace {
/// Asks the machine. It has no answer for a name that only a later runtime
/// knows.
class Detector {
public:
  std::optional<bool> has(std::string_view name);

#if defined(__x86_64__) || defined(__i386__)
private:
  /// A hypervisor takes microseconds over each CPUID, so each is asked once.
  bool hasBit(unsigned leaf, unsigned subleaf, int index, int bit) {
    auto [found, added] = leaves.try_emplace({leaf, subleaf});
    std::array<unsigned, 4> &r = found->second;
    if (added)
      __get_cpuid_count(leaf, subleaf, &r[0], &r[1], &r[2], &r[3]);
    return r[index] >> bit & 1;
  }
  bool savesState(unsigned mask) {
    unsigned low = 0, high = 0;
    if (hasBit(1, 0, 2, /*OSXSAVE*/ 27))
      asm("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return (low & mask) == mask;
  }

  std::map<std::pair<unsigned, unsigned>, std::array<unsigned, 4>> leaves;
#endif
};
} // namespace

#if defined(__x86_64__) || defined(__i386__)

std::optional<bool> Detector::has(std::string_view name) {
  static constexpr struct {
    std::string_view name;
    unsigned leaf, subleaf, index, bit, state;
  } rows[] = {
#define DISC_RAL_ROW(...) {__VA_ARGS__},
      DISC_RAL_X86_FEATURES(DISC_RAL_ROW)};
  for (const auto &row : rows)
    if (row.name == name)
      return hasBit(row.leaf, row.subleaf, row.index, row.bit) &&
             savesState(row.state);
  return std::nullopt;
}

#else

[[maybe_unused]] static uint64_t readWord(int word) {
  if (word != DISC_RAL_HWPROBE)
    return getauxval(word == DISC_RAL_HWCAP ? AT_HWCAP : AT_HWCAP2);
  // The system call and its key for extensions, which older headers lack.
  constexpr long hwprobe = 258;
  int64_t pair[2] = {4, 0};
  return syscall(hwprobe, pair, 1L, 0L, 0L, 0L) == 0 ? pair[1] : 0;
}

std::optional<bool> Detector::has(std::string_view name) {
#define DISC_RAL_ROW(known, word, bit)                                         \
  if (name == (known))                                                         \
    return readWord(word) >> (bit) & 1;
#if defined(__aarch64__)
  DISC_RAL_AARCH64_FEATURES(DISC_RAL_ROW)
#elif defined(__arm__)
  DISC_RAL_ARM_FEATURES(DISC_RAL_ROW)
#elif defined(__riscv)
  DISC_RAL_RISCV_FEATURES(DISC_RAL_ROW)
#endif
  return std::nullopt;
}

#endif

static std::vector<std::string_view> split(const char *list) {
  std::vector<std::string_view> items;
  for (std::string_view rest = list ? list : ""; !rest.empty();) {
    size_t end = std::min(rest.find(','), rest.size());
    if (end > 0)
      items.push_back(rest.substr(0, end));
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return items;
}

/// Those of `features` that the machine lacks, or is said to lack.
static std::string findMissing(Detector &detector, const char *features) {
  std::map<std::string_view, bool> overrides;
  for (std::string_view item : split(std::getenv("DISC_RAL_CPU_FEATURES"))) {
    if ((item[0] != '+' && item[0] != '-') || !detector.has(item.substr(1)))
      throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, "DISC_RAL_CPU_FEATURES has '",
                 item,
                 "', which is not '+' or '-' and a feature that a load checks");
    overrides[item.substr(1)] = item[0] == '+';
  }
  std::string missing;
  for (std::string_view name : split(features)) {
    auto found = overrides.find(name);
    if (!(found != overrides.end() ? found->second
                                   : detector.has(name).value_or(true)))
      missing += concat(missing.empty() ? "" : ", ", name);
  }
  return missing;
}

void disc_ral::runtime::checkFeatures(const Descriptor &descriptor,
                                      const std::string &subject) {
  Detector detector;
  std::string missing =
      findMissing(detector, laterField(descriptor, &Descriptor::features));
  if (missing.empty())
    return;
  const char *cpu = laterField(descriptor, &Descriptor::cpu);
  throwError(DISC_RAL_ERROR_UNAVAILABLE, subject, " was compiled for ",
             cpu && *cpu ? concat("the CPU '", cpu, "'") : "another CPU",
             ", and needs features that this machine lacks: ", missing,
             "; compile it with an older --target-cpu");
}

const disc_ral_level_t *
disc_ral::runtime::chooseLevel(const Descriptor &descriptor) {
  Detector detector;
  const disc_ral_level_t *best = nullptr;
  size_t most = split(laterField(descriptor, &Descriptor::features)).size();
  for (const disc_ral_level_t &level : levelsOf(descriptor)) {
    size_t count = split(level.features).size();
    if (count >= most && findMissing(detector, level.features).empty()) {
      best = &level;
      most = count;
    }
  }
  return best;
}
