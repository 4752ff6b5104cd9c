#include "sim/analysis/sweep.hpp"

#include <algorithm>
#include <cmath>

#include "sim/analysis/ladder.hpp"

namespace tidemark {
namespace {

constexpr Millis longest_delay = 36'500 * one_day;

/// Waits for the end of input, so its table is the complete one.
class PatientLane : public SweepLane {
 public:
  explicit PatientLane(const Plan& plan) : SweepLane(plan, end_of_time), table(plan) {}

  void changed(Op op, const Row& row) override { table.changed(op, row); }

  TableKeeper table;
};

/// Has no delay, and notes for each late row the delay that would have saved it.
class HastyLane : public SweepLane {
 public:
  explicit HastyLane(const Plan& plan)
      : SweepLane(plan, 0),
        exact(!reads_watermark(plan) &&
              plan.settings.profile.watermark_start == Profile::WatermarkStart::AfterEpoch) {
    for (const Node* node : nodes_of(plan.root)) {
      const auto* aggregate = node->as<WindowAggregate>();
      direct_.push_back(takes_source_rows(*node));
      // What is on time for an upper operator with no delay can be late with one.
      exact = exact && (direct_.back() || !waits_for_watermark(*node));
      sees_all_windows_.push_back(
          direct_.back() && holds_fixed_windows(*node) &&
          (held_window(*node)->kind == Window::Tumble || (aggregate != nullptr && aggregate->time)));
    }
  }

  void changed(Op /*op*/, const Row& /*row*/) override { ++results; }
  void late(const LateRow& row) override {
    const std::size_t before = counter_.late;
    SweepLane::late(row);
    if (counter_.late > before) needs.push_back(0);
    const Millis safe =
        row.missed.empty() ? event_time_of(plan_, current_->step).value_or(row.watermark) - 1
                           : closing_time(*held_window(row.node), row.missed.front().end, plan_.settings) - 1;
    needs.back() = std::max(needs.back(), row.watermark - std::max<Millis>(safe, 0));
    exact = exact && sees_all_windows_[row.node.id];
    stacked = stacked || !direct_[row.node.id];
  }

  std::size_t results = 0;
  std::vector<Millis> needs;
  bool exact;  ///< Whether a row is late depends on nothing but its own need. Otherwise they are guesses.
  bool stacked = false;  ///< An operator found another's output late.

