#include "model/evaluator/world.hpp"

#include "model/lateness.hpp"
#include "model/source.hpp"

namespace tidemark {
namespace {

/// The rows of `a`, in their order, that are left when each row of `b` cancels the first equal one.
Bag without(const Bag& a, const Bag& b) {
  std::vector<const Row*> cancelling;
  for (const Row& row : b) cancelling.push_back(&row);
  Bag left;
  for (const Row& row : a) {
    const auto equal = std::ranges::find_if(cancelling, [&](const Row* other) { return *other == row; });
    if (equal == cancelling.end())
      left.push_back(row);
    else
      cancelling.erase(equal);
  }
  return left;
}

}  // namespace

World::World(const Plan& plan) : plan_(&plan), nodes_(nodes_of(plan.root)), states_(nodes_.size()) {
  const std::vector<Millis> watermarks = first_watermarks(plan);
  for (const Node* node : nodes_) {
    states_[node->id].now.watermark = watermarks[node->id];
    states_[node->id].expiry = {Expiry(*node, 0), Expiry(*node, 1)};
  }
}

Input World::play(const Step& step, std::size_t number, Choices& choices) {
  check_step(*plan_, step, number);
  std::vector<Input> outputs(nodes_.size());
  for (const Node* node : nodes_) {
    NodeState& state = states_[node->id];
    const Context met{state.now.watermark, clock_after(step, state.now.clock)};
    const auto* scan = node->as<Scan>();
    const Millis watermark =
        scan != nullptr ? watermark_after(*plan_, *scan, step, met)
                        : input_watermark(*node, [&](const Node& input) {
                            return output_watermark(input, states_[input.id].now.watermark, plan_->settings);
                          });
    Turn turn{*plan_, step, number, *node, {}, state, choices, state.now, met, {watermark, met.clock}};
    for (const Node& input : node->inputs) {
      for (const Bag* changes : {&outputs[input.id].removed, &outputs[input.id].added})
        for (const Row& row : *changes) watch_expiry(state.expiry, turn.inputs.empty() ? 0 : 1, row, met);
      turn.inputs.push_back(&outputs[input.id]);
    }

    Bag table = std::visit([&](const auto& op) { return denote(op, turn); }, node->op);
    outputs[node->id] = {&state.table, without(state.table, table), without(table, state.table)};
    state.table = std::move(table);
    state.now = turn.after;
  }
  return outputs.back();
}

Bag World::table() const {
  Bag rows;
  for (const Row& row : states_.back().table) rows.push_back(as_shown(row, plan_->root.columns));
  return rows;
}

void World::normalise() {
  for (const Node* node : nodes_) {
    NodeState& state = states_[node->id];
    std::ranges::sort(state.table);
    std::ranges::sort(state.settled);
    for (std::size_t side = 0; side < std::min<std::size_t>(node->inputs.size(), 2); ++side) {
      const auto* join = node->as<Join>();
      const bool holds_versions =
          side == 1 && join != nullptr && std::holds_alternative<Join::Temporal>(join->timing);
      if (!node->inputs[side].updating || reads_context(*node) || holds_versions) continue;
      for (Arrival& each : state.admitted[side]) each.met = {};
      std::ranges::stable_sort(state.admitted[side], {}, &Arrival::row);
    }
  }
}

}  // namespace tidemark
