// Keep-first deduplication by event time.
#include "model/lateness.hpp"
#include "model/packed_row.hpp"
#include "model/rows.hpp"
#include "sim/stages/stage.hpp"
#include "sim/state/time_queue.hpp"

namespace tidemark {
namespace {

class KeepFirstStage final : public Stage {
 public:
  KeepFirstStage(const KeepFirst& first, const Node& node, Runtime& runtime)
      : Stage(node, runtime), first_(first) {}

  bool wants_hints() const override { return earliest_.outgrows_cache(); }
  void expect(std::size_t /*side*/, const Row& row) override {
    pick_into(key_, row, first_.partition);
    prefetcher_.expect(earliest_, hash_of(key_));
  }

 private:
  /// One that an earlier row displaces stays in the queue, and is passed over.
  struct Candidate {
    PackedRow row;
    Number partition = 0;
    std::uint64_t arrival = 0;
  };
  struct Earliest {
    Millis time = no_watermark;  ///< That, once the partition's row is out.
    std::uint64_t arrival = 0;
  };

  void change(std::size_t /*side*/, Op /*op*/, const Row& row, const Context& met) override {
    const Millis time = time_of(row, first_.time, false, met);
    if (is_late(first_, node_, time, now_.watermark, settings())) return report_late(row);
    pick_into(key_, row, first_.partition);
    const auto [partition, is_new] = earliest_.add(key_);
    if (!waits(first_, settings())) return is_new ? give_out(row) : void();
    if (!is_new && earliest_[partition].time <= time) return;
    waiting_ += is_new ? 1 : 0;
    earliest_[partition] = {time, ++arrivals_};
    candidates_.push(time, {PackedRow(row), partition, arrivals_});
  }

  void finish_step() override {
    if (now_.watermark == before_.watermark) return;
    const auto is_due = [&](Millis time) { return time <= now_.watermark; };
    const auto prefetch_candidate = [&](const Candidate& candidate) {
      prefetch(&earliest_[candidate.partition]);
      candidate.row.prefetch();
    };
    while (const auto due = candidates_.pop(is_due, prefetch_candidate)) {
      const auto& [row, partition, arrival] = due->second;
      if (earliest_[partition].arrival != arrival) continue;
      earliest_[partition] = {};
      --waiting_;
      give_out(row.unpack(row_));
    }
  }

  void give_out(const Row& row) {
    if (expiry_[0].is_on()) expiry_[0].visit(pick(row, first_.partition), now_.clock, true);
    emit(Op::Insert, row);
  }

  void forget(std::size_t /*side*/, const Row& key) override { earliest_.erase(key); }
  void describe(OperatorState& state) override {
    state.entries = earliest_.size();
    state.waiting_rows = waiting_;
  }

  const KeepFirst& first_;
  KeyMap<Earliest> earliest_;
  TimeQueue<Candidate> candidates_;
  std::size_t waiting_ = 0;
  std::uint64_t arrivals_ = 0;
  KeyPrefetcher<KeyMap<Earliest>> prefetcher_;
  Row key_;
  Row row_;
};

}  // namespace

StagePointer make_stage(const KeepFirst& first, const Node& node, Runtime& runtime) {
  return std::make_unique<KeepFirstStage>(first, node, runtime);
}

}  // namespace tidemark
