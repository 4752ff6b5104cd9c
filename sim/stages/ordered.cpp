// OVER and ORDER BY, by time.
#include <algorithm>

#include "model/lateness.hpp"
#include "model/packed_row.hpp"
#include "sim/stages/frame_aggregator.hpp"
#include "sim/stages/stage.hpp"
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
  virtual void prefetch_partition(Number /*partition*/) const {}
  /// Follows what `prefetch_partition` has fetched.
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
        const auto& [packed, met, partition] = due->second;
        peer = {std::move(packed.unpack(peer.row)), met, when, partition};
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
  PackedQueue members;  ///< Only if it is bounded.
  std::size_t size = 0;
  Millis last = no_watermark;
};

/// Keeps of a frame's rows only what it takes to retract them.
class MemberPacker {
 public:
  explicit MemberPacker(const Node& node)
      : keeps_time_(!node.as<Over>()->by_rows), keeps_context_(reads_context(node)) {
    oldest_.row.resize(node.inputs.front().columns.size());
    Operator over = node.op;
    const std::vector<Expr*> expressions = expressions_of(over);
    for (std::size_t column = 0; column < oldest_.row.size(); ++column) {
      const auto reads = [&](const Expr* each) {
        return reads_any(*each, std::bind_front(std::equal_to(), column));
      };
      if (std::ranges::any_of(expressions, reads)) columns_.push_back(column);
    }
  }

  void push(PackedQueue& members, const TimedRow& newest) const {
    if (keeps_time_) members.push(Value::integer(newest.time));
    if (keeps_context_) {
      members.push(Value::integer(newest.met.watermark));
      members.push(Value::integer(newest.met.clock));
    }
    for (const std::size_t column : columns_) members.push(newest.row[column]);
  }
  const TimedRow& pop(PackedQueue& members) {
    if (keeps_time_) members.pop_oldest();
    if (keeps_context_) oldest_.met = {members.pop_oldest().integer(), members.pop_oldest().integer()};
    for (const std::size_t column : columns_) oldest_.row[column] = members.pop_oldest();
    return oldest_;
  }
  Millis oldest_time(const PackedQueue& members) const {
    return keeps_time_ ? members.oldest().integer() : 0;
  }

 private:
  bool keeps_time_;
  bool keeps_context_;
  Columns columns_;
  TimedRow oldest_;
};

class OverStage final : public WaitingStage {
 public:
  OverStage(const Over& over, const Node& node, Runtime& runtime)
      : WaitingStage(node, runtime, over.time, over.order[0].column),
        over_(over),
        aggregator_(over),
        packer_(node) {}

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
    TimedRow alone{row, met, time(row), partition};
    release({&alone, 1});
  }

  void prefetch_partition(Number partition) const override {
    prefetch(&frames_[partition]);
    frames_.groups.prefetch(partition);
  }
  void prefetch_members(Number partition) const override {
    if (!over_.preceding) return;
    frames_[partition].members.prefetch_ends();
    frames_.groups.prefetch_contents(partition);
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

  void slide(const TimedRow& row) {
    auto& [members, size, last] = frames_[row.partition];
    last = row.time;
    if (!over_.preceding) return;
    const auto update_with_oldest = [&](Op op, PackedQueue& queue) {
      const TimedRow& oldest = packer_.pop(queue);
      aggregator_.update(frames_.groups, row.partition, op, oldest.row, oldest.met);
    };
    packer_.push(members, row);
    for (++size; !in_frame(over_, row.time, packer_.oldest_time(members), size - 1); --size)
      update_with_oldest(Op::Delete, members);
    // When the first of equal values leaves, the value's place in the order changes.
    if (std::ranges::none_of(over_.calls,
                             [](const AggregateCall& call) { return call.distinct && call.order_sensitive; }))
      return;
    frames_.groups.reset(row.partition);
    for (PackedQueue rest = members; !rest.empty();) update_with_oldest(Op::Insert, rest);
  }

  void describe(OperatorState& state) override {
    WaitingStage::describe(state);
    for (Number partition = 0; partition < frames_.extent(); ++partition) {
      const Frame& frame = frames_[partition];
      if (over_.preceding || frame.last != no_watermark) state.entries += 1 + frame.size;
    }
  }

  const Over& over_;
  FrameAggregator aggregator_;
  MemberPacker packer_;
  KeyedGroups<Frame> frames_;  ///< By partition.
  KeyPrefetcher<KeyMap<Frame>> prefetcher_;
  Row key_;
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
