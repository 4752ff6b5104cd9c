// The blocks with two inputs.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "properties/generate/recipes.hpp"

namespace tidemark {
namespace {

Term equality(const Term& left, const Term& right) { return form(Domain::Boolean, "? = ?", {left, right}); }

struct Pair {
  Operand left;
  Operand right;

  Block block(Block::Kind kind, std::string variant) {
    Block result = block_on(kind, left, std::move(variant));
    result.inputs.push_back(std::move(right.block));
    return result;
  }
};

Operand fixed_rows(QueryBuilder& b) {
  std::vector<std::string> rows;
  for (auto count = b.dice.between(1, 3); count > 0; --count) {
    const char* key = b.dice.pick({"'a'", "'b'", "CAST(NULL AS STRING)"});
    rows.push_back(fmt::format("({}, {})", key, b.dice.between(0, 2)));
  }
  Block block{Block::Values, fmt::format("{}", fmt::join(rows, ", "))};
  block.keys = {{Term::Input, Domain::Text, "k"}, {Term::Input, Domain::Integer, "g"}};
  for (const Term& column : block.keys) block.items.push_back({column.text, column});
  return {block, block.keys, std::vector<Column>(block.keys.size())};
}

/// The given input goes on either side.
Pair pair_up(QueryBuilder& b, Operand input, Operand other) {
  if (b.dice.percent(35)) std::swap(input, other);
  return {std::move(input), std::move(other).on_right()};
}

Pair pair_up(QueryBuilder& b, Operand input, unsigned needs) {
  const bool fixed = (needs & ~AppendOnly) == 0 && b.sometimes(5);
  return pair_up(b, std::move(input), fixed ? fixed_rows(b) : b.second_input(needs));
}

/// A column of `scope` to compare with `column`, mostly its namesake.
std::optional<Term> partner(Dice& dice, const Terms& scope, const Term& column, std::size_t namesake = 8) {
  const Term* found = dice.weighted(scope, [&](const Term& term) {
    return term.domain != column.domain ? 0 : term.text == column.text ? namesake : 1;
  });
  return found == nullptr ? std::nullopt : std::optional(*found);
}

void add_comparison(QueryBuilder& b, Block& block, const Pair& pair) {
  const Terms left = in_domain(pair.left.columns, Domain::Integer);
  const Terms right = in_domain(pair.right.columns, Domain::Integer);
  if (left.empty() || right.empty() || b.dice.percent(40)) {
    block.on.push_back(random_condition(b.dice, b.dice.percent(50) ? pair.left.columns : pair.right.columns));
  } else {
    block.on.push_back(random_comparison(b.dice, left.back(), right.back()));
  }
}

void add_join_keys(QueryBuilder& b, Block& block, const Pair& pair, std::size_t fewest) {
  for (const Term& key : b.keys(pair.left.columns, fewest, b.dice.percent(60) ? 1 : 2))
    if (const auto other = partner(b.dice, pair.right.columns, key))
      block.on.push_back(
          form(Domain::Boolean, b.sometimes(8) ? "? IS NOT DISTINCT FROM ?" : "? = ?", {key, *other}));
  if (b.sometimes(25)) add_comparison(b, block, pair);
}

Block joined(QueryBuilder& b, Pair pair, const char* kind, Terms on, std::size_t fewest_keys) {
  Block block = pair.block(Block::Joined, kind);
  block.on = std::move(on);
  add_join_keys(b, block, pair, fewest_keys);
  if (b.sometimes(10))
    block.where.push_back(random_condition(b.dice, pair.left.columns + pair.right.columns));
  // A block above must find one time attribute and one window, from a side that is never padded.
  const bool from_right = block.variant == "RIGHT JOIN";
  if (!b.is_last)
    std::erase_if((from_right ? pair.left : pair.right).columns, [](const Term& term) {
      return term.domain >= Domain::Time && term.domain <= Domain::Clock;
    });
  b.select(block, pair.left.columns + pair.right.columns);
  return block;
}

const char* any_join(QueryBuilder& b) {
  const char* kind = b.dice.pick({"JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"});
  return (b.wanted & (Timed | Windowed)) != 0 && kind == std::string_view("FULL JOIN") ? "JOIN" : kind;
}

Block as_of_join(QueryBuilder& b, Operand input, const Term& time, Operand versions,
                 const std::vector<std::string>& key) {
  Pair pair{std::move(input), std::move(versions).on_right()};
  Block block = pair.block(Block::Joined, b.dice.pick({"JOIN", "LEFT JOIN"}));
  block.time = {time};
  for (const Term& column : pair.right.columns) {
    if (std::ranges::count(key, column.text) == 0) continue;
    const auto other = partner(b.dice, pair.left.columns, column);
    if (!other) throw Unfit();
    // The key itself must not be the one that is widened.
    const bool wider = other->domain == Domain::Integer && other->text != "g" && other->text != "v";
    block.on.push_back(equality(wider ? form(Domain::Integer, "CAST(? AS INT)", {*other}) : *other, column));
  }
  if (b.sometimes(20)) add_comparison(b, block, pair);
  if (b.sometimes(10)) block.where.push_back(random_condition(b.dice, pair.right.columns));
  b.select(block, pair.left.columns + pair.right.columns);
  return block;
}

/// The input, and another with the same windows. The conjuncts equate them.
std::pair<Pair, Terms> window_pair(QueryBuilder& b, Operand input) {
  const Window window = std::ranges::find(input.bound, Column::WindowStart, &Column::bound)->window;
  const auto build = b.dice.percent(65) ? rows_in : aggregate_in;
  Operand other = b.block_over(
      b.second_input(Timed | AppendOnly),
      [&](QueryBuilder&, Operand rows) { return build(b, std::move(rows), window); },
      Windowed | (b.wanted & Timed));
  Pair pair = pair_up(b, std::move(input), std::move(other));
  const Terms left = bounds_of(pair.left);
  const Terms right = bounds_of(pair.right);
  return {std::move(pair), Terms{equality(left[0], right[0]), equality(left[1], right[1])}};
}

Block tested(QueryBuilder& b, Pair pair, Terms on) {
  Block block = pair.block(Block::Subquery, "");
  block.on = std::move(on);
  const std::string negation = (b.wanted & AppendOnly) == 0 && b.dice.percent(50) ? "NOT " : "";
  const Term key = b.keys(pair.left.columns, 1, 1).front();
  if (const auto other = partner(b.dice, pair.right.columns, key); other && b.dice.percent(50)) {
    block.where = {form(Domain::Boolean, "? " + negation + "IN (SELECT ? @)", {key, *other})};
    if (b.dice.percent(25)) add_join_keys(b, block, pair, 0);
  } else {
    block.where = {form(Domain::Boolean, negation + "EXISTS (SELECT 1 @)", {})};
    add_join_keys(b, block, pair, b.dice.percent(90) ? 1 : 0);
  }
  b.select(block, pair.left.columns);
  return block;
}

Block combined(QueryBuilder& b, Pair pair, const char* kind, const Terms& columns) {
  Block block = pair.block(Block::Combined, kind);
  Terms both;
  for (const Term& column : columns) {
    std::optional<Term> other = partner(b.dice, pair.right.columns, column, 30);
    if (column.domain == Domain::Time)
      other = column == pair.left.attribute(Column::EventTime) ? pair.right.attribute(Column::EventTime)
                                                               : std::nullopt;
    if (other && column.domain <= Domain::Clock && column.domain != Domain::WallTime)
      both.push_back({Term::Either, column.domain, "", {column, *other}});
  }
  b.select(block, both);
  return block;
}

}  // namespace

Block inner_join(QueryBuilder& b, Operand input) {
  Pair pair = pair_up(b, std::move(input), b.wanted & AppendOnly);
  return joined(b, std::move(pair), "JOIN", {}, b.dice.percent(92) ? 1 : 0);
}

Block outer_join(QueryBuilder& b, Operand input) {
  Pair pair = pair_up(b, std::move(input), 0U);
  return joined(b, std::move(pair), b.dice.pick({"LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"}), {},
                1);
}

Block interval_join(QueryBuilder& b, Operand input) {
  Pair pair = pair_up(b, std::move(input), Timed | AppendOnly);
  const Term left = b.time_of(pair.left);
  const Term right = b.time_of(pair.right);
  const Millis lower = b.grain * b.dice.pick({-3, -2, -1, -1, 0, 0, 1});
  const Millis upper = lower + b.grain * b.dice.pick({0, 1, 1, 2, 2, 3, 4});
  const auto bound = [&](const char* closed, const char* open, Millis shift) {
    return form(Domain::Boolean, lower == upper || b.dice.percent(80) ? closed : open,
                {left, {Term::Shifted, right.domain, "", {right}, 0, shift}});
  };
  Terms on = {bound("? >= ?", "? > ?", lower), bound("? <= ?", "? < ?", upper)};
  const char* kind = any_join(b);
  return joined(b, std::move(pair), kind, std::move(on), b.dice.percent(90) ? 1 : 0);
}

Block temporal_join(QueryBuilder& b, Operand input) {
  if (b.by_clock) throw Unfit();
  const Term time = b.time_of(input);
  const bool from_history = b.dice.percent(25);
  Operand versions = from_history
                         ? b.block_over(b.table(Timed | AppendOnly), keep_last, Timed)
                         : b.table(Timed, b.dice.pick({Table::Upsert, Table::Upsert, Table::Retract}));
  std::vector<std::string> key = b.last_table().key;
  for (const Term& column : versions.block.keys) key.push_back(column.text);
  return as_of_join(b, std::move(input), time, std::move(versions), key);
}

Block lookup_join(QueryBuilder& b, Operand input) {
  const Term time = *input.attribute(Column::ProcessingTime);
  Operand stored = b.table(AppendOnly);
  return as_of_join(b, std::move(input), time, std::move(stored), {b.dice.pick({"k", "g"})});
}

Block window_join(QueryBuilder& b, Operand input) {
  auto [pair, on] = window_pair(b, std::move(input));
  if (b.dice.percent(20)) return tested(b, std::move(pair), std::move(on));
  const char* kind = any_join(b);
  return joined(b, std::move(pair), kind, std::move(on), 0);
}

Block semi_join(QueryBuilder& b, Operand input) {
  return tested(b, pair_up(b, std::move(input), b.wanted & AppendOnly), {});
}

Block scalar_subquery(QueryBuilder& b, Operand input) {
  Pair pair = pair_up(b, std::move(input), 0U);
  Block block = pair.block(Block::Subquery, "");

  const Term call = plain_aggregate(b.dice, pair.right.columns);
  const Term value = form(Domain::Integer, "(SELECT ? @)", {call});
  for (const Term& key : b.keys(pair.left.columns, 0, b.dice.below(2)))
    if (const auto other = partner(b.dice, pair.right.columns, key))
      block.on.push_back(equality(key, *other));
  if (b.dice.percent(60)) {
    const Term left = random_term(b.dice, pair.left.columns, Domain::Integer, 0);
    block.where = {random_comparison(b.dice, left, value)};
  }
  b.select(block, pair.left.columns, block.where.empty() ? Terms{value} : Terms());
  return block;
}

Block union_all(QueryBuilder& b, Operand input) {
  Pair pair = pair_up(b, std::move(input), b.wanted);
  const Terms columns = pair.left.columns;
  return combined(b, std::move(pair), "UNION ALL", columns);
}

Block set_operation(QueryBuilder& b, Operand input) {
  Pair pair = pair_up(b, std::move(input), 0U);
  const Terms columns = b.keys(pair.left.columns, 1, 2);
  return combined(b, std::move(pair),
                  b.dice.pick({"UNION", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL"}), columns);
}

}  // namespace tidemark
