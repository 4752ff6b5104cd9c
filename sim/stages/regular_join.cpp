// Regular joins.
#include "model/rows.hpp"
#include "sim/stages/join_rows.hpp"
#include "sim/stages/stage.hpp"
#include "sim/state/range_sets.hpp"

namespace tidemark {
namespace {

class RegularJoin final : public Stage {
 public:
  RegularJoin(const Join& join, const Node& node, Runtime& runtime)
      : Stage(node, runtime),
        join_(join),
        one_match_is_enough_(join.only_tests() && !node.inputs[1].updating && cannot_fail(join.condition)) {
    const std::size_t left = node.inputs[0].columns.size();
    for (std::size_t column = 0; join.only_tests() && column < node.inputs[1].columns.size(); ++column)
      if (!reads_any(join.condition, [&](std::size_t read) { return read == left + column; }))
        untested_.push_back(column);
  }

  bool wants_hints() const override { return rows_.keys.outgrows_cache(); }
  void expect(std::size_t side, const Row& row) override {
    if (!find_key(side, row)) return;
    prefetcher_.expect(
        rows_.keys, hash_of(key_),
        [&](Number key) {
          for (const auto& sets : rows_.sides) sets.prefetch_set(key);
        },
        [&](Number key) {
          for (const auto& sets : rows_.sides) sets.prefetch_first_row(key);
        });
  }

 private:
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

  /// If that fails, the row is tested with every other, and the query fails where the model's does.
  ValueRange range_of(std::size_t side, const Row& row) const {
    const auto end = [&](const Expr& expr) {
      const Value value = evaluate(expr, row, {});
      return value.is_nan() ? Value() : value;
    };
    try {
      return {end((*join_.extents)[side].low), end((*join_.extents)[side].high)};
    } catch (const QueryFailure&) {
      return {};
    }
  }

  /// Rows that are only tested become copies of each other once the columns that play no part are blank.
  const Row& essence(const Row& row) {
    essence_ = row;
    for (const std::size_t column : untested_) essence_[column] = {};
    return essence_;
  }

  void change(std::size_t side, Op op, const Row& given, const Context& /*met*/) override {
    const Row& row = side == 1 && !untested_.empty() ? essence(given) : given;
    const bool has_key = find_key(side, row);
    const Number key = has_key ? rows_.keys.add(key_).first : 0;
    const std::size_t matches = has_key ? meet_all(side, op, key, row) : 0;
    emit_unpaired(side, row, matches > 0, join_.pads(side) ? plain_op(op) : op);
    if (!has_key) return;
    if (!adds(op)) return remove(side, key, row, false);
    if (expiry_[side].restarts()) expiry_[side].visit(row, now_.clock, true);
    JoinRows::Held& held = rows_.add(side, key, row);
    held.matches = matches;
    if (matches == 0) ++held.unmatched;
    if (!ranges_[side].is_empty(key) && held.copies == 1)
      ranges_[side].add(key, *rows_.sides[side].find(key, row), range_of(side, row));
  }

  void remove(std::size_t side, Number key, const Row& row, bool all) {
    if (!ranges_[side].is_empty(key) && (all || rows_.copies(side, key, row) == 1))
      ranges_[side].erase(key, *rows_.sides[side].find(key, row));
    rows_.remove(side, key, row, all);
  }

  static Op plain_op(Op op) { return adds(op) ? Op::Insert : Op::Delete; }

  /// Emits what the change does to the rows of the other input, and says how many of them it matches.
  std::size_t meet_all(std::size_t side, Op op, Number key, const Row& row) {
    if (!join_.loose_key && rows_.sides[1 - side].is_empty(key)) return 0;
    // Only some joins show whether a row has a match. A further copy of its partner makes no difference to
    // that.
    const bool is_tested = side == 1 && join_.only_tests();
    const bool forgets = expiry_[0].restarts() || expiry_[1].restarts();
    const bool may_flip = (is_tested || join_.pads(1 - side)) &&
                          (forgets || rows_.copies(side, key, row) == (adds(op) ? 0 : 1));
    if (is_tested && !may_flip) return 0;
    RowSets<JoinRows::Held>& others = rows_.sides[1 - side];
    std::size_t matches = 0;
    const bool needs_all = side == 1 || !one_match_is_enough_;
    const auto visit = [&](Number other) {
      matches += meet(side, op, row, others.row(other).unpack(other_), others[other], may_flip) ? 1 : 0;
      return matches == 0 || needs_all;
    };
    if (join_.extents && index_if_many(1 - side, key))
      for_each_overlap(ranges_[1 - side], key, range_of(side, row), needs_all, visit);
    else
      for_each_candidate(others, key, visit);
    return matches;
  }

  /// Says whether the key's rows are in `ranges_`. A few are tested sooner one by one.
  bool index_if_many(std::size_t side, Number key) {
    constexpr std::size_t few = 8;
    if (!ranges_[side].is_empty(key)) return true;
    const RowSets<JoinRows::Held>& rows = rows_.sides[side];
    if (!rows.has_more_than(key, few)) return false;
    for (Number row = rows.first(key); row != no_number; row = rows.next(row))
      ranges_[side].add(key, row, range_of(side, rows.row(row).unpack(other_)));
    return true;
  }

  /// If it `needs_all`, they come in the order of their arrival.
  void for_each_overlap(const RangeSets& others, Number key, const ValueRange& range, bool needs_all,
                        auto visit) {
    overlapping_.clear();
    others.for_each_overlap(key, range, [&](RangeSets::Member other) {
      if (!needs_all) return visit(other.number);
      overlapping_.push_back(other);
      return true;
    });
    std::ranges::sort(overlapping_, {}, &RangeSets::Member::arrival);
    for (const RangeSets::Member other : overlapping_) visit(other.number);
  }

  /// Stops when `visit` gives false.
  void for_each_candidate(const RowSets<JoinRows::Held>& others, Number key, auto visit) const {
    if (join_.loose_key && key_.front().is_null()) {
      for (Number other = 0; other < others.extent(); ++other)
        if (others[other].copies > 0 && !visit(other)) return;
      return;
    }
    const std::optional<Number> null = join_.loose_key ? rows_.keys.find(std::array{Value()}) : std::nullopt;
    for (const Number set : {key, null.value_or(no_number)})
      for (Number other = others.first(set); other != no_number; other = others.next(other))
        if (!visit(other)) return;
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
    remove(side, rows_.keys.find(key_).value(), row, true);
  }
  void describe(OperatorState& state) override { state.entries = rows_.size(); }

  const Join& join_;
  bool one_match_is_enough_;  ///< For a left row, which then has no exact count of them.
  JoinRows rows_;
  std::array<RangeSets, 2> ranges_;  ///< Of all of a key's rows, or of none.
  KeyPrefetcher<KeyMap<>> prefetcher_;
  Columns untested_;  ///< Of the right input.
  Row key_;
  std::vector<RangeSets::Member> overlapping_;
  Row essence_;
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
