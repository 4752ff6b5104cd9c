// OVER and ORDER BY.
#include <algorithm>
#include <list>

#include "model/lateness.hpp"
#include "model/rows.hpp"
#include "sim/stages/stage.hpp"
#include "sim/state/groups.hpp"
#include "sim/state/packed_row.hpp"
#include "sim/state/prefetchable.hpp"
#include "sim/state/time_queue.hpp"

namespace tidemark {
namespace {

struct TimedRow {
  Row row;
  Context met;
  Millis time = 0;
  Number partition = 0;
};

/// Holds rows until time reaches them, and releases those of each time together.
class WaitingStage : public Stage {
 protected:
  struct Waiting {
    PackedRow row;
    Context met;
    Number partition = 0;
  };

  WaitingStage(const Node& node, Runtime& runtime, Column::Time kind, std::size_t column)
      : Stage(node, runtime), kind_(kind), column_(column) {}

  virtual void release(std::span<TimedRow> peers) = 0;
  /// The second of these follows what the first has fetched.
  virtual void prefetch_partition(Number /*partition*/) const {}
  virtual void prefetch_members(Number /*partition*/) const {}

  Millis time(const Row& row) const { return time_of(row, column_, kind_ == Column::ProcessingTime, now_); }
  void hold(const Row& row, Number partition = 0) {
    waiting_.push(time(row), {PackedRow(row), now_, partition});
  }

  void describe(OperatorState& state) override {
    state.waiting_rows = waiting_.size();
    state.entries += state.waiting_rows;
  }

 private:
  void finish_step() override {
    const Millis reached = progress(kind_, now_);
    if (reached == progress(kind_, before_)) return;
    const auto is_due = [&](Millis when) { return when <= reached; };
    const auto prefetch_first = [&](const Waiting& each) {
      each.row.prefetch();
      prefetch_partition(each.partition);
    };
    const auto prefetch_second = [&](const Waiting& each) { prefetch_members(each.partition); };
    const auto next = [&] { return waiting_.pop(is_due, prefetch_first, prefetch_second); };
    for (auto due = next(); due;) {
      std::size_t count = 0;
      for (const Millis when = due->first; due && due->first == when; due = next()) {
        TimedRow& peer = count++ < peers_.size() ? peers_[count - 1] : peers_.emplace_back();
        peer = {std::move(due->second.row.unpack(peer.row)), due->second.met, when, due->second.partition};
      }
      release({peers_.data(), count});
    }
  }

  Column::Time kind_;
  std::size_t column_;
  TimeQueue<Waiting> waiting_;
  std::vector<TimedRow> peers_;  ///< Never shortened, so that their rows are used again.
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

  void release(std::span<TimedRow> peers) override {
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
  struct Member {
    PackedRow row;
    Context met;
    Millis time = 0;
  };

  Prefetchable<std::list<Member>> members;  ///< Only if it is bounded.
  Millis last = no_watermark;
};

/// Moves frames along. Rows that sort equal are all announced before the first of them is completed.
class Framer {
 public:
  explicit Framer(const Over& over) : over_(over), aggregator_(over.calls, over.preceding.has_value()) {
    for (const AggregateCall& call : over.calls) with_peers_.push_back(includes_peers(over, call));
  }

  void announce(const TimedRow& row) {
    add(row, true);
    if (!over_.by_rows) slide(row);
  }

  const Row& complete(const TimedRow& row) {
    add(row, false);
    if (over_.by_rows) slide(row);
    return frames.groups.results(row.partition, row.row, {}, result_);
  }

  void restart(Number partition) {
    frames[partition] = {};
    frames.groups.reset(partition);
  }

  KeyedGroups<Frame> frames;  ///< By partition.

 private:
  void add(const TimedRow& row, bool with_peers) {
    aggregator_.update(frames.groups, row.partition, Op::Insert, row.row, row.met,
                       [&](std::size_t call) { return with_peers_[call] == with_peers; });
  }

