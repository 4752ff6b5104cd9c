// Finds the numbers of items by their hashes.
#pragma once

#include <optional>

#include "model/prefetch.hpp"
#include "model/value.hpp"
#include "sim/state/shelf.hpp"

namespace tidemark {

using Hash = std::uint32_t;

inline Hash hash_of(std::span<const Value> row) { return static_cast<Hash>(RowHash()(row)); }

/// It holds no items, so it is small, and grows without touching them. `is_it` says whether a number with the
/// right hash stands for the item that is sought.
///
/// It probes linearly, so the hash alone tells which memory a search will read. Abseil's tables read up to
/// five cache lines, of which they can prefetch two.
class HashIndex {
 public:
  HashIndex() = default;
  /// With room for so many.
  explicit HashIndex(std::size_t size) : slots_(std::bit_ceil(std::max(least_slots, 2 * size))) {}

  std::optional<Number> find(Hash hash, auto is_it) const {
    const Number number = slots_.empty() ? no_number : slots_[search(hash, is_it)].number;
    return number == no_number ? std::nullopt : std::optional(number);
  }

  /// Some number that has this hash. It reads no item.
  std::optional<Number> guess(Hash hash) const {
    return find(hash, [](Number /*any*/) { return true; });
  }

  /// `make` gives the number of an item that is not there yet.
  Number find_or_add(Hash hash, auto is_it, auto make) {
    if (size_ * 3 >= slots_.size() * 2) grow();
    Slot& slot = slots_[search(hash, is_it)];
    if (slot.number == no_number) {
      slot = {hash, make()};
      ++size_;
    }
    return slot.number;
  }

  /// It must be there. Those that were pushed past it move up.
  void erase(Hash hash, Number number) {
    std::size_t hole = search(hash, [&](Number each) { return each == number; });
    for (std::size_t at = wrap(hole + 1); slots_[at].number != no_number; at = wrap(at + 1))
      if (wrap(at - home(slots_[at].hash)) >= wrap(at - hole)) slots_[std::exchange(hole, at)] = slots_[at];
    slots_[hole] = {};
    --size_;
  }

  void prefetch(Hash hash) const {
    if (slots_.empty()) return;
    tidemark::prefetch(&slots_[home(hash)]);
    tidemark::prefetch(&slots_[wrap(home(hash) + 7)]);
  }

 private:
  struct Slot {
    Hash hash = 0;
    Number number = no_number;
  };

  static constexpr std::size_t least_slots = 8;  ///< So that one is always vacant, and ends a search.

  std::size_t wrap(std::size_t place) const { return place & (slots_.size() - 1); }
  std::size_t home(Hash hash) const { return wrap(hash); }

  /// The item's place, or else a vacant one.
  std::size_t search(Hash hash, auto is_it) const {
    std::size_t at = home(hash);
    while (slots_[at].number != no_number && !(slots_[at].hash == hash && is_it(slots_[at].number)))
      at = wrap(at + 1);
    return at;
  }

  void grow() {
    for (const Slot slot : std::exchange(slots_, std::vector<Slot>(std::max(least_slots, 2 * slots_.size()))))
      if (slot.number != no_number) slots_[search(slot.hash, [](Number /*other*/) { return false; })] = slot;
  }

  std::vector<Slot> slots_;
  std::size_t size_ = 0;
};

}  // namespace tidemark
