// Regular joins.
#include "model/rows.hpp"
#include "sim/stages/join_rows.hpp"
#include "sim/stages/range_index.hpp"
#include "sim/stages/stage.hpp"

namespace tidemark {
namespace {

class RegularJoin final : public Stage {
 public:
  RegularJoin(const Join& join, const Node& node, Runtime& runtime)
      : Stage(node, runtime),
        join_(join),
        one_match_is_enough_(join.only_tests() && !node.inputs[1].updating && cannot_fail(join.condition)),
        match_settles_(one_match_is_enough_ && !input_updates() &&
                       std::ranges::none_of(expiry_, &Expiry::is_on)) {
    const std::size_t left = node.inputs[0].columns.size();
    for (std::size_t column = 0; join.only_tests() && column < node.inputs[1].columns.size(); ++column)
      if (!reads_any(join.condition, [&](std::size_t read) { return read == left + column; }))
        untested_.push_back(column);
    for (std::size_t side = 0; join.extents && side < 2; ++side)
      ranges_.emplace_back((*join.extents)[side], rows_.sides[side]);
  }

  bool wants_hints() const override { return rows_.keys.outgrows_cache(); }
  void expect(std::size_t side, const Row& row) override {
    if (!find_key(side, row)) return;
    const auto prefetch_sets = [&](Number key, Coming /*coming*/) {
      for (const auto& sets : rows_.sides) sets.prefetch_set(key);
      for (const RangeIndex& ranges : ranges_) ranges.prefetch(key);
    };
    const auto prefetch_rows = [&](Number key, Coming coming) {
      rows_.sides[coming.side].prefetch_addition(key, coming.row);
      if (node_.inputs[coming.side].updating || (coming.side == 1 && join_.only_tests()))
        rows_.sides[coming.side].prefetch_first_row(key);
      if (!join_.extents || one_match_is_enough_) rows_.sides[1 - coming.side].prefetch_first_row(key);
    };
    prefetcher_.expect_noting({side, hash_of(to_hold(side, row))}, rows_.keys, hash_of(key_), prefetch_sets,
                              prefetch_rows);
  }

 private:
  struct Coming {
    std::size_t side = 0;
    Hash row = 0;
  };

  /// Sets `key_`, unless the row can match nothing.
  bool find_key(std::size_t side, const Row& row) {
    if (!join_.loose_key) return join_key_into(key_, join_, side, row);
    try {
      key_.assign(1, evaluate(join_.loose_key->sides[side], row, {}));
    } catch (const QueryFailure&) {
      key_.assign(1, Value());  // The query fails only if the row meets another.
    }
    return true;
  }

  /// Rows that are only tested become copies of each other once the columns that play no part are blank.
  const Row& to_hold(std::size_t side, const Row& row) {
    if (side == 0 || untested_.empty()) return row;
    essence_ = row;
    for (const std::size_t column : untested_) essence_[column] = {};
    return essence_;
  }

  void change(std::size_t side, Op op, const Row& given, const Context& /*met*/) override {
    const Row& row = to_hold(side, given);
    const Op unpaired_op = join_.pads(side) ? plain_op(op) : op;
    if (!find_key(side, row)) return emit_unpaired(side, row, false, unpaired_op);
    if (join_.extents) range_ = ranges_[side].range_of(row);
    const Number key = rows_.keys.add(key_).first;
    if (side == 1 && match_settles_ && join_.only_one_limit && !displaces_held(key)) return;
    const Number number = adds(op) ? rows_.add(side, key, row) : rows_.find(side, key, row);
    JoinRows::Held& held = rows_.sides[side][number];
    // Equal rows may differ in the sign of a zero. What is retracted must be what was emitted.
    const bool is_new = adds(op) && held.copies == 1;
    const Row& kept = is_new ? row : rows_.sides[side].row(number).unpack(kept_);
    const std::size_t matches = meet_all(side, op, key, kept, held.copies == 1);
    emit_unpaired(side, kept, matches > 0, unpaired_op);
    if (!adds(op)) return remove(side, key, number, false);
    if (match_settles_ && side == 0 && matches > 0) {
      rows_.remove(side, key, number);
      ++settled_;
      return;
    }
    if (expiry_[side].restarts()) expiry_[side].visit(row, now_.clock, true);
    held.matches = matches;
    if (matches == 0) ++held.unmatched;
    if (join_.extents && is_new) ranges_[side].add(key, number, range_);
  }

  /// Under one limit, the right row that reaches furthest matches all that the others do, so it takes their
  /// place. That does not hold once there is a NULL or a NaN.
  bool displaces_held(Number key) {
    RowSets<JoinRows::Held>& held = rows_.sides[1];
    if (held.is_empty(key) || range_.is_unlimited() || ranges_[1].hull(key).is_unlimited()) return true;
    if (ranges_[1].hull(key).covers(range_)) return false;
    held.clear(key);
    return true;
  }

  void remove(std::size_t side, Number key, Number row, bool all) {
    if (rows_.remove(side, key, row, all) && join_.extents) ranges_[side].erase(key, row);
  }

