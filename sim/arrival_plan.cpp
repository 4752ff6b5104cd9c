// What arrival asks of a plan, and what it changes in one.
#include <algorithm>

#include "sim/arrival.hpp"

namespace tidemark {
namespace {

bool needs_clock(const Expr& expr);
bool needs_clock(const AggregateCall& call);

template <class Part>
bool needs_clock(const std::vector<Part>& parts) {
  return std::ranges::any_of(parts, [](const Part& part) { return needs_clock(part); });
}

bool needs_clock(const Expr& expr) {
  if (!reads_context(expr) || expr.is_call("CURRENT_WATERMARK")) return false;
  return expr.arguments.empty() || needs_clock(expr.arguments);
}

bool needs_clock(const AggregateCall& call) {
  return needs_clock(call.arguments) || (call.filter && needs_clock(*call.filter));
}

bool needs_clock(const Window& window) { return window.processing; }
bool needs_clock(const std::optional<AttachedWindow>& attached) {
  return attached && attached->window.processing;
}

bool timing_needs_clock(const Join& join) {
  if (const auto* regular = std::get_if<Join::Regular>(&join.timing))
    return regular->ttl[0] > 0 || regular->ttl[1] > 0;
  const auto* interval = std::get_if<Join::Interval>(&join.timing);
  return interval != nullptr && interval->processing;
}

/// Goes by the names of the operator's members, which mean the same in all of them.
template <class Kind>
bool operator_needs_clock(const Kind& op) {
  bool needs = false;
  if constexpr (requires { op.ttl; }) needs |= op.ttl > 0;
  if constexpr (requires { op.window; }) needs |= needs_clock(op.window);
  if constexpr (requires { op.rows; }) needs |= needs_clock(op.rows);
  if constexpr (requires { op.values; }) needs |= needs_clock(op.values);
  if constexpr (requires { op.calls; }) needs |= needs_clock(op.calls);
  if constexpr (requires { op.condition; }) needs |= needs_clock(op.condition);
  if constexpr (requires { op.collection; }) needs |= needs_clock(op.collection);
  if constexpr (std::is_same_v<Kind, Over> || std::is_same_v<Kind, Sort>)
    needs |= op.time == Column::ProcessingTime;
  if constexpr (std::is_same_v<Kind, Join>) {
    needs |= timing_needs_clock(op);
  } else if constexpr (requires { op.keys; }) {
    needs |= needs_clock(op.keys);
  }
  return needs;
}

}  // namespace

bool uses_clock(const Plan& plan) {
  return std::ranges::any_of(nodes_of(plan.root), [](const Node* node) {
    return std::visit([](const auto& op) { return operator_needs_clock(op); }, node->op);
  });
}

void set_watermark_delay(Plan& plan, Millis delay) {
  for (Table& table : plan.tables)
    if (table.event_time)
      table.watermark = call(
          "-", {*table.event_time, literal(Value::integer(delay), {Type::IntervalMillis, 3})}, plan.settings);
}

}  // namespace tidemark
