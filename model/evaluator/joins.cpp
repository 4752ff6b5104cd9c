// Joins. A regular join is bag algebra; the others say which rows are there to be met.
#include "model/evaluator/turn.hpp"
#include "model/lateness.hpp"
#include "model/rows.hpp"

namespace tidemark {
namespace {

/// The keys are tested first, as every engine does, so the rest of the condition cannot fail on other pairs.
bool rows_match(const Join& join, std::size_t side, const Row& row, const Row& other) {
  const std::optional<Row> key = join_key(join, side, row);
  return key && key == join_key(join, 1 - side, other) && satisfies(join, paired(side, row, other));
}

bool reads_only(const Expr& expr, std::size_t first, std::size_t end) {
  if (expr.kind == Expr::Column) return first <= expr.column && expr.column < end;
  return std::ranges::all_of(expr.arguments, [&](const Expr& each) { return reads_only(each, first, end); });
}

/// Whether the row fails a part of the condition that reads nothing of its partner.
bool can_never_match(const Node& node, const Expr& condition, std::size_t side, const Row& row) {
  if (condition.is_call("AND"))
    return std::ranges::any_of(condition.arguments,
                               [&](const Expr& each) { return can_never_match(node, each, side, row); });
  const Row other(node.inputs[1 - side].columns.size());
  const std::size_t first = side == 0 ? 0 : other.size();
  try {
    return reads_only(condition, first, first + row.size()) &&
           !evaluate(condition, paired(side, row, other), {}).is_true();
  } catch (const QueryFailure&) {
    return false;
  }
}

Bag unpaired_rows(const Node& node, std::size_t side, const Arrivals& rows) {
  Bag results;
  for (const Arrival& each : rows)
    if (std::optional<Row> row = unpaired(node, side, each.row, each.matched))
      results.push_back(std::move(*row));
  return results;
}

/// Pairs `arrival` for good with the rows of the other input that are there and that `can_meet` it.
void meet(const Turn& turn, std::size_t side, Arrival& arrival,
          const std::function<bool(const Arrival&)>& can_meet) {
  for (Arrival& other : turn.state.admitted[1 - side]) {
    if (!rows_match(*turn.node.as<Join>(), side, arrival.row, other.row) || !can_meet(other)) continue;
    turn.settle({paired(side, arrival.row, other.row)});
    arrival.matched = other.matched = true;
  }
}

/// A regular join whose rows expire.
Bag forgetful_join(const Join& join, const Turn& turn) {
  NodeState& state = turn.state;
  for (const std::size_t side : {0U, 1U})
    for (const Row& gone : state.expiry[side].expire(turn.met.clock))
      turn.settle(unpaired_rows(turn.node, side, take_if(state.admitted[side], [&](const Arrival& each) {
                                  return each.row == gone;
                                })));
  for (const std::size_t side : {0U, 1U})
    for (Arrival& arrival : turn.arrivals(side)) {
      // An outer row is written again for each match, since its matches are counted.
      meet(turn, side, arrival, [&](const Arrival& other) {
        state.expiry[1 - side].visit(other.row, turn.met.clock, join.pads(1 - side));
        return true;
      });
      state.expiry[side].visit(arrival.row, turn.met.clock, true);
      state.admitted[side].push_back(arrival);
    }
  Bag rows = state.settled;
  for (const std::size_t side : {0U, 1U})
    rows.append_range(unpaired_rows(turn.node, side, state.admitted[side]));
  return rows;
}

/// A row is `released` once time has passed its last match. An engine may be slower to drop it or to pad it,
/// and may pad at once a row that can never match.
Bag interval_join(const Join& join, const Join::Interval& interval, const Turn& turn) {
  const auto time = [&](std::size_t side, const Arrival& each) {
    return time_of(each.row, interval.time[side], interval.processing, each.met);
  };
  const auto pad = [&](std::size_t side, Arrival& each) {
    turn.settle(unpaired_rows(turn.node, side, {each}));
    each.matched = true;
  };
  const bool both_arrive = !turn.inputs[0]->added.empty() && !turn.inputs[1]->added.empty();
  for (const std::size_t side : {0U, 1U})
    for (Arrival& arrival : turn.arrivals(side)) {
      if (is_late(interval, turn.node, side, time(side, arrival), turn.met.watermark, turn.settings()))
        continue;
      meet(turn, side, arrival, [&](const Arrival& other) {
        const Millis own = time(side, arrival);
        const Millis others = time(1 - side, other);
        return (side == 0 ? within(interval, own, others) : within(interval, others, own)) &&
               (!other.released || turn.choices.pick(2) == 1);
      });
      arrival.released = !is_held(interval, side, time(side, arrival), turn.met, turn.settings());
      if (arrival.released && both_arrive)
        turn.choices.leave_open("a late row and its partners reach an interval join in one step");
      const bool hopeless = join.pads(side) && can_never_match(turn.node, join.condition, side, arrival.row);
      if (!arrival.released && hopeless && turn.choices.pick(2) == 1) pad(side, arrival);
      turn.state.admitted[side].push_back(arrival);
    }
  const Millis reached = progress(interval, turn.after);
  for (const std::size_t side : {0U, 1U})
    for (Arrival& each : turn.state.admitted[side]) {
      each.released |= last_match(interval, side, time(side, each)) < reached;
      const bool waits_for_padding = each.released && !each.matched && join.pads(side);
      if (waits_for_padding && (reached == end_of_time || turn.choices.pick(2) == 0)) pad(side, each);
    }
  return turn.state.settled;
}

/// Joins each left row once, when `is_due`, to the rows that `visible` then gives. A retraction, when due,
/// takes back what its row gave.
Bag probe_join(const Turn& turn, const std::function<bool(const Row&)>& is_due,
               const std::function<Arrivals(const Arrival&)>& visible) {
  std::ranges::move(turn.arrivals(), std::back_inserter(turn.admitted()));
  turn.state.retractions.append_range(turn.input().removed);
  std::erase_if(turn.state.retractions,
                [&](const Row& row) { return is_due(row) && retract(turn.admitted(), row); });
  Bag rows;
  for (Arrival& each : turn.admitted()) {
    if (!each.released && is_due(each.row)) {
      each.results = join_tables(turn.node, {each}, visible(each));
      each.released = true;
    }
    rows.append_range(each.results);
  }
  return rows;
}

/// Every row that the right input gains is a version of its key.
Bag temporal_join(const Join& join, const Join::Temporal& temporal, const Turn& turn) {
  const auto time = [&](std::size_t side, const Row& row) {
    return time_of(row, temporal.time[side], false, turn.met);
  };
  const auto key = [&](const Arrival& version) { return pick(version.row, temporal.version_key); };
  Arrivals& versions = turn.state.admitted[1];
  std::ranges::move(turn.arrivals(1), std::back_inserter(versions));
  std::ranges::stable_sort(versions, {}, [&](const Arrival& version) { return time(1, version.row); });

  const auto is_due = [&](const Row& row) {
    return turn.after.watermark > turn.before.watermark && time(0, row) <= turn.after.watermark;
  };
  return probe_join(turn, is_due, [&](const Arrival& probe) {
    Arrivals current;
    for (const Arrivals& history : group_by(versions, key)) {
      if (join_key(join, 1, history.front().row) != join_key(join, 0, probe.row)) continue;
      const auto later = std::ranges::find_if(
          history, [&](const Arrival& version) { return time(1, version.row) > time(0, probe.row); });
      if (later == history.begin()) continue;
      if (later != history.end() && time(1, later->row) <= turn.before.watermark)
        turn.choices.leave_open("a late row of a temporal join may find its version gone");
      if (!is_deletion(temporal, std::prev(later)->row)) current.push_back(*std::prev(later));
    }
    return current;
  });
}

}  // namespace

Bag join_tables(const Node& node, const Arrivals& left, const Arrivals& right) {
  const Join& join = *node.as<Join>();
  std::array<Arrivals, 2> sides = {left, right};
  Bag rows;
  for (Arrival& a : sides[0])
    for (Arrival& b : sides[1]) {
      if (!rows_match(join, 0, a.row, b.row)) continue;
      a.matched = b.matched = true;
      if (!join.only_tests()) rows.push_back(concat(a.row, b.row));
    }
  for (const std::size_t side : {0U, 1U}) rows.append_range(unpaired_rows(node, side, sides[side]));
  return rows;
}

Bag denote(const Join& join, const Turn& turn) {
  return std::visit(
      Overloaded{
          [&](const Join::Regular&) {
            return forgets_rows(turn.node) ? forgetful_join(join, turn)
                                           : join_tables(turn.node, turn.admit_all(0), turn.admit_all(1));
          },
          [&](const Join::Windowed& windowed) { return denote_window_join(windowed, turn); },
          [&](const Join::Interval& interval) { return interval_join(join, interval, turn); },
          [&](const Join::Temporal& temporal) { return temporal_join(join, temporal, turn); },
          [&](const Join::Lookup&) {
            const Arrivals& table = turn.admit_all(1);
            return probe_join(turn, [](const Row&) { return true; }, [&](const Arrival&) { return table; });
          },
      },
      join.timing);
}

}  // namespace tidemark
