// A heap from which any item can be erased, at little cost on average.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <vector>

namespace tidemark {

/// Items differ in their `arrival`. An erased one stays until it comes to the top, or half of all are erased.
template <class Item>
class LazyHeap {
 public:
  void push(Item item, auto before) {
    items_.push_back(std::move(item));
    std::ranges::push_heap(items_, reversed(before));
  }

  /// The first. There must be one.
  Item pop(auto before) {
    while (true) {
      std::ranges::pop_heap(items_, reversed(before));
      Item first = std::move(items_.back());
      items_.pop_back();
      if (erased_.erase(first.arrival) == 0) return first;
    }
  }

  /// It must be there.
  void erase(std::uint64_t arrival, auto before) {
    erased_.insert(arrival);
    if (2 * erased_.size() <= items_.size()) return;
    std::erase_if(items_, [&](const Item& item) { return erased_.contains(item.arrival); });
    std::ranges::make_heap(items_, reversed(before));
    erased_.clear();
  }

  std::size_t size() const { return items_.size() - erased_.size(); }

 private:
  static auto reversed(auto before) {
    return [before](const Item& a, const Item& b) { return before(b, a); };
  }

  std::vector<Item> items_;
  absl::flat_hash_set<std::uint64_t> erased_;
};

}  // namespace tidemark
