// Time attributes, window bounds and updates, as they pass through the operators that do not use time.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <span>

#include "sql/planner.hpp"
#include "sql/rewrite.hpp"

namespace tidemark {
namespace {

/// A plain reference passes a processing-time column on. Anything else that uses it reads the clock.
void read_clock(Expr& expr, const std::vector<Column>& input) {
  if (expr.is_call("CURRENT_WATERMARK")) {
    const Expr& time = expr.arguments.front();
    if (time.kind != Expr::Column || input[time.column].time != Column::EventTime)
      throw InvalidSql("CURRENT_WATERMARK takes an event-time attribute", expr.where);
  }
  for (Expr& argument : expr.arguments) read_clock(argument, input);
  if (expr.kind == Expr::Column && input[expr.column].time == Column::ProcessingTime)
    expr = call("PROCTIME", {}, {}, expr.where);
}

/// A window's bound is no time attribute, and stays a bound under a cast to its own type.
void skip_idle_cast(Expr& expr, const std::vector<Column>& input) {
  if (!expr.is_call("CAST") || expr.arguments.front().type != expr.type) return;
  const Expr operand = expr.arguments.front();
  if (operand.kind == Expr::Column && input[operand.column].time == Column::Plain) expr = operand;
}

Column projected_column(Column column, Expr& value, const std::vector<Column>& input) {
  if (value.kind == Expr::Column) {
    const Column& source = input[value.column];
    return {column.name, column.type, source.time, source.bound, source.window};
  }
  make_plain(column);
  if (value.is_call("PROCTIME")) {
    column.time = Column::ProcessingTime;
    value = null_literal(value.type);
  }
  read_clock(value, input);
  return column;
}

/// Keeps only the properties that `column` shares with `other`.
void keep_common(Column& column, const Column& other) {
  if (column.time != other.time) column.time = Column::Plain;
  if (column.bound != other.bound || column.window != other.window) column.bound = Column::None;
}

void plan_projections(Node& node, std::span<std::vector<Expr>> rows) {
  for (std::vector<Expr>& row : rows)
    for (std::size_t i = 0; i < row.size(); ++i) {
      const Column column = projected_column(node.columns[i], row[i], node.inputs.front().columns);
      if (&row == &rows.front()) node.columns[i] = column;
      keep_common(node.columns[i], column);
    }
}

void plan_union(Node& node) {
  for (const Node& input : node.inputs)
    for (std::size_t i = 0; i < node.columns.size(); ++i) keep_common(node.columns[i], input.columns[i]);
  for (Node& input : node.inputs)
    for (std::size_t i = 0; i < node.columns.size(); ++i)
      if (input.columns[i].time == Column::ProcessingTime && node.columns[i].time == Column::Plain)
        input = with_clock_read(std::move(input));
}

/// Flink makes INTERSECT and EXCEPT a join and an aggregate. Over the same windows, both are windowed.
void plan_as_window_join(Node& node, Join::Kind kind, const std::vector<Table>& tables) {
  const std::vector<Expr> values = references_to(node.columns);
  std::vector<Expr> equalities;
  for (const Expr& value : values)
    equalities.push_back(call("IS NOT DISTINCT FROM", {value, shift_columns(value, std::ssize(values))}, {}));
  node.op = Join{kind, conjunction(std::move(equalities)), {}, Join::Regular{}};
  plan_join(node, tables);
  const Position where = node.where;
  node = stacked(Aggregate{values}, std::move(node), {}, where);
  plan_aggregate(node);
}

void plan_set_operation(Node& node, const SetOperation& operation, const std::vector<Table>& tables) {
  plan_union(node);
  Columns all(node.columns.size());
  std::ranges::iota(all, 0);
  if (!operation.all && window_among(node, all))
    return plan_as_window_join(node, operation.kind == SetOperation::Except ? Join::Anti : Join::Semi,
                               tables);
  for (Node& input : node.inputs) input = with_clock_read(std::move(input));
  std::ranges::for_each(node.columns, make_plain);
  node.updating = true;
}

/// Skips a projection that changes nothing but names.
void skip_identity(Node& node) {
  const auto* project = node.as<Project>();
  if (project == nullptr || project->values.size() != node.inputs.front().columns.size()) return;
  if (project->values != references_to(node.inputs.front().columns)) return;
  std::vector<Column> columns = std::move(node.columns);
  node = Node(std::move(node.inputs.front()));
  node.columns = std::move(columns);
}

void plan_node(Node& node, const std::vector<Table>& tables, const Settings& settings) {
  for (Node& input : node.inputs) plan_node(input, tables, settings);
  if (const auto* scan = node.as<Scan>()) node.updating = tables[scan->table].mode != Table::Append;
  if (node.inputs.empty()) return;
  node.updating = std::ranges::any_of(node.inputs, &Node::updating);

  const std::vector<Column> input = node.inputs.front().columns;
  if (node.as<Join>() == nullptr)
    for (Expr* expr : expressions_of(node.op)) skip_idle_cast(*expr, input);
  if (auto* project = node.as<Project>()) {
    plan_projections(node, {&project->values, 1});
    skip_identity(node);
    return;
  }
  if (auto* expand = node.as<Expand>()) return plan_projections(node, expand->rows);
  if (node.as<Join>() == nullptr)
    for (Expr* expr : expressions_of(node.op)) read_clock(*expr, input);
  if (node.as<Aggregate>() != nullptr) return plan_aggregate(node);
  if (node.as<WindowAggregate>() != nullptr) return plan_group_window(node, settings);

  // The other operators pass their first input's columns on.
  for (std::size_t i = 0; i < input.size(); ++i)
    node.columns[i] = {node.columns[i].name, input[i].type, input[i].time, input[i].bound, input[i].window};
  if (node.as<UnionAll>() != nullptr)
    plan_union(node);
  else if (const auto* operation = node.as<SetOperation>())
    plan_set_operation(node, *operation, tables);
  else if (node.as<WindowTable>() != nullptr)
    plan_window_table(node, settings);
  else if (node.as<Rank>() != nullptr)
    plan_rank(node, settings);
  else if (node.as<Over>() != nullptr)
    plan_over(node);
  else if (node.as<Sort>() != nullptr)
    plan_sort(node);
  else if (node.as<Join>() != nullptr)
    plan_join(node, tables);
}

const Node& source_of_updates(const Node& node) {
  const auto input = std::ranges::find_if(node.inputs, &Node::updating);
  return input == node.inputs.end() ? node : source_of_updates(*input);
}

}  // namespace

Node plan_stream(Node root, const std::vector<Table>& tables, const Settings& settings) {
  plan_node(root, tables, settings);
  return with_clock_read(std::move(root));
}

Node with_clock_read(Node node) {
  if (std::ranges::count(node.columns, Column::ProcessingTime, &Column::time) == 0) return node;
  std::vector<Expr> values = references_to(node.columns);
  for (Expr& value : values) read_clock(value, node.columns);
  const std::vector<std::string> names = names_of(node.columns);
  return projected(std::move(node), std::move(values), names);
}

void require_append_only(const Node& input, const std::string& subject, Position where) {
  if (!input.updating) return;
  const Node& cause = source_of_updates(input);
  throw InvalidSql(fmt::format("{} takes only inserts, but the {} on line {} updates or deletes its rows",
                               subject, operator_name(cause), cause.where.line),
                   where);
}

Column::Time require_time_attribute(const Node& input, std::size_t column, std::string_view user,
                                    Position where) {
  const Column& time = input.columns[column];
  if (time.time != Column::Plain) return time.time;
  const bool has_watermark = std::ranges::any_of(nodes_of(input), [](const Node* node) {
    return std::ranges::count(node->columns, Column::EventTime, &Column::time) > 0;
  });
  throw InvalidSql(
      fmt::format(
          "{} needs a time attribute, but '{}' is an ordinary {}; {}", user, time.name, to_string(time.type),
          has_watermark
              ? "use the WATERMARK column or window_time as it is, since an expression, a GROUP BY or a "
                "regular join makes it ordinary"
              : fmt::format("the table has no watermark, so add one, such as WATERMARK FOR {0} AS {0} - "
                            "INTERVAL '5' SECOND",
                            time.name)),
      where);
}

}  // namespace tidemark
