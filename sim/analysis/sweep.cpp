#include "sim/analysis/sweep.hpp"

#include <algorithm>
#include <cmath>

#include "sim/analysis/cells.hpp"
#include "sim/analysis/ladder.hpp"

namespace tidemark {
namespace {

constexpr Millis longest_delay = 36'500 * one_day;

/// Has no delay, and notes for each late row the delay that would have saved it.
class HastyLane : public SweepLane {
 public:
  explicit HastyLane(const Plan& plan)
      : SweepLane(plan, 0),
        exact(!reads_watermark(plan) &&
              plan.settings.profile.watermark_start == Profile::WatermarkStart::AfterEpoch) {
    if (!plan.key().empty()) keyed_.emplace(plan.key());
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

  /// The size of the last table.
  std::size_t results() const { return keyed_ ? keyed_->size() : unkeyed_; }

  void changed(Op op, const Row& row) override {
    if (keyed_) keyed_->apply(op, row);
    unkeyed_ = adds(op) ? unkeyed_ + 1 : unkeyed_ - 1;
  }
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

  std::vector<Millis> needs;
  bool exact;  ///< Whether a row is late depends on nothing but its own need. Otherwise they are guesses.
  bool stacked = false;  ///< An operator found another's output late.

 private:
  std::optional<Snapshot> keyed_;
  std::size_t unkeyed_ = 0;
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

/// Replays the query under each delay, and holds it to the complete table.
class Gauge {
 public:
  Gauge(const Plan& plan, const OpenFeed& steps, const std::optional<SplitStream>& split)
      : plan_(plan), steps_(split ? split->troubled : steps), split_(split) {
    for (const Row& row : complete_table(plan, *steps_())) ++complete_[row];
  }

  std::vector<DelayOutcome> measure(const std::vector<Millis>& delays) const {
    // Each lane may hold as much as the result. More lanes at a time save only readings of the input.
    constexpr std::size_t rows_at_a_time = 2'000'000;
    const std::size_t width = std::max(core_count(), rows_at_a_time / (complete_.size() + 1));
    const CalmCells none;
    const auto stand_in = [alike = ignores_watermarks(plan_)](Millis delay) { return alike ? 0 : delay; };
    std::map<Millis, DelayOutcome> by_delay;
    for (auto next = delays.begin(); next != delays.end();) {
      std::deque<MeasuredLane> lanes;
      for (; next != delays.end() && lanes.size() < width; ++next)
        if (by_delay.try_emplace(stand_in(*next)).second)
          lanes.emplace_back(plan_, stand_in(*next), complete_, split_ ? split_->calm : none);
      play_all(plan_, steps_, lanes);
      in_parallel(lanes.size(), [&](std::size_t lane) { lanes[lane].finish(); });
      for (const MeasuredLane& lane : lanes) by_delay[lane.outcome().delay] = lane.outcome();
    }
    std::vector<DelayOutcome> outcomes;
    outcomes.reserve(delays.size());
    for (const Millis delay : delays) outcomes.emplace_back(by_delay[stand_in(delay)]).delay = delay;
    return outcomes;
  }

  /// A session that closes just before its next row is split in two, and no row is late.
  std::optional<Millis> smallest_with_whole_sessions(Millis lossless) const {
    const auto has_sessions = [](const Node* node) {
      return waits_for_watermark(*node) && forms_sessions(*node);
    };
    if (std::ranges::none_of(nodes_of(plan_.root), has_sessions)) return {};
    const DelayTest is_complete = [&](const std::vector<Millis>& delays) {
      std::vector<bool> passed;
      for (const DelayOutcome& outcome : measure(delays)) passed.push_back(outcome.wrong() == 0);
      return passed;
    };
    const Millis enough = split_ ? split_->calming_delay : delay_behind_every_row();
    const std::vector<bool> complete = is_complete({lossless, enough});
    if (complete.front() || !complete.back()) return {};
    return search_delay(lossless, enough, is_complete);
  }

 private:
  /// A row that joins a session lies within it, so it is enough that the watermark stays behind the row.
  Millis delay_behind_every_row() const {
    Millis behind = 0;
    Millis watermark = 0;
    for (const auto feed = steps_(); const Record* record = feed->next();) {
      if (record->step.kind == Step::Watermark) watermark = std::max(watermark, record->step.time);
      behind = std::max(behind, watermark - event_time_of(plan_, record->step).value_or(watermark));
    }
    return behind + 2;
  }

  const Plan& plan_;
  const OpenFeed& steps_;
  const std::optional<SplitStream>& split_;
  CompleteRows complete_;
};

}  // namespace

void DelayOutcome::add_difference(const RowPair& pair, const std::vector<Column>& columns) {
  ++(!pair.found ? missing : !pair.expected ? extra : changed);
  if (!pair.found || !pair.expected || pair.is_guess) return;
  const Row& complete = *pair.expected;
  const Row& found = *pair.found;
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (!columns[i].type.is_numeric() || found[i].is_null() || complete[i].is_null()) continue;
    const double size = std::abs(*numeric_value(complete[i]));
    const double error = std::abs(*numeric_value(found[i]) - *numeric_value(complete[i]));
    const double relative = size == 0 ? (error == 0 ? 0 : 1) : error / size;
    // Ties go by the values, so that the order of the differences does not show.
    const bool is_worse = worst ? std::tie(relative, worst->column, complete[i], found[i]) >
                                      std::tie(worst->relative, i, worst->complete, worst->found)
                                : relative > 0;
    if (is_worse) worst = {i, complete[i], found[i], relative};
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
  std::unique_ptr<Census> census = ladder ? nullptr : make_census(plan);
  std::vector<SweepLane*> first = {&hasty};
  if (census) first.push_back(census.get());
  if (ladder && !delays.empty()) first.push_back(ladder.get());
  result.rows = play_lanes(plan, *steps(), first);
  hasty.end_input();
  const std::optional<SplitStream> split = census ? census->split(*steps()) : std::nullopt;
  census.reset();
  result.allowed = result.rows * max_loss / all_rows;
  result.smallest = smallest_delay(plan, split ? split->troubled : steps, hasty, result.allowed);

  if (ladder) {
    if (delays.empty()) {
      ladder = make_ladder(plan, round_delays(result.smallest.value_or(0)));
      play_lanes(plan, *steps(), {ladder.get()});
    }
    result.delays = ladder->finish();
  } else {
    const Gauge gauge(plan, steps, split);
    if (result.smallest && result.allowed == 0)
      result.smallest_complete = gauge.smallest_with_whole_sessions(*result.smallest);
    if (delays.empty()) delays = round_delays(result.smallest_complete.value_or(result.smallest.value_or(0)));
    delays.push_back(0);
    result.delays = gauge.measure(delays);
  }
  const DelayOutcome undelayed = result.delays.back();
  result.delays.pop_back();
  result.results = hasty.results() + undelayed.missing - undelayed.extra;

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
