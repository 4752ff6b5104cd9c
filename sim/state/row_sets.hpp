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
  /// Of all sets.
  std::size_t size() const { return entries_.size(); }

  std::optional<Number> find(Number set, const Row& row) {
    if (is_empty(set)) return {};
    const Hash hash = hash_in(set, row);
    const auto is_it = has(set, row);
    return entries_[firsts_[set]].hash == hash && is_it(firsts_[set]) ? firsts_[set]
                                                                      : later_.find(hash, is_it);
  }

  Number add(Number set, const Row& row) {
    const Hash hash = hash_in(set, row);
    const auto is_it = has(set, row);
    const auto make = [&] { return append(set, row, hash); };
    if (is_empty(set)) return make();
    if (entries_[firsts_[set]].hash == hash && is_it(firsts_[set])) return firsts_[set];
    return later_.find_or_add(hash, is_it, make);
  }

  void erase(Number number) {
    const Entry& entry = entries_[number];
    entries_[entry.previous].next = entry.next;
    entries_[entry.next].previous = entry.previous;
    Number& head = firsts_[entry.set];
    if (entry.next == number) {
      head = no_number;
    } else {
      const Number unlisted = head == number ? head = entry.next : number;
      later_.erase(entries_[unlisted].hash, unlisted);
    }
    entries_.give_back(number);
  }
  void clear(Number set) {
    while (!is_empty(set)) erase(firsts_[set]);
  }

  Mapped& operator[](Number number) { return entries_[number].mapped; }
  const Mapped& operator[](Number number) const { return entries_[number].mapped; }

  /// To go through a set's rows, until `no_number`.
  Number first(Number set) const { return set < firsts_.size() ? firsts_[set] : no_number; }
  Number next(Number number) const {
    const Entry& entry = entries_[number];
    return entry.next == firsts_[entry.set] ? no_number : entry.next;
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

  Number append(Number set, const Row& row, Hash hash) {
    const Number number = entries_.take();
    while (set >= firsts_.size()) firsts_.push_back(no_number);
    if (is_empty(set)) entries_[firsts_[set] = number].previous = number;
    const Number last = entries_[firsts_[set]].previous;
    entries_[number] = {PackedRow(row), set, hash, last, firsts_[set]};
    entries_[last].next = entries_[firsts_[set]].previous = number;
    return number;
  }

  Shelf<Entry> entries_;
  std::vector<Number> firsts_;  ///< By set.
  HashIndex later_;             ///< Of all but each set's first row.
  Row compared_;
};

}  // namespace tidemark
