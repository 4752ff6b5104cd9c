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
    index_erased();
    while (true) {
      std::ranges::pop_heap(items_, reversed(before));
      Item first = std::move(items_.back());
      items_.pop_back();
      if (erased_.erase(first.arrival) == 0) return first;
    }
  }

  /// It must be there.
  void erase(std::uint64_t arrival, auto before) {
    newly_erased_.push_back(arrival);
    if (2 * size() >= items_.size()) return;
    erased_.reserve(items_.size() - size());
    index_erased();
    std::erase_if(items_, [&](const Item& item) { return erased_.contains(item.arrival); });
    std::ranges::make_heap(items_, reversed(before));
    erased_.clear();
  }

  std::size_t size() const { return items_.size() - erased_.size() - newly_erased_.size(); }

 private:
  static auto reversed(auto before) {
    return [before](const Item& a, const Item& b) { return before(b, a); };
  }

  /// Many at a time wait for memory together.
  void index_erased() {
    erased_.insert(newly_erased_.begin(), newly_erased_.end());
    newly_erased_.clear();
  }

  std::vector<Item> items_;
  std::vector<std::uint64_t> newly_erased_;
  absl::flat_hash_set<std::uint64_t> erased_;
};

}  // namespace tidemark
