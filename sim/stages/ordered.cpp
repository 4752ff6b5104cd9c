// OVER and ORDER BY, by time.
#include <algorithm>
#include <list>

#include "model/lateness.hpp"
#include "sim/stages/frame_aggregator.hpp"
#include "sim/stages/stage.hpp"
#include "sim/state/packed_row.hpp"
#include "sim/state/time_queue.hpp"

namespace tidemark {
namespace {

struct TimedRow {
  Row row;
  Context met;
  Millis time = 0;
  Number partition = 0;
  PackedRow packed;  ///< The row as it waited, for whoever keeps it.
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
  /// Each of these follows what the one before has fetched.
  virtual void prefetch_partition(Number /*partition*/) const {}
  virtual void prefetch_members(Number /*partition*/) const {}
  virtual void prefetch_oldest_row(Number /*partition*/) const {}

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
    const auto prefetch_third = [&](const Waiting& each) { prefetch_oldest_row(each.partition); };
    const auto next = [&] { return waiting_.pop(is_due, prefetch_first, prefetch_second, prefetch_third); };
    for (auto due = next(); due;) {
      std::size_t count = 0;
      for (const Millis when = due->first; due && due->first == when; due = next()) {
        TimedRow& peer = count++ < peers_.size() ? peers_[count - 1] : peers_.emplace_back();
        auto& [packed, met, partition] = due->second;
        peer = {std::move(packed.unpack(peer.row)), met, when, partition, std::move(packed)};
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

  std::list<Member> members;  ///< Only if it is bounded.
  Millis last = no_watermark;
};

class OverStage final : public WaitingStage {
 public:
  OverStage(const Over& over, const Node& node, Runtime& runtime)
      : WaitingStage(node, runtime, over.time, over.order[0].column), over_(over), aggregator_(over) {}

  bool wants_hints() const override { return frames_.outgrows_cache(); }
  void expect(std::size_t /*side*/, const Row& row) override {
    pick_into(key_, row, over_.partition);
    prefetcher_.expect(frames_, hash_of(key_));
  }

 private:
  void change(std::size_t /*side*/, Op /*op*/, const Row& row, const Context& met) override {
    pick_into(key_, row, over_.partition);
    const Number partition = frames_.add(key_).first;
    const Millis last = over_.preceding ? frames_[partition].last : no_watermark;
    if (may_find_history_gone(over_, time(row), now_.watermark, last))
      runtime_.observer.unspecified(node_, "a late row of a bounded OVER may find its history gone");
    if (is_late(over_, node_, time(row), now_.watermark, last)) return report_late(row);
    if (waits(over_)) return hold(row, partition);
    TimedRow alone{row, met, time(row), partition, over_.preceding ? PackedRow(row) : PackedRow()};
    release({&alone, 1});
  }

  void prefetch_partition(Number partition) const override {
    prefetch(&frames_[partition]);
    frames_.groups.prefetch(partition);
  }
  void prefetch_members(Number partition) const override {
    const auto& members = frames_[partition].members;
    if (members.empty()) return;
    prefetch_links(members.front());
    prefetch(&members.front());
    prefetch_links(members.back());
    frames_.groups.prefetch_contents(partition);
  }
  void prefetch_oldest_row(Number partition) const override {
    const auto& members = frames_[partition].members;
    if (members.empty()) return;
    members.front().row.prefetch();
    if (members.size() > 1) prefetch_links(*std::next(members.begin()));
  }
  /// A list keeps them just before the item.
  static void prefetch_links(const Frame::Member& member) {
    prefetch(reinterpret_cast<const char*>(&member) - sizeof(void*));
  }

  void release(std::span<TimedRow> peers) override {
    for (TimedRow& each : peers) {
      aggregator_.announce(frames_.groups, each.partition, each.row, each.met);
      if (!over_.by_rows) slide(each);
    }
    for (TimedRow& each : peers) {
      aggregator_.complete(frames_.groups, each.partition, each.row, each.met);
      if (over_.by_rows) slide(each);
      emit(Op::Insert, frames_.groups.results(each.partition, each.row, {}, result_));
    }
  }

  void slide(TimedRow& row) {
    auto& [members, last] = frames_[row.partition];
    last = row.time;
    if (!over_.preceding) return;
    const auto update = [&](Op op, const Frame::Member& member) {
      aggregator_.update(frames_.groups, row.partition, op, member.row.unpack(member_), member.met);
    };
    members.push_back({std::move(row.packed), row.met, row.time});
    for (; !in_frame(over_, row.time, members.front().time, members.size() - 1); members.pop_front())
      update(Op::Delete, members.front());
    // When the first of equal values leaves, the value's place in the order changes.
    if (std::ranges::none_of(over_.calls,
                             [](const AggregateCall& call) { return call.distinct && call.order_sensitive; }))
      return;
    frames_.groups.reset(row.partition);
    for (const Frame::Member& member : members) update(Op::Insert, member);
  }

  void describe(OperatorState& state) override {
    WaitingStage::describe(state);
    for (Number partition = 0; partition < frames_.extent(); ++partition) {
      const auto& [members, last] = frames_[partition];
      if (over_.preceding || last != no_watermark) state.entries += 1 + members.size();
    }
  }

  const Over& over_;
  FrameAggregator aggregator_;
  KeyedGroups<Frame> frames_;  ///< By partition.
  KeyPrefetcher<KeyMap<Frame>> prefetcher_;
  Row key_;
  Row member_;
  Row result_;
};

}  // namespace

StagePointer make_stage(const Over& over, const Node& node, Runtime& runtime) {
  if (over.time == Column::Plain) return make_revising_over(node, runtime);
  return std::make_unique<OverStage>(over, node, runtime);
}

StagePointer make_stage(const Sort& sort, const Node& node, Runtime& runtime) {
  return std::make_unique<SortStage>(sort, node, runtime);
}

}  // namespace tidemark
