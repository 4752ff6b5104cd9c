// What equal rows brought with them, kept for their retractions, which take the oldest first.
#pragma once

#include <absl/container/inlined_vector.h>

#include "sim/state/change_line.hpp"

namespace tidemark {

template <class Item>
class QueuesByKey {
 public:
  void push(KeyView key, Item item) {
    if (!outgrows_cache() && line_.is_empty()) return queues_[key].items.push_back(std::move(item));
    line_.push(queues_, [&](Row& waiting_key, Item& waiting) {
      waiting_key.assign_range(key);
      waiting = std::move(item);
    });
  }

  std::optional<Item> pop(KeyView key) {
    // What waits in line is newer than anything in a queue.
    const std::optional<Number> number = queues_.find(key).or_else([&] {
      line_.flush();
      return queues_.find(key);
    });
    if (!number) return {};
    auto& [items, taken] = queues_[*number];
    Item oldest = std::move(items[taken++]);
    if (2 * taken >= items.size()) items.erase(items.begin(), items.begin() + std::exchange(taken, 0));
    if (items.empty()) queues_.erase(*number);
    return oldest;
  }

  /// It must be there, and is found soonest if it is the newest.
  void erase(KeyView key, const Item& item) {
    line_.flush();
    const Number number = queues_.find(key).value();
    auto& [items, taken] = queues_[number];
    items.erase(std::find(items.rbegin(), items.rend(), item).base() - 1);
    if (items.size() == taken) queues_.erase(number);
  }

  /// How many keys have items.
  std::size_t size() {
    line_.flush();
    return queues_.size();
  }

  bool outgrows_cache() const { return queues_.outgrows_cache(); }
  void expect(KeyView key) { prefetcher_.expect(queues_, hash_of(key)); }

 private:
  struct Queue {
    absl::InlinedVector<Item, 1> items;
    std::size_t taken = 0;
  };

  KeyMap<Queue> queues_;
  KeyPrefetcher<KeyMap<Queue>> prefetcher_;
  ChangeLine<KeyMap<Queue>, Item> line_{
      [](KeyMap<Queue>& queues, Number key, const Item& item) { queues[key].items.push_back(item); }};
};

}  // namespace tidemark
