#include "properties/situations.hpp"

#include <algorithm>

#include "properties/timeline.hpp"
#include "sim/simulator.hpp"

namespace tidemark {
namespace {

using enum Situation;

constexpr std::array<const char*, situation_count> situation_names = {
    "row on a window's edge",
    "row 1 ms before an edge",
    "rows exactly a gap or bound apart",
    "equal times",
    "row at or behind the watermark",
    "time before 1970",
    "daylight-saving change",
    "NULL",
    "row 1 ms after an edge",
    "rows 1 ms more than a gap or bound apart",
    "rows out of order",
    "row exactly at the watermark",
    "watermark just closes a window",
    "watermark 1 ms short of closing",
    "late row dropped",
    "row late for some windows only",
    "window closed before the end",
    "late row meets cleaned state",
    "repeated row",
    "update",
    "delete",
    "table emptied",
    "insert after a delete",
    "inputs interleaved",
    "result has rows",
    "result retracted",
    "query fails on its data"};

class Watcher : public Observer {
 public:
  void changed(Op op, const Row& /*row*/) override { seen.add(adds(op) ? ResultAdded : ResultRetracted); }
  void late(const LateRow& row) override { seen.add(row.dropped ? Dropped : PartlyLate); }
  void closed(const Node& /*node*/, Span /*window*/) override { seen.add(ClosedBeforeEnd, !ending); }
  void unspecified(const Node& /*node*/, std::string_view /*what*/) override { seen.add(CleanedState); }

  Situations seen;
  bool ending = false;
};

Situations seen_in_replay(const Plan& plan, std::span<const Step> steps) {
  Watcher watcher;
  try {
    Simulator simulator(plan, watcher);
    for (const Step& step : steps) {
      watcher.ending = step.kind == Step::End;
      simulator.play(step);
    }
  } catch (const NotModelled&) {
    watcher.seen.modelled = false;
  } catch (const QueryFailure&) {
    watcher.seen.add(QueryFails);
  }
  return watcher.seen;
}

void add_times(Situations& seen, const Plan& plan, std::span<const Step> steps) {
  const Edges edges = edges_of(plan);
  const std::vector<Moment> moments = moments_of(plan, steps);
  seen.add(DaylightSaving, !in_fixed_offset(plan, moments));
  std::vector<Millis> times;
  for (std::size_t i = 0; i < moments.size(); ++i) {
    const auto& [time, before, watermark] = moments[i];
    for (const Window& grid : edges.grids) {
      const auto past_edge = [&](Millis instant) {
        return instant - nearest_edge(grid, instant, plan.settings);
      };
      if (watermark != no_watermark && watermark != end_of_time) {
        seen.add(WatermarkAtClose, past_edge(watermark) == -1);
        seen.add(WatermarkShortOfClose, past_edge(watermark) == -2);
      }
      if (const Millis past = time ? past_edge(*time) : 2; std::abs(past) <= 1)
        seen.add(past == 0 ? OnEdge : past < 0 ? JustBeforeEdge : JustAfterEdge);
    }
    // A retraction repeats the time of its row, so only a window that has closed since makes it late.
    seen.add(BehindWatermark, time && *time <= before.watermark &&
                                  (adds(steps[i].op) || seen.has(Dropped) || seen.has(PartlyLate)));
    if (!time || !adds(steps[i].op)) continue;
    seen.add(Before1970, *time <= 0);

    seen.add(AtWatermark, *time == before.watermark);
    for (const Millis earlier : times) {
      seen.add(EqualTimes, earlier == *time);
      seen.add(OutOfOrder, earlier > *time);
      for (const Millis reach : edges.reaches) {
        seen.add(AtReach, std::abs(*time - earlier) == std::abs(reach));
        seen.add(JustBeyondReach, std::abs(*time - earlier) == std::abs(reach) + 1);
      }
    }
    times.push_back(*time);
  }
}

void add_histories(Situations& seen, const Plan& plan, std::span<const Step> steps) {
  std::vector<const Step*> rows;
  std::vector<std::size_t> sizes(plan.tables.size());
  std::size_t switches = 0;
  for (const Step& step : steps) {
    if (step.kind != Step::Change) continue;
    seen.add(Null, std::ranges::any_of(step.row, &Value::is_null));
    seen.add(RepeatedRow, std::ranges::any_of(rows, [&](const Step* earlier) { return *earlier == step; }));
    seen.add(Update, step.op == Op::UpdateAfter);
    seen.add(Reinserted, step.op == Op::Insert && seen.has(Delete));
    seen.add(Delete, step.op == Op::Delete);
    if (step.op == Op::Insert) ++sizes[step.table];
    if (step.op == Op::Delete) seen.add(Emptied, --sizes[step.table] == 0);
    if (!rows.empty() && rows.back()->table != step.table) seen.add(Interleaved, ++switches > 1);
    rows.push_back(&step);
  }
}

}  // namespace

Situations Situations::telling() const {
  Situations some = *this;
  some &= (1U << static_cast<std::size_t>(JustAfterEdge)) - 1;
  return some;
}

std::vector<std::string> Situations::names() const {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < situation_count; ++i)
    if (test(i)) names.emplace_back(situation_names.at(i));
  return names;
}

std::vector<std::string> all_situations() { return {situation_names.begin(), situation_names.end()}; }

Situations situations_of(const Plan& plan, std::span<const Step> steps) {
  Situations seen = seen_in_replay(plan, steps);
  add_times(seen, plan, steps);
  add_histories(seen, plan, steps);
  return seen;
}

}  // namespace tidemark
