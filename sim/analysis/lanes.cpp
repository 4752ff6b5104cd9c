#include "sim/analysis/lanes.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <utility>

#include "sim/analysis/superstructure.hpp"

namespace tidemark {
namespace {

std::unique_ptr<Plan> plan_beneath(const Plan& query, const Node& node) {
  auto plan = std::make_unique<Plan>(query);
  plan->root = node.inputs.size() == 1 ? node.inputs.front()
                                       : Node{.op = UnionAll{}, .inputs = node.inputs, .id = node.id};
  return plan;
}

}  // namespace

SweepLane::SweepLane(const Plan& plan, Millis delay, std::size_t patience)
    : plan_(plan), delay_(delay), patience_(patience), counter_(plan) {}

void SweepLane::play(std::span<const TimedStep> steps) {
  if (!simulator_) simulator_ = std::make_unique<Simulator>(plan_, *this);
  if (has_stopped()) return;
  const bool waits_for_epoch = plan_.settings.profile.watermark_start != Profile::WatermarkStart::Anywhere;
  for (; !steps.empty(); steps = steps.subspan(1)) {
    if (steps.size() > Simulator::lookahead) simulator_->expect(steps[Simulator::lookahead].step);
    current_ = &steps.front();
    const Step& step = current_->step;
    if (step.kind == Step::End) before_release(end_of_time);
    if (step.kind != Step::Watermark) {
      simulator_->play(step);
    } else if (step.time > delay_ || !waits_for_epoch) {
      before_release(step.time - delay_);
      simulator_->play({.kind = Step::Watermark, .table = step.table, .time = step.time - delay_});
    }
    ++step_;
  }
}

void SweepLane::end_input() {
  static const TimedStep end{{.kind = Step::End}};
  if (simulator_->state().back().watermark != end_of_time) play({&end, 1});
}

LeastWatermark::LeastWatermark(const Plan& plan, const Node& node) {
  for (const std::size_t table : streams_under(plan, node)) by_table_[table] = 0;
}

Millis LeastWatermark::after(const Step& step, Millis watermark) {
  Millis least = end_of_time;
  for (auto& [table, own] : by_table_) {
    if (step.kind == Step::End || step.table == table) own = std::max(own, watermark);
    least = std::min(least, own);
  }
  return least;
}

bool can_feed(const Plan& plan, const Node& node) {
  const Profile& profile = plan.settings.profile;
  return takes_source_rows(node) && std::ranges::none_of(node.inputs, &Node::updating) && !uses_clock(plan) &&
         !reads_watermark(plan) && profile.late_rows == Profile::LateRows::ByOperator &&
         profile.watermark_start == Profile::WatermarkStart::AfterEpoch;
}

FeederLane::FeederLane(const Plan& query, const Node& node) : FeederLane(plan_beneath(query, node), node) {}

FeederLane::FeederLane(std::unique_ptr<Plan> feeder, const Node& node)
    : SweepLane(*feeder, 0), window_(*held_window(node)), feeder_(std::move(feeder)), least_(plan_, node) {}

void FeederLane::before_release(Millis watermark) {
  if (current_->step.kind != Step::Watermark) return;
  const Millis least = least_.after(current_->step, watermark);
  if (std::exchange(watermark_, least) < least) watermark_rose();
}

std::size_t core_count() {
  static const std::size_t cores = std::max(1U, std::thread::hardware_concurrency());
  return cores;
}

void in_parallel(std::size_t count, const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t number = 0; (number = next++) < count;) task(number);
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min(core_count(), count))
    helpers.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void>& helper : helpers) helper.get();
}

std::size_t play_lanes(const Plan& plan, Feed& feed, const std::vector<SweepLane*>& lanes) {
  constexpr std::size_t batch_size = 8192;
  std::vector<TimedStep> batch;
  std::size_t rows = 0;
  Millis clock = no_watermark;
  for (std::size_t size = batch_size;
       size == batch_size && !std::ranges::all_of(lanes, &SweepLane::has_stopped);) {
    size = 0;
    for (Record* record = nullptr; size < batch_size && (record = feed.next()) != nullptr; ++size) {
      clock = std::max(clock, instant_of(plan, *record));
      rows += record->step.kind == Step::Change ? 1 : 0;
      TimedStep& slot = size < batch.size() ? batch[size] : batch.emplace_back();
      Step& step = record->step;
      slot.clock = clock;
      slot.step = {step.kind, step.table, step.op, std::move(slot.step.row), step.time};
      if (step.kind == Step::Change) slot.step.row.swap(step.row);
    }
    in_parallel(lanes.size(), [&](std::size_t lane) { lanes[lane]->play({batch.data(), size}); });
  }
  return rows;
}

