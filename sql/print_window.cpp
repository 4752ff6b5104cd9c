// Windows, as table functions or spelt out in plain SQL.
#include <fmt/format.h>

#include "sql/printer.hpp"

namespace tidemark {
namespace {

std::string plus_millis(const std::string& time, const std::string& millis) {
  return fmt::format("({} + ({}) * INTERVAL '1 millisecond')", time, millis);
}

WindowedRows bounded(std::string from, const std::string& start, const std::string& end) {
  return {std::move(from), {start, end, fmt::format("({} - INTERVAL '1 millisecond')", end)}};
}

WindowedRows table_function(const Window& window, const std::string& rows, const std::string& time) {
  if (window.kind == Window::Cumulate || window.kind == Window::Session || window.size % window.slide != 0)
    throw Untranslatable("this " + to_string(window.kind) + " as a table function");
  Texts arguments = {rows, time, print_interval(window.slide)};
  if (window.kind == Window::Hop) arguments.push_back(print_interval(window.size));
  if (window.offset != 0) arguments.push_back(print_interval(floor_mod(window.offset, window.slide)));
  return bounded(fmt::format("{}({})", to_string(window.kind), listed(arguments)), "window_start",
                 "window_end");
}

/// `past` is how far a row lies beyond the latest start of a window, and `n` counts its windows.
WindowedRows grid_windows(const Window& window, const std::string& rows, const std::string& time) {
  const bool cumulates = window.kind == Window::Cumulate;
  const std::string from = fmt::format(
      "(SELECT *, ((CAST(EXTRACT(EPOCH FROM {0}) * 1000 AS BIGINT) - ({1})) % {2} + {2}) % {2} AS past FROM "
      "{3} WHERE {0} IS NOT NULL) AS timed",
      time, window.offset, cumulates ? window.size : window.slide, rows);
  const auto bounds = [&](const std::string& more, const std::string& start, const std::string& end) {
    return bounded(from + more, plus_millis(time, start), plus_millis(time, end));
  };
  if (window.kind == Window::Tumble) return bounds("", "-past", fmt::format("{} - past", window.size));
  const std::string end = cumulates ? fmt::format("(n + 1) * {} - past", window.slide)
                                    : fmt::format("{} - n * {} - past", window.size, window.slide);
  return bounds(fmt::format(" JOIN GENERATE_SERIES(CAST(0 AS BIGINT), {}) AS windows(n) ON {} > 0",
                            (window.size - 1) / window.slide, end),
                cumulates ? "-past" : fmt::format("-n * {} - past", window.slide), end);
}

/// A row that is too far from the one before opens a session, and counting those numbers the sessions.
WindowedRows session_windows(const Window& window, const std::string& rows, const std::string& time,
                             Texts partition, const Profile& profile) {
  const std::string order =
      (partition.empty() ? "" : "PARTITION BY " + listed(partition) + ' ') + "ORDER BY " + time;
  partition.emplace_back("session_number");
  const std::string gap = print_interval(window.size);
  std::string from = fmt::format(
      "(SELECT *, CASE WHEN {0} {1} LAG({0}) OVER ({2}) + {3} THEN 0 ELSE 1 END AS opens FROM {4} WHERE {0} "
      "IS NOT NULL) AS marked",
      time, profile.touching_sessions == Profile::TouchingSessions::Merge ? "<=" : "<", order, gap, rows);
  from = fmt::format("(SELECT *, SUM(opens) OVER ({}) AS session_number FROM {}) AS numbered", order, from);
  from = fmt::format(
      "(SELECT *, MIN({0}) OVER (PARTITION BY {1}) AS window_start, MAX({0}) OVER (PARTITION BY {1}) + {2} "
      "AS window_end FROM {3}) AS sessions",
      time, listed(partition), gap, from);
  return bounded(from, "window_start", "window_end");
}

}  // namespace

WindowedRows print_windows(const Window& window, const std::string& rows, const std::string& time,
                           const Texts& partition, Dialect dialect, const Profile& profile) {
  if (window.processing) throw Untranslatable("a window on processing time");
  if (dialect == Dialect::Streaming) return table_function(window, rows, time);
  return window.kind == Window::Session ? session_windows(window, rows, time, partition, profile)
                                        : grid_windows(window, rows, time);
}

}  // namespace tidemark
