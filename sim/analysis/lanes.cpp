#include "sim/analysis/lanes.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

namespace tidemark {

SweepLane::SweepLane(const Plan& plan, Millis delay, std::size_t patience)
    : plan_(plan), delay_(delay), patience_(patience), counter_(plan) {}

void SweepLane::play(std::span<const TimedStep> steps) {
  if (!simulator_) simulator_ = std::make_unique<Simulator>(plan_, *this);
  if (has_stopped()) return;
  const bool waits_for_epoch = plan_.settings.profile.watermark_start != Profile::WatermarkStart::Anywhere;
  for (const TimedStep& timed : steps) {
    current_ = &timed;
    const Step& step = timed.step;
    if (step.kind == Step::End) before_release(end_of_time);
    if (step.kind != Step::Watermark) {
      simulator_->play(step);
    } else if (delay_ != end_of_time && (step.time > delay_ || !waits_for_epoch)) {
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
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
      for (std::size_t lane = 0; (lane = next++) < lanes.size();) lanes[lane]->play({batch.data(), size});
    };
    static const std::size_t cores = std::thread::hardware_concurrency();
    std::vector<std::future<void>> helpers;
    while (size == batch_size && helpers.size() + 1 < std::min(cores, lanes.size()))
      helpers.push_back(std::async(std::launch::async, work));
    work();
    for (std::future<void>& helper : helpers) helper.get();
  }
  return rows;
}

CompleteRows::CompleteRows(const Plan& plan, Bag table)
    : rows(std::move(table)), measures(measures_of(plan.root)) {
  for (std::size_t i = 0; i < measures.size(); ++i)
    if (measures[i].empty()) identity.push_back(i);
  places.reserve(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) places[pick(rows[i], identity)].push_back(i);
}

MeasuredLane::MeasuredLane(const Plan& plan, Millis delay, const CompleteRows& complete)
    : SweepLane(plan, delay), complete_(complete), seen_(complete.rows.size()), outcome_{delay} {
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

void MeasuredLane::closed(const Node& /*node*/, Span window) {
  time_result(plan_.settings.zone.instant(window.end));
}

void MeasuredLane::time_result(Millis due) {
  if (current_->step.kind != Step::End && current_->clock != no_watermark)
    outcome_.add_wait(current_->clock - due);
}

void MeasuredLane::judge_result(const Row& row) {
  key_.resize(complete_.identity.size());
  for (std::size_t i = 0; i < key_.size(); ++i) key_[i] = row[complete_.identity[i]];
  const auto found = complete_.places.find(key_);
  if (found == complete_.places.end()) {
    ++outcome_.extra;
    return;
  }
  const std::vector<std::size_t>& places = found->second;
  const auto same = std::ranges::find_if(
      places, [&](std::size_t place) { return !seen_[place] && nearly_equal(complete_.rows[place], row); });
  if (same != places.end()) {
    seen_[*same] = true;
  } else if (places.size() > 1 || seen_[places.front()]) {
    ++outcome_.extra;
  } else {
    seen_[places.front()] = true;
    outcome_.add_changed(complete_.rows[places.front()], row, plan_.root.columns);
  }
}

/// State peaks just before it is released. Looking takes time in proportion to it, so the looks are spaced
/// out, but for one before each fixed window closes.
void MeasuredLane::before_release(Millis watermark) {
  if (step_ < next_sample_ && watermark < next_closing_) return;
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
  outcome_.peak_state = std::max(outcome_.peak_state, entries);
  next_sample_ = step_ < always_until ? 0 : step_ + 64 + 16 * entries;
}

DelayOutcome MeasuredLane::finish() {
  end_input();
  if (revised_)
    for (const Row& row : revised_->take()) judge_result(row);
  outcome_.missing = std::ranges::count(seen_, false);
  outcome_.late = counter_.late;
  outcome_.dropped = counter_.dropped;
  return outcome_;
}

}  // namespace tidemark
