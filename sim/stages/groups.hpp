// The accumulators of a group, kept up to date.
#pragma once

#include <absl/container/flat_hash_set.h>

#include "sim/stages/stage.hpp"

namespace tidemark {

struct Group {
  absl::InlinedVector<std::unique_ptr<Accumulator>, 2> accumulators;  ///< None until its first row.
  std::int64_t rows = 0;
};

inline void prefetch(const Group& group) {
  for (const auto& accumulator : group.accumulators) prefetch_bytes(accumulator.get(), 2 * cache_line);
}

class Aggregator {
 public:
  Aggregator(const std::vector<AggregateCall>& calls, bool retractable)
      : calls_(calls), retractable_(retractable), arguments_(calls.size()) {}

  void update(Group& group, Op op, const Row& row, const Context& met) {
    group.rows += adds(op) ? 1 : -1;
    for (std::size_t call = 0; call < arguments_.size(); ++call) update(group, call, op, row, met);
  }

  void update(Group& group, std::size_t call, Op op, const Row& row, const Context& met) {
    start(group);
    if (!calls_[call].takes(row, met)) return;
    evaluate_into(arguments_[call], calls_[call].arguments, row, met);
    if (adds(op))
      group.accumulators[call]->add(arguments_[call], ++arrivals_);
    else
      group.accumulators[call]->retract(arguments_[call]);
  }

  void merge(Group& group, const Group& other) const {
    start(group);
    group.rows += other.rows;
    for (std::size_t call = 0; call < other.accumulators.size(); ++call)
      group.accumulators[call]->merge(*other.accumulators[call]);
  }

  static void append_results(const Group& group, Row& row) {
    for (const auto& accumulator : group.accumulators) row.push_back(accumulator->result());
  }

 private:
  void start(Group& group) const {
    if (!group.accumulators.empty()) return;
    group.accumulators.reserve(calls_.size());
    for (const AggregateCall& call : calls_) group.accumulators.push_back(call.start(retractable_));
  }

  const std::vector<AggregateCall>& calls_;
  bool retractable_;
  Bag arguments_;
  std::uint64_t arrivals_ = 0;
};

/// A map by row that iterates in the order in which its keys first came.
template <class Mapped>
class InOrder {
 public:
  Mapped& operator[](std::span<const Value> key) {
    const Sought sought = seek(key);
    const auto add = [&](const auto& construct) {
      construct(Place{static_cast<std::uint32_t>(entries_.size()), sought.hash});
      entries_.emplace_back(key, Mapped());
    };
    return entries_[places_.lazy_emplace(sought, add)->number].second;
  }
  /// Null if it has no such key.
  const Mapped* find(std::span<const Value> key) const {
    const auto place = places_.find(seek(key));
    return place == places_.end() ? nullptr : &entries_[place->number].second;
  }
  std::size_t size() const { return entries_.size(); }

  /// Faster than a plain loop where what is mapped lies scattered in memory.
  template <class Visit>
  void for_each(Visit visit) {
    constexpr std::size_t ahead = 8;
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      if (i + ahead < entries_.size()) prefetch(entries_[i + ahead].second);
      visit(entries_[i].first, entries_[i].second);
    }
  }
  /// The same, and frees each while it is at hand. That leaves the map empty.
  template <class Visit>
  void drain(Visit visit) {
    for_each([&](const StoredKey& key, Mapped& mapped) {
      visit(key, mapped);
      mapped = {};
    });
    *this = {};
  }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

 private:
  using Entries = std::vector<std::pair<StoredKey, Mapped>>;
  /// The index holds no keys, so that it fits the processor's cache.
  struct Place {
    std::uint32_t number;
    std::uint32_t hash;
  };
  struct Sought {
    std::span<const Value> key;
    std::uint32_t hash;
    const Entries& entries;
  };
  struct Lookup {
    using is_transparent = void;

    std::size_t operator()(const auto& hashed) const { return hashed.hash; }
    bool operator()(Place a, Place b) const { return a.number == b.number; }
    bool operator()(Place place, const Sought& sought) const {
      return place.hash == sought.hash && SameKey()(sought.entries[place.number].first, sought.key);
    }
  };

  Sought seek(std::span<const Value> key) const {
    return {key, static_cast<std::uint32_t>(RowHash()(key)), entries_};
  }

  absl::flat_hash_set<Place, Lookup, Lookup> places_;
  Entries entries_;
};

}  // namespace tidemark
