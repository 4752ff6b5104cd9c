// Small tools for taking expressions and plans apart, and for building them.
#pragma once

#include <algorithm>
#include <functional>
#include <utility>

#include "model/plan.hpp"

namespace tidemark {

/// The place of `item` in `items`, which gain it if need be.
template <class Item>
std::size_t place_in(std::vector<Item>& items, const Item& item) {
  const auto place = static_cast<std::size_t>(std::ranges::find(items, item) - items.begin());
  if (place == items.size()) items.push_back(item);
  return place;
}

/// The operands of nested ANDs, without any that is always TRUE. What all operands of an OR share is one too.
std::vector<Expr> conjuncts(Expr condition);
Expr conjunction(std::vector<Expr> conditions);

/// ">=" for "<", and so on; "" for what is no comparison.
std::string opposite_comparison(const std::string& name);

/// A condition that limits one operand by the other: =, <, <=, > or >=, perhaps under NOT.
struct Inequality {
  std::string name;
  std::array<const Expr*, 2> sides;
};
std::optional<Inequality> as_inequality(const Expr& condition);

/// The whole numbers that some inequalities allow.
struct Range {
  std::optional<std::int64_t> least;
  std::optional<std::int64_t> most;

  /// By `x name bound`, or by `bound name x` if `mirrored`.
  void narrow(const std::string& name, std::int64_t bound, bool mirrored);
};

/// `expr` with each column reference replaced.
Expr replace_columns(Expr expr, const std::function<Expr(const Expr& reference)>& replacement);
/// `expr` with each column numbered `by` higher.
Expr shift_columns(Expr expr, std::ptrdiff_t by);

/// `expr` over the input of `project`.
Expr inlined(Expr expr, const Project& project);
/// Views that each use a column twice would otherwise grow an expression exponentially.
bool can_inline(const Expr& expr, const Project& project);

std::vector<Expr> references_to(const std::vector<Column>& columns);
Expr null_literal(const Type& type);
Expr bigint_literal(std::size_t number);

/// A node over one input, with that input's columns and then `added`.
Node stacked(Operator op, Node input, const std::vector<Column>& added, Position where);
/// A node over two inputs, with the columns that a join of its kind has.
Node joined(Join join, Node left, Node right, Position where);
Node filtered(Node input, std::vector<Expr> conditions);
/// Columns that `names` leaves out keep the name of what they refer to.
Node projected(Node input, std::vector<Expr> values, const std::vector<std::string>& names = {});
/// The first `width` columns.
Node trimmed(Node input, std::size_t width);
/// The column of `node` that holds `value`, which is added if need be.
std::size_t column_for(Node& node, const Expr& value);

/// The time attribute that a column was before a join or a GROUP BY made it ordinary. Flink still takes it
/// for one in FOR SYSTEM_TIME AS OF and in a group window.
Column::Time former_time(const Node& node, std::size_t column);

}  // namespace tidemark
