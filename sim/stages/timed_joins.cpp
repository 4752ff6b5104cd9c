// Interval joins, temporal joins and lookup joins.
#include "model/lateness.hpp"
#include "model/rows.hpp"
#include "sim/stages/join_side.hpp"
#include "sim/stages/time_queue.hpp"

namespace tidemark {
namespace {

class IntervalJoin final : public Stage {
 public:
  IntervalJoin(const Node& node, Runtime& runtime)
      : Stage(node, runtime), join_(*node.as<Join>()), interval_(std::get<Join::Interval>(join_.timing)) {}

 private:
  struct Held {
    Row row;
    bool matched = false;
  };
  using ByTime = absl::btree_multimap<Millis, Held>;
  struct Side {
    ByRow<ByTime> by_key;
    ByTime without_key;
    TimeQueue<std::optional<StoredKey>> keys;  ///< One for each row.
  };

  void change(std::size_t side, Op /*op*/, const Row& row, const Context& met) override {
    const Millis time = time_of(row, interval_.time[side], interval_.processing, met);
    if (is_late(interval_, node_, side, time, now_.watermark, settings())) return report_late(row);
    const std::optional<Row> key = join_key(join_, side, row);
    Held arrival{row};
    if (key) meet(side, *key, time, arrival);
    const bool is_kept = is_held(interval_, side, time, now_, settings());
    if (time < progress(interval_, now_)) {
      runtime_.observer.unspecified(node_, "a late row of an interval join may find its partners gone");
      report_late(row, {}, !is_kept && !arrival.matched && !join_.pads(side));
    }
    if (!is_kept) return pad(side, arrival);
    sides_[side].keys.push(time, key);
    ByTime& same_key = key ? sides_[side].by_key[*key] : sides_[side].without_key;
    if (key && join_.pads(side) && !same_key.empty() && time < same_key.begin()->first)
      runtime_.observer.unspecified(node_,
                                    "Flink may pad this row later, with the timer of another row of its key");
    same_key.emplace(time, std::move(arrival));
  }

  void meet(std::size_t side, const Row& key, Millis time, Held& arrival) {
    const auto others = sides_[1 - side].by_key.find(key);
    if (others == sides_[1 - side].by_key.end()) return;
    const Millis earliest = side == 0 ? time - interval_.upper : time + interval_.lower;
    for (auto other = others->second.lower_bound(earliest);
         other != others->second.end() && other->first <= last_match(interval_, side, time); ++other) {
      pair_into(pair_, side, arrival.row, other->second.row);
      if (!satisfies(join_, pair_)) continue;
      arrival.matched = other->second.matched = true;
      emit(Op::Insert, pair_);
    }
  }

  void pad(std::size_t side, const Held& held) {
    if (const std::optional<Row> padded = unpaired(node_, side, held.row, held.matched))
      emit(Op::Insert, *padded);
  }

  void finish_step() override {
    for (const std::size_t side : {0U, 1U}) {
      Side& held = sides_[side];
      const auto is_due = [&](Millis time) {
        return last_match(interval_, side, time) < progress(interval_, now_);
      };
      const auto warn = [&](const auto& stretch) {
        for (const auto& [time, key] : stretch)
          if (key) held.by_key.prefetch(*key);
      };
      while (const auto due = held.keys.pop(is_due, warn)) {
        const std::optional<StoredKey>& key = due->second;
        ByTime& rows = key ? held.by_key.at(*key) : held.without_key;
        pad(side, rows.begin()->second);
        rows.erase(rows.begin());
        if (key && rows.empty()) held.by_key.erase(*key);
      }
    }
  }

  void describe(OperatorState& state) const override {
    state.entries = sides_[0].keys.size() + sides_[1].keys.size();
  }

  const Join& join_;
  const Join::Interval& interval_;
  std::array<Side, 2> sides_;
  Row pair_;
};

/// Joins each left row once: in a temporal join when the watermark reaches it, in a lookup join at once.
class ProbeJoin final : public Stage {
 public:
  ProbeJoin(const Node& node, Runtime& runtime)
      : Stage(node, runtime),
        join_(*node.as<Join>()),
        temporal_(std::get_if<Join::Temporal>(&join_.timing)) {}

 private:
  Millis time(std::size_t side, const Row& row) const {
    return temporal_ == nullptr ? no_watermark : time_of(row, temporal_->time[side], false, now_);
  }

  void change(std::size_t side, Op op, const Row& row, const Context& /*met*/) override {
    if (side == 0) {
      waiting_.emplace(time(0, row), std::pair(op, row));
      runtime_.has_work |= temporal_ == nullptr;
    } else if (const std::optional<Row> key = join_key(join_, 1, row); !key) {
      return;
    } else if (temporal_ != nullptr) {
      if (adds(op)) versions_[*key][time(1, row)] = row;
    } else if (adds(op)) {
      table_.add(*key, row);
    } else {
      table_.remove(*key, row);
    }
  }

  void finish_step() override {
    if (temporal_ != nullptr && now_.watermark == before_.watermark) return;
    for (; !waiting_.empty() && waiting_.begin()->first <= now_.watermark; waiting_.erase(waiting_.begin())) {
      const auto& [op, row] = waiting_.begin()->second;
      const Bag results = adds(op) ? probe(row) : take_oldest(given_, row);
      if (adds(op) && input_updates()) given_[row].push_back(results);
      for (const Row& result : results) emit(op, result);
    }
  }

  Bag probe(const Row& row) {
    Bag results;
    const auto offer = [&](const Row& other, std::size_t copies) {
      if (const Row pair = concat(row, other); satisfies(join_, pair))
        results.insert(results.end(), copies, pair);
    };
    const std::optional<Row> key = join_key(join_, 0, row);
    if (key)
      for (const auto& [other, held] : table_.at(*key)) offer(other, held.copies);
    if (const Row* version = key && temporal_ != nullptr ? version_at(*key, time(0, row)) : nullptr)
      offer(*version, 1);
    if (std::optional<Row> padded = unpaired(node_, 0, row, !results.empty()))
      results.push_back(std::move(*padded));
    return results;
  }

  const Row* version_at(const Row& key, Millis when) const {
    const auto history = versions_.find(key);
    if (history == versions_.end()) return nullptr;
    const auto later = history->second.upper_bound(when);
    if (later == history->second.begin()) return nullptr;
    if (later != history->second.end() && later->first <= before_.watermark)
      runtime_.observer.unspecified(node_, "a late row of a temporal join may find its version gone");
    const Row& version = std::prev(later)->second;
    return is_deletion(*temporal_, version) ? nullptr : &version;
  }

  void describe(OperatorState& state) const override {
    state.waiting_rows = waiting_.size();
    state.entries = waiting_.size() + table_.size() + given_.size();
    for (const auto& [key, history] : versions_) state.entries += history.size();
  }

  const Join& join_;
  const Join::Temporal* temporal_;
  absl::btree_multimap<Millis, std::pair<Op, Row>> waiting_;
  ByRow<absl::btree_map<Millis, Row>> versions_;
  JoinSide table_;
  ByRow<std::vector<Bag>> given_;  ///< Over changing rows: what each gave, for its retraction.
};

}  // namespace

StagePointer make_interval_join(const Node& node, Runtime& runtime) {
  return std::make_unique<IntervalJoin>(node, runtime);
}

StagePointer make_probe_join(const Node& node, Runtime& runtime) {
  return std::make_unique<ProbeJoin>(node, runtime);
}

}  // namespace tidemark
