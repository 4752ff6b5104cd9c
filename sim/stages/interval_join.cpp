// Interval joins.
#include "model/lateness.hpp"
#include "model/rows.hpp"
#include "sim/stages/join_rows.hpp"
#include "sim/stages/stage.hpp"
#include "sim/state/prefetchable.hpp"
#include "sim/state/time_queue.hpp"

namespace tidemark {
namespace {

class IntervalJoin final : public Stage {
 public:
  IntervalJoin(const Node& node, Runtime& runtime)
      : Stage(node, runtime), join_(*node.as<Join>()), interval_(std::get<Join::Interval>(join_.timing)) {}

  bool wants_hints() const override { return keys_.outgrows_cache(); }
  void expect(std::size_t side, const Row& row) override {
    if (join_key_into(key_, join_, side, row))
      prefetcher_.expect(keys_, hash_of(key_), [&](Number key) {
        for (const SameKey& rows : keys_[key]) rows.prefetch();
      });
  }

 private:
  struct Held {
    PackedRow row;
    bool matched = false;
  };
  /// The numbers of one input's rows, by time.
  using SameKey = Prefetchable<absl::btree_multimap<Millis, Number>>;
  using Keys = KeyMap<std::array<SameKey, 2>>;
  struct Leaving {
    Number row = 0;
    std::optional<Number> key;
  };

  void change(std::size_t side, Op /*op*/, const Row& row, const Context& met) override {
    const Millis time = time_of(row, interval_.time[side], interval_.processing, met);
    if (is_late(interval_, node_, side, time, now_.watermark, settings())) return report_late(row);
    const std::optional<Number> key =
        join_key_into(key_, join_, side, row) ? std::optional(keys_.add(key_).first) : std::nullopt;
    const bool matched = key && meet(side, row, time, keys_[*key][1 - side]);
    const bool is_kept = is_held(interval_, side, time, now_, settings());
    if (time < progress(interval_, now_)) {
      runtime_.observer.unspecified(node_, "a late row of an interval join may find its partners gone");
      report_late(row, {}, !is_kept && !matched && !join_.pads(side));
    }
    if (is_kept) return hold(side, key, time, {PackedRow(row), matched});
    pad(side, row, matched);
    if (key) erase_if_unused(*key);
  }

  /// Emits its pairs, and says whether there are any.
  bool meet(std::size_t side, const Row& row, Millis time, const SameKey& others) {
    bool matched = false;
    const Millis earliest = side == 0 ? time - interval_.upper : time + interval_.lower;
    for (auto other = others.lower_bound(earliest);
         other != others.end() && other->first <= last_match(interval_, side, time); ++other) {
      Held& held = rows_[other->second];
      pair_into(pair_, side, row, held.row.unpack(other_));
      if (!satisfies(join_, pair_)) continue;
      matched = held.matched = true;
      emit(Op::Insert, pair_);
    }
    return matched;
  }

  void hold(std::size_t side, std::optional<Number> key, Millis time, Held held) {
    const Number number = rows_.take();
    rows_[number] = std::move(held);
    leaving_[side].push(time, {number, key});
    if (!key) return;
    SameKey& same_key = keys_[*key][side];
    if (join_.pads(side) && !same_key.empty() && time < same_key.begin()->first)
      runtime_.observer.unspecified(node_,
                                    "Flink may pad this row later, with the timer of another row of its key");
    same_key.emplace(time, number);
    same_key.note_place();
  }

  void pad(std::size_t side, const Row& row, bool matched) {
    if (const std::optional<Row> padded = unpaired(node_, side, row, matched)) emit(Op::Insert, *padded);
  }

  void erase_if_unused(Number key) {
    if (keys_[key][0].empty() && keys_[key][1].empty()) keys_.erase(key);
  }

  void finish_step() override {
    for (const std::size_t side : {0U, 1U}) {
      const auto is_due = [&](Millis time) {
        return last_match(interval_, side, time) < progress(interval_, now_);
      };
      const auto prefetch_row = [&](const Leaving& leaving) {
        prefetch(&rows_[leaving.row]);
        if (leaving.key) keys_.prefetch(*leaving.key);
      };
      const auto prefetch_key = [&](const Leaving& leaving) {
        if (!leaving.key || !keys_.outgrows_cache()) return;
        keys_.prefetch_erasure(*leaving.key);
        keys_[*leaving.key][side].prefetch();
      };
      while (const auto due = leaving_[side].pop(is_due, prefetch_row, prefetch_key)) {
        const auto [row, key] = due->second;
        if (join_.kind != Join::Inner) pad(side, rows_[row].row.unpack(other_), rows_[row].matched);
        rows_.give_back(row);
        if (!key) continue;
        SameKey& same_key = keys_[*key][side];
        same_key.erase(same_key.begin());
        same_key.note_place();
        erase_if_unused(*key);
      }
    }
  }

  void describe(OperatorState& state) override { state.entries = rows_.size(); }

  const Join& join_;
  const Join::Interval& interval_;
  Shelf<Held> rows_;
  Keys keys_;
  std::array<TimeQueue<Leaving>, 2> leaving_;
  KeyPrefetcher<Keys> prefetcher_;
  Row key_;
  Row other_;
  Row pair_;
};

}  // namespace

StagePointer make_interval_join(const Node& node, Runtime& runtime) {
  return std::make_unique<IntervalJoin>(node, runtime);
}

}  // namespace tidemark
