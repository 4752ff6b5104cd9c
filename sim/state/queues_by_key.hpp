// What equal rows brought with them, kept for their retractions, which take the oldest first.
#pragma once

#include <absl/container/inlined_vector.h>

#include "sim/state/key_map.hpp"

namespace tidemark {

template <class Item>
class QueuesByKey {
 public:
  void push(KeyView key, Item item) { queues_[key].items.push_back(std::move(item)); }

  /// The key must have one.
  Item pop(KeyView key) {
    const Number number = queues_.find(key).value();
    auto& [items, taken] = queues_[number];
    Item oldest = std::move(items[taken++]);
    if (2 * taken >= items.size()) items.erase(items.begin(), items.begin() + std::exchange(taken, 0));
    if (items.empty()) queues_.erase(number);
    return oldest;
  }

  /// How many keys have items.
  std::size_t size() const { return queues_.size(); }

  bool outgrows_cache() const { return queues_.outgrows_cache(); }
  void expect(KeyView key) { prefetcher_.expect(queues_, hash_of(key)); }

 private:
  struct Queue {
    absl::InlinedVector<Item, 1> items;
    std::size_t taken = 0;
  };

  KeyMap<Queue> queues_;
  KeyPrefetcher<KeyMap<Queue>> prefetcher_;
};

}  // namespace tidemark
