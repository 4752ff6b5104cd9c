// Windows, and which aggregates are window aggregates.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "model/text.hpp"
#include "sql/planner.hpp"
#include "sql/rewrite.hpp"

namespace tidemark {
namespace {

void set_time_domain(Window& window, const Node& input, std::size_t time, const Settings& settings,
                     Position where) {
  window.processing =
      require_time_attribute(input, time, to_string(window.kind), where) == Column::ProcessingTime;
  window.zoned = input.columns[time].type.kind == Type::TimestampLtz;
  window.overhangs = window.kind == Window::Session && !window.processing &&
                     input.columns[time].is_of_window() &&
                     settings.profile.window_time == Profile::WindowTime::LastMicrosecond;
  if (window.processing && input.updating)
    throw NotModelled("a processing-time window over rows that change is not modelled", where);
}

void mark_window_columns(Node& node, const Window& window, bool as_bounds) {
  auto column = node.columns.end() - 3;
  for (const Column::Bound bound : {Column::WindowStart, Column::WindowEnd, Column::WindowTime}) {
    column->bound = as_bounds ? bound : Column::None;
    column++->window = window;
  }
  node.columns.back().time = window.processing ? Column::ProcessingTime : Column::EventTime;
}

bool is_row_by_row(const Node& node) {
  return node.as<Filter>() != nullptr || node.as<Project>() != nullptr || node.as<Expand>() != nullptr;
}

const Node& below_row_by_row(const Node& node) {
  return is_row_by_row(node) ? below_row_by_row(node.inputs.front()) : node;
}

bool reads_bound(const Expr& expr, const Node& input) {
  return reads_any(expr, [&](std::size_t column) { return input.columns[column].bound != Column::None; });
}

/// Whether `node` is a window function under operators that only pass its window columns on.
bool only_passes_window_on(Node& node) {
  if (!is_row_by_row(node)) return node.as<WindowTable>() != nullptr;
  const std::vector<Expr*> exprs = expressions_of(node.op);
  for (std::size_t i = 0; i < exprs.size(); ++i) {
    const bool passes_on =
        node.as<Filter>() == nullptr && node.columns[i % node.columns.size()].bound != Column::None;
    if (!passes_on && reads_bound(*exprs[i], node.inputs.front())) return false;
  }
  return only_passes_window_on(node.inputs.front());
}

/// Takes the window function out from under `node`. Returns the column that now carries the rows' time, which
/// in a projection is the one that carried the window's `start`.
std::size_t remove_window_table(Node& node, std::size_t start) {
  if (const auto* table = node.as<WindowTable>()) {
    const std::size_t time = table->time;
    node = Node(std::move(node.inputs.front()));
    return time;
  }
  Node& input = node.inputs.front();
  if (node.as<Filter>() != nullptr) {
    const std::size_t time = remove_window_table(input, start);
    node.columns = input.columns;
    node.updating = input.updating;
    return time;
  }
  const std::vector<Expr*> values = expressions_of(node.op);
  const std::size_t time = remove_window_table(input, values[start]->column);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t column = i % node.columns.size();
    if (node.columns[column].bound != Column::None) *values[i] = null_literal(values[i]->type);
    if (column == start) *values[i] = column_ref(time, input.columns[time].type);
  }
  for (Column& column : node.columns) column.bound = Column::None;
  node.columns[start] = input.columns[time];
  node.updating = input.updating;
  return start;
}

/// The column of the operator below the projections and filters that `value` repeats.
std::optional<std::size_t> origin(const Expr& value, const Node& input) {
  if (value.kind != Expr::Column || input.as<Expand>() != nullptr) return std::nullopt;
  if (!is_row_by_row(input)) return value.column;
  const auto* project = input.as<Project>();
  return origin(project != nullptr ? project->values[value.column] : value, input.inputs.front());
}

/// Flink aggregates sessions as windows only if the other keys are their partition.
bool groups_by_partition(const std::vector<Expr>& keys, const Node& input) {
  const auto* table = below_row_by_row(input).as<WindowTable>();
  if (table == nullptr || table->window.kind != Window::Session) return true;
  std::set<std::optional<std::size_t>> grouped;
  for (const Expr& key : keys) grouped.insert(origin(key, input));
  return grouped == std::set<std::optional<std::size_t>>(table->partition.begin(), table->partition.end());
}

}  // namespace

