#include "properties/timeline.hpp"

#include <algorithm>

#include "model/source.hpp"
#include "properties/features.hpp"

namespace tidemark {

Timeline::Timeline(const Plan& plan) : plan_(plan) {
  for (std::size_t table = 0; table < plan.tables.size(); ++table)
    watermarks_.push_back(first_watermark(plan, table));
}

Moment Timeline::play(const Step& step) {
  if (step.kind == Step::End) std::ranges::fill(watermarks_, end_of_time);
  clock_ = clock_after(step, clock_);
  if (step.kind == Step::End || step.kind == Step::Clock)
    return {.watermark = step.kind == Step::End ? end_of_time : no_watermark};
  Moment moment{.before = {watermarks_[step.table], clock_}};
  moment.watermark = watermarks_[step.table] = watermark_after(plan_, step.table, step, moment.before);
  if (const auto& time = plan_.tables[step.table].event_time; time && step.kind == Step::Change)
    if (const Value value = evaluate(*time, step.row, moment.before); !value.is_null())
      moment.time = value.millis();
  return moment;
}

std::vector<Moment> moments_of(const Plan& plan, std::span<const Step> steps) {
  std::vector<Moment> moments;
  Timeline timeline(plan);
  try {
    for (const Step& step : steps) moments.push_back(timeline.play(step));
  } catch (const QueryFailure&) {
    return moments;
  }
  return moments;
}

std::vector<Millis> Edges::lengths() const {
  std::vector<Millis> all;
  for (const Millis reach : reaches) all.push_back(std::abs(reach));
  for (const Window& grid : grids) all.insert(all.end(), {grid.size, grid.slide});
  std::erase_if(all, [](Millis length) { return length <= 1; });
  if (all.empty()) all.push_back(one_second);
  return all;
}

Edges edges_of(const Plan& plan) {
  Edges edges;
  for (const Node* node : nodes_of(plan.root)) {
    std::ranges::copy(ttls_in(*node), std::back_inserter(edges.reaches));
    if (const Window* window = window_in(*node))
      window->kind == Window::Session ? edges.reaches.push_back(window->size)
                                      : edges.grids.push_back(*window);
    if (const auto* over = node->as<Over>(); over != nullptr && over->preceding && !over->by_rows)
      edges.reaches.push_back(*over->preceding);
    if (const auto* join = node->as<Join>())
      if (const auto* interval = std::get_if<Join::Interval>(&join->timing))
        edges.reaches.insert(edges.reaches.end(), {interval->lower, interval->upper});
  }
  return edges;
}

Millis nearest_edge(const Window& grid, Millis time, const Settings& settings) {
  const Millis period = std::gcd(grid.size, grid.slide);
  const Millis beyond = wall_time(grid, time, settings) + period / 2;
  const Millis edge = beyond - floor_mod(beyond - grid.offset, period);
  return grid.zoned ? settings.zone.instant(edge) : edge;
}

bool in_fixed_offset(const Plan& plan, std::span<const Moment> moments) {
  const std::vector<Millis> lengths = edges_of(plan).lengths();
  const Millis margin = std::ranges::fold_left(lengths, 2 * one_hour, std::plus());
  return std::ranges::all_of(moments, [&](const Moment& moment) {
    return !moment.time || plan.settings.zone.has_fixed_offset(*moment.time - margin, *moment.time + margin);
  });
}

}  // namespace tidemark
