// Rules that students believe and Flink does not follow. Each is played as Flink's own rules on a changed
// stream, so no operator is written twice.
#include <algorithm>
#include <set>

#include "properties/lessons/conditions.hpp"
#include "properties/lessons/outcome.hpp"
#include "properties/timeline.hpp"
#include "sim/simulator.hpp"

namespace tidemark::lessons {
namespace {

using Stream = std::vector<Step>;

/// A row on a window's edge also comes 1 ms sooner, or only then. The result shows its true time.
Answer with_closed_ends(const Plan& plan, const Stream& steps, bool in_both) {
  const Edges edges = edges_of(plan);
  std::set<Millis> moved;
  Stream changed;
  for (const Step& step : steps) {
    Step sooner = step;
    for (Value& value : sooner.row) {
      if (value.kind() != Value::Kind::Timestamp) continue;
      const Millis time = value.millis();
      if (std::ranges::any_of(edges.grids, [&](const Window& grid) {
            return nearest_edge(grid, time, plan.settings) == time;
          }))
        value = Value::timestamp(*moved.insert(time - 1).first);
    }
    changed.push_back(sooner);
    if (in_both && sooner != step) changed.push_back(step);
  }
  Answer answer = simulate(plan, changed);
  for (Change& change : answer.changelog)
    for (std::size_t i = 0; i < change.row.size(); ++i)
      if (Value& value = change.row[i]; value.kind() == Value::Kind::Timestamp &&
                                        answer.columns[i].name != "window_time" &&
                                        moved.contains(value.millis()))
        value = Value::timestamp(value.millis() + 1);
  return answer;
}

/// The plan in which only steps move the watermarks.
Plan without_watermarks(Plan plan) {
  for (Table& table : plan.tables) table.watermark.reset();
  return plan;
}

Answer with_nothing_late(const Plan& plan, const Stream& steps) {
  const std::vector<Moment> moments = moments_of(plan, steps);
  Stream changed = steps;
  if (!steps.empty() && steps.back().kind != Step::End)
    for (std::size_t i = 0; i < moments.size(); ++i)
      if (moments[i].time)
        changed.push_back({.kind = Step::Watermark, .table = steps[i].table, .time = moments[i].watermark});
  return simulate(without_watermarks(plan), changed);
}

Answer dropping_rows_behind(const Plan& plan, const Stream& steps) {
  const std::vector<Moment> moments = moments_of(plan, steps);
  Stream kept;
  for (std::size_t i = 0; i < moments.size(); ++i)
    if (!is_behind(moments[i])) kept.push_back(steps[i]);
  return simulate(plan, kept);
}

Answer following_fastest_input(const Plan& plan, const Stream& steps) {
  const std::vector<Moment> moments = moments_of(plan, steps);
  Stream changed;
  for (std::size_t i = 0; i < moments.size(); ++i) {
    changed.push_back(steps[i]);
    for (std::size_t table = 0; table < plan.tables.size(); ++table)
      if (moments[i].time && plan.tables[table].scanned && plan.tables[table].event_time)
        changed.push_back({.kind = Step::Watermark, .table = table, .time = moments[i].watermark});
  }
  return simulate(without_watermarks(plan), changed);
}

Answer with_input_ended(const Plan& plan, const Stream& steps) {
  Stream ended = steps;
  if (steps.empty() || steps.back().kind != Step::End) ended.push_back({.kind = Step::End});
  return simulate(plan, ended);
}

Answer without_retractions(const Plan& plan, const Stream& steps) {
  Answer answer = simulate(plan, steps);
  std::erase_if(answer.changelog, [](const Change& change) { return !adds(change.op); });
  return answer;
}

}  // namespace

const std::vector<WrongRule>& wrong_rules() {
  static const std::vector<WrongRule> rules = {
      {"closed-end",
       "The upper boundary is treated as closed. A window holds its start but not its end, so a row exactly "
       "on a boundary belongs to the window that starts there.",
       [](const Plan& plan, const Stream& steps) { return with_closed_ends(plan, steps, false); }},
      {"both-ends",
       "A row exactly on a boundary is counted in two windows, as if the upper boundary were closed too. It "
       "belongs only to the window that starts there.",
       [](const Plan& plan, const Stream& steps) { return with_closed_ends(plan, steps, true); }},
      {"nothing-is-late",
       "A late row is counted. Once the watermark has closed a window, Flink drops the rows that still come "
       "for it.",
       with_nothing_late},
      {"behind-is-dropped",
       "Every row behind the watermark is left out. Such a row is late only for windows that have closed, "
       "and still counts in those that are open.",
       dropping_rows_behind},
      {"fastest-input",
       "Time follows the input that is furthest ahead. An operator goes by the lowest watermark of its "
       "inputs, so the slowest one decides.",
       following_fastest_input},
      {"input-ends",
       "The answer has results that are still waiting. The input has not ended, so only what the watermark "
       "has reached is printed.",
       with_input_ended},
      {"no-retractions",
       "The retractions are missing. Before Flink prints a row's new value, it takes the old one back.",
       without_retractions},
  };
  return rules;
}

}  // namespace tidemark::lessons
