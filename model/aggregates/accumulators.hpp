// The few shapes of state that all aggregate functions are made of.
#pragma once

#include <map>

#include "model/aggregate.hpp"

namespace tidemark {

using Start = decltype(AggregateCall::start);

/// Makes an Accumulator of a State with `update(arguments, count, arrival)`, `merge` and `result`. A
/// retraction is an update with count -1.
template <class State>
class Kept final : public Accumulator {
 public:
  Kept(State state, bool sees_nulls) : state_(std::move(state)), sees_nulls_(sees_nulls) {}

  void add(const Row& arguments, std::uint64_t arrival) override {
    if (sees_nulls_ || !arguments.front().is_null()) state_.update(arguments, 1, arrival);
  }
  void retract(const Row& arguments) override {
    if (sees_nulls_ || !arguments.front().is_null()) state_.update(arguments, -1, 0);
  }
  void merge(const Accumulator& other) override { state_.merge(static_cast<const Kept&>(other).state_); }
  Value result() const override { return state_.result(); }

 private:
  State state_;
  bool sees_nulls_;
};

template <class State>
std::unique_ptr<Accumulator> keep(State state, bool sees_nulls = false) {
  return std::make_unique<Kept<State>>(std::move(state), sees_nulls);
}

/// How often each list of arguments was added.
using Tally = std::map<Row, std::int64_t>;
/// The first arguments, by arrival.
using Sequence = std::map<std::uint64_t, Value>;

Start count_accumulator(bool counts_rows);
Start tally_accumulator(std::function<Value(const Tally&)> finish, bool sees_nulls = false);
Start sequence_accumulator(std::function<Value(const Sequence&)> finish, bool sees_nulls = false);
/// MIN and MAX by value, or FIRST_VALUE and LAST_VALUE by arrival.
Start extreme_accumulator(bool highest, bool by_arrival);
Start distinct_accumulator(Start inner, bool sees_nulls);

Start sum_accumulator(const Type& argument, const Type& result, bool average, Profile::Overflow overflow);
Start variance_accumulator(const Type& argument, const Type& result, bool sample, bool root);

Start rank_accumulator(bool dense);
Start lag_accumulator(std::size_t offset);

}  // namespace tidemark
