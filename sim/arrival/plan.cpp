// What arrival asks of a plan, and what it changes in one.
#include <algorithm>
#include <set>

#include "model/source.hpp"
#include "sim/arrival.hpp"

namespace tidemark {
namespace {

bool needs_clock(const Expr& expr) {
  if (!reads_context(expr) || expr.is_call("CURRENT_WATERMARK")) return false;
  return expr.arguments.empty() || std::ranges::any_of(expr.arguments, needs_clock);
}

bool timing_needs_clock(const Join& join) {
  if (const auto* regular = std::get_if<Join::Regular>(&join.timing))
    return regular->ttl[0] > 0 || regular->ttl[1] > 0;
  const auto* interval = std::get_if<Join::Interval>(&join.timing);
  return interval != nullptr && interval->processing;
}

/// Goes by the names of the operator's members, which mean the same in all of them.
template <class Kind>
bool keeps_time_by_clock(const Kind& op) {
  bool needs = false;
  if constexpr (requires { op.ttl; }) needs |= op.ttl > 0;
  if constexpr (requires { op.window.processing; }) needs |= op.window.processing;
  if constexpr (std::is_same_v<Kind, Over> || std::is_same_v<Kind, Sort>)
    needs |= op.time == Column::ProcessingTime;
  if constexpr (std::is_same_v<Kind, Join>) needs |= timing_needs_clock(op);
  return needs;
}

}  // namespace

bool uses_clock(const Plan& plan) {
  return std::ranges::any_of(nodes_of(plan.root), [](const Node* node) {
    Operator copy = node->op;
    return std::visit([](const auto& op) { return keeps_time_by_clock(op); }, copy) ||
           std::ranges::any_of(expressions_of(copy), [](const Expr* expr) { return needs_clock(*expr); });
  });
}

bool waits_for_watermark(const Node& node) {
  return std::visit(
      Overloaded{[](const WindowTable& table) {
                   return table.window.kind == Window::Session && !table.window.processing;
                 },
                 [](const WindowAggregate& aggregate) { return !aggregate.window.processing; },
                 [](const Rank& rank) { return rank.window && !rank.window->window.processing; },
                 [](const KeepFirst&) { return true; },
                 [](const Over& over) { return over.time == Column::EventTime; },
                 [](const Sort& sort) { return sort.time == Column::EventTime; },
                 [](const Join& join) {
                   if (const auto* windowed = std::get_if<Join::Windowed>(&join.timing))
                     return !windowed->windows[0].window.processing;
                   if (const auto* interval = std::get_if<Join::Interval>(&join.timing))
                     return !interval->processing;
                   return std::holds_alternative<Join::Temporal>(join.timing);
                 },
                 [](const auto&) { return false; }},
      node.op);
}

std::vector<std::size_t> streams_under(const Plan& plan, const Node& node) {
  std::set<std::size_t> tables;
  for (const Node* each : nodes_of(node))
    if (const auto* scan = each->as<Scan>(); scan != nullptr && !plan.tables[scan->table].looked_up)
      tables.insert(scan->table);
  return {tables.begin(), tables.end()};
}

WatermarkRule::WatermarkRule(const Plan& plan) : plan_(plan) {
  for (const Node* node : nodes_of(plan.root))
    if (const auto* scan = node->as<Scan>()) scans_.push_back(scan);
}

Millis WatermarkRule::after(const Step& step, const Context& before) const {
  Millis furthest = before.watermark;
  try {
    for (const Scan* scan : scans_)
      if (scan->table == step.table)
        furthest = std::max(furthest, watermark_after(plan_, *scan, step, before));
  } catch (const QueryFailure&) {
    if (event_time_of(plan_, step)) throw;
  }
  return furthest;
}

void use_watermark_steps(Plan& plan) {
  for (Table& table : plan.tables) table.watermark.reset();
}

void set_watermark_delay(Plan& plan, Millis delay) {
  for (Table& table : plan.tables)
    if (table.event_time)
      table.watermark = call(
          "-", {*table.event_time, literal(Value::integer(delay), {Type::IntervalMillis, 3})}, plan.settings);
}

}  // namespace tidemark
