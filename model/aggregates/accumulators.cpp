#include "model/aggregates/accumulators.hpp"

#include <absl/container/btree_set.h>

namespace tidemark {
namespace {

struct CountState {
  std::int64_t rows = 0;

  void update(const Row& /*arguments*/, std::int64_t count, std::uint64_t /*arrival*/) { rows += count; }
  void merge(const CountState& other) { rows += other.rows; }
  Value result() const { return Value::integer(rows); }
};

struct TallyState {
  std::shared_ptr<std::function<Value(const Tally&)>> finish;
  Tally tally;

  void update(const Row& arguments, std::int64_t count, std::uint64_t /*arrival*/) {
    const auto entry =
        tally.try_emplace(arguments.size() > 1 ? Value::list(arguments) : arguments.front()).first;
    entry->second += count;
    if (entry->second == 0) tally.erase(entry);
  }
  void merge(const TallyState& other) {
    for (const auto& [value, count] : other.tally) tally[value] += count;
  }
  Value result() const { return (*finish)(tally); }
};

struct SequenceState {
  std::shared_ptr<std::function<Value(const Sequence&)>> finish;
  bool retractable = false;
  Sequence sequence;
  absl::btree_set<std::pair<Value, std::uint64_t>> by_value;  ///< Only if retractable.

  /// Of equal values the oldest goes first, as it does from a sliding frame.
  void update(const Row& arguments, std::int64_t count, std::uint64_t arrival) {
    if (count > 0) {
      sequence.emplace_hint(sequence.end(), arrival, arguments.front());
      if (retractable) by_value.emplace(arguments.front(), arrival);
    } else if (const auto oldest = by_value.lower_bound({arguments.front(), 0}); oldest != by_value.end()) {
      sequence.erase(oldest->second);
      by_value.erase(oldest);
    }
  }
  void merge(const SequenceState& other) {
    sequence.insert(other.sequence.begin(), other.sequence.end());
    by_value.insert(other.by_value.begin(), other.by_value.end());
  }
  Value result() const { return (*finish)(sequence); }
};

struct RankState {
  bool dense = false;
  std::int64_t rows = 0;
  std::int64_t rank = 0;
  Row keys;

  void update(const Row& arguments, std::int64_t /*count*/, std::uint64_t /*arrival*/) {
    if (++rows == 1 || arguments != keys) rank = dense ? rank + 1 : rows;
    keys = arguments;
  }
  void merge(const RankState& other) { *this = other; }
  Value result() const { return Value::integer(rank); }
};

struct LagState {
  std::size_t offset = 1;
  std::size_t rows = 0;
  Row recent;  ///< A ring.
  Value fallback;

  void update(const Row& arguments, std::int64_t /*count*/, std::uint64_t /*arrival*/) {
    if (recent.size() <= offset) recent.emplace_back();
    recent[rows++ % (offset + 1)] = arguments.front();
    if (arguments.size() > 2) fallback = arguments[2];
  }
  void merge(const LagState& other) { *this = other; }
  Value result() const { return rows > offset ? recent[rows % (offset + 1)] : fallback; }
};

}  // namespace

Start count_accumulator(bool counts_rows) {
  return [=](Retracts /*retracts*/) { return keep(CountState{}, counts_rows); };
}

Start tally_accumulator(std::function<Value(const Tally&)> finish, bool sees_nulls) {
  const auto shared = std::make_shared<decltype(finish)>(std::move(finish));
  return [=](Retracts /*retracts*/) { return keep(TallyState{shared}, sees_nulls); };
}

Start sequence_accumulator(std::function<Value(const Sequence&)> finish, bool sees_nulls) {
  const auto shared = std::make_shared<decltype(finish)>(std::move(finish));
  return
      [=](Retracts retracts) { return keep(SequenceState{shared, retracts != Retracts::None}, sees_nulls); };
}

Start rank_accumulator(bool dense) {
  return [=](Retracts /*retracts*/) { return keep(RankState{dense}, true); };
}

Start lag_accumulator(std::size_t offset) {
  return [=](Retracts /*retracts*/) { return keep(LagState{offset}, true); };
}

}  // namespace tidemark
