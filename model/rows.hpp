// What operators make of single rows, or of pairs. Both evaluators build on these.
#pragma once

#include "model/changelog.hpp"

namespace tidemark {

/// The row's time: its value in `column`, or the clock. Throws QueryFailure for a NULL event time.
inline Millis time_of(const Row& row, std::size_t column, bool processing, const Context& now) {
  if (processing) return now.clock;
  if (row[column].is_null()) throw QueryFailure("an event time is NULL");
  return row[column].millis();
}

/// The row's time on the clock of its windows.
inline Millis wall_time_of(const Row& row, std::size_t column, const Window& window, const Context& now,
                           const Settings& settings) {
  return wall_time(window, time_of(row, column, window.processing, now), settings);
}

/// What an Unnest node gives for one row.
Bag unnested(const Node& node, const Row& row, const Context& now);

/// How often a row is in the result of a set operation, given how often it is in each input.
std::size_t copies(const SetOperation& operation, std::size_t left, std::size_t right);

/// Whether `earlier` keeps its place ahead of a row that arrives after it.
inline bool stays_ahead(const Rank& rank, std::span<const Value> earlier, std::span<const Value> later) {
  const std::weak_ordering order = compare_rows(earlier, later, rank.order);
  return order < 0 || (order == 0 && rank.ties != Rank::LastArrived);
}

/// Overwrites `result` with what a Rank node gives for `row` at `place`, and returns it.
const Row& ranked(const Rank& rank, std::span<const Value> row, std::size_t place, Row& result);

/// Whether the frame of a row at `time` reaches back to an earlier row at `earlier`, `distance` rows before
/// it.
inline bool in_frame(const Over& over, Millis time, Millis earlier, std::size_t distance) {
  return !over.preceding ||
         (over.by_rows ? static_cast<std::int64_t>(distance) : time - earlier) <= *over.preceding;
}

/// Whether the call's frame takes in the later rows that sort equal to the current one.
inline bool includes_peers(const Over& over, const AggregateCall& call) {
  return !over.by_rows && !needs_over(call.function) &&
         (over.time != Column::ProcessingTime || over.preceding);
}

/// The values of the join's keys for a row of input `side`, or nothing if a NULL lets it match no row.
std::optional<Row> join_key(const Join& join, std::size_t side, const Row& row);
/// The same, into a row that is used again. Says whether there is one.
bool join_key_into(Row& key, const Join& join, std::size_t side, const Row& row);

/// `row` of input `side`, and `other` of the other input, side by side.
inline Row paired(std::size_t side, const Row& row, const Row& other) {
  return side == 0 ? concat(row, other) : concat(other, row);
}

inline bool satisfies(const Join& join, const Row& pair) {
  return evaluate(join.condition, pair, {}).is_true();
}

inline bool is_deletion(const Join::Temporal& temporal, const Row& version) {
  return temporal.deleted && version[*temporal.deleted].is_true();
}

/// What a Join node gives for a row of input `side` beside its pairs: an outer join pads a row that has no
/// match, and the joins that only test give the left row or nothing.
std::optional<Row> unpaired(const Node& node, std::size_t side, const Row& row, bool has_match);

}  // namespace tidemark