  void slide(const TimedRow& row) {
    auto& [members, last] = frames[row.partition];
    last = row.time;
    if (!over_.preceding) return;
    const auto update = [&](Op op, const Frame::Member& member) {
      aggregator_.update(frames.groups, row.partition, op, member.row.unpack(member_), member.met);
    };
    members.push_back({PackedRow(row.row), row.met, row.time});
    for (; !in_frame(over_, row.time, members.front().time, members.size() - 1); members.pop_front())
      update(Op::Delete, members.front());
    members.note_place();
    // When the first of equal values leaves, the value's place in the order changes.
    if (std::ranges::none_of(over_.calls,
                             [](const AggregateCall& call) { return call.distinct && call.order_sensitive; }))
      return;
    frames.groups.reset(row.partition);
    for (const Frame::Member& member : members) update(Op::Insert, member);
  }

  const Over& over_;
  Aggregator aggregator_;
  std::vector<bool> with_peers_;
  Row member_;
  Row result_;
};

class OverStage final : public WaitingStage {
 public:
  OverStage(const Over& over, const Node& node, Runtime& runtime)
      : WaitingStage(node, runtime, over.time, over.order[0].column), over_(over), framer_(over) {}

  bool wants_hints() const override { return framer_.frames.outgrows_cache(); }
  void expect(std::size_t /*side*/, const Row& row) override {
    pick_into(key_, row, over_.partition);
    prefetcher_.expect(framer_.frames, hash_of(key_));
  }

 private:
  void change(std::size_t /*side*/, Op /*op*/, const Row& row, const Context& met) override {
    pick_into(key_, row, over_.partition);
    const Number partition = framer_.frames.add(key_).first;
    const Millis last = over_.preceding ? framer_.frames[partition].last : no_watermark;
    if (may_find_history_gone(over_, time(row), now_.watermark, last))
      runtime_.observer.unspecified(node_, "a late row of a bounded OVER may find its history gone");
    if (is_late(over_, node_, time(row), now_.watermark, last)) return report_late(row);
    if (waits(over_)) return hold(row, partition);
    TimedRow alone{row, met, time(row), partition};
    release({&alone, 1});
  }

  void prefetch_partition(Number partition) const override { framer_.frames.prefetch(partition); }
  void prefetch_members(Number partition) const override { framer_.frames[partition].members.prefetch(); }

  void release(std::span<TimedRow> peers) override {
    for (const TimedRow& each : peers) framer_.announce(each);
    for (const TimedRow& each : peers) emit(Op::Insert, framer_.complete(each));
  }

  void describe(OperatorState& state) override {
    WaitingStage::describe(state);
    for (Number partition = 0; partition < framer_.frames.extent(); ++partition) {
      const auto& [members, last] = framer_.frames[partition];
      if (over_.preceding || last != no_watermark) state.entries += 1 + members.size();
    }
  }

  const Over& over_;
  Framer framer_;
  KeyPrefetcher<KeyMap<Frame>> prefetcher_;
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
    const Number partition = framer_.frames.add(key).first;
    std::vector<Shown>& rows = partition < rows_.size() ? rows_[partition] : rows_.emplace_back();
    const auto before = [&](const Row& a, const Row& b) { return compare_rows(a, b, over_.order) < 0; };
    // A row that sorts last continues the frame. Any other change starts it again.
    const std::size_t done = adds(op) && !rows.empty() && before(rows.back().row, row) ? rows.size() : 0;
    if (adds(op)) {
      rows.insert(std::ranges::upper_bound(rows, row, before, &Shown::row), {{row, met, 0, partition}});
    } else {
      const auto leaving = std::ranges::find(rows, row, &Shown::row);
      emit(Op::Delete, leaving->result);
      rows.erase(leaving);
    }
    if (done == 0) framer_.restart(partition);
    for (auto first = rows.begin() + std::ptrdiff_t(done), last = first; first != rows.end();) {
      for (; last != rows.end() && !before(first->row, last->row); ++last) framer_.announce(*last);
      for (; first != last; ++first) show(*first, framer_.complete(*first));
    }
    if (rows.empty()) framer_.frames.erase(partition);
  }

  void show(Shown& shown, const Row& result) {
    if (shown.result == result) return;
    const bool is_new = shown.result.empty();
    if (!is_new) emit(Op::UpdateBefore, shown.result);
    emit(is_new ? Op::Insert : Op::UpdateAfter, shown.result = result);
  }

  void describe(OperatorState& state) override {
    for (const std::vector<Shown>& rows : rows_) state.entries += rows.size();
  }

  const Over& over_;
  Framer framer_;
  std::vector<std::vector<Shown>> rows_;  ///< By partition.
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
