// A queue of which there may be millions, most of them short. An empty std::deque takes over 500 bytes.
#pragma once

#include <absl/container/inlined_vector.h>

#include <utility>

#include "model/prefetch.hpp"

namespace tidemark {

/// A single item lies in the object itself.
template <class Item>
class Queue {
 public:
  bool empty() const { return taken_ == items_.size(); }
  auto begin(this auto& queue) { return queue.items_.begin() + queue.taken_; }
  auto end(this auto& queue) { return queue.items_.end(); }

  void push(Item item) {
    if (items_.size() == items_.capacity() && 8 * taken_ >= items_.size()) drop_taken();
    items_.push_back(std::move(item));
  }
  /// The oldest. There must be one.
  Item pop() {
    Item oldest = std::move(items_[taken_++]);
    release_room();
    return oldest;
  }
  void erase(const Item* item) {
    items_.erase(item);
    release_room();
  }

  void prefetch_ends() const {
    if (items_.capacity() == 1 || empty()) return;
    prefetch(begin());
    prefetch(end() - 1);
  }

 private:
  void drop_taken() { items_.erase(items_.begin(), items_.begin() + std::exchange(taken_, 0)); }

  void release_room() {
    if (items_.capacity() <= 4 * (items_.size() - taken_) + 16) return;
    drop_taken();
    items_.shrink_to_fit();
  }

  absl::InlinedVector<Item, 1> items_;
  std::size_t taken_ = 0;
};

}  // namespace tidemark
