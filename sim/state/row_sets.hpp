// Many sets of rows, most of them small: those of a join's keys, or the DISTINCT arguments of groups.
#pragma once

#include "model/packed_row.hpp"
#include "sim/state/hash_index.hpp"

namespace tidemark {

/// Sets are known by number, and start empty. Each keeps its rows in the order in which they came, and a
/// `Mapped` for each row. Rows have numbers too.
template <class Mapped>
class RowSets {
 public:
  bool is_empty(Number set) const { return first(set) == no_number; }
  std::size_t size(Number set) const { return set < sets_.size() ? sets_[set].size : 0; }
  /// Of all sets.
  std::size_t size() const { return entries_.size(); }
  /// A number below it that is not in use has a default `Mapped`.
  Number extent() const { return entries_.extent(); }

  std::optional<Number> find(Number set, const Row& row) {
    const Hash hash = hash_in(set, hash_of(row));
    return starts_with(set, row, hash) ? first(set) : later_.find(hash, has(set, row));
  }

  Number add(Number set, const Row& row) {
    const Hash hash = hash_in(set, hash_of(row));
    const auto make = [&] { return append(set, row, hash); };
    if (is_empty(set)) return make();
    return starts_with(set, row, hash) ? first(set) : later_.find_or_add(hash, has(set, row), make);
  }

  void erase(Number number) {
    const Entry& entry = entries_[number];
    Head& head = sets_[entry.set];
    if (number != head.first) {
      later_.erase(entry.hash, number);
    } else if (entry.next != no_number) {
      head.first_hash = entries_[entry.next].hash;
      later_.erase(head.first_hash, entry.next);
    }
    link(head, entry.previous, entry.next);
    --head.size;
    entries_.give_back(number);
  }
  void clear(Number set) {
    while (!is_empty(set)) erase(first(set));
  }

  Mapped& operator[](Number number) { return entries_[number].mapped; }
  const Mapped& operator[](Number number) const { return entries_[number].mapped; }

  /// Or `no_number`.
  Number first(Number set) const { return set < sets_.size() ? sets_[set].first : no_number; }
  /// Stops when `visit` gives false, and says whether it never did.
  bool for_each(Number set, auto&& visit) const {
    for (Number number = first(set); number != no_number; number = entries_[number].next)
      if (!visit(number)) return false;
    return true;
  }
  Number set_of(Number number) const { return entries_[number].set; }
  const PackedRow& row(Number number) const { return entries_[number].row; }

  /// These are links of a KeyPrefetcher. The other two follow the first.
  void prefetch_set(Number set) const {
    if (set < sets_.size()) prefetch(&sets_[set]);
  }
  void prefetch_first_row(Number set) const {
    if (!is_empty(set)) prefetch(&entries_[first(set)]);
  }
  void prefetch_addition(Number set, Hash row) const {
    if (is_empty(set)) return;
    later_.prefetch(hash_in(set, row));
    prefetch(&entries_[sets_[set].last].next);
  }

 private:
  struct Head {
    Number first = no_number;
    Number last = no_number;
    Hash first_hash = 0;
    Number size = 0;
  };
  struct Entry {
    PackedRow row;
    Number set = 0;
    Hash hash = 0;
    Number previous = 0;
    Number next = 0;
    Mapped mapped{};
  };

  static Hash hash_in(Number set, Hash row) { return static_cast<Hash>(mix_hash(set, row)); }

  auto has(Number set, const Row& row) {
    return [this, set, &row](Number number) {
      return entries_[number].set == set && entries_[number].row.unpack(compared_) == row;
    };
  }

  bool starts_with(Number set, const Row& row, Hash hash) {
    return !is_empty(set) && sets_[set].first_hash == hash && has(set, row)(first(set));
  }

  void link(Head& head, Number earlier, Number later) {
    (earlier == no_number ? head.first : entries_[earlier].next) = later;
    (later == no_number ? head.last : entries_[later].previous) = earlier;
  }

  Number append(Number set, const Row& row, Hash hash) {
    const Number number = entries_.take();
    entries_[number] = {PackedRow(row), set, hash};
    while (set >= sets_.size()) sets_.emplace_back();
    Head& head = sets_[set];
    if (head.size++ == 0) head.first_hash = hash;
    link(head, head.last, number);
    link(head, number, no_number);
    return number;
  }

  Shelf<Entry> entries_;
  std::vector<Head> sets_;
  HashIndex later_;  ///< Of all but each set's first row.
  Row compared_;
};

}  // namespace tidemark
