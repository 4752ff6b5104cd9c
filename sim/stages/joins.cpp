// Regular joins and window joins.
#include "model/rows.hpp"
#include "sim/stages/attached_windows.hpp"
#include "sim/stages/join_side.hpp"

namespace tidemark {
namespace {

class RegularJoin final : public Stage {
 public:
  RegularJoin(const Join& join, const Node& node, Runtime& runtime) : Stage(node, runtime), join_(join) {}

 private:
  void change(std::size_t side, Op op, const Row& row, const Context& /*met*/) override {
    const std::optional<Row> key = join_key(join_, side, row);
    const std::size_t matches = key ? meet(side, op, *key, row) : 0;
    emit_unpaired(side, row, matches > 0, join_.pads(side) ? plain_op(op) : op);
    if (!key) return;
    if (!adds(op)) return sides_[side].remove(*key, row);
    if (expiry_[side].restarts()) expiry_[side].visit(row, now_.clock, true);
    JoinSide::Held& held = sides_[side].add(*key, row);
    held.matches = matches;
    if (matches == 0) ++held.unmatched;
  }

  static Op plain_op(Op op) { return adds(op) ? Op::Insert : Op::Delete; }

  /// Emits what the change does to the rows of the other input, and says how many of them it matches.
  std::size_t meet(std::size_t side, Op op, const Row& key, const Row& row) {
    JoinSide::Rows& others = sides_[1 - side].at(key);
    if (others.empty()) return 0;
    // Only some joins show whether a row has a match. A further copy of its partner makes no difference to
    // that.
    const bool is_tested = side == 1 && join_.only_tests();
    const bool forgets = expiry_[0].restarts() || expiry_[1].restarts();
    const bool may_flip = (is_tested || join_.pads(1 - side)) &&
                          (forgets || sides_[side].copies(key, row) == (adds(op) ? 0 : 1));
    if (is_tested && !may_flip) return 0;
    // The kinds are Flink's: an update stays one only where no padding can come between its halves.
    const Op pair_op = join_.pads(side) || (join_.pads(1 - side) && adds(op)) ? plain_op(op) : op;
    std::size_t matches = 0;
    for (auto& [other, held] : others) {
      pair_into(pair_, side, row, other);
      if (!satisfies(join_, pair_)) continue;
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
    }
    return matches;
  }

  void emit_unpaired(std::size_t side, const Row& row, bool has_match, Op op) {
    if (const std::optional<Row> result = unpaired(node_, side, row, has_match)) emit(op, *result);
  }

  void forget(std::size_t side, const Row& row) override {
    sides_[side].remove(*join_key(join_, side, row), row, true);
  }
  void describe(OperatorState& state) const override { state.entries = sides_[0].size() + sides_[1].size(); }

  const Join& join_;
  std::array<JoinSide, 2> sides_;
  Row pair_;
};

class WindowJoin final : public AttachedWindows<std::array<Bag, 2>> {
 public:
  WindowJoin(const Join& join, const Node& node, Runtime& runtime)
      : AttachedWindows(node, runtime, std::get<Join::Windowed>(join.timing).windows[0].window),
        join_(join) {}

 private:
  using Sides = std::array<Bag, 2>;

  void change(std::size_t side, Op /*op*/, const Row& row, const Context& /*met*/) override {
    if (Sides* sides = admit(std::get<Join::Windowed>(join_.timing).windows[side].of(row), row))
      (*sides)[side].push_back(row);
  }

  void release(Span /*span*/, Sides& sides) override {
    ByRow<std::vector<std::size_t>> right_by_key;
    for (std::size_t right = 0; right < sides[1].size(); ++right)
      if (const std::optional<Row> key = join_key(join_, 1, sides[1][right]))
        right_by_key[*key].push_back(right);
    std::array<std::vector<bool>, 2> matched = {std::vector<bool>(sides[0].size()),
                                                std::vector<bool>(sides[1].size())};
    Row pair;
    for (std::size_t left = 0; left < sides[0].size(); ++left) {
      const std::optional<Row> key = join_key(join_, 0, sides[0][left]);
      if (!key) continue;
      for (const std::size_t right : right_by_key[*key]) {
        pair_into(pair, 0, sides[0][left], sides[1][right]);
        if (!satisfies(join_, pair)) continue;
        matched[0][left] = matched[1][right] = true;
        if (!join_.only_tests()) emit(Op::Insert, pair);
      }
    }
    for (const std::size_t side : {0U, 1U})
      for (std::size_t i = 0; i < sides[side].size(); ++i)
        if (const std::optional<Row> result = unpaired(node_, side, sides[side][i], matched[side][i]))
          emit(Op::Insert, *result);
  }

  std::size_t entries(const Sides& sides) const override { return sides[0].size() + sides[1].size(); }

  const Join& join_;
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
