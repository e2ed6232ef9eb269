//===- Plans.h - What a library works out once for each shape -------------===//

#ifndef DISC_RAL_HANDLERS_PLANS_H
#define DISC_RAL_HANDLERS_PLANS_H

#include "Calls.h"

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace disc_ral::vendor {

/// All that a plan depends on.
using Key = std::vector<int64_t>;

inline Key makeKey(int64_t kind, const Window &height, const Window &width) {
  return {kind,           height.size, height.stride, height.dilation,
          height.padding, width.size,  width.stride,  width.dilation,
          width.padding};
}

template <int Rank>
void append(Key &key, const View<Rank> &view) {
  key.push_back(view.element);
  key.insert(key.end(), view.sizes.begin(), view.sizes.end());
  key.insert(key.end(), view.strides.begin(), view.strides.end());
}

/// Of the first element, in bytes, up to that of a GPU's widest load.
template <int Rank>
int64_t alignmentOf(const View<Rank> &view) {
  uintptr_t bits = reinterpret_cast<uintptr_t>(view.data()) | 16;
  return bits & -bits;
}

template <typename... Views>
void appendWithAlignments(Key &key, const Views &...views) {
  (append(key, views), ...);
  key.insert(key.end(), {alignmentOf(views)...});
}

/// The plans that were used last. Threads share it.
template <typename Plan>
class Plans {
public:
  /// `make` runs under the lock, so that it runs once for a key.
  template <typename Make>
  std::shared_ptr<Plan> get(const Key &key, Make make) {
    std::lock_guard lock(mutex);
    auto found = entries.find(key);
    if (found == entries.end()) {
      std::shared_ptr<Plan> plan = make();
      if (entries.size() == maxPlans)
        entries.erase(std::min_element(
            entries.begin(), entries.end(), [](const auto &a, const auto &b) {
              return a.second.lastUse < b.second.lastUse;
            }));
      found = entries.emplace(key, Entry{std::move(plan), 0}).first;
    }
    found->second.lastUse = ++clock;
    return found->second.plan;
  }

private:
  /// One can take some 100 KB.
  static constexpr size_t maxPlans = 1024;

  struct Entry {
    std::shared_ptr<Plan> plan;
    uint64_t lastUse;
  };

  std::mutex mutex;
  std::map<Key, Entry> entries;
  uint64_t clock = 0;
};

} // namespace disc_ral::vendor

#endif // DISC_RAL_HANDLERS_PLANS_H
