// OVER and ORDER BY.
#include <algorithm>
#include <list>

#include "model/lateness.hpp"
#include "model/rows.hpp"
#include "sim/stages/groups.hpp"
#include "sim/stages/time_queue.hpp"

namespace tidemark {
namespace {

struct TimedRow {
  Row row;
  Context met;
  Millis time = 0;
};

/// Holds rows until time reaches them, and releases those of each time together.
class WaitingStage : public Stage {
 protected:
  WaitingStage(const Node& node, Runtime& runtime, Column::Time kind, std::size_t column)
      : Stage(node, runtime), kind_(kind), column_(column) {}

  virtual void release(std::vector<TimedRow>& peers) = 0;

  Millis time(const Row& row) const { return time_of(row, column_, kind_ == Column::ProcessingTime, now_); }
  void hold(const Row& row) { waiting_.push(time(row), {row, now_, time(row)}); }

  void describe(OperatorState& state) const override {
    state.waiting_rows = waiting_.size();
    state.entries += state.waiting_rows;
  }

 private:
  void finish_step() override {
    const Millis reached = progress(kind_, now_);
    if (reached == progress(kind_, before_)) return;
    const auto is_due = [&](Millis when) { return when <= reached; };
    const auto warn = [](const auto& stretch) {
      for (const auto& [when, each] : stretch) prefetch(each.row);
    };
    const auto next = [&] { return waiting_.pop(is_due, warn); };
    for (auto due = next(); due; peers_.clear()) {
      for (const Millis when = due->first; due && due->first == when; due = next())
        peers_.push_back(std::move(due->second));
      release(peers_);
    }
  }

  Column::Time kind_;
  std::size_t column_;
  TimeQueue<TimedRow> waiting_;
  std::vector<TimedRow> peers_;
};

class SortStage final : public WaitingStage {
 public:
  SortStage(const Sort& sort, const Node& node, Runtime& runtime)
      : WaitingStage(node, runtime, sort.time, sort.order[0].column), sort_(sort) {}

 private:
  void change(std::size_t /*side*/, Op /*op*/, const Row& row, const Context& /*met*/) override {
    if (is_late(sort_, time(row), last_released_))
      report_late(row);
    else
      hold(row);
  }

  void release(std::vector<TimedRow>& peers) override {
    last_released_ = peers.front().time;
    if (peers.size() > 1)
      std::ranges::stable_sort(peers, [&](const TimedRow& a, const TimedRow& b) {
        return compare_rows(a.row, b.row, sort_.order) < 0;
      });
    for (const TimedRow& each : peers) emit(Op::Insert, each.row);
  }

  const Sort& sort_;
  Millis last_released_ = no_watermark;
};

/// The frame of a partition's latest row.
struct Frame {
  Group group;
  std::list<TimedRow> rows;  ///< Only if it is bounded.
  Millis last = no_watermark;
};

/// Moves frames along. Rows that sort equal are all announced before the first of them is completed.
class Framer {
 public:
  explicit Framer(const Over& over) : over_(over), aggregator_(over.calls, over.preceding.has_value()) {
    for (const AggregateCall& call : over.calls) with_peers_.push_back(includes_peers(over, call));
  }

  void announce(Frame& frame, const TimedRow& row) {
    add(frame, row, true);
    if (!over_.by_rows) slide(frame, row);
  }

  const Row& complete(Frame& frame, const TimedRow& row) {
    add(frame, row, false);
    if (over_.by_rows) slide(frame, row);
    result_ = row.row;
    Aggregator::append_results(frame.group, result_);
    return result_;
  }

 private:
  void add(Frame& frame, const TimedRow& row, bool with_peers) {
    for (std::size_t call = 0; call < over_.calls.size(); ++call)
      if (with_peers_[call] == with_peers)
        aggregator_.update(frame.group, call, Op::Insert, row.row, row.met);
  }

