// Many sets of rows, most of them small: those of a join's keys, or the DISTINCT arguments of groups.
#pragma once

#include "sim/state/hash_index.hpp"
#include "sim/state/packed_row.hpp"

namespace tidemark {

/// Sets are known by number, and start empty. Each keeps its rows in the order in which they came, and a
/// `Mapped` for each row. Rows have numbers too.
template <class Mapped>
class RowSets {
 public:
  bool is_empty(Number set) const { return first(set) == no_number; }
  bool has_more_than(Number set, std::size_t count) const {
    return !for_each(set, [&](Number /*row*/) { return count-- > 0; });
  }
  /// Of all sets.
  std::size_t size() const { return entries_.size(); }
  /// A number below it that is not in use has a default `Mapped`.
  Number extent() const { return entries_.extent(); }

  std::optional<Number> find(Number set, const Row& row) {
    const Hash hash = hash_in(set, row);
    return starts_with(set, row, hash) ? first(set) : later_.find(hash, has(set, row));
  }

  Number add(Number set, const Row& row) {
    const Hash hash = hash_in(set, row);
    const auto make = [&] { return append(set, row, hash); };
    if (is_empty(set)) return make();
    return starts_with(set, row, hash) ? first(set) : later_.find_or_add(hash, has(set, row), make);
  }

  void erase(Number number) {
    const Entry& entry = entries_[number];
    if (number != first(entry.set)) {
      later_.erase(entry.hash, number);
    } else if (entry.next == number) {
      firsts_[entry.set] = no_number;
    } else {
      firsts_[entry.set] = entry.next;
      later_.erase(entries_[entry.next].hash, entry.next);
    }
    link(entry.previous, entry.next);
    entries_.give_back(number);
  }
  void clear(Number set) {
    while (!is_empty(set)) erase(firsts_[set]);
  }

  Mapped& operator[](Number number) { return entries_[number].mapped; }
  const Mapped& operator[](Number number) const { return entries_[number].mapped; }

  /// Or `no_number`.
  Number first(Number set) const { return set < firsts_.size() ? firsts_[set] : no_number; }
  /// Stops when `visit` gives false, and says whether it never did.
  bool for_each(Number set, auto&& visit) const {
    for (Number number = first(set); number != no_number; number = next(number))
      if (!visit(number)) return false;
    return true;
  }
  const PackedRow& row(Number number) const { return entries_[number].row; }

  /// These two are links of a KeyPrefetcher.
  void prefetch_set(Number set) const {
    if (set < firsts_.size()) prefetch(&firsts_[set]);
  }
  void prefetch_first_row(Number set) const {
    if (!is_empty(set)) prefetch(&entries_[firsts_[set]]);
  }

 private:
  /// A set's entries form a ring.
  struct Entry {
    PackedRow row;
    Number set = 0;
    Hash hash = 0;
    Number previous = 0;
    Number next = 0;
    Mapped mapped{};
  };

  static Hash hash_in(Number set, const Row& row) { return static_cast<Hash>(mix_hash(set, hash_of(row))); }

  auto has(Number set, const Row& row) {
    return [this, set, &row](Number number) {
      return entries_[number].set == set && entries_[number].row.unpack(compared_) == row;
    };
  }

  bool starts_with(Number set, const Row& row, Hash hash) {
    return !is_empty(set) && entries_[first(set)].hash == hash && has(set, row)(first(set));
  }

  Number next(Number number) const {
    const Entry& entry = entries_[number];
    return entry.next == firsts_[entry.set] ? no_number : entry.next;
  }

  void link(Number earlier, Number later) {
    entries_[earlier].next = later;
    entries_[later].previous = earlier;
  }

  Number append(Number set, const Row& row, Hash hash) {
    const Number number = entries_.take();
    entries_[number] = {PackedRow(row), set, hash, number, number};
    while (set >= firsts_.size()) firsts_.push_back(no_number);
    if (is_empty(set)) firsts_[set] = number;
    link(entries_[first(set)].previous, number);
    link(number, first(set));
    return number;
  }

  Shelf<Entry> entries_;
  std::vector<Number> firsts_;  ///< By set.
  HashIndex later_;             ///< Of all but each set's first row.
  Row compared_;
};

}  // namespace tidemark
