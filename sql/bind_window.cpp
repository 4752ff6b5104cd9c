// The window table functions.
#include <fmt/format.h>

#include <algorithm>

#include "sql/binder.hpp"
#include "sql/planner.hpp"
#include "sql/rewrite.hpp"

namespace tidemark {
namespace {

constexpr Millis longest_window = 3'000'000 * one_day;  // Keeps every bound far from overflow.

Millis window_length(const Expr& interval) {
  if (interval.type.kind == Type::IntervalMonths)
    throw InvalidSql("a window cannot be measured in months or years; use days", interval.where);
  const std::optional<Value> length = constant_value(interval);
  if (interval.type.kind != Type::IntervalMillis || !length || length->is_null())
    throw InvalidSql("a window takes a constant interval, such as INTERVAL '10' MINUTE", interval.where);
  if (std::abs(length->integer()) > longest_window)
    throw InvalidSql(fmt::format("this is past the limit of {} days for a window", longest_window / one_day),
                     interval.where);
  return length->integer();
}

}  // namespace

Window window_from(Window::Kind kind, const std::vector<Expr>& intervals, Position where) {
  const std::size_t sizes = kind == Window::Hop || kind == Window::Cumulate ? 2 : 1;
  const bool states_offset = intervals.size() > sizes;
  const Window window{.kind = kind,
                      .size = window_length(intervals[sizes - 1]),
                      .slide = window_length(intervals[0]),
                      .offset = states_offset ? window_length(intervals.back()) : 0,
                      .states_offset = states_offset};
  if (window.size <= 0 || window.slide <= 0)
    throw InvalidSql(fmt::format("the intervals of {} must be positive", to_string(kind)), where);
  if (kind == Window::Tumble && std::abs(window.offset) >= window.size)
    throw InvalidSql("the offset of TUMBLE must be shorter than its size", intervals.back().where);
  if (kind == Window::Cumulate) require_whole_slides(window, where);
  if (window.size / window.slide > max_windows_per_row)
    throw InvalidSql(fmt::format("each row would fall in {} windows, past the limit of {}",
                                 window.size / window.slide, max_windows_per_row),
                     where);
  return window;
}

Node bind_window_call(const ast::From::WindowCall& call, Position where, const Environment& environment) {
  Relation data = bind_from(*call.data, environment);
  data.scope.outer = nullptr;
  const Clause clause{
      .environment = environment, .scope = data.scope, .name = "a window function", .sizes_window = true};
  const Expr time = data.scope.resolve({call.time.text}, call.time.where);
  if (!time.type.is_timestamp())
    throw InvalidSql(
        fmt::format("the time column of a window must be TIMESTAMP or TIMESTAMP_LTZ, but '{}' is {}",
                    call.time.text, to_string(time.type)),
        call.time.where);
  WindowTable table{window_from(call.kind, bind_exprs(call.intervals, clause), where), time.column};
  for (const Expr& key : bind_exprs(call.partition, clause)) {
    if (key.kind != Expr::Column)
      throw InvalidSql("SESSION is partitioned by columns, not by expressions", key.where);
    table.partition.push_back(key.column);
  }
  const std::vector<Column> added = window_column_list(time.type);
  for (const Column& column : added)
    if (std::ranges::count(data.node.columns, column.name, &Column::name) > 0)
      throw InvalidSql(
          fmt::format("the input already has a column '{}'; rename it, or leave it out", column.name), where);
  return stacked(std::move(table), std::move(data.node), added, where);
}

}  // namespace tidemark