  static Op plain_op(Op op) { return adds(op) ? Op::Insert : Op::Delete; }

  /// Emits what the change does to the rows of the other input, and says how many of them it matches.
  /// The row `is_alone` if no other copy of it is held.
  std::size_t meet_all(std::size_t side, Op op, Number key, const Row& row, bool is_alone) {
    if (!join_.loose_key && rows_.sides[1 - side].is_empty(key)) return 0;
    // Only some joins show whether a row has a match. A further copy of its partner makes no difference to
    // that.
    const bool is_tested = side == 1 && join_.only_tests();
    const bool may_flip =
        (is_tested || join_.pads(1 - side)) && (is_alone || expiry_[0].restarts() || expiry_[1].restarts());
    if (is_tested && !may_flip) return 0;
    RowSets<JoinRows::Held>& others = rows_.sides[1 - side];
    std::size_t matches = 0;
    const bool needs_all = side == 1 || !one_match_is_enough_;
    const auto visit = [&](Number other) {
      if (!meet(side, op, row, others.row(other).unpack(other_), others[other], may_flip)) return true;
      ++matches;
      if (match_settles_ && side == 1) settling_.push_back(other);
      return needs_all;
    };
    if (join_.extents)
      ranges_[1 - side].for_each_candidate(key, range_, needs_all, visit);
    else
      for_each_candidate(others, key, visit);
    for (const Number left : settling_) remove(0, others.set_of(left), left, true);
    settled_ += settling_.size();
    settling_.clear();
    return matches;
  }

  /// Stops when `visit` gives false.
  void for_each_candidate(const RowSets<JoinRows::Held>& others, Number key, auto visit) const {
    if (join_.loose_key && key_.front().is_null()) {
      for (Number other = 0; other < others.extent(); ++other)
        if (others[other].copies > 0 && !visit(other)) return;
      return;
    }
    const std::optional<Number> null = join_.loose_key ? rows_.keys.find(std::array{Value()}) : std::nullopt;
    if (others.for_each(key, visit) && null) others.for_each(*null, visit);
  }

  /// Says whether the two match.
  bool meet(std::size_t side, Op op, const Row& row, const Row& other, JoinRows::Held& held, bool may_flip) {
    pair_into(pair_, side, row, other);
    if (!satisfies(join_, pair_)) return false;
    if (expiry_[1 - side].restarts()) expiry_[1 - side].visit(other, now_.clock, join_.pads(1 - side));
    if (may_flip) held.matches = adds(op) ? held.matches + 1 : held.matches - 1;
    const bool flips = may_flip && held.matches == (adds(op) ? 1U : 0U);
    const std::size_t flipped = !flips     ? 0
                                : adds(op) ? std::exchange(held.unmatched, 0)
                                           : held.unmatched = held.copies;
    // The kinds are Flink's: an update stays one only where no padding can come between its halves.
    const Op pair_op = join_.pads(side) || (join_.pads(1 - side) && adds(op)) ? plain_op(op) : op;
    for (std::size_t copy = 0; copy < (join_.only_tests() ? flipped : held.copies); ++copy) {
      if (copy < flipped)
        emit_unpaired(1 - side, other, !adds(op), join_.kind == Join::Semi ? op : Op::Delete);
      if (!join_.only_tests()) emit(pair_op, pair_);
      if (copy < flipped)
        emit_unpaired(1 - side, other, adds(op), join_.kind == Join::Semi ? op : Op::Insert);
    }
    return true;
  }

  void emit_unpaired(std::size_t side, const Row& row, bool has_match, Op op) {
    if (const std::optional<Row> result = unpaired(node_, side, row, has_match)) emit(op, *result);
  }

  void forget(std::size_t side, const Row& row) override {
    find_key(side, row);
    const Number key = rows_.keys.find(key_).value();
    remove(side, key, rows_.find(side, key, row), true);
  }
  void describe(OperatorState& state) override { state.entries = rows_.size() + settled_; }

  const Join& join_;
  bool one_match_is_enough_;  ///< For a left row, which then has no exact count of them.
  bool match_settles_;  ///< Nothing can happen to a left row once it has a match, so it is only counted.
  std::size_t settled_ = 0;
  std::vector<Number> settling_;
  JoinRows rows_;
  std::vector<RangeIndex> ranges_;  ///< By side, if the join has extents.
  KeyPrefetcher<KeyMap<>, Coming> prefetcher_;
  Columns untested_;  ///< Of the right input.
  Row key_;
  ValueRange range_;  ///< Of the row at hand.
  Row essence_;
  Row kept_;
  Row other_;
  Row pair_;
};

}  // namespace

StagePointer make_stage(const Join& join, const Node& node, Runtime& runtime) {
  if (std::holds_alternative<Join::Regular>(join.timing))
    return std::make_unique<RegularJoin>(join, node, runtime);
  if (std::holds_alternative<Join::Windowed>(join.timing)) return make_window_join(node, runtime);
  if (std::holds_alternative<Join::Interval>(join.timing)) return make_interval_join(node, runtime);
  return make_probe_join(node, runtime);
}

}  // namespace tidemark