void require_whole_slides(const Window& window, Position where) {
  if (window.size % window.slide == 0) return;
  const std::string name = to_string(window.kind);
  const std::string_view slide = window.kind == Window::Hop ? "slide" : "step";
  throw InvalidSql(fmt::format("the size of {} ({}) must be a multiple of its {} ({}){}", name,
                               duration_text(window.size), slide, duration_text(window.slide),
                               window.slide > window.size
                                   ? fmt::format("; the {} comes first, so swap the two intervals", slide)
                                   : ""),
                   where);
}

std::vector<Column> window_column_list(const Type& time) {
  const Type wall{Type::Timestamp, 3};
  return {{"window_start", wall}, {"window_end", wall}, {"window_time", {time.kind, 3}}};
}

std::optional<AttachedWindow> window_among(const Node& node, const Columns& columns) {
  for (const std::size_t start : columns)
    for (const std::size_t end : columns) {
      const Column& from = node.columns[start];
      const Column& to = node.columns[end];
      if (from.bound == Column::WindowStart && to.bound == Column::WindowEnd && from.window == to.window)
        return AttachedWindow{from.window, start, end};
    }
  return std::nullopt;
}

void plan_window_table(Node& node, const Settings& settings) {
  WindowTable& table = *node.as<WindowTable>();
  set_time_domain(table.window, node.inputs.front(), table.time, settings, node.where);
  for (Column& column : node.columns) column.bound = Column::None;
  mark_window_columns(node, table.window, true);
  if (table.window.kind == Window::Session) node.updating = false;
}

void plan_group_window(Node& node, const Settings& settings) {
  WindowAggregate& aggregate = *node.as<WindowAggregate>();
  Node& input = node.inputs.front();
  if (former_time(input, *aggregate.time) == Column::EventTime)
    input.columns[*aggregate.time].time = Column::EventTime;
  set_time_domain(aggregate.window, input, *aggregate.time, settings, node.where);
  mark_window_columns(node, aggregate.window, false);
  node.updating = false;
}

void plan_aggregate(Node& node) {
  Aggregate& aggregate = *node.as<Aggregate>();
  Node& input = node.inputs.front();
  std::ranges::for_each(node.columns, make_plain);
  node.updating = true;

  Columns bounds;
  std::vector<Expr> others;
  const auto is_bound = [&](const Expr& key) {
    return key.kind == Expr::Column && input.columns[key.column].bound != Column::None;
  };
  for (const Expr& key : aggregate.keys) is_bound(key) ? bounds.push_back(key.column) : others.push_back(key);
  const std::optional<AttachedWindow> attached = window_among(input, bounds);
  if (!attached || !groups_by_partition(others, input)) return;
  const Window window = attached->window;
  if (window.kind == Window::Hop) require_whole_slides(window, below_row_by_row(input).where);

  // The window's columns move to the end, and a projection puts them back among the keys.
  std::vector<Column> columns;
  std::vector<Expr> restored;
  const std::size_t first_bound = others.size() + aggregate.calls.size();
  for (std::size_t i = 0; i < node.columns.size(); ++i) {
    const bool moves = i < aggregate.keys.size() && is_bound(aggregate.keys[i]);
    const std::size_t place =
        moves ? first_bound + input.columns[aggregate.keys[i].column].bound - Column::WindowStart
              : columns.size();
    restored.push_back(column_ref(place, node.columns[i].type));
    if (!moves) columns.push_back(node.columns[i]);
  }
  std::ranges::copy(window_column_list({window.zoned ? Type::TimestampLtz : Type::Timestamp}),
                    std::back_inserter(columns));

  node.op = WindowAggregate{window, std::nullopt, attached, others, aggregate.calls};
  WindowAggregate& windowed = *node.as<WindowAggregate>();
  // Flink then assigns windows in the aggregate itself. For SESSION it shows: a filter runs before sessions
  // form.
  const auto uses_window = [&](const Expr* expr) { return reads_bound(*expr, input); };
  if (std::ranges::none_of(expressions_of(node.op), uses_window) && only_passes_window_on(input)) {
    windowed.time = remove_window_table(input, attached->start);
    windowed.attached.reset();
  }
  const std::vector<std::string> names = names_of(node.columns);
  node.columns = std::move(columns);
  node.updating = false;
  mark_window_columns(node, window, true);
  node = projected(std::move(node), std::move(restored), names);
}

}  // namespace tidemark
