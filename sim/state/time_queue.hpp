// Items that wait for time to reach them.
#pragma once

#include <absl/container/btree_map.h>

#include <bit>
#include <optional>
#include <vector>

#include "model/time.hpp"

namespace tidemark {

/// Gives items by time, and those of one time in the order they came. It is a timing wheel: the further off a
/// time is, the longer is the stretch that its item waits in, unsorted. A stretch is split when it begins. So
/// an item is moved a few times, however many wait, and memory is read and written in order.
template <class Item>
class TimeQueue {
 public:
  using Timed = std::pair<Millis, Item>;

  void push(Millis time, Item item) {
    ++size_;
    if (rank_of(time) < cursor_)
      overdue_.emplace(time, std::move(item));
    else
      place({time, std::move(item)});
  }

  /// Takes the first item if its time `is_due`, which must then hold of all earlier times too. `links` see
  /// most items shortly before their turn, one link after the other, in order to prefetch what they will
  /// need.
  std::optional<Timed> pop(auto is_due, auto... links) {
    if (!overdue_.empty()) {
      if (!is_due(overdue_.begin()->first)) return {};
      Timed first = std::move(*overdue_.begin());
      overdue_.erase(overdue_.begin());
      --size_;
      return first;
    }
    while (size_ > 0) {
      const auto level = std::ranges::find_if(levels_, [](const Level& each) { return each.filled != 0; });
      const int height = level - levels_.begin();
      const std::uint64_t digit = std::countr_zero(level->filled);
      const std::uint64_t start = ((cursor_ >> height * bits & ~mask) | digit) << height * bits;
      if (!is_due(time_of(start))) break;
      cursor_ = start;
      Stretch& stretch = level->stretches[digit];
      if (height == 0) return take_from(*level, digit);
      if ([[maybe_unused]] std::size_t ahead = sizeof...(links); height == 1)
        (show(*level, ahead--, links), ...);
      for (Timed& each : stretch) place(std::move(each));
      empty_first(*level);
    }
    return {};
  }

  std::size_t size() const { return size_; }

 private:
  static constexpr int bits = 6;
  static constexpr std::uint64_t mask = (1 << bits) - 1;
  static constexpr std::size_t kept_capacity = 256;
  static constexpr std::uint64_t sign = std::uint64_t{1} << 63;

  using Stretch = std::vector<Timed>;
  /// Holds the times that first differ from the cursor in one digit, by that digit.
  struct Level {
    std::uint64_t filled = 0;
    std::vector<Stretch> stretches;
  };

  static std::uint64_t rank_of(Millis time) { return static_cast<std::uint64_t>(time) ^ sign; }
  static Millis time_of(std::uint64_t rank) { return static_cast<Millis>(rank ^ sign); }

  void place(Timed&& timed) {
    const std::uint64_t rank = rank_of(timed.first);
    const std::size_t height = (std::bit_width((rank ^ cursor_) | 1) - 1) / bits;
    const std::uint64_t digit = rank >> height * bits & mask;
    Level& level = levels_[height];
    level.stretches.resize(mask + 1);
    level.filled |= std::uint64_t{1} << digit;
    level.stretches[digit].push_back(std::move(timed));
  }

  /// The items of the stretch that comes so many after the first.
  static void show(const Level& level, std::size_t ahead, auto link) {
    std::uint64_t filled = level.filled;
    for (; ahead > 0; --ahead) filled &= filled - 1;
    if (filled == 0) return;
    for (const Timed& each : level.stretches[std::countr_zero(filled)]) link(each.second);
  }

  Timed take_from(Level& level, std::uint64_t digit) {
    Stretch& peers = level.stretches[digit];
    Timed first = std::move(peers[taken_++]);
    --size_;
    if (taken_ < peers.size()) return first;
    taken_ = 0;
    empty_first(level);
    return first;
  }

  static void empty_first(Level& level) {
    Stretch& stretch = level.stretches[std::countr_zero(level.filled)];
    stretch.clear();
    if (stretch.capacity() > kept_capacity) stretch.shrink_to_fit();
    level.filled &= level.filled - 1;
  }

  std::array<Level, 64 / bits + 1> levels_;
  std::uint64_t cursor_ = 0;  ///< The start of the last stretch that began.
  std::size_t taken_ = 0;     ///< Of the items at the cursor.
  absl::btree_multimap<Millis, Item> overdue_;
  std::size_t size_ = 0;
};

}  // namespace tidemark
