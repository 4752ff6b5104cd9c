// Window joins.
#include "model/rows.hpp"
#include "sim/stages/attached_windows.hpp"
#include "sim/stages/join_rows.hpp"

namespace tidemark {
namespace {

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
    const bool one_match_is_enough = join_.only_tests() && cannot_fail(join_.condition);
    std::array matched = {std::vector<bool>(sides[0].size()), std::vector<bool>(sides[1].size())};
    for_each(sides[0], [&](std::size_t left, const Row& row) {
      const auto key = join_key_into(key_, join_, 0, row) ? right_by_key.find(key_) : std::nullopt;
      if (!key) return;
      for (const Number right : right_by_key[*key]) {
        pair_into(pair_, 0, row, sides[1][right].unpack(other_));
        if (!satisfies(join_, pair_)) continue;
        matched[0][left] = matched[1][right] = true;
        if (one_match_is_enough) return;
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

StagePointer make_window_join(const Node& node, Runtime& runtime) {
  return std::make_unique<WindowJoin>(*node.as<Join>(), node, runtime);
}

}  // namespace tidemark
