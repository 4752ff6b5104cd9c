// The accumulators of groups, kept up to date.
#pragma once

#include "model/changelog.hpp"
#include "sim/state/key_map.hpp"

namespace tidemark {

/// Groups by number. An Aggregator starts and changes them.
class Groups {
 public:
  std::size_t size() const { return rows_.size(); }
  std::int64_t rows(Number group) const { return rows_[group]; }

  /// Overwrites `row` with the group's results between two runs of values, and returns it.
  const Row& results(Number group, std::span<const Value> before, std::span<const Value> after,
                     Row& row) const {
    row.resize(before.size() + calls_.size() + after.size());
    auto next = std::ranges::copy(before, row.begin()).out;
    for (const auto& call : calls_) *next++ = call->result(group);
    std::ranges::copy(after, next);
    return row;
  }

  /// Makes it as it was before its first row.
  void reset(Number group) {
    if (group >= size()) return;
    rows_[group] = 0;
    for (const auto& call : calls_) call->reset(group);
  }

  void prefetch(Number group) const {
    if (group >= rows_.size()) return;
    tidemark::prefetch(&rows_[group]);
    for (const auto& call : calls_) tidemark::prefetch(call->memory(group));
  }
  /// A link that follows `prefetch`.
  void prefetch_contents(Number group) const {
    if (group >= rows_.size()) return;
    for (const auto& call : calls_) call->prefetch_contents(group);
  }

 private:
  friend class Aggregator;

  std::vector<std::int64_t> rows_;
  std::vector<std::unique_ptr<Accumulators>> calls_;
};

/// Each key has the group of its number.
template <class Mapped = std::monostate>
struct KeyedGroups : KeyMap<Mapped> {
  void prefetch(Number number) const {
    KeyMap<Mapped>::prefetch(number);
    groups.prefetch(number);
  }

  Groups groups;
};

class Aggregator {
 public:
  /// What a row does to its group.
  struct Update {
    struct Call {
      bool takes = false;
      Row arguments;
    };

    bool adds = true;
    std::vector<Call> calls;
  };

  Aggregator(const std::vector<AggregateCall>& calls, Retracts retracts)
      : calls_(calls), retracts_(retracts) {}

  /// Only for the calls whose places `include` accepts.
  void prepare(Update& update, Op op, const Row& row, const Context& met, auto include) const {
    update.adds = adds(op);
    if (update.calls.empty()) update.calls.resize(calls_.size());
    for (std::size_t call = 0; auto& [takes, arguments] : update.calls) {
      takes = include(call) && calls_[call].takes(row, met);
      if (takes) evaluate_into(arguments, calls_[call].arguments, row, met);
      ++call;
    }
  }
  void prepare(Update& update, Op op, const Row& row, const Context& met) const {
    prepare(update, op, row, met, [](std::size_t /*call*/) { return true; });
  }

  void apply(Groups& groups, Number group, const Update& update) {
    reach(groups, group);
    groups.rows_[group] += update.adds ? 1 : -1;
    for (auto call = groups.calls_.begin(); const auto& [takes, arguments] : update.calls) {
      if (takes)
        update.adds ? (*call)->add(group, arguments, ++arrivals_) : (*call)->retract(group, arguments);
      ++call;
    }
  }

  void update(Groups& groups, Number group, Op op, const Row& row, const Context& met, auto... include) {
    prepare(update_, op, row, met, include...);
    apply(groups, group, update_);
  }

  /// Adds what `part` of `parts` holds to the group.
  void merge(Groups& groups, Number group, const Groups& parts, Number part) const {
    reach(groups, group);
    groups.rows_[group] += parts.rows_[part];
    for (std::size_t call = 0; call < calls_.size(); ++call)
      groups.calls_[call]->merge(group, *parts.calls_[call], part);
  }

  /// The same for each key of `parts`.
  void merge(KeyedGroups<>& whole, const KeyedGroups<>& parts) const;

  /// Starts the groups up to `last`, and perhaps a few more. An update or a merge does so by itself.
  void reach(Groups& groups, Number last) const {
    if (last >= groups.size()) extend(groups, last);
  }

 private:
  void extend(Groups& groups, Number last) const;

  const std::vector<AggregateCall>& calls_;
  Retracts retracts_;
  Update update_;
  std::uint64_t arrivals_ = 0;
};

}  // namespace tidemark
