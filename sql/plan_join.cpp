// Which kind of join a condition makes: regular, window, interval, temporal or lookup.
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "sql/planner.hpp"
#include "sql/rewrite.hpp"

namespace tidemark {
namespace {

/// The operands of a comparison between the two inputs, each over its own.
struct Across {
  std::array<Expr, 2> sides;
  bool mirrored = false;  ///< The right input's was written first.
};

std::optional<Across> across(const Expr& first, const Expr& second, std::size_t width) {
  const auto is_left = [=](std::size_t column) { return column < width; };
  const auto only_reads = [&](const Expr& expr, bool left) {
    return reads_any(expr, is_left) == left && reads_any(expr, std::not_fn(is_left)) != left;
  };
  const bool mirrored = only_reads(first, false);
  const Expr& left = mirrored ? second : first;
  const Expr& right = mirrored ? first : second;
  if (!only_reads(left, true) || !only_reads(right, false)) return {};
  return Across{{left, shift_columns(right, -static_cast<std::ptrdiff_t>(width))}, mirrored};
}

std::vector<Join::Key> equalities(const Expr& condition, std::size_t width) {
  std::vector<Join::Key> keys;
  for (const Expr& each : conjuncts(condition)) {
    if (!each.is_call("=") && !each.is_call("IS NOT DISTINCT FROM")) continue;
    if (const std::optional<Across> equal = across(each.arguments[0], each.arguments[1], width))
      keys.push_back({equal->sides, !each.is_call("=")});
  }
  return keys;
}

/// Also the one in `a < b OR b IS NULL`.
std::optional<Inequality> inequality_unless_null(const Expr& condition) {
  if (!condition.is_call("OR") || condition.arguments.size() != 2) return as_inequality(condition);
  const bool null_first = condition.arguments[0].is_call("IS NULL");
  const Expr& null_test = condition.arguments[null_first ? 0 : 1];
  const std::optional<Inequality> test = as_inequality(condition.arguments[null_first ? 1 : 0]);
  const auto is_tested = [&](const Expr* side) { return *side == null_test.arguments.front(); };
  return test && null_test.is_call("IS NULL") && std::ranges::any_of(test->sides, is_tested) ? test
                                                                                             : std::nullopt;
}

std::optional<std::array<Join::Extent, 2>> extents(const Expr& condition, std::size_t width) {
  std::array<std::optional<Across>, 2> limits;  // By the input that must be the lower.
  for (const Expr& each : conjuncts(condition)) {
    const std::optional<Inequality> test = inequality_unless_null(each);
    const std::optional<Across> limit =
        test && test->name != "=" ? across(*test->sides[0], *test->sides[1], width) : std::nullopt;
    const std::size_t lower = limit && test->name.starts_with('<') == limit->mirrored ? 1 : 0;
    if (limit && !limits[lower])
      limits[lower] = limit;
    else if (!cannot_fail(each) && equalities(each, width).empty())
      break;
  }
  if (!limits[0] && !limits[1]) return {};
  const auto end = [&](std::size_t lower, std::size_t side) {
    return limits[lower] ? limits[lower]->sides[side] : literal({}, {Type::Null});
  };
  return std::array{Join::Extent{end(0, 0), end(1, 0)}, Join::Extent{end(1, 1), end(0, 1)}};
}

std::optional<Join::Key> loose_equality(const Expr& condition, std::size_t width) {
  const Expr& first = condition.is_call("AND") ? condition.arguments.front() : condition;
  if (!first.is_call("IS NOT FALSE") || !first.arguments.front().is_call("=")) return {};
  const std::vector<Join::Key> keys = equalities(first.arguments.front(), width);
  if (keys.empty() || keys.front().sides[0].type.is_nested()) return {};
  return keys.front();
}

std::optional<Join::Windowed> same_window(const Node& node, const std::vector<Join::Key>& keys) {
  std::array<Columns, 2> equal;
  for (const auto& [sides, matches_null] : keys) {
    if (sides[0].kind != Expr::Column || sides[1].kind != Expr::Column) continue;
    if (node.inputs[0].columns[sides[0].column].bound != node.inputs[1].columns[sides[1].column].bound)
      continue;
    for (const std::size_t side : {0U, 1U}) equal[side].push_back(sides[side].column);
  }
  const std::optional<AttachedWindow> left = window_among(node.inputs[0], equal[0]);
  const std::optional<AttachedWindow> right = window_among(node.inputs[1], equal[1]);
  if (!left || !right || left->window != right->window) return std::nullopt;
  return Join::Windowed{{*left, *right}};
}

/// A time attribute plus a constant.
struct ShiftedTime {
  std::size_t column = 0;
  Millis shift = 0;
};

std::optional<ShiftedTime> shifted_time(const Expr& expr, const std::vector<Column>& columns) {
  if (expr.kind == Expr::Column)
    return columns[expr.column].time == Column::Plain ? std::nullopt
                                                      : std::optional(ShiftedTime{expr.column});
  if (!expr.type.is_timestamp() ||
      !(expr.is_call("+") || expr.is_call("-") || expr.is_call("TIMESTAMPADD") || expr.is_call("CAST")))
    return std::nullopt;
  Expr at_epoch = expr;  // Flink measures the shift there, so a month is 31 days.
  const auto operand =
      std::ranges::find_if(at_epoch.arguments, [](const Expr& each) { return each.type.is_timestamp(); });
  const auto time = operand == at_epoch.arguments.end() ? std::nullopt : shifted_time(*operand, columns);
  if (!time) return std::nullopt;
  *operand = literal(Value::timestamp(time->shift), operand->type);
  const Value shifted = constant_value(at_epoch).value_or(Value());
  return shifted.is_null() ? std::nullopt : std::optional(ShiftedTime{time->column, shifted.millis()});
}

/// The bounds on the difference of two time attributes, which then leave the condition. Flink needs one on
/// each side, and no other condition across the sides that reads a time attribute.
std::optional<Join::Interval> take_time_bounds(Join& join, const std::vector<Column>& columns,
                                               std::size_t width) {
  std::optional<std::array<std::size_t, 2>> pair;
  Range difference;
  std::size_t bounds = 0;
  std::vector<Expr> distinct;
  for (const Expr& each : conjuncts(join.condition)) place_in(distinct, each);
  std::vector<Expr> rest;
  for (const Expr& each : distinct) {
    const auto is_left = [&](std::size_t column) { return column < width; };
    const auto is_time = [&](std::size_t column) { return columns[column].time != Column::Plain; };
    if (!reads_any(each, is_time) || !reads_any(each, is_left) || !reads_any(each, std::not_fn(is_left))) {
      rest.push_back(each);
      continue;
    }
    const std::optional<Inequality> test = as_inequality(each);
    if (!test) return std::nullopt;
    std::optional<ShiftedTime> left = shifted_time(*test->sides[0], columns);
    std::optional<ShiftedTime> right = shifted_time(*test->sides[1], columns);
    if (!left || !right || (left->column < width) == (right->column < width)) return std::nullopt;
    const bool mirrored = right->column < width;
    if (mirrored) std::swap(left, right);
    const std::array<std::size_t, 2> times = {left->column, right->column - width};
    if (columns[left->column].time != columns[right->column].time || pair.value_or(times) != times)
      return std::nullopt;
    pair = times;
    difference.narrow(test->name, right->shift - left->shift, mirrored);
    bounds += test->name == "=" ? 2 : 1;
  }
  if (!pair || !difference.least || !difference.most || bounds > 2) return std::nullopt;
  const Column& time = columns[(*pair)[0]];
  if (time.type.kind != columns[width + (*pair)[1]].type.kind)
    throw InvalidSql("the two times of an interval join must both be TIMESTAMP, or both TIMESTAMP_LTZ",
                     join.condition.where);
  join.condition = conjunction(std::move(rest));
  return Join::Interval{*pair, *difference.least, *difference.most, time.time == Column::ProcessingTime};
}

/// The primary key of a versioned table, or the partition of a view that keeps each key's last row.
std::optional<Columns> version_key(const Node& node, const std::vector<Table>& tables) {
  if (const auto* scan = node.as<Scan>()) return tables[scan->table].key;
  if (const auto* rank = node.as<Rank>())
    return rank->last == 1 ? std::optional(rank->partition) : std::nullopt;
  if (const auto* first = node.as<KeepFirst>()) return first->partition;
  if (node.as<Filter>() != nullptr && node.updating)
    throw InvalidSql("a filter on a versioned table would hide versions; filter after the join", node.where);
  if (node.as<Filter>() != nullptr) return version_key(node.inputs.front(), tables);
  const auto* project = node.as<Project>();
  std::optional<Columns> key = project == nullptr ? std::nullopt : version_key(node.inputs.front(), tables);
  if (!key) return std::nullopt;
  for (std::size_t& column : *key) {
    const auto kept =
        std::ranges::find(project->values, column_ref(column, node.inputs.front().columns[column].type));
    if (kept == project->values.end()) return std::nullopt;
    column = static_cast<std::size_t>(kept - project->values.begin());
  }
  return key;
}

/// Makes a changing table give its history, and returns the column that marks deletions.
std::optional<std::size_t> expose_history(Node& node) {
  if (!node.updating) return std::nullopt;
  if (auto* scan = node.as<Scan>()) {
    *scan = {scan->table, 0, true};
  } else if (auto* project = node.as<Project>()) {
    const std::optional<std::size_t> deleted = expose_history(node.inputs.front());
    if (!deleted) return std::nullopt;
    project->values.push_back(column_ref(*deleted, {Type::Boolean}));
  } else {
    if (node.inputs.front().updating)
      throw NotModelled("a versioned view over rows that change is not modelled", node.where);
    return std::nullopt;
  }
  node.updating = false;
  node.columns.push_back({"is_deleted", {Type::Boolean}});
  return node.columns.size() - 1;
}

const Expr& uncast(const Expr& expr) { return expr.is_call("CAST") ? expr.arguments.front() : expr; }

bool is_stored_table(const Node& node) {
  return node.as<Project>() != nullptr ? is_stored_table(node.inputs.front()) : node.as<Scan>() != nullptr;
}

void plan_lookup(const Node& node, Join& join) {
  join.timing = Join::Lookup{};
  if (!is_stored_table(node.inputs[1]))
    throw InvalidSql("as of processing time, Flink looks rows up only in a table, not in a query",
                     node.where);
  const auto is_right = [&](std::size_t column) { return column >= node.inputs[0].columns.size(); };
  for (const Expr& each : conjuncts(join.condition))
    for (const std::size_t side : {0U, 1U}) {
      if (!each.is_call("=")) continue;
      const Expr& key = uncast(each.arguments[side]);
      if (key.kind == Expr::Column && is_right(key.column) && !reads_any(each.arguments[1 - side], is_right))
        return;
    }
  throw InvalidSql("a lookup join needs an equality on a column of the table that it looks in", node.where);
}

void plan_as_of(Node& node, Join& join, const std::vector<Table>& tables) {
  const Node& right = node.inputs[1];
  if (join.kind != Join::Inner && join.kind != Join::Left)
    throw InvalidSql("FOR SYSTEM_TIME AS OF goes with JOIN or LEFT JOIN only", node.where);
  node.updating = node.inputs[0].updating;
  if (std::holds_alternative<Join::Lookup>(join.timing)) return plan_lookup(node, join);
  auto& temporal = std::get<Join::Temporal>(join.timing);
  if (former_time(node.inputs[0], temporal.time[0]) != Column::EventTime &&
      require_time_attribute(node.inputs[0], temporal.time[0], "FOR SYSTEM_TIME AS OF", node.where) ==
          Column::ProcessingTime)
    return plan_lookup(node, join);
  const auto time = std::ranges::find(right.columns, Column::EventTime, &Column::time);
  temporal.version_key = version_key(right, tables).value_or(Columns());
  if (time == right.columns.end() || temporal.version_key.empty())
    throw InvalidSql("the right side of a temporal join needs a PRIMARY KEY and a WATERMARK", node.where);
  if (time->type.kind != node.inputs[0].columns[temporal.time[0]].type.kind)
    throw InvalidSql("the two event times of a temporal join must both be TIMESTAMP, or both TIMESTAMP_LTZ",
                     node.where);
  temporal.time[1] = static_cast<std::size_t>(time - right.columns.begin());
  for (const std::size_t column : temporal.version_key) {
    const auto is_equated = [&](const Join::Key& key) {
      const Expr& side = uncast(key.sides[1]);
      return side.kind == Expr::Column && side.column == column;
    };
    if (std::ranges::none_of(join.keys, is_equated))
      throw InvalidSql(
          fmt::format("a temporal join needs an equality on '{}', which is in the versioned table's key",
                      right.columns[column].name),
          node.where);
  }
  std::erase_if(join.keys, [&](const Join::Key& key) {
    return reads_any(key.sides[1], [&](std::size_t column) {
      return std::ranges::count(temporal.version_key, column) == 0;
    });
  });
  temporal.deleted = expose_history(node.inputs[1]);
}

}  // namespace

void plan_join(Node& node, const std::vector<Table>& tables) {
  Join& join = *node.as<Join>();
  const std::size_t width = node.inputs[0].columns.size();
  std::vector<Column> both = node.inputs[0].columns;
  std::ranges::copy(node.inputs[1].columns, std::back_inserter(both));
  if (!join.only_tests())
    std::copy(both.begin() + static_cast<std::ptrdiff_t>(width), both.end(),
              node.columns.begin() + static_cast<std::ptrdiff_t>(width));
  const auto on_side = [&](std::size_t side) {
    return side == 0 ? std::span(node.columns).first(width) : std::span(node.columns).subspan(width);
  };
  const auto drop_bounds = [&](std::size_t side) {
    for (Column& column : on_side(side)) column.bound = Column::None;
  };
  if (reads_context(join.condition))
    throw NotModelled("a join condition that reads the clock or the watermark is not modelled", node.where);
  join.keys = equalities(join.condition, width);

  if (!std::holds_alternative<Join::Regular>(join.timing)) {
    plan_as_of(node, join, tables);
    std::ranges::for_each(on_side(1), make_plain);
    drop_bounds(0);
  } else if (const std::optional<Join::Windowed> windowed = same_window(node, join.keys)) {
    if (windowed->windows[0].window.processing)
      throw InvalidSql("Flink has no window join on processing time", node.where);
    for (const Node& input : node.inputs) require_append_only(input, "a window join", node.where);
    join.timing = *windowed;
    for (const std::size_t side : {0U, 1U})
      if (join.pads(1 - side)) drop_bounds(side);
  } else if (const auto interval = join.only_tests() ? std::nullopt : take_time_bounds(join, both, width)) {
    for (const Node& input : node.inputs) require_append_only(input, "an interval join", node.where);
    join.timing = *interval;
    join.keys = equalities(join.condition, width);
    for (const std::size_t side : {0U, 1U}) drop_bounds(side);
  } else {
    for (Node& input : node.inputs) input = with_clock_read(std::move(input));
    std::ranges::for_each(node.columns, make_plain);
    if (join.keys.empty()) join.loose_key = loose_equality(join.condition, width);
    if (!join.loose_key) join.extents = extents(join.condition, width);
    join.only_one_limit = join.extents && conjuncts(join.condition).size() == join.keys.size() + 1;
    node.updating |= join.kind != Join::Inner && join.kind != Join::Semi;
    return;
  }
  if (reads_any(join.condition,
                [&](std::size_t column) { return both[column].time == Column::ProcessingTime; }))
    throw NotModelled("this use of processing time in a join condition is not modelled", node.where);
  if (node.inputs[1].columns.size() == both.size() - width) return;
  node.columns.push_back(node.inputs[1].columns.back());
  node = trimmed(std::move(node), both.size());
}

}  // namespace tidemark
