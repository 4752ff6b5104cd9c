#include "properties/lessons/conditions.hpp"

#include <algorithm>

#include "properties/lessons/outcome.hpp"
#include "properties/situations.hpp"
#include "sim/simulator.hpp"

namespace tidemark::lessons {
namespace {

template <Situation Wanted>
bool meets(const Script& script, const std::vector<Step>& steps) {
  return situations_of(*script.plan, steps).has(Wanted);
}

/// What happens to the windows, up to the end of input.
class WindowWatch : public Observer {
 public:
  WindowWatch(const Script& script, const std::vector<Step>& steps) {
    const Plan& plan = *script.plan;
    const std::vector<Moment> moments = moments_of(plan, steps);
    Simulator simulator(plan, *this);
    std::vector<Span> open;
    Millis fastest = no_watermark;
    for (std::size_t i = 0; i < moments.size() && steps[i].kind != Step::End; ++i) {
      was_late_ = false;
      simulator.play(steps[i]);
      const std::size_t open_before = open.size();
      open.clear();
      for (const OperatorState& state : simulator.state()) open.append_range(state.open_windows);
      fastest = std::max(fastest, moments[i].watermark);
      // A row behind the watermark closes nothing, so if it leaves fewer windows open, two have merged.
      behind_but_counted |= is_behind(moments[i]) && !was_late_;
      bridged |= is_behind(moments[i]) && open.size() < open_before;
    }
    left_open = !open.empty();
    held_back = std::ranges::any_of(open, [&](Span window) { return window.end <= fastest; });
  }

  void late(const LateRow& /*row*/) override { was_late_ = true; }

  bool behind_but_counted = false;
  bool bridged = false;
  bool left_open = false;
  bool held_back = false;

 private:
  bool was_late_ = false;
};

template <bool WindowWatch::* Fact>
bool watched(const Script& script, const std::vector<Step>& steps) {
  return WindowWatch(script, steps).*Fact;
}

bool has_null_result(const Script& script, const std::vector<Step>& steps) {
  return std::ranges::any_of(last_table(simulate(*script.plan, steps)),
                             [](const Row& row) { return std::ranges::any_of(row, &Value::is_null); });
}

}  // namespace

const std::vector<Condition>& all_conditions() {
  static const std::vector<Condition> conditions = {
      {"row-on-boundary", "a row exactly on a window's boundary", meets<Situation::OnEdge>},
      {"rows-at-limit", "two rows exactly a session gap, a join bound or a TTL apart",
       meets<Situation::AtReach>},
      {"equal-times", "two rows with the same time", meets<Situation::EqualTimes>},
      {"out-of-order", "a row that arrives after a later one", meets<Situation::OutOfOrder>},
      {"dropped-row", "a late row that counts nowhere", meets<Situation::Dropped>},
      {"partly-late-row", "a row that is late for one window but not for the next",
       meets<Situation::PartlyLate>},
      {"behind-but-counted", "a row behind the watermark whose windows are all still open",
       watched<&WindowWatch::behind_but_counted>},
      {"late-bridge", "a row behind the watermark that joins two sessions", watched<&WindowWatch::bridged>},
      {"window-closed", "a window that the watermark closes before the input ends",
       meets<Situation::ClosedBeforeEnd>},
      {"window-left-open", "a window that is still open after the last row",
       watched<&WindowWatch::left_open>},
      {"idle-input", "a window that stays open only because one input lags",
       watched<&WindowWatch::held_back>},
      {"retraction", "a result row that is taken back", meets<Situation::ResultRetracted>},
      {"null-in-result", "a NULL in the last table, as an outer join gives", has_null_result},
      {"no-ties", "no tie that decides a ranking",
       [](const Script& script, const std::vector<Step>& steps) { return !has_ties(script, steps); }},
  };
  return conditions;
}

}  // namespace tidemark::lessons
