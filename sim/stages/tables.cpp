// Stages that keep a whole table: changing sources, set operations and upsert sinks.
#include <algorithm>

#include "model/rows.hpp"
#include "model/source.hpp"
#include "sim/stages/stage.hpp"
#include "sim/state/zero_signs.hpp"

namespace tidemark {
namespace {

/// Checks retractions, and turns upserts into retractions.
class ScanStage final : public Stage {
 public:
  ScanStage(const Scan& scan, const Node& node, Runtime& runtime)
      : Stage(node, runtime), scan_(scan), table_(runtime.plan.tables[scan.table]) {}

  bool wants_hints() const override {
    return counts_.outgrows_cache() || latest_.outgrows_cache() || passes_hints();
  }
  void expect(std::size_t /*side*/, const Row& given) override {
    if (counts_.outgrows_cache()) counts_prefetcher_.expect(counts_, hash_of(given));
    if (latest_.outgrows_cache()) {
      pick_into(key_, given, table_.key);
      latest_prefetcher_.expect(latest_, hash_of(key_),
                                [&](Number key) { prefetch(std::span(latest_[key])); });
    }
    if (passes_hints()) hint(scanned(given, now_));
  }

 private:
  bool passes_hints() const { return !scan_.history && consumer_wants_hints(); }

  const Row& scanned(const Row& given, const Context& met) {
    const bool computes_time = table_.event_time && table_.event_time->kind != Expr::Column;
    return computes_time ? computed_ = scanned_row(table_, given, met) : given;
  }

  void change(std::size_t /*side*/, Op op, const Row& given, const Context& met) override {
    if (is_late_at_source(table_, given, met, settings())) return report_late(scanned(given, met));
    const Row& row = scanned(table_.mode == Table::Retract ? counted(op, given) : given, met);
    if (scan_.history) {
      if (const std::optional<Row> version = history_row(op, row)) emit(Op::Insert, *version);
    } else if (table_.mode == Table::Upsert) {
      upsert(op, row);
    } else {
      emit(op, row);
    }
  }

  const Row& counted(Op op, const Row& row) {
    if (adds(op)) {
      ++counts_[row];
      zero_signs_.add(row);
      return row;
    }
    const std::optional<Number> found = counts_.find(row);
    if (!found) throw absent_row(runtime_.plan, {Step::Change, scan_.table, op, row}, runtime_.step);
    if (--counts_[*found] == 0) counts_.erase(*found);
    return zero_signs_.take(row);
  }

  void upsert(Op op, const Row& row) {
    if (op == Op::UpdateBefore) return;
    pick_into(key_, row, table_.key);
    expiry_[0].visit(key_, now_.clock, true);
    const std::optional<Number> found = latest_.find(key_);
    if (!found) {
      if (adds(op)) emit(Op::Insert, latest_[key_] = row);
    } else if (Row& latest = latest_[*found]; !adds(op)) {
      emit(Op::Delete, latest);
      latest_.erase(*found);
    } else if (latest != row || scan_.ttl > 0) {
      emit(Op::UpdateBefore, latest);
      emit(Op::UpdateAfter, latest = row);
    }
  }

  void forget(std::size_t /*side*/, const Row& key) override { latest_.erase(key); }
  void describe(OperatorState& state) override { state.entries = counts_.size() + latest_.size(); }

  const Scan& scan_;
  const Table& table_;
  KeyMap<std::size_t> counts_;
  ZeroSigns zero_signs_;
  KeyMap<Row> latest_;
  KeyPrefetcher<KeyMap<std::size_t>> counts_prefetcher_;
  KeyPrefetcher<KeyMap<Row>> latest_prefetcher_;
  Row computed_;
  Row key_;
};

class SetStage final : public Stage {
 public:
  using Stage::Stage;

  bool wants_hints() const override { return counts_.outgrows_cache(); }
  void expect(std::size_t /*side*/, const Row& row) override { prefetcher_.expect(counts_, hash_of(row)); }

