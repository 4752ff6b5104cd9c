// Window operators admit a change into each of its windows that is still open, and release a window's result
// when time closes it.
#include "model/evaluator/turn.hpp"
#include "model/lateness.hpp"
#include "model/rows.hpp"

namespace tidemark {
namespace {

using KeyOf = std::function<Row(const Arrival&)>;
using WindowsOf = std::function<std::vector<Span>(const Row&)>;

/// `order_key` is null where the order of arrival cannot show.
void admit_to_windows(const Turn& turn, std::size_t side, const Window& window, const WindowsOf& windows,
                      const KeyOf& order_key) {
  Arrivals& admitted = turn.state.admitted[side];
  for (const Row& row : turn.inputs[side]->removed)
    for (const Span span : windows(row)) {
      const auto oldest = std::ranges::find_if(
          admitted, [&](const Arrival& each) { return each.row == row && each.window == span; });
      if (oldest != admitted.end()) admitted.erase(oldest);
    }
  Arrivals arrivals = turn.arrivals(side);
  if (order_key) shuffle_within(arrivals, order_key, turn.choices);
  for (const Arrival& each : arrivals)
    for (const Span span : windows(each.row))
      if (!is_late(window, span.end, turn.met, turn.settings()))
        admitted.push_back({each.row, each.met, span});
}

WindowsOf attached_windows(const AttachedWindow& attached) {
  return [=](const Row& row) { return std::vector{attached.of(row)}; };
}

/// Works out the session of each of `rows` afresh: sessions are the runs of rows whose own windows meet.
void form_sessions(Arrivals& rows, const Window& window, std::size_t time, const KeyOf& key,
                   const Settings& settings) {
  std::map<Row, std::multimap<Span, Arrival*>> by_key;
  for (Arrival& each : rows)
    by_key[key(each)].emplace(
        windows_of(window, wall_time_of(each.row, time, window, each.met, settings)).front(), &each);
  for (const auto& [partition, own_windows] : by_key) {
    for (auto first = own_windows.begin(), last = first; first != own_windows.end();) {
      Span session = first->first;
      for (; last != own_windows.end() && sessions_merge(session, last->first, settings); ++last)
        session.end = last->first.end;
      for (; first != last; ++first) first->second->window = session;
    }
  }
}

/// A row is judged by the session that it would form with the unreleased rows.
void admit_to_sessions(const Turn& turn, const Window& window, std::size_t time, const KeyOf& key) {
  Arrivals& admitted = turn.admitted();
  for (const Row& row : turn.input().removed) retract(admitted, row);
  Arrivals arrivals = turn.arrivals();
  const auto own_window = [&](const Arrival& each) {
    return windows_of(window, wall_time_of(each.row, time, window, each.met, turn.settings())).front();
  };
  const bool may_be_late = std::ranges::any_of(arrivals, [&](const Arrival& each) {
    return is_late(window, own_window(each).end, turn.met, turn.settings());
  });
  if (may_be_late && turn.input_updates() && arrivals.size() + turn.input().removed.size() > 1)
    turn.choices.leave_open("a late row meets sessions that change in the same step");
  if (may_be_late) shuffle_within(arrivals, key, turn.choices);
  for (const Arrival& each : arrivals) {
    admitted.push_back(each);
    form_sessions(admitted, window, time, key, turn.settings());
    if (is_late(window, own_window(each), admitted.back().window, turn.met, turn.settings()))
      admitted.pop_back();
  }
  form_sessions(admitted, window, time, key, turn.settings());
}

/// Takes the rows of the windows that this step closes, earliest window first.
Arrivals release_windows(const Turn& turn, std::size_t side, const Window& window) {
  if (progress(window, turn.after) == progress(window, turn.before)) return {};
  Arrivals due = take_if(turn.state.admitted[side], [&](const Arrival& each) {
    return is_closed(window, each.window.end, turn.after, turn.settings());
  });
  std::ranges::stable_sort(due, {}, [](const Arrival& each) { return each.window.end; });
  return due;
}

}  // namespace

Bag denote(const WindowTable& table, const Turn& turn) {
  const Window& window = table.window;
  Bag rows;
  if (window.kind == Window::Session) {
    admit_to_sessions(turn, window, table.time,
                      [&](const Arrival& each) { return pick(each.row, table.partition); });
    for (const Arrival& each : release_windows(turn, 0, window))
      rows.push_back(concat(each.row, window_columns(window, each.window, turn.settings())));
    return turn.settle(rows);
  }
  for (const Arrival& each : turn.admit_all())
    for (const Span span :
         windows_of(window, wall_time_of(each.row, table.time, window, each.met, turn.settings())))
      rows.push_back(concat(each.row, window_columns(window, span, turn.settings())));
  return rows;
}

Bag denote(const WindowAggregate& aggregate, const Turn& turn) {
  const Window& window = aggregate.window;
  const KeyOf key = [&](const Arrival& each) { return evaluate(aggregate.keys, each.row, each.met); };
  // An engine may put overlapping windows together from parts, and so lose the order of arrival.
  const bool in_any_order = turn.input_updates() || window.kind != Window::Tumble;
  const KeyOf order_key = is_order_sensitive(aggregate.calls) && !in_any_order ? key : nullptr;
  const WindowsOf assigned = [&](const Row& row) {
    return windows_of(window, wall_time_of(row, *aggregate.time, window, turn.met, turn.settings()));
  };
  if (aggregate.attached)
    admit_to_windows(turn, 0, window, attached_windows(*aggregate.attached), order_key);
  else if (window.kind == Window::Session)
    admit_to_sessions(turn, window, *aggregate.time, key);
  else
    admit_to_windows(turn, 0, window, assigned, order_key);

  const auto bounds = [&](const Arrival& each) {
    return window_columns(window, each.window, turn.settings());
  };
  Bag rows;
  for (const Arrivals& group : group_by(release_windows(turn, 0, window), [&](const Arrival& each) {
         return concat(key(each), bounds(each));
       })) {
    const Row results = aggregate_rows(aggregate.calls, group, in_any_order, turn.choices);
    rows.push_back(concat(concat(key(group.front()), results), bounds(group.front())));
  }
  return turn.settle(rows);
}

Bag denote_window_rank(const Rank& rank, const Turn& turn) {
  const KeyOf partition = [&](const Arrival& each) {
    return concat(pick(each.row, rank.partition), Row{each.row[rank.order[0].column]});
  };
  admit_to_windows(turn, 0, rank.window->window, attached_windows(*rank.window),
                   rank.ties == Rank::Unspecified ? nullptr : partition);
  return turn.settle(rank_rows(rank, release_windows(turn, 0, rank.window->window), turn.choices));
}

Bag denote_window_join(const Join::Windowed& windowed, const Turn& turn) {
  const Window& window = windowed.windows[0].window;
  for (const std::size_t side : {0U, 1U})
    admit_to_windows(turn, side, window, attached_windows(windowed.windows[side]), nullptr);
  return turn.settle(
      join_tables(turn.node, release_windows(turn, 0, window), release_windows(turn, 1, window)));
}

}  // namespace tidemark
