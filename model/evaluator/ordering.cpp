// Rankings, deduplication, OVER and ORDER BY.
#include "model/evaluator/turn.hpp"
#include "model/lateness.hpp"
#include "model/rows.hpp"

namespace tidemark {
namespace {

auto sorts_before(const std::vector<SortKey>& order) {
  return [&](const Arrival& a, const Arrival& b) { return compare_rows(a.row, b.row, order) < 0; };
}

auto sorts_with(const std::vector<SortKey>& order) {
  return [&](const Arrival& a, const Arrival& b) { return compare_rows(a.row, b.row, order) == 0; };
}

auto partition_of(const Columns& partition) {
  return [&](const Arrival& each) { return pick(each.row, partition); };
}

/// Sorts one partition, as far as its last place.
void sort_for_rank(const Rank& rank, Arrivals& rows, Choices& choices) {
  if (rank.ties == Rank::LastArrived) std::ranges::reverse(rows);
  std::ranges::stable_sort(rows, sorts_before(rank.order));
  if (rank.ties != Rank::Unspecified) return;
  for (Arrival& each : rows) each.met = {};
  for (std::size_t i = 0; i < std::min(rank.last, rows.size()); ++i) {
    const auto [first_tied, after_tied] = std::ranges::equal_range(rows, rows[i], sorts_before(rank.order));
    const auto end = static_cast<std::size_t>(after_tied - rows.begin());
    const bool all_shown = i + 1 >= rank.first && end <= rank.last;
    if (end >= rank.first && (rank.numbered || !all_shown))
      choices.pick_first(rows.begin() + static_cast<std::ptrdiff_t>(i), after_tied, all_tied);
  }
}

/// The latest time among the released rows that pass `test`.
Millis last_released(const Arrivals& admitted, const std::function<Millis(const Arrival&)>& time,
                     const std::function<bool(const Arrival&)>& test) {
  Millis last = no_watermark;
  for (const Arrival& each : admitted)
    if (each.released && test(each)) last = std::max(last, time(each));
  return last;
}

/// Takes the unreleased rows that time has reached, if it moved in this step.
Arrivals take_reached(const Turn& turn, Column::Time kind,
                      const std::function<Millis(const Arrival&)>& time) {
  const Millis reached = progress(kind, turn.after);
  if (reached == progress(kind, turn.before)) return {};
  return take_if(turn.admitted(),
                 [&](const Arrival& each) { return !each.released && time(each) <= reached; });
}

/// Rows `from` on of one sorted partition, each followed by the calls over its frame.
Bag over_frames(const Over& over, const Arrivals& rows, std::size_t from,
                const std::function<Millis(const Arrival&)>& time, Choices& choices) {
  const auto is_peer = [&](const Arrival& a, const Arrival& b) {
    return over.time == Column::Plain ? sorts_with(over.order)(a, b) : time(a) == time(b);
  };
  Bag results;
  for (std::size_t current = from; current < rows.size(); ++current) {
    Row& result = results.emplace_back(rows[current].row);
    for (const AggregateCall& call : over.calls) {
      Arrivals frame;
      for (std::size_t i = 0; i < rows.size(); ++i)
        if (i <= current ? !over.preceding || in_frame(over, time(rows[current]), time(rows[i]), current - i)
                         : includes_peers(over, call) && is_peer(rows[i], rows[current]))
          frame.push_back(rows[i]);
      result.push_back(aggregate_rows({call}, frame, false, choices).front());
    }
  }
  return results;
}

}  // namespace

Bag rank_rows(const Rank& rank, const Arrivals& rows, Choices& choices) {
  Bag results;
  for (Arrivals& partition : group_by(rows, partition_of(rank.partition))) {
    sort_for_rank(rank, partition, choices);
    for (std::size_t place = rank.first; place <= std::min(rank.last, partition.size()); ++place)
      ranked(rank, partition[place - 1].row, place, results.emplace_back());
  }
  return results;
}

Bag denote(const Rank& rank, const Turn& turn) {
  if (rank.window) return denote_window_rank(rank, turn);
  const auto key = partition_of(rank.partition);
  Expiry& expiry = turn.state.expiry.front();
  for (const Row& gone : expiry.expire(turn.met.clock))
    turn.settle(rank_rows(rank,
                          take_if(turn.admitted(), [&](const Arrival& each) { return key(each) == gone; }),
                          turn.choices));

  for (const Row& row : turn.input().removed) retract(turn.admitted(), row);
  Arrivals arrivals = turn.arrivals();
  if (rank.ties != Rank::Unspecified)
    turn.choices.shuffle(arrivals, [&](const Arrival& a, const Arrival& b) {
      return key(a) == key(b) && sorts_with(rank.order)(a, b);
    });
  for (const Arrival& arrival : arrivals) {
    const auto is_ahead = [&](const Arrival& each) {
      return key(each) == key(arrival) && stays_ahead(rank, each.row, arrival.row);
    };
    // Only a row that gains a place is written.
    if (expiry.restarts())
      expiry.visit(key(arrival), turn.met.clock,
                   std::cmp_less(std::ranges::count_if(turn.admitted(), is_ahead), rank.last));
    turn.admitted().push_back(arrival);
  }
  Bag rows = turn.state.settled;
  rows.append_range(rank_rows(rank, turn.admitted(), turn.choices));
  return rows;
}

Bag denote(const KeepFirst& first, const Turn& turn) {
  const auto key = partition_of(first.partition);
  const auto time = [&](const Arrival& each) { return time_of(each.row, first.time, false, each.met); };
  Arrivals& kept = turn.admitted();  // One row for each partition.
  Expiry& expiry = turn.state.expiry.front();
  for (const Row& gone : expiry.expire(turn.met.clock))
    take_if(kept, [&](const Arrival& each) { return key(each) == gone; });

  Arrivals arrivals = turn.arrivals();
  const bool by_time = waits(first, turn.settings());
  turn.choices.shuffle(arrivals, [&](const Arrival& a, const Arrival& b) {
    return key(a) == key(b) && (!by_time || time(a) == time(b));
  });
  for (const Arrival& arrival : arrivals) {
    if (is_late(first, turn.node, time(arrival), turn.met.watermark, turn.settings())) continue;
    const auto rival = std::ranges::find(kept, key(arrival), key);
    if (rival == kept.end())
      kept.push_back(arrival);
    else if (by_time && !rival->released && time(arrival) < time(*rival))
      *rival = arrival;
  }
  Arrivals due =
      by_time ? take_reached(turn, Column::EventTime, time) : take_if(kept, std::not_fn(&Arrival::released));
  std::ranges::stable_sort(due, {}, time);
  for (Arrival& each : due) {
    expiry.visit(key(each), turn.met.clock, true);
    each.released = true;
    kept.push_back(each);
    turn.settle({each.row});
  }
  return turn.state.settled;
}

Bag denote(const Over& over, const Turn& turn) {
  const auto key = partition_of(over.partition);
  const auto time = [&](const Arrival& each) {
    return time_of(each.row, over.order[0].column, over.time == Column::ProcessingTime, each.met);
  };
  const bool order_shows = std::ranges::any_of(over.calls, [&](const AggregateCall& call) {
    return call.order_sensitive || (!includes_peers(over, call) && !call.function.ends_with("RANK"));
  });
  Bag rows;
  if (over.time == Column::Plain) {
    for (Arrivals& partition : group_by(turn.admit_all(), key)) {
      std::ranges::stable_sort(partition, sorts_before(over.order));
      if (order_shows) turn.choices.shuffle(partition, sorts_with(over.order));
      rows.append_range(over_frames(over, partition, 0, time, turn.choices));
    }
    return rows;
  }

  for (const Arrival& arrival : turn.arrivals()) {
    const Millis last =
        last_released(turn.admitted(), time, [&](const Arrival& each) { return key(each) == key(arrival); });
    if (may_find_history_gone(over, time(arrival), turn.met.watermark, last))
      turn.choices.leave_open("a late row of a bounded OVER may find its history gone");
    if (!is_late(over, turn.node, time(arrival), turn.met.watermark, last))
      turn.admitted().push_back(arrival);
  }
  Arrivals due = waits(over) ? take_reached(turn, over.time, time)
                             : take_if(turn.admitted(), std::not_fn(&Arrival::released));
  std::ranges::stable_sort(due, {}, time);
  for (Arrivals& fresh : group_by(due, key)) {
    if (order_shows)
      turn.choices.shuffle(fresh, [&](const Arrival& a, const Arrival& b) { return time(a) == time(b); });
    Arrivals partition = take_if(turn.admitted(), [&](const Arrival& each) {
      return each.released && key(each) == key(fresh.front());
    });
    const std::size_t history = partition.size();
    for (Arrival& each : fresh) partition.emplace_back(each).released = true;
    rows.append_range(over_frames(over, partition, history, time, turn.choices));
    std::ranges::move(partition, std::back_inserter(turn.admitted()));
  }
  return turn.settle(rows);
}

Bag denote(const Sort& sort, const Turn& turn) {
  const auto time = [&](const Arrival& each) {
    return time_of(each.row, sort.order[0].column, sort.time == Column::ProcessingTime, each.met);
  };
  const Millis last = last_released(turn.admitted(), time, [](const Arrival&) { return true; });
  for (const Arrival& arrival : turn.arrivals())
    if (!is_late(sort, time(arrival), last)) turn.admitted().push_back(arrival);
  Arrivals due = take_reached(turn, sort.time, time);
  std::ranges::stable_sort(due, sorts_before(sort.order));
  std::ranges::stable_sort(due, {}, time);
  for (const Arrival& each : due) {
    turn.admitted().emplace_back(each).released = true;
    turn.settle({each.row});
  }
  return turn.state.settled;
}

}  // namespace tidemark
