#include "sim/stages/stage.hpp"

namespace tidemark {
namespace {

/// Functions that take text apart or build it, such as JSON_VALUE, can cost more than a hint saves.
bool is_cheap(const Expr* expr) {
  const bool compares = expr->is_call("=") || expr->is_call("<>") || expr->is_call("IN");
  return std::ranges::all_of(expr->arguments, [&](const Expr& argument) {
    return (compares || !argument.type.is_text()) && is_cheap(&argument);
  });
}

bool is_cheap(Operator op) {
  return std::ranges::all_of(expressions_of(op), [](const Expr* expr) { return is_cheap(expr); });
}

}  // namespace

Stage::Stage(const Node& node, Runtime& runtime)
    : node_(node),
      runtime_(runtime),
      expiry_{Expiry(node, 0), Expiry(node, 1)},
      remembers_times_(!node.inputs.empty() && input_updates() && reads_context(node)),
      is_plain_(node.inputs.empty() || (!remembers_times_ && !expiry_[0].is_on() && !expiry_[1].is_on())),
      is_cheap_(is_cheap(node.op)) {}

void Stage::receive_with_care(std::size_t side, Op op, const Row& row) {
  if (remembers_times_ && adds(op)) times_met_.push(row, now_);
  const Context met = remembers_times_ && !adds(op) ? times_met_.pop(row).value() : now_;
  watch_expiry(expiry_, side, row, now_);
  change(side, op, row, met);
}

StagePointer make_stage(const Node& node, Runtime& runtime) {
  return std::visit([&](const auto& op) { return make_stage(op, node, runtime); }, node.op);
}

void Stage::move_clock(Millis clock) {
  now_.clock = clock;
  for (const std::size_t side : {0U, 1U})
    for (const Row& key : expiry_[side].expire(clock)) forget(side, key);
}

}  // namespace tidemark
