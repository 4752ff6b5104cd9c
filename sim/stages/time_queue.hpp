// Items that wait for time to reach them.
#pragma once

#include <absl/container/btree_map.h>

#include <optional>
#include <vector>

#include "model/time.hpp"

namespace tidemark {

/// Gives items by time, and those of one time in the order they came. It sorts them only shortly before they
/// are due, so that the work stays in the processor's cache however many wait.
template <class Item>
class TimeQueue {
 public:
  using Stretch = std::vector<std::pair<Millis, Item>>;

  void push(Millis time, Item item) {
    ++size_;
    if (time < sorted_until_)
      near_.emplace(time, std::move(item));
    else
      far_[time - floor_mod(time, stretch_length)].emplace_back(time, std::move(item));
  }

  /// Takes the first item if its time `is_due`, which must then hold of all earlier times too. `warn` sees
  /// each `Stretch` a little before its turn, in order to prefetch what its items will need.
  template <class IsDue, class Warn>
  std::optional<std::pair<Millis, Item>> pop(IsDue is_due, Warn warn) {
    if (near_.empty() && !far_.empty() && is_due(far_.begin()->first)) {
      const auto next = far_.extract(far_.begin());
      sorted_until_ = next.key() + stretch_length;
      warn(next.mapped());
      for (auto& [time, item] : next.mapped()) near_.emplace(time, std::move(item));
    }
    if (near_.empty() || !is_due(near_.begin()->first)) return {};
    std::pair<Millis, Item> first = std::move(*near_.begin());
    near_.erase(near_.begin());
    --size_;
    return first;
  }

  std::size_t size() const { return size_; }

 private:
  static constexpr Millis stretch_length = one_second;

  absl::btree_multimap<Millis, Item> near_;
  absl::btree_map<Millis, Stretch> far_;  ///< By start.
  Millis sorted_until_ = no_watermark;
  std::size_t size_ = 0;
};

}  // namespace tidemark
