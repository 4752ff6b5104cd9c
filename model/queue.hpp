// A queue of which there may be millions, most of them short. An empty std::deque takes over 500 bytes.
#pragma once

#include <absl/container/inlined_vector.h>

#include <utility>

#include "model/prefetch.hpp"

namespace tidemark {

/// Up to `inlined` items lie in the object itself.
template <class Item, std::size_t inlined = 1>
class Queue {
 public:
  bool empty() const { return taken_ == items_.size(); }
  auto begin(this auto& queue) { return queue.items_.begin() + queue.taken_; }
  auto end(this auto& queue) { return queue.items_.end(); }

  void push(Item item) {
    make_room(1);
    items_.push_back(std::move(item));
  }
  void push_all(std::span<const Item> more) {
    make_room(more.size());
    items_.resize(items_.size() + more.size());  // `insert` would copy one by one.
    std::ranges::copy(more, end() - more.size());
  }

  /// The oldest. There must be one.
  Item pop() {
    Item oldest = std::move(*begin());
    drop_before(begin() + 1);
    return oldest;
  }
  void drop_before(const Item* first_kept) {
    taken_ = first_kept - items_.data();
    release_room();
  }
  void erase(const Item* from, const Item* to) {
    items_.erase(from, to);
    release_room();
  }

  void prefetch_ends() const {
    if (items_.capacity() == inlined || empty()) return;
    prefetch(begin());
    prefetch(end() - 1);
  }

 private:
  void drop_taken() { items_.erase(items_.begin(), items_.begin() + std::exchange(taken_, 0)); }

  void make_room(std::size_t more) {
    if (items_.size() + more > items_.capacity() && 8 * taken_ >= items_.size()) drop_taken();
  }

  void release_room() {
    if (items_.capacity() <= 4 * (items_.size() - taken_) + 16 * inlined) return;
    drop_taken();
    items_.shrink_to_fit();
  }

  absl::InlinedVector<Item, inlined> items_;
  std::size_t taken_ = 0;
};

}  // namespace tidemark