 private:
  using Counts = KeyMap<std::array<std::size_t, 2>>;

  void change(std::size_t side, Op op, const Row& row, const Context& /*met*/) override {
    const SetOperation& operation = *node_.as<SetOperation>();
    const Number number = counts_.add(row).first;
    std::array<std::size_t, 2>& count = counts_[number];
    const std::size_t before = copies(operation, count[0], count[1]);
    adds(op) ? ++count[side] : --count[side];
    const std::size_t after = copies(operation, count[0], count[1]);
    if (before != after) {
      kept_.assign_range(counts_.key(number));  // It may differ from `row` in the sign of a zero.
      emit(after > before ? Op::Insert : Op::Delete, kept_);
    }
    if (count[0] + count[1] == 0) counts_.erase(number);
  }

  void describe(OperatorState& state) override { state.entries = counts_.size(); }

  Counts counts_;
  KeyPrefetcher<Counts> prefetcher_;
  Row kept_;
};

/// A -U is not passed on, unless the step ends with no +U for its key.
class UpsertStage final : public Stage {
 public:
  using Stage::Stage;

  bool wants_hints() const override { return slots_.outgrows_cache(); }
  void expect(std::size_t /*side*/, const Row& row) override {
    pick_into(hinted_key_, row, node_.as<Upsert>()->key);
    prefetcher_.expect(slots_, hash_of(hinted_key_), [&](Number key) {
      prefetch(std::span(slots_[key].rows));
      if (slots_[key].shown) prefetch(std::span(*slots_[key].shown));
    });
  }

 private:
  struct Slot {
    Bag rows;  ///< In order of arrival. The last is the one that counts.
    std::optional<Row> shown;
  };

  void change(std::size_t /*side*/, Op op, const Row& row, const Context& /*met*/) override {
    const Row key = pick(row, node_.as<Upsert>()->key);
    Slot& slot = slots_[key];
    if (!input_updates()) slot.rows.clear();
    if (adds(op))
      slot.rows.push_back(row);
    else
      slot.rows.erase(std::ranges::find(slot.rows, row));
    if (!adds(op) && !slot.rows.empty()) require_materializer(runtime_.plan, node_.where);
    if (adds(op)) {
      emit(slot.shown && input_updates() ? Op::UpdateAfter : Op::Insert, row);
      slot.shown = row;
    } else if (op == Op::Delete) {
      show_last(key);
    } else {
      unsettled_.push_back(key);
      runtime_.has_work = true;
    }
  }

  void finish_step() override {
    for (const Row& key : unsettled_) show_last(key);
    unsettled_.clear();
  }

  void show_last(const Row& key) {
    const std::optional<Number> found = slots_.find(key);
    if (!found) return;
    if (Slot& slot = slots_[*found]; slot.rows.empty()) {
      emit(Op::Delete, *slot.shown);
      slots_.erase(*found);
    } else if (slot.shown != slot.rows.back()) {
      emit(Op::UpdateAfter, slot.shown.emplace(slot.rows.back()));
    }
  }

  void describe(OperatorState& state) override { state.entries = slots_.size(); }

  KeyMap<Slot> slots_;
  KeyPrefetcher<KeyMap<Slot>> prefetcher_;
  Bag unsettled_;
  Row hinted_key_;
};

}  // namespace

StagePointer make_stage(const Scan& scan, const Node& node, Runtime& runtime) {
  return std::make_unique<ScanStage>(scan, node, runtime);
}

StagePointer make_stage(const SetOperation& /*operation*/, const Node& node, Runtime& runtime) {
  return std::make_unique<SetStage>(node, runtime);
}

StagePointer make_stage(const Upsert& /*upsert*/, const Node& node, Runtime& runtime) {
  return std::make_unique<UpsertStage>(node, runtime);
}

}  // namespace tidemark
