// What `explain` says of a query without its data.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>

#include "cli/explain.hpp"
#include "io/files.hpp"
#include "model/expiry.hpp"
#include "model/text.hpp"
#include "sql/lexer.hpp"
#include "sql/rewrite.hpp"

namespace tidemark {
namespace {

std::string window_name(const Window& window) {
  const std::string slide = window.kind == Window::Hop || window.kind == Window::Cumulate
                                ? " every " + duration_text(window.slide)
                                : "";
  return fmt::format("{} {}{}{}", to_string(window.kind), duration_text(window.size), slide,
                     window.processing ? " of processing time" : "");
}

std::string listed_after(std::string_view word, const std::vector<std::string>& items) {
  return items.empty() ? "" : fmt::format(" {} {}", word, fmt::join(items, ", "));
}

std::string operator_details(const Plan& plan, const Node& node) {
  std::vector<std::string> names;
  for (const Node& input : node.inputs) std::ranges::copy(names_of(input.columns), std::back_inserter(names));
  return std::visit(
      [&](const auto& op) {
        std::string text;
        std::vector<std::string> keys;
        if constexpr (requires { op.table; }) text = ' ' + plan.tables[op.table].name;
        if constexpr (requires { op.window.kind; }) text = ' ' + window_name(op.window);
        if constexpr (requires { op.condition; }) text = ' ' + to_string(op.condition, names);
        if constexpr (requires { op.partition; })
          for (const std::size_t column : op.partition) keys.push_back(names[column]);
        if constexpr (requires { op.key; })
          for (const std::size_t column : op.key) keys.push_back(names[column]);
        if constexpr (requires { to_string(op.keys.front(), names); })
          for (const Expr& key : op.keys) keys.push_back(to_string(key, names));
        return text + listed_after("by", keys);
      },
      node.op);
}

std::string state_bound(const Plan& plan, const Node& node) {
  const auto* scan = node.as<Scan>();
  const auto* join = node.as<Join>();
  const auto* over = node.as<Over>();
  const auto* rank = node.as<Rank>();
  const auto* aggregate = node.as<Aggregate>();
  if (scan != nullptr ? plan.tables[scan->table].mode != Table::Upsert || scan->history
                      : passes_at_once(node))
    return "none";
  if (held_window(node) != nullptr) return "until each window closes";
  if (node.as<Upsert>() != nullptr) return "the sink's own";
  if (node.as<Sort>() != nullptr || (join != nullptr && std::holds_alternative<Join::Interval>(join->timing)))
    return "until time passes each row";
  if (join != nullptr && std::holds_alternative<Join::Lookup>(join->timing)) return "none";
  if (over != nullptr && over->preceding && !over->by_rows) return "until time passes each frame";
  if (ttl_of(node, 0) > 0 && (join == nullptr || ttl_of(node, 1) > 0))
    return "until a TTL of " + duration_text(std::max(ttl_of(node, 0), ttl_of(node, 1)));
  const bool retracts = std::ranges::any_of(node.inputs, &Node::updating);
  const auto keeps_values = [&](const AggregateCall& call) {
    const std::string& name = call.function;
    return call.distinct || name == "COLLECT" || name == "LISTAGG" || name == "PERCENTILE" ||
           name.ends_with("AGG") || (retracts && (name == "MIN" || name == "MAX" || call.order_sensitive));
  };
  if (aggregate != nullptr && std::ranges::any_of(aggregate->calls, keeps_values))
    return "UNBOUNDED: grows with the values";
  if ((join != nullptr && std::holds_alternative<Join::Regular>(join->timing)) ||
      (rank != nullptr && retracts) || node.as<SetOperation>() != nullptr ||
      (over != nullptr && over->time == Column::Plain))
    return "UNBOUNDED: grows with the rows";
  const bool has_one_key = (aggregate != nullptr && aggregate->keys.empty()) ||
                           (rank != nullptr && rank->partition.empty()) ||
                           (over != nullptr && over->partition.empty());
  return has_one_key ? "fixed" : "UNBOUNDED: grows with the keys";
}

void outline(const Plan& plan, const Node& node, std::size_t depth,
             std::vector<std::vector<std::string>>& lines) {
  const bool shown = node.as<Project>() == nullptr;
  const bool upserts = node.as<Upsert>() != nullptr;
  if (shown)
    lines.push_back(
        {std::string(2 * depth, ' ') + excerpt(operator_name(node) + operator_details(plan, node), 70),
         upserts         ? "upsert"
         : node.updating ? "retract"
                         : "append-only",
         state_bound(plan, node)});
  for (const Node& input : node.inputs) outline(plan, input, depth + (shown ? 1 : 0), lines);
}

/// The first operator beneath `node` that is no filter and no projection.
const Node& beneath_plain(const Node& node) {
  const Node& input = node.inputs.front();
  return input.as<Filter>() != nullptr || input.as<Project>() != nullptr ? beneath_plain(input) : input;
}

/// Which of window_start and window_end the columns lack.
std::vector<std::string> missing_bounds(const Node& input, const Columns& columns) {
  std::vector<std::string> missing;
  for (const auto& [bound, name] :
       {std::pair{Column::WindowStart, "window_start"}, {Column::WindowEnd, "window_end"}})
    if (std::ranges::none_of(
            columns, [&, bound = bound](std::size_t column) { return input.columns[column].bound == bound; }))
      missing.emplace_back(name);
  return missing;
}

std::optional<Problem> window_columns_problem(const Explained& query, const Node& node) {
  const auto* aggregate = node.as<Aggregate>();
  const auto* rank = node.as<Rank>();
  if (aggregate == nullptr && (rank == nullptr || rank->window || rank->is_limit)) return {};
  const Node& input = node.inputs.front();
  const Node& source = beneath_plain(node);
  const bool is_bare = source.as<WindowTable>() != nullptr;
  if (!is_bare && source.as<WindowAggregate>() == nullptr) return {};
  Columns keys = rank != nullptr ? rank->partition : Columns();
  if (aggregate != nullptr)
    for (const Expr& key : aggregate->keys)
      if (key.kind == Expr::Column) keys.push_back(key.column);
  const std::vector<std::string> missing = missing_bounds(input, keys);
  const auto is_time = [&](const SortKey& key) { return input.columns[key.column].type.is_timestamp(); };
  // It is common to sum up the results of windows, or to take the latest of them.
  if (missing.size() == 2 && (rank != nullptr ? std::ranges::any_of(rank->order, is_time) : !is_bare))
    return {};
  const std::string clause = rank != nullptr ? "PARTITION BY" : "GROUP BY";
  const std::string effect =
      "It revises its results with every row, never closes a window, and keeps its state for ever.";
  if (missing.empty())
    return Problem{fmt::format("{} is no window aggregate, since its keys differ from SESSION's PARTITION BY",
                               query.node_name(node)),
                   {effect},
                   "group by window_start, window_end and exactly the columns that partition the sessions."};
  const std::string lacking = fmt::format("{}", fmt::join(missing, " and "));
  return Problem{fmt::format("{} lacks {}, so {} does not work window by window", clause, lacking,
                             query.node_name(node)),
                 {effect},
                 fmt::format("for one final result a window, add {} to {}.", lacking, clause)};
}

/// Whether the text has a SESSION(TABLE ...) that ends before `where`. The plan no longer tells a WHERE over
/// it from one in a view beneath it.
bool follows_session_call(const std::string& sql, Position where) {
  const std::vector<Token> tokens = tokenize(sql);
  bool found = false;
  int depth = 0;
  for (std::size_t i = 0; i + 2 < tokens.size() && std::tie(tokens[i].where.line, tokens[i].where.column) <
                                                       std::tie(where.line, where.column);
       ++i) {
    const bool starts =
        tokens[i].keyword == "SESSION" && tokens[i + 1].keyword == "(" &&
        (tokens[i + 2].keyword == "TABLE" || tokens[i + 2].keyword == "DATA" || tokens[i + 2].keyword == "(");
    if (starts) depth = 1;
    if (starts)
      ++i;
    else if (depth > 0)
      depth += tokens[i].keyword == "(" ? 1 : tokens[i].keyword == ")" ? -1 : 0;
    found = found || starts;
  }
  return found && depth == 0;
}

std::optional<Problem> session_filter_problem(const Explained& query, const Node& node) {
  const auto* aggregate = node.as<WindowAggregate>();
  if (aggregate == nullptr || aggregate->window.kind != Window::Session || aggregate->attached) return {};
  const std::vector<std::string> names = names_of(node.columns);
  const auto keys_end = names.begin() + std::ssize(aggregate->keys);
  for (const Node* below = &node.inputs.front(); passes_at_once(*below) && !below->inputs.empty();
       below = &below->inputs.front()) {
    const auto* filter = below->as<Filter>();
    if (filter == nullptr) continue;
    for (const Expr& condition : conjuncts(filter->condition)) {
      // One that removes whole partitions changes no session.
      const auto is_no_key = [&](std::size_t column) {
        return std::find(names.begin(), keys_end, below->columns[column].name) == keys_end;
      };
      if (!reads_any(condition, is_no_key) || !follows_session_call(query.replay.sql(), condition.where))
        continue;
      return Problem{fmt::format("the WHERE at {} runs before SESSION forms its sessions",
                                 query.replay.place(condition.where)),
                     {fmt::format("A row that fails {} neither extends a session nor bridges two, though the "
                                  "text says it should.",
                                  excerpt(to_string(condition, names_of(below->columns)), 60))},
                     "to form sessions of all rows, move the condition into the aggregates: COUNT(*) FILTER "
                     "(WHERE ...)."};
    }
  }
  return {};
}

bool reads_epoch(const Expr& expr) {
  return expr.is_call("FROM_UNIXTIME") || expr.is_call("TO_TIMESTAMP_LTZ") ||
         std::ranges::any_of(expr.arguments, reads_epoch);
}

std::optional<Problem> utc_day_problem(const Explained& query, const Node& node) {
  const Window* window =
      node.as<WindowTable>() != nullptr ? &node.as<WindowTable>()->window : held_window(node);
  const std::vector<std::size_t> tables = streams_under(query.plan, node);
  if (window == nullptr || !takes_source_rows(node) || tables.empty() || window->kind == Window::Session ||
      window->size % one_day != 0 || (window->kind == Window::Hop && window->slide % one_day != 0) ||
      window->offset != 0)
    return {};
  const Table& table = query.plan.tables[tables.front()];
  const bool follows_zone = window->zoned || (table.event_time && reads_epoch(*table.event_time));
  const TimeZone& zone = query.plan.settings.zone;
  if (follows_zone && !query.plan.options.contains("table.local-time-zone"))
    return Problem{
        "a day here is the UTC day, from midnight UTC",
        {"The script sets no time zone, so a cluster uses that of its JVM, which is usually UTC."},
        "SET 'table.local-time-zone' = 'Europe/Berlin'; with your own zone, or with 'UTC' if that is meant."};
  constexpr Millis half_year = 182 * one_day;
  constexpr Millis some_year = 20'000 * one_day;
  if (follows_zone || (zone.wall_clock(some_year) == some_year &&
                       zone.wall_clock(some_year + half_year) == some_year + half_year))
    return {};
  return Problem{
      fmt::format("the days ignore the time zone {}, since {} is a TIMESTAMP", zone.name(),
                  table.time_column),
      {"They start at midnight of the times as written. If those are in UTC, a day is the UTC day."},
      fmt::format("if they are, declare {} as TIMESTAMP_LTZ(3).", table.time_column)};
}

}  // namespace

std::string plan_outline(const Explained& query) {
  std::vector<std::vector<std::string>> lines = {{"Plan", "Changes", "State"}};
  outline(query.plan, query.plan.root, 1, lines);
  return aligned(lines, "");
}

std::vector<Problem> plan_problems(const Explained& query) {
  std::vector<Problem> problems;
  for (const Node* node : nodes_of(query.plan.root))
    for (const auto check : {window_columns_problem, session_filter_problem, utc_day_problem})
      if (std::optional<Problem> problem = check(query, *node);
          problem && std::ranges::count(problems, problem->title, &Problem::title) == 0)
        problems.push_back(std::move(*problem));
  return problems;
}

}  // namespace tidemark