  void slide(Frame& frame, const TimedRow& row) {
    frame.last = row.time;
    if (!over_.preceding) return;
    frame.rows.push_back(row);
    for (; !in_frame(over_, row.time, frame.rows.front().time, frame.rows.size() - 1); frame.rows.pop_front())
      aggregator_.update(frame.group, Op::Delete, frame.rows.front().row, frame.rows.front().met);
    // When the first of equal values leaves, the value's place in the order changes.
    if (std::ranges::none_of(over_.calls,
                             [](const AggregateCall& call) { return call.distinct && call.order_sensitive; }))
      return;
    frame.group = {};
    for (const TimedRow& each : frame.rows) aggregator_.update(frame.group, Op::Insert, each.row, each.met);
  }

  const Over& over_;
  Aggregator aggregator_;
  std::vector<bool> with_peers_;
  Row result_;
};

class OverStage final : public WaitingStage {
 public:
  OverStage(const Over& over, const Node& node, Runtime& runtime)
      : WaitingStage(node, runtime, over.time, over.order[0].column), over_(over), framer_(over) {}

 private:
  Frame& frame_of(const Row& row) {
    pick_into(key_, row, over_.partition);
    return frames_[key_];
  }

  void change(std::size_t /*side*/, Op /*op*/, const Row& row, const Context& met) override {
    const Millis last = over_.preceding ? frame_of(row).last : no_watermark;
    if (may_find_history_gone(over_, time(row), now_.watermark, last))
      runtime_.observer.unspecified(node_, "a late row of a bounded OVER may find its history gone");
    if (is_late(over_, node_, time(row), now_.watermark, last)) return report_late(row);
    if (waits(over_)) return hold(row);
    std::vector<TimedRow> alone = {{row, met, time(row)}};
    release(alone);
  }

  void release(std::vector<TimedRow>& peers) override {
    for (const TimedRow& each : peers) framer_.announce(frame_of(each.row), each);
    for (const TimedRow& each : peers) emit(Op::Insert, framer_.complete(frame_of(each.row), each));
  }

  void describe(OperatorState& state) const override {
    WaitingStage::describe(state);
    for (const auto& [key, frame] : frames_) state.entries += 1 + frame.rows.size();
  }

  const Over& over_;
  Framer framer_;
  ByRow<Frame> frames_;
  Row key_;
};

/// OVER ordered by an ordinary column: a change revises the results of the rows after it.
class RevisingOver final : public Stage {
 public:
  RevisingOver(const Over& over, const Node& node, Runtime& runtime)
      : Stage(node, runtime), over_(over), framer_(over) {}

 private:
  struct Shown : TimedRow {
    Row result;  ///< Empty until it is emitted.
  };

  void change(std::size_t /*side*/, Op op, const Row& row, const Context& met) override {
    const Row key = pick(row, over_.partition);
    std::vector<Shown>& rows = partitions_[key];
    const auto before = [&](const Row& a, const Row& b) { return compare_rows(a, b, over_.order) < 0; };
    if (adds(op)) {
      rows.insert(std::ranges::upper_bound(rows, row, before, &Shown::row), {{row, met}});
    } else {
      const auto leaving = std::ranges::find(rows, row, &Shown::row);
      emit(Op::Delete, leaving->result);
      rows.erase(leaving);
    }
    Frame frame;
    for (auto first = rows.begin(), last = first; first != rows.end();) {
      for (; last != rows.end() && !before(first->row, last->row); ++last) framer_.announce(frame, *last);
      for (; first != last; ++first) show(*first, framer_.complete(frame, *first));
    }
    if (rows.empty()) partitions_.erase(key);
  }

  void show(Shown& shown, const Row& result) {
    if (shown.result == result) return;
    const bool is_new = shown.result.empty();
    if (!is_new) emit(Op::UpdateBefore, shown.result);
    emit(is_new ? Op::Insert : Op::UpdateAfter, shown.result = result);
  }

  void describe(OperatorState& state) const override {
    for (const auto& [key, rows] : partitions_) state.entries += rows.size();
  }

  const Over& over_;
  Framer framer_;
  ByRow<std::vector<Shown>> partitions_;
};

}  // namespace

StagePointer make_stage(const Over& over, const Node& node, Runtime& runtime) {
  if (over.time == Column::Plain) return std::make_unique<RevisingOver>(over, node, runtime);
  return std::make_unique<OverStage>(over, node, runtime);
}

StagePointer make_stage(const Sort& sort, const Node& node, Runtime& runtime) {
  return std::make_unique<SortStage>(sort, node, runtime);
}

}  // namespace tidemark
