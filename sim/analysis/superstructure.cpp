#include "sim/analysis/superstructure.hpp"

#include <utility>

#include "sim/analysis/shape.hpp"

namespace tidemark {

const Node* aggregate_under(const Node& root) {
  if (reads_context(root)) return nullptr;
  if (const auto* aggregate = root.as<WindowAggregate>())
    return aggregate->time && holds_fixed_windows(root) ? &root : nullptr;
  const auto* rank = root.as<Rank>();
  const bool ranks = rank != nullptr && rank->window && rank->window->window.kind == Window::Tumble;
  const bool passes = ranks || root.as<Filter>() != nullptr || root.as<Project>() != nullptr;
  return passes ? aggregate_under(root.inputs.front()) : nullptr;
}

Superstructure::Superstructure(const Plan& plan) : runtime_{plan, *this} {
  for (const Node* node = &plan.root; node->as<WindowAggregate>() == nullptr; node = node->inputs.data()) {
    StagePointer stage = make_stage(*node, runtime_);
    if (!stages_.empty()) stage->connect(*stages_.front(), 0);
    stages_.insert(stages_.begin(), std::move(stage));
    ranks_ = ranks_ || node->as<Rank>() != nullptr;
  }
}

void Superstructure::add(const Row& row) {
  if (stages_.empty())
    results_.push_back(row);
  else
    stages_.front()->receive(0, Op::Insert, row);
}

Bag Superstructure::results() {
  for (const StagePointer& stage : stages_) {
    stage->end_step(end_of_time);
    stage->start_at(no_watermark);
  }
  return std::exchange(results_, {});
}

}  // namespace tidemark
