// Random choices from RapidCheck's splittable generator, the same on every machine.
//
// C++ leaves open the order in which a call's arguments are evaluated, so throw the dice at most once in an
// argument list. Within braces the order is fixed.
#pragma once

#include <rapidcheck/Random.h>

#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

namespace tidemark {

class Dice {
 public:
  explicit Dice(const rc::Random& random) : random_(random) {}
  /// Each `purpose` and `number` has a sequence of its own.
  Dice(std::uint64_t seed, std::uint64_t purpose, std::uint64_t number)
      : random_(rc::Random::Key{seed, purpose, number, 0}) {}

  std::size_t below(std::size_t limit) { return random_.next() % limit; }
  /// Both ends included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(below(high - low + 1));
  }
  bool percent(std::size_t chance) { return below(100) < chance; }

  template <class Item>
  Item pick(std::initializer_list<Item> items) {
    return items.begin()[below(items.size())];
  }
  template <class Item>
  Item pick(const std::vector<Item>& items) {
    return items[below(items.size())];
  }

  /// An item, with a chance in proportion to `weight(item)`; null if they are all 0.
  template <class Items, class Weight>
  const Items::value_type* weighted(const Items& items, Weight weight) {
    std::size_t total = 0;
    for (const auto& item : items) total += weight(item);
    std::size_t left = total == 0 ? 0 : below(total);
    for (const auto& item : items) {
      if (const std::size_t share = weight(item); left >= share) {
        left -= share;
      } else {
        return &item;
      }
    }
    return nullptr;
  }

  template <class Item>
  void shuffle(std::vector<Item>& items) {
    for (std::size_t size = items.size(); size > 1; --size) std::swap(items[size - 1], items[below(size)]);
  }

 private:
  rc::Random random_;
};

}  // namespace tidemark