 private:
  std::vector<bool> direct_;
  std::vector<bool> sees_all_windows_;
};

using DelayTest = std::function<std::vector<bool>(const std::vector<Millis>&)>;

/// A delay above `failing` that passes, while 1 ms less does not.
std::optional<Millis> search_delay(Millis failing, Millis guess, const DelayTest& test) {
  std::optional<Millis> passing;
  std::vector<Millis> tried = {guess - 1, guess};
  while (!passing || *passing - failing > 1) {
    if (failing >= longest_delay) return {};
    std::erase_if(tried, [&](Millis delay) { return delay <= failing; });
    tried.erase(std::ranges::unique(tried).begin(), tried.end());
    const std::vector<bool> passed = tried.empty() ? std::vector<bool>() : test(tried);
    for (std::size_t i = 0; i < tried.size() && tried[i] < passing.value_or(end_of_time); ++i)
      if (passed[i])
        passing = tried[i];
      else
        failing = tried[i];
    const Millis width = passing ? *passing - failing : 16 * (failing + one_second);
    tried = {failing + width / 4, failing + width / 2, failing + width * 3 / 4};
  }
  return passing;
}

/// About ten round steps, up to the first that is past `reach`.
std::vector<Millis> round_delays(Millis reach) {
  Millis step = 1;
  for (const Millis unit : {Millis{1}, one_second, one_minute, one_hour, one_day})
    for (const Millis count : {1, 2, 5, 10, 20, 30, 50, 100, 200, 500})
      if (step * 10 < reach && (unit == 1 || unit == one_day || count <= (unit == one_hour ? 10 : 30)))
        step = count * unit;
  if (reach == 0) return {0, one_second, 5 * one_second, one_minute};
  step = std::max(step, reach / 10);
  std::vector<Millis> delays = {0};
  while (delays.back() < reach) delays.push_back(delays.back() + step);
  return delays;
}

template <class Lane>
void play_all(const Plan& plan, const OpenFeed& steps, std::deque<Lane>& lanes) {
  std::vector<SweepLane*> pointers;
  for (Lane& lane : lanes) pointers.push_back(&lane);
  play_lanes(plan, *steps(), pointers);
}

std::vector<DelayOutcome> measure_delays(const Plan& plan, const OpenFeed& steps,
                                         const CompleteRows& complete, const std::vector<Millis>& delays) {
  std::deque<MeasuredLane> lanes;
  for (const Millis delay : delays) lanes.emplace_back(plan, delay, complete);
  play_all(plan, steps, lanes);
  std::vector<DelayOutcome> outcomes;
  for (MeasuredLane& lane : lanes) outcomes.push_back(lane.finish());
  return outcomes;
}

std::optional<Millis> smallest_delay(const Plan& plan, const OpenFeed& steps, HastyLane& hasty,
                                     std::size_t allowed) {
  if (hasty.needs.size() <= allowed) return 0;
  const auto decisive = hasty.needs.begin() + static_cast<std::ptrdiff_t>(allowed);
  std::ranges::nth_element(hasty.needs, decisive, std::greater());
  if (hasty.exact) return *decisive;
  return search_delay(0, *decisive, [&](const std::vector<Millis>& delays) {
    std::deque<SweepLane> lanes;
    for (const Millis delay : delays) lanes.emplace_back(plan, delay, allowed);
    play_all(plan, steps, lanes);
    std::vector<bool> passed;
    for (const SweepLane& lane : lanes) passed.push_back(!lane.has_stopped());
    return passed;
  });
}

/// A session that closes just before its next row is split in two, and no row is late.
std::optional<Millis> smallest_with_whole_sessions(const Plan& plan, const OpenFeed& steps,
                                                   const CompleteRows& complete, Millis lossless) {
  const auto has_sessions = [](const Node* node) {
    return waits_for_watermark(*node) && held_window(*node) != nullptr && !holds_fixed_windows(*node);
  };
  const std::vector<const Node*> nodes = nodes_of(plan.root);
  const auto session = std::ranges::find_if(nodes, has_sessions);
  const DelayTest is_complete = [&](const std::vector<Millis>& delays) {
    std::vector<bool> passed;
    for (const DelayOutcome& outcome : measure_delays(plan, steps, complete, delays))
      passed.push_back(outcome.wrong() == 0);
    return passed;
  };
  if (session == nodes.end() || is_complete({lossless}).front()) return {};
  // A row that joins a session lies within it, so the watermark must stay behind the row's own time.
  Millis behind = 0;
  Millis watermark = 0;
  for (const auto feed = steps(); const Record* record = feed->next();) {
    if (record->step.kind == Step::Watermark) watermark = std::max(watermark, record->step.time);
    behind = std::max(behind, watermark - event_time_of(plan, record->step).value_or(watermark));
  }
  if (!is_complete({behind + 2}).front()) return {};
  return search_delay(lossless, behind + 2, is_complete);
}

}  // namespace

void DelayOutcome::add_changed(const Row& complete, const Row& found, const std::vector<Column>& columns) {
  ++changed;
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (!columns[i].type.is_numeric() || found[i].is_null() || complete[i].is_null()) continue;
    const double size = std::abs(*numeric_value(complete[i]));
    const double error = std::abs(*numeric_value(found[i]) - *numeric_value(complete[i]));
    const double relative = size == 0 ? (error == 0 ? 0 : 1) : error / size;
    if (relative > (worst ? worst->relative : 0)) worst = {i, complete[i], found[i], relative};
  }
}

void DelayOutcome::add_wait(Millis wait) {
  ++timed_results;
  total_wait += static_cast<double>(std::max<Millis>(wait, 0));
  longest_wait = std::max(longest_wait, wait);
}

Sweep sweep(const Plan& plan, const OpenFeed& steps, std::vector<Millis> delays, Share max_loss) {
  Sweep result;
  HastyLane hasty(plan);
  std::unique_ptr<Ladder> ladder = make_ladder(plan, delays);
  auto patient = ladder ? nullptr : std::make_unique<PatientLane>(plan);
  std::vector<SweepLane*> first = {&hasty};
  if (patient) first.push_back(patient.get());
  if (ladder && !delays.empty()) first.push_back(ladder.get());
  result.rows = play_lanes(plan, *steps(), first);
  result.allowed = result.rows * max_loss / all_rows;
  result.smallest = smallest_delay(plan, steps, hasty, result.allowed);

  if (ladder) {
    if (delays.empty()) {
      ladder = make_ladder(plan, round_delays(result.smallest.value_or(0)));
      play_lanes(plan, *steps(), {ladder.get()});
    }
    result.delays = ladder->finish();
    const DelayOutcome undelayed = result.delays.back();
    result.delays.pop_back();
    hasty.end_input();
    result.results = hasty.results + undelayed.missing - undelayed.extra;
  } else {
    patient->end_input();
    const CompleteRows complete(plan, patient->table.take());
    patient.reset();
    result.results = complete.rows.size();
    if (result.smallest && result.allowed == 0)
      result.smallest_complete = smallest_with_whole_sessions(plan, steps, complete, *result.smallest);
    if (delays.empty()) delays = round_delays(result.smallest_complete.value_or(result.smallest.value_or(0)));
    result.delays = measure_delays(plan, steps, complete, delays);
  }

  result.monotonic = !reads_watermark(plan) && !hasty.stacked;
  for (const DelayOutcome& outcome : result.delays)
    if (result.smallest && (outcome.late <= result.allowed) != (outcome.delay >= *result.smallest))
      result.monotonic = false;
  for (const DelayOutcome& shorter : result.delays)
    for (const DelayOutcome& longer : result.delays)
      if (shorter.delay < longer.delay && shorter.late < longer.late) result.monotonic = false;
  return result;
}

}  // namespace tidemark
