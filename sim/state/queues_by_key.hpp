// What equal rows brought with them, kept for their retractions, which take the oldest first.
#pragma once

#include "model/queue.hpp"
#include "sim/state/change_line.hpp"

namespace tidemark {

template <class Item>
class QueuesByKey {
 public:
  void push(KeyView key, Item item) {
    if (!outgrows_cache() && line_.is_empty()) return queues_[key].push(std::move(item));
    line_.push(queues_, [&](Row& waiting_key, Item& waiting) {
      waiting_key.assign_range(key);
      waiting = std::move(item);
    });
  }

  std::optional<Item> pop(KeyView key) {
    // What waits in line is newer than anything in a queue.
    std::optional<Number> number = queues_.find(key);
    if (!number && !line_.is_empty()) {
      line_.flush();
      number = queues_.find(key);
    }
    if (!number) return {};
    Item oldest = queues_[*number].pop();
    if (queues_[*number].empty()) queues_.erase(*number);
    return oldest;
  }

  /// It must be there, and is found soonest if it is the newest.
  void erase(KeyView key, const Item& item) {
    line_.flush();
    const Number number = queues_.find(key).value();
    auto& queue = queues_[number];
    const Item* found = std::ranges::find_last(queue, item).begin();
    queue.erase(found, found + 1);
    if (queue.empty()) queues_.erase(number);
  }

  /// How many keys have items.
  std::size_t size() {
    line_.flush();
    return queues_.size();
  }

  bool outgrows_cache() const { return queues_.outgrows_cache(); }
  void expect(KeyView key) { prefetcher_.expect(queues_, hash_of(key)); }

 private:
  using Queues = KeyMap<Queue<Item>>;

  Queues queues_;
  KeyPrefetcher<Queues> prefetcher_;
  ChangeLine<Queues, Item> line_{
      [](Queues& queues, Number key, const Item& item) { queues[key].push(item); }};
};

}  // namespace tidemark
