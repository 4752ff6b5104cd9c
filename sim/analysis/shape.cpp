#include "sim/analysis/shape.hpp"

#include <algorithm>
#include <utility>

#include "model/decimal.hpp"
#include "model/lateness.hpp"
#include "model/rows.hpp"
#include "sim/simulator.hpp"

namespace tidemark {
namespace {

const AttachedWindow* attached_window(const Node& node, std::size_t side) {
  if (const auto* aggregate = node.as<WindowAggregate>())
    return aggregate->attached ? &*aggregate->attached : nullptr;
  if (const auto* rank = node.as<Rank>()) return rank->window ? &*rank->window : nullptr;
  const auto* join = node.as<Join>();
  const auto* windowed = join == nullptr ? nullptr : std::get_if<Join::Windowed>(&join->timing);
  return windowed == nullptr ? nullptr : &windowed->windows[side];
}

bool mentions_watermark(const Expr& expr) {
  return expr.is_call("CURRENT_WATERMARK") || std::ranges::any_of(expr.arguments, mentions_watermark);
}

std::string measure_in(const Expr& expr, const std::vector<std::string>& measures) {
  if (expr.kind == Expr::Column) return measures[expr.column];
  const auto reads_measure = [&](const Expr& argument) { return !measure_in(argument, measures).empty(); };
  if (expr.is_call("CAST")) return measure_in(expr.arguments.front(), measures);
  return std::ranges::any_of(expr.arguments, reads_measure) ? expr.function : "";
}

}  // namespace

const Window* held_window(const Node& node) {
  if (const auto* aggregate = node.as<WindowAggregate>()) return &aggregate->window;
  if (const auto* table = node.as<WindowTable>())
    return table->window.kind == Window::Session ? &table->window : nullptr;
  const AttachedWindow* attached = attached_window(node, 0);
  return attached == nullptr ? nullptr : &attached->window;
}

bool holds_fixed_windows(const Node& node) {
  const Window* window = held_window(node);
  return window != nullptr && (window->kind != Window::Session || attached_window(node, 0) != nullptr);
}

bool forms_sessions(const Node& node) { return held_window(node) != nullptr && !holds_fixed_windows(node); }

bool passes_at_once(const Node& node) {
  return node.inputs.empty() || node.as<Filter>() != nullptr || node.as<Project>() != nullptr ||
         node.as<Expand>() != nullptr || node.as<Unnest>() != nullptr || node.as<UnionAll>() != nullptr ||
         (node.as<WindowTable>() != nullptr && held_window(node) == nullptr);
}

bool takes_source_rows(const Node& node) {
  return std::ranges::all_of(
      node.inputs, [](const Node& input) { return passes_at_once(input) && takes_source_rows(input); });
}

bool reads_watermark(const Plan& plan) {
  return std::ranges::any_of(nodes_of(plan.root), [](const Node* node) {
    Operator copy = node->op;
    return std::ranges::any_of(expressions_of(copy),
                               [](const Expr* expr) { return mentions_watermark(*expr); });
  });
}

bool ignores_watermarks(const Plan& plan) {
  return plan.settings.profile.late_rows != Profile::LateRows::AtSource && !reads_watermark(plan) &&
         std::ranges::none_of(nodes_of(plan.root),
                              [](const Node* node) { return waits_for_watermark(*node); });
}

std::vector<Span> windows_at(const Node& node, std::size_t side, const Row& row, const Context& now,
                             const Settings& settings) {
  if (const AttachedWindow* attached = attached_window(node, side)) return {attached->of(row)};
  const Window* window = held_window(node);
  if (window == nullptr) return {};
  const auto* table = node.as<WindowTable>();
  const std::size_t time = table != nullptr ? table->time : *node.as<WindowAggregate>()->time;
  return windows_of(*window, wall_time_of(row, time, *window, now, settings));
}

Millis late_from(const Node& node, std::size_t side, const Row& row, const Settings& settings) {
  if (const Window* window = held_window(node)) {
    const std::vector<Span> spans = windows_at(node, side, row, {}, settings);
    return spans.empty() ? end_of_time : closing_time(*window, spans.front().end, settings);
  }
  const auto time = [&](std::size_t column) { return time_of(row, column, false, {}); };
  if (const auto* first = node.as<KeepFirst>()) return time(first->time) + 1;
  if (const auto* over = node.as<Over>()) return time(over->order.front().column);
  if (const auto* sort = node.as<Sort>()) return time(sort->order.front().column);
  const auto* interval = std::get_if<Join::Interval>(&node.as<Join>()->timing);
  return interval != nullptr ? time(interval->time[side]) + 1 : end_of_time;
}

Row group_of_input(const Node& node, const Row& row, const Context& now) {
  return std::visit(
      [&](const auto& op) -> Row {
        if constexpr (requires { op.partition; })
          return pick(row, op.partition);
        else if constexpr (requires { evaluate(op.keys, row, now); })
          return evaluate(op.keys, row, now);
        else
          return {};
      },
      node.op);
}

Row group_of_output(const Node& node, const Row& row) {
  if (const auto* table = node.as<WindowTable>()) return pick(row, table->partition);
  const auto* plain = node.as<Aggregate>();
  const std::size_t keys = plain != nullptr ? plain->keys.size() : node.as<WindowAggregate>()->keys.size();
  return {row.begin(), row.begin() + static_cast<std::ptrdiff_t>(keys)};
}

Span window_of_output(const Row& row) { return {row[row.size() - 3].millis(), row[row.size() - 2].millis()}; }

std::vector<std::string> measures_of(const Node& node) {
  std::vector<std::string> below;
  for (const Node& input : node.inputs) std::ranges::copy(measures_of(input), std::back_inserter(below));
  std::vector<std::string> measures;
  const auto add_calls = [&](std::size_t first, const std::vector<AggregateCall>& calls) {
    measures.resize(first);
    for (const AggregateCall& call : calls) measures.push_back(call.function);
  };
  const auto add_values = [&](const std::vector<Expr>& values) {
    for (const Expr& value : values) measures.push_back(measure_in(value, below));
  };
  std::visit(
      Overloaded{[&](const Project& project) { add_values(project.values); },
                 [&](const Expand& expand) { add_values(expand.rows.front()); },
                 [&](const Aggregate& aggregate) { add_calls(aggregate.keys.size(), aggregate.calls); },
                 [&](const WindowAggregate& aggregate) { add_calls(aggregate.keys.size(), aggregate.calls); },
                 [&](const Over& over) {
                   measures = below;
                   add_calls(below.size(), over.calls);
                 },
                 [&](const Rank&) { (measures = below).emplace_back("ROW_NUMBER"); },
                 [&](const auto&) { measures = below; }},
      node.op);
  measures.resize(node.columns.size());
  return measures;
}

LateCounter::LateCounter(const Plan& plan) {
  for (const Node* node : nodes_of(plan.root)) direct_.push_back(takes_source_rows(*node));
}

void LateCounter::add(const LateRow& row, std::size_t step) {
  const bool direct = direct_[row.node.id];
  if (!direct || std::exchange(last_late_, step) != step) ++late;
  if (row.dropped && (!direct || std::exchange(last_dropped_, step) != step)) ++dropped;
}

Row row_identity(Row row, const std::vector<std::string>& measures) {
  for (std::size_t i = 0; i < row.size(); ++i)
    if (!measures[i].empty()) row[i] = {};
  return row;
}

std::vector<RowPair> differing_rows(Bag expected, Bag found, const std::vector<std::string>& measures) {
  const auto order = [&](const Row& a, const Row& b) {
    for (std::size_t i = 0; i < a.size(); ++i)
      if (measures[i].empty() && a[i] != b[i]) return a[i] <=> b[i];
    return std::weak_ordering::equivalent;
  };
  for (Bag* rows : {&expected, &found})
    std::ranges::sort(*rows, [&](const Row& a, const Row& b) {
      const std::weak_ordering by_identity = order(a, b);
      return by_identity != 0 ? by_identity < 0 : a < b;
    });
  std::vector<RowPair> pairs;
  for (auto left = expected.begin(), right = found.begin(); left != expected.end() || right != found.end();) {
    const Row& first =
        right == found.end() || (left != expected.end() && order(*left, *right) < 0) ? *left : *right;
    const auto is_other = [&](const Row& row) { return order(row, first) != 0; };
    const auto left_end = std::find_if(left, expected.end(), is_other);
    const auto right_end = std::find_if(right, found.end(), is_other);
    if (left_end - left == 1 && right_end - right == 1) {
      if (!nearly_equal(*left, *right)) pairs.push_back({std::move(*left), std::move(*right)});
    } else {
      const Bag missing = bag_difference({left, left_end}, {right, right_end});
      const Bag extra = bag_difference({right, right_end}, {left, left_end});
      for (std::size_t i = 0; i < std::max(missing.size(), extra.size()); ++i)
        pairs.push_back({i < missing.size() ? std::optional(missing[i]) : std::nullopt,
                         i < extra.size() ? std::optional(extra[i]) : std::nullopt, true});
    }
    left = left_end;
    right = right_end;
  }
  return pairs;
}

std::optional<double> numeric_value(const Value& value) {
  switch (value.kind()) {
    case Value::Kind::Integer: return static_cast<double>(value.integer());
    case Value::Kind::Real: return value.real();
    case Value::Kind::Decimal: return to_double(value.decimal());
    default: return {};
  }
}

Bag complete_table(const Plan& plan, Feed& steps) {
  TableKeeper keeper(plan);
  Plan patient = plan;
  use_watermark_steps(patient);
  Simulator simulator(patient, keeper);
  while (const Record* record = steps.next())
    if (record->step.kind == Step::Change || record->step.kind == Step::Clock) simulator.play(record->step);
  simulator.play({.kind = Step::End});
  return keeper.take();
}

}  // namespace tidemark
