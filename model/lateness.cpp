#include "model/lateness.hpp"

#include "model/source.hpp"

namespace tidemark {
namespace {

std::optional<std::size_t> time_read(const Node& node, std::size_t side) {
  if (const auto* table = node.as<WindowTable>()) return table->time;
  if (const auto* aggregate = node.as<WindowAggregate>()) return aggregate->time;
  if (const auto* first = node.as<KeepFirst>()) return first->time;
  if (const auto* over = node.as<Over>()) return over->order.front().column;
  if (const auto* sort = node.as<Sort>()) return sort->order.front().column;
  if (const auto* join = node.as<Join>()) {
    if (const auto* interval = std::get_if<Join::Interval>(&join->timing)) return interval->time.at(side);
    if (const auto* temporal = std::get_if<Join::Temporal>(&join->timing)) return temporal->time.at(side);
  }
  return {};
}

}  // namespace

std::optional<std::size_t> event_time_read(const Node& node, std::size_t side) {
  const std::optional<std::size_t> time = time_read(node, side);
  return time && node.inputs[side].columns[*time].time == Column::EventTime ? time : std::nullopt;
}

std::vector<Millis> first_watermarks(const Plan& plan) {
  std::vector<Millis> watermarks;
  const auto passed_on = [&](const Node& input) {
    return output_watermark(input, watermarks[input.id], plan.settings);
  };
  for (const Node* node : nodes_of(plan.root)) {
    if (const auto* scan = node->as<Scan>())
      watermarks.push_back(first_watermark(plan, scan->table));
    else
      watermarks.push_back(node->inputs.empty() ? no_watermark : input_watermark(*node, passed_on));
  }
  return watermarks;
}

}  // namespace tidemark
