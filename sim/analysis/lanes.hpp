// Replays of one stream side by side, each with its own watermark delay.
#pragma once

#include <deque>
#include <span>

#include "sim/analysis/sweep.hpp"
#include "sim/simulator.hpp"
#include "sim/state/key_map.hpp"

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

/// The least watermark of the streams under a node. None is ever at or before the epoch.
class LeastWatermark {
 public:
  LeastWatermark(const Plan& plan, const Node& node);

  /// `step` moves its table's to `watermark`, or ends the input.
  Millis after(const Step& step, Millis watermark);

 private:
  std::map<std::size_t, Millis> by_table_;
};

/// Whether `node` holds windows of source rows, and a delay does nothing but close them later.
bool can_feed(const Plan& plan, const Node& node);

/// Replays only what lies beneath such a node, with no delay. So `changed` gets the rows of the node's
/// inputs.
class FeederLane : public SweepLane {
 protected:
  FeederLane(const Plan& query, const Node& node);

  /// The node's.
  Millis watermark() const { return watermark_; }
  /// The least delay under which a window with this end is open at this undelayed watermark.
  Millis need(Millis watermark, Millis end) const {
    return watermark - std::max<Millis>(closing_time(window_, end, plan_.settings) - 1, 0);
  }
  virtual void watermark_rose() {}

  const Window& window_;

 private:
  FeederLane(std::unique_ptr<Plan> feeder, const Node& node);
  void before_release(Millis watermark) override;

  std::unique_ptr<Plan> feeder_;
  LeastWatermark least_;
  Millis watermark_ = 0;
};

std::size_t core_count();
/// Calls `task` with each number below `count`, on every core.
void in_parallel(std::size_t count, const std::function<void(std::size_t)>& task);

/// Plays the feed on all the lanes, a batch at a time and on every core. Gives the number of rows.
std::size_t play_lanes(const Plan& plan, Feed& feed, const std::vector<SweepLane*>& lanes);

/// The complete table: how many copies it has of each row.
using CompleteRows = KeyMap<std::size_t>;

/// What the rows that were left out of a stream add to each of its replays. See cells.hpp.
struct CalmCells {
  struct Closing {
    Millis watermark = 0;
    Millis end = 0;
    std::size_t entries = 0;
  };

  /// Puts the closings in order, and joins those of one window.
  void sort();

  bool by_window = false;  ///< Cells close together, as a window, rather than each as a session.
  std::vector<Closing> closings;
  std::vector<std::size_t> entries_made;  ///< Before each step that is left, and after the last.
};

/// A lane that also holds its results to the complete ones, times them, and watches its state.
class MeasuredLane : public SweepLane {
 public:
  MeasuredLane(const Plan& plan, Millis delay, const CompleteRows& complete, const CalmCells& calm);

  /// Once the stream is over.
  void finish();
  const DelayOutcome& outcome() const { return outcome_; }

  void changed(Op op, const Row& row) override;
  void closed(const Node& node, Span window) override;

 private:
  void before_release(Millis watermark) override;
  void sample_state(Millis watermark);
  void judge_result(const Row& row);
  void time_result(Millis due);

  const CompleteRows& complete_;
  std::vector<std::size_t> seen_;  ///< How many copies of each of its rows.
  Bag strays_;                     ///< Results that it lacks.
  const CalmCells& calm_;
  std::span<const CalmCells::Closing> calm_open_;
  LeastWatermark least_;
  std::size_t calm_entries_freed_ = 0;
  std::optional<TableKeeper> revised_;      ///< Results that may be taken back are judged at the end.
  std::optional<std::size_t> time_column_;  ///< Where no window times the results.
  bool has_sessions_ = false;
  std::size_t next_sample_ = 0;
  Millis next_closing_ = end_of_time;
  DelayOutcome outcome_;
};

}  // namespace tidemark
