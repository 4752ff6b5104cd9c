#include "sim/stages/stage.hpp"

namespace tidemark {

Stage::Stage(const Node& node, Runtime& runtime)
    : node_(node),
      runtime_(runtime),
      expiry_{Expiry(node, 0), Expiry(node, 1)},
      remembers_times_(!node.inputs.empty() && input_updates() && reads_context(node)),
      is_plain_(node.inputs.empty() || (!remembers_times_ && !expiry_[0].is_on() && !expiry_[1].is_on())) {}

void Stage::receive_with_care(std::size_t side, Op op, const Row& row) {
  if (remembers_times_ && adds(op)) times_met_[row].push_back(now_);
  const Context met = remembers_times_ && !adds(op) ? take_oldest(times_met_, row) : now_;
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
