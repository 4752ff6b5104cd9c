// The few shapes of state that all aggregate functions are made of.
#pragma once

#include <absl/container/btree_map.h>

#include "model/aggregate.hpp"

namespace tidemark {

using Start = decltype(AggregateCall::start);

/// Makes Accumulators of a State with `update(arguments, count, arrival)`, `merge` and `result`. A retraction
/// is an update with count -1.
template <class State>
class Kept final : public Accumulators {
 public:
  Kept(State fresh, bool sees_nulls) : fresh_(std::move(fresh)), sees_nulls_(sees_nulls) {}

  void extend(std::size_t groups) override { states_.resize(groups, fresh_); }
  void reset(std::size_t group) override { states_[group] = fresh_; }
  void add(std::size_t group, const Row& arguments, std::uint64_t arrival) override {
    if (sees_nulls_ || !arguments.front().is_null()) states_[group].update(arguments, 1, arrival);
  }
  void retract(std::size_t group, const Row& arguments) override {
    if (sees_nulls_ || !arguments.front().is_null()) states_[group].update(arguments, -1, 0);
  }
  void merge(std::size_t group, const Accumulators& parts, std::size_t part) override {
    states_[group].merge(static_cast<const Kept&>(parts).states_[part]);
  }
  Value result(std::size_t group) const override { return states_[group].result(); }
  std::span<const std::byte> memory(std::size_t group) const override {
    return std::as_bytes(std::span(&states_[group], 1));
  }
  void prefetch_contents(std::size_t group) const override {
    if constexpr (requires { fresh_.prefetch_contents(); }) states_[group].prefetch_contents();
  }

 private:
  State fresh_;
  bool sees_nulls_;
  std::vector<State> states_;
};

template <class State>
std::unique_ptr<Accumulators> keep(State fresh, bool sees_nulls = false) {
  return std::make_unique<Kept<State>>(std::move(fresh), sees_nulls);
}

/// How often each value was added. Several arguments are a list.
using Tally = absl::btree_map<Value, std::int64_t>;
/// The first arguments, by arrival.
using Sequence = absl::btree_map<std::uint64_t, Value>;

Start count_accumulator(bool counts_rows);
Start tally_accumulator(std::function<Value(const Tally&)> finish, bool sees_nulls = false);
Start sequence_accumulator(std::function<Value(const Sequence&)> finish, bool sees_nulls = false);
/// MIN and MAX by value, or FIRST_VALUE and LAST_VALUE by arrival.
Start extreme_accumulator(bool highest, bool by_arrival);

Start sum_accumulator(const Type& argument, const Type& result, bool average, Profile::Overflow overflow);
Start variance_accumulator(const Type& argument, const Type& result, bool sample, bool root);
Start percentile_accumulator(const Row& fractions, bool as_array);

Start rank_accumulator(bool dense);
Start lag_accumulator(std::size_t offset);

}  // namespace tidemark
