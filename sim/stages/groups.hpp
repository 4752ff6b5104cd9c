// The accumulators of a group, kept up to date.
#pragma once

#include "sim/stages/stage.hpp"

namespace tidemark {

struct Group {
  absl::InlinedVector<std::unique_ptr<Accumulator>, 2> accumulators;  ///< None until its first row.
  std::int64_t rows = 0;
};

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
    const auto [place, is_new] = places_.try_emplace(key, entries_.size());
    if (is_new) entries_.emplace_back(key, Mapped());
    return entries_[place->second].second;
  }
  std::size_t size() const { return entries_.size(); }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

 private:
  ByRow<std::size_t> places_;
  std::vector<std::pair<StoredKey, Mapped>> entries_;
};

}  // namespace tidemark
