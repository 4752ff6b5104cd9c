// Regular joins and window joins.
#include "model/rows.hpp"
#include "sim/stages/attached_windows.hpp"
#include "sim/stages/join_rows.hpp"

namespace tidemark {
namespace {

class RegularJoin final : public Stage {
 public:
  RegularJoin(const Join& join, const Node& node, Runtime& runtime) : Stage(node, runtime), join_(join) {}

  bool wants_hints() const override { return rows_.keys.outgrows_cache(); }
  void expect(std::size_t side, const Row& row) override {
    if (!join_key_into(key_, join_, side, row)) return;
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
  void change(std::size_t side, Op op, const Row& row, const Context& /*met*/) override {
    const bool has_key = join_key_into(key_, join_, side, row);
    const Number key = has_key ? rows_.keys.add(key_).first : 0;
    const std::size_t matches = has_key ? meet(side, op, key, row) : 0;
    emit_unpaired(side, row, matches > 0, join_.pads(side) ? plain_op(op) : op);
    if (!has_key) return;
    if (!adds(op)) return rows_.remove(side, key, row);
    if (expiry_[side].restarts()) expiry_[side].visit(row, now_.clock, true);
    JoinRows::Held& held = rows_.add(side, key, row);
    held.matches = matches;
    if (matches == 0) ++held.unmatched;
  }

  static Op plain_op(Op op) { return adds(op) ? Op::Insert : Op::Delete; }

  /// Emits what the change does to the rows of the other input, and says how many of them it matches.
  std::size_t meet(std::size_t side, Op op, Number key, const Row& row) {
    RowSets<JoinRows::Held>& others = rows_.sides[1 - side];
    if (others.is_empty(key)) return 0;
    // Only some joins show whether a row has a match. A further copy of its partner makes no difference to
    // that.
    const bool is_tested = side == 1 && join_.only_tests();
    const bool forgets = expiry_[0].restarts() || expiry_[1].restarts();
    const bool may_flip = (is_tested || join_.pads(1 - side)) &&
                          (forgets || rows_.copies(side, key, row) == (adds(op) ? 0 : 1));
    if (is_tested && !may_flip) return 0;
    // The kinds are Flink's: an update stays one only where no padding can come between its halves.
    const Op pair_op = join_.pads(side) || (join_.pads(1 - side) && adds(op)) ? plain_op(op) : op;
    std::size_t matches = 0;
    others.for_each(key, [&](const Row& other, Number number) {
      pair_into(pair_, side, row, other);
      if (!satisfies(join_, pair_)) return;
      JoinRows::Held& held = others[number];
      if (expiry_[1 - side].restarts()) expiry_[1 - side].visit(other, now_.clock, join_.pads(1 - side));
      ++matches;
      if (may_flip) held.matches = adds(op) ? held.matches + 1 : held.matches - 1;
      const bool flips = may_flip && held.matches == (adds(op) ? 1 : 0);
      const std::size_t flipped = !flips     ? 0
                                  : adds(op) ? std::exchange(held.unmatched, 0)
                                             : held.unmatched = held.copies;
      for (std::size_t copy = 0; copy < held.copies; ++copy) {
        if (copy < flipped)
          emit_unpaired(1 - side, other, !adds(op), join_.kind == Join::Semi ? op : Op::Delete);
        if (!join_.only_tests()) emit(pair_op, pair_);
        if (copy < flipped)
          emit_unpaired(1 - side, other, adds(op), join_.kind == Join::Semi ? op : Op::Insert);
      }
    });
    return matches;
  }

  void emit_unpaired(std::size_t side, const Row& row, bool has_match, Op op) {
    if (const std::optional<Row> result = unpaired(node_, side, row, has_match)) emit(op, *result);
  }

  void forget(std::size_t side, const Row& row) override {
    rows_.remove(side, rows_.keys.find(*join_key(join_, side, row)).value(), row, true);
  }
  void describe(OperatorState& state) override { state.entries = rows_.size(); }

  const Join& join_;
  JoinRows rows_;
  KeyPrefetcher<KeyMap<>> prefetcher_;
  Row key_;
  Row pair_;
};

class WindowJoin final : public AttachedWindows<std::array<std::vector<PackedRow>, 2>> {
 public:
  WindowJoin(const Join& join, const Node& node, Runtime& runtime)
      : AttachedWindows(node, runtime, std::get<Join::Windowed>(join.timing).windows[0].window),
        join_(join) {}

 private:
  using Sides = std::array<std::vector<PackedRow>, 2>;

  void change(std::size_t side, Op /*op*/, const Row& row, const Context& /*met*/) override {
    if (Sides* sides = admit(std::get<Join::Windowed>(join_.timing).windows[side].of(row), row))
      (*sides)[side].emplace_back(row);
  }

  /// `visit` takes the place of each row, and the row.
  void for_each(const std::vector<PackedRow>& rows, auto visit) {
    constexpr std::size_t ahead = 8;
    for (std::size_t place = 0; place < rows.size(); ++place) {
      if (place + ahead < rows.size()) rows[place + ahead].prefetch();
      visit(place, rows[place].unpack(row_));
    }
  }

  void release(Span /*span*/, Sides& sides) override {
    KeyMap<absl::InlinedVector<Number, 4>> right_by_key;
    for_each(sides[1], [&](std::size_t right, const Row& row) {
      if (join_key_into(key_, join_, 1, row)) right_by_key[key_].push_back(right);
    });
    std::array matched = {std::vector<bool>(sides[0].size()), std::vector<bool>(sides[1].size())};
    for_each(sides[0], [&](std::size_t left, const Row& row) {
      const auto key = join_key_into(key_, join_, 0, row) ? right_by_key.find(key_) : std::nullopt;
      if (!key) return;
      for (const Number right : right_by_key[*key]) {
        pair_into(pair_, 0, row, sides[1][right].unpack(other_));
        if (!satisfies(join_, pair_)) continue;
        matched[0][left] = matched[1][right] = true;
        if (!join_.only_tests()) emit(Op::Insert, pair_);
      }
    });
    if (join_.kind == Join::Inner) return;
    for (const std::size_t side : {0U, 1U})
      for_each(sides[side], [&](std::size_t place, const Row& row) {
        if (const std::optional<Row> result = unpaired(node_, side, row, matched[side][place]))
          emit(Op::Insert, *result);
      });
  }

  std::size_t entries(const Sides& sides) override { return sides[0].size() + sides[1].size(); }

  const Join& join_;
  Row row_;
  Row other_;
  Row key_;
  Row pair_;
};

}  // namespace

StagePointer make_stage(const Join& join, const Node& node, Runtime& runtime) {
  if (std::holds_alternative<Join::Regular>(join.timing))
    return std::make_unique<RegularJoin>(join, node, runtime);
  if (std::holds_alternative<Join::Windowed>(join.timing))
    return std::make_unique<WindowJoin>(join, node, runtime);
  if (std::holds_alternative<Join::Interval>(join.timing)) return make_interval_join(node, runtime);
  return make_probe_join(node, runtime);
}

}  // namespace tidemark
