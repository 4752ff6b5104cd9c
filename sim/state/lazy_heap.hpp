// A heap from which any item can be erased, at little cost on average.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <vector>

#include "model/prefetch.hpp"

namespace tidemark {

/// An item has a `key` and an `arrival`. An erased one stays until it comes to the top, or half of all are
/// erased. Of those with one key the oldest is erased, provided that they come in the order of arrival.
template <class Item>
class LazyHeap {
 public:
  using Key = decltype(Item::key);

  void push(Item item, auto before) {
    items_.push_back(std::move(item));
    std::ranges::push_heap(items_, reversed(before));
    ++size_;
  }

  /// The first. There must be one.
  Item pop(auto before) {
    count_erased();
    --size_;
    while (true) {
      std::ranges::pop_heap(items_, reversed(before));
      Item first = std::move(items_.back());
      items_.pop_back();
      const auto erased = erased_.find(first.key);
      if (erased == erased_.end()) return first;
      if (--erased->second == 0) erased_.erase(erased);
    }
  }

  /// It must be there.
  void erase(Key key, auto before) {
    newly_erased_.push_back(std::move(key));
    if (2 * --size_ >= items_.size()) return;
    purge();
    std::ranges::make_heap(items_, reversed(before));
  }

  std::size_t size() const { return size_; }

 private:
  static auto reversed(auto before) {
    return [before](const Item& a, const Item& b) { return before(b, a); };
  }

  void count_erased() {
    for_each_sought(erased_, newly_erased_, std::identity(), [&](Key& key) { ++erased_[std::move(key)]; });
    newly_erased_.clear();
  }

  void purge() {
    const std::size_t count = items_.size() - size_;
    erased_.reserve(count);
    count_erased();
    struct Suspect {
      std::uint64_t arrival;
      Item* item;
      std::size_t* erased;
    };
    std::vector<Suspect> suspects;
    for_each_sought(erased_, items_, &Item::key, [&](Item& item) {
      if (const auto erased = erased_.find(item.key); erased != erased_.end())
        suspects.emplace_back(item.arrival, &item, &erased->second);
    });
    if (suspects.size() > count) std::ranges::sort(suspects, {}, &Suspect::arrival);
    constexpr std::uint64_t gone = -1;
    for (const auto& [arrival, item, erased] : suspects) {
      if (*erased == 0) continue;
      --*erased;
      item->arrival = gone;
    }
    std::erase_if(items_, [](const Item& item) { return item.arrival == gone; });
    erased_.clear();
  }

  std::vector<Item> items_;
  std::size_t size_ = 0;
  std::vector<Key> newly_erased_;
  absl::flat_hash_map<Key, std::size_t> erased_;  ///< How many of each.
};

}  // namespace tidemark
