// What arrival asks of a plan, and what it changes in one.
#include <algorithm>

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

void set_watermark_delay(Plan& plan, Millis delay) {
  for (Table& table : plan.tables)
    if (table.event_time)
      table.watermark = call(
          "-", {*table.event_time, literal(Value::integer(delay), {Type::IntervalMillis, 3})}, plan.settings);
}

}  // namespace tidemark
