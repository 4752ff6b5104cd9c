// A heap of rows from which any can be erased, at little cost on average.
#pragma once

#include <algorithm>
#include <vector>

#include "sim/state/hash_index.hpp"
#include "sim/state/packed_row.hpp"

namespace tidemark {

/// An item has a packed `row`, its `hash` and an `arrival`. An erased one stays until it comes to the top, or
/// half of all are erased. Of equal rows the oldest is erased, provided that they come in the order of
/// arrival.
template <class Item>
class LazyHeap {
 public:
  void push(Item item, auto before) {
    items_.push_back(std::move(item));
    std::ranges::push_heap(items_, reversed(before));
    ++size_;
  }

  /// The first. There must be one.
  Item pop(auto before) {
    index_erasures();
    --size_;
    while (true) {
      std::ranges::pop_heap(items_, reversed(before));
      Item first = std::move(items_.back());
      items_.pop_back();
      Erasure* erasure = erasure_of(first);
      if (erasure == nullptr) return first;
      --erasure->copies;
    }
  }

  /// It must be there.
  void erase(const Row& row, auto before) {
    erasures_.push_back({PackedRow(row), hash_of(row)});
    if (erasures_.size() <= --size_) return;
    purge();
    std::ranges::make_heap(items_, reversed(before));
  }

  std::size_t size() const { return size_; }

 private:
  struct Erasure {
    PackedRow row;
    Hash hash = 0;
    Number copies = 0;  ///< That are still in the heap. The first of equal erasures counts for all.
  };

  static auto reversed(auto before) {
    return [before](const Item& a, const Item& b) { return before(b, a); };
  }
  auto has(const PackedRow& row) const {
    return [&](Number erasure) { return erasures_[erasure].row == row; };
  }

  Erasure* erasure_of(const Item& item) {
    const std::optional<Number> found = index_.find(item.hash, has(item.row));
    return found && erasures_[*found].copies > 0 ? &erasures_[*found] : nullptr;
  }

  /// Asks for the memory that a search for the rows after `at` will read.
  void look_ahead(const auto& rows, std::size_t at) const {
    constexpr std::size_t gap = 8;
    if (at + 3 * gap >= rows.size()) return;
    index_.prefetch(rows[at + 3 * gap].hash);
    if (const std::optional<Number> erasure = index_.guess(rows[at + 2 * gap].hash))
      prefetch(&erasures_[*erasure]);
    if (rows[at + gap].row.lies_inline()) return;
    if (const std::optional<Number> erasure = index_.guess(rows[at + gap].hash)) {
      rows[at + gap].row.prefetch();
      erasures_[*erasure].row.prefetch();
    }
  }

  void index_erasures() {
    for (; indexed_ < erasures_.size(); ++indexed_) {
      look_ahead(erasures_, indexed_);
      const Erasure& next = erasures_[indexed_];
      ++erasures_[index_.find_or_add(next.hash, has(next.row), [&] { return indexed_; })].copies;
    }
  }

  void purge() {
    struct Suspect {
      std::uint64_t arrival;
      Item* item;
      Erasure* erasure;
    };
    constexpr std::uint64_t gone = -1;
    index_erasures();
    const std::size_t erased = items_.size() - size_;
    std::vector<Suspect> suspects;
    suspects.reserve(erased);
    for (std::size_t at = 0; at < items_.size(); ++at) {
      look_ahead(items_, at);
      if (Erasure* erasure = erasure_of(items_[at]))
        suspects.emplace_back(items_[at].arrival, &items_[at], erasure);
    }
    if (suspects.size() == erased) {
      for (const Suspect& each : suspects) each.item->arrival = gone;
    } else {
      std::ranges::sort(suspects, {}, &Suspect::arrival);
      for (const auto& [arrival, item, erasure] : suspects) {
        if (erasure->copies == 0) continue;
        --erasure->copies;
        item->arrival = gone;
      }
    }
    std::erase_if(items_, [](const Item& item) { return item.arrival == gone; });
    erasures_.clear();
    index_.clear();
    indexed_ = 0;
  }

  std::vector<Item> items_;
  std::vector<Erasure> erasures_;  ///< Since the last purge.
  HashIndex index_;
  Number indexed_ = 0;  ///< So many erasures are in the index.
  Number size_ = 0;
};

}  // namespace tidemark