void CalmCells::sort() {
  std::ranges::sort(closings, {}, &Closing::end);
  if (!by_window) return;
  std::vector<Closing> windows;
  for (const Closing& cell : closings)
    if (!windows.empty() && windows.back().end == cell.end)
      windows.back().entries += cell.entries;
    else
      windows.push_back(cell);
  closings = std::move(windows);
}

MeasuredLane::MeasuredLane(const Plan& plan, Millis delay, const CompleteRows& complete,
                           const CalmCells& calm)
    : SweepLane(plan, delay),
      complete_(complete),
      seen_(complete.size()),
      calm_(calm),
      calm_open_(calm.closings),
      least_(plan, plan.root),
      outcome_{delay} {
  if (plan.root.updating || !plan.key().empty()) revised_.emplace(plan);
  const std::vector<Column>& columns = plan.root.columns;
  const auto time = std::ranges::find(columns, Column::EventTime, &Column::time);
  if (time != columns.end()) time_column_ = time - columns.begin();
  for (const Node* node : nodes_of(plan.root)) {
    if (held_window(*node) == nullptr) continue;
    time_column_.reset();
    has_sessions_ = has_sessions_ || held_window(*node)->kind == Window::Session;
  }
}

void MeasuredLane::changed(Op op, const Row& row) {
  if (revised_)
    revised_->changed(op, row);
  else
    judge_result(row);
  if (!time_column_ || !adds(op) || row[*time_column_].is_null()) return;
  const Millis time = row[*time_column_].millis();
  time_result(plan_.root.columns[*time_column_].type.kind == Type::Timestamp
                  ? plan_.settings.zone.instant(time)
                  : time);
}

void MeasuredLane::closed(const Node& node, Span window) {
  if (node.as<Rank>() != nullptr && aggregate_under(node) != nullptr) return;  // That has timed it.
  if (calm_.by_window && std::ranges::binary_search(calm_.closings, window.end, {}, &CalmCells::Closing::end))
    return;
  time_result(plan_.settings.zone.instant(window.end));
}

void MeasuredLane::time_result(Millis due) {
  if (current_->step.kind != Step::End && current_->clock != no_watermark)
    outcome_.add_wait(current_->clock - due);
}

void MeasuredLane::judge_result(const Row& row) {
  const std::optional<Number> found = complete_.find(row);
  if (found && seen_[*found] < complete_[*found])
    ++seen_[*found];
  else
    strays_.push_back(row);
}

void MeasuredLane::before_release(Millis watermark) {
  const Millis least = least_.after(current_->step, watermark);
  const auto closes_calm = [&] { return !calm_open_.empty() && calm_open_.front().watermark <= least; };
  if (step_ >= next_sample_ || watermark >= next_closing_ || (calm_.by_window && closes_calm()))
    sample_state(watermark);
  for (; closes_calm(); calm_open_ = calm_open_.subspan(1)) {
    calm_entries_freed_ += calm_open_.front().entries;
    time_result(plan_.settings.zone.instant(calm_open_.front().end));
  }
}

/// State peaks just before it is released. Looking takes time in proportion to it, so the looks are spaced
/// out, but for one before each fixed window closes.
void MeasuredLane::sample_state(Millis watermark) {
  constexpr std::size_t always_until = 2000;
  std::size_t entries = 0;
  next_closing_ = end_of_time;
  for (const OperatorState& state : simulator_->state()) {
    entries += state.entries;
    if (has_sessions_ || !waits_for_watermark(*state.node)) continue;
    for (const Span window : state.open_windows)
      if (const Millis closing = closing_time(*held_window(*state.node), window.end, plan_.settings);
          closing > watermark)
        next_closing_ = std::min(next_closing_, closing);
  }
  const std::size_t calm = calm_.entries_made.empty() ? 0 : calm_.entries_made[step_] - calm_entries_freed_;
  outcome_.peak_state = std::max(outcome_.peak_state, entries + calm);
  next_sample_ = step_ < always_until ? 0 : step_ + 64 + 16 * entries;
}

void MeasuredLane::finish() {
  end_input();
  if (revised_)
    for (const Row& row : revised_->take()) judge_result(row);
  Bag lacking;
  for (Number row = 0; row < seen_.size(); ++row)
    for (; seen_[row] < complete_[row]; ++seen_[row])
      lacking.emplace_back(complete_.key(row).begin(), complete_.key(row).end());
  for (const RowPair& pair : differing_rows(std::move(lacking), std::move(strays_), measures_of(plan_.root)))
    outcome_.add_difference(pair, plan_.root.columns);
  outcome_.late = counter_.late;
  outcome_.dropped = counter_.dropped;
}

}  // namespace tidemark
