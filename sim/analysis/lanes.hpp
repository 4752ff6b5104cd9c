// Replays of one stream side by side, each with its own watermark delay.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <span>

#include "sim/analysis/sweep.hpp"
#include "sim/simulator.hpp"

namespace tidemark {

/// A step, and the clock at it.
struct TimedStep {
  Step step;
  Millis clock = no_watermark;
};

/// A replay that counts its late rows.
class SweepLane : public Observer {
 public:
  /// It stops once more than `patience` rows are late.
  SweepLane(const Plan& plan, Millis delay, std::size_t patience = std::numeric_limits<std::size_t>::max());

  void play(std::span<const TimedStep> steps);
  /// Ends a stream that was left open, so that results are compared when they are all out.
  void end_input();
  bool has_stopped() const { return counter_.late > patience_; }

  void late(const LateRow& row) override { counter_.add(row, step_); }

 protected:
  /// Called before each step that can free state.
  virtual void before_release(Millis /*watermark*/) {}

  const Plan& plan_;
  Millis delay_;
  std::size_t patience_;
  LateCounter counter_;
  std::unique_ptr<Simulator> simulator_;
  const TimedStep* current_ = nullptr;
  std::size_t step_ = 0;
};

/// Plays the feed on all the lanes, a batch at a time and on every core. Gives the number of rows.
std::size_t play_lanes(const Plan& plan, Feed& feed, const std::vector<SweepLane*>& lanes);

/// The complete table, with its rows found by what identifies them.
struct CompleteRows {
  CompleteRows(const Plan& plan, Bag table);

  Bag rows;
  std::vector<std::string> measures;
  Columns identity;
  absl::flat_hash_map<Row, std::vector<std::size_t>, RowHash> places;
};

/// A lane that also holds its results to the complete ones, times them, and watches its state.
class MeasuredLane : public SweepLane {
 public:
  MeasuredLane(const Plan& plan, Millis delay, const CompleteRows& complete);

  /// Once the stream is over.
  DelayOutcome finish();

  void changed(Op op, const Row& row) override;
  void closed(const Node& node, Span window) override;

 private:
  void before_release(Millis watermark) override;
  void judge_result(const Row& row);
  void time_result(Millis due);

  const CompleteRows& complete_;
  std::vector<bool> seen_;                  ///< By the rows of `complete_`.
  std::optional<TableKeeper> revised_;      ///< Results that may be taken back are judged at the end.
  std::optional<std::size_t> time_column_;  ///< Where no window times the results.
  bool has_sessions_ = false;
  std::size_t next_sample_ = 0;
  Millis next_closing_ = end_of_time;
  DelayOutcome outcome_;
  Row key_;
};

}  // namespace tidemark
