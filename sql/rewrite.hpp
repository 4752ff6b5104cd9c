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

/// The operands of nested ANDs, without any that is always TRUE.
std::vector<Expr> conjuncts(Expr condition);
Expr conjunction(std::vector<Expr> conditions);

/// ">=" for "<", and so on; "" for what is no comparison.
std::string opposite_comparison(const std::string& name);

/// Whether `test` holds for some column that `expr` reads.
bool reads_any(const Expr& expr, const std::function<bool(std::size_t column)>& test);

/// `expr` with each column reference replaced.
Expr replace_columns(Expr expr, const std::function<Expr(const Expr& reference)>& replacement);
/// `expr` with each column numbered `by` higher.
Expr shift_columns(Expr expr, std::ptrdiff_t by);

/// A cast to the type that its operand has. All it does is make a time attribute an ordinary value.
inline bool is_idle_cast(const Expr& expr) {
  return expr.is_call("CAST") && expr.arguments.front().type == expr.type;
}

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

}  // namespace tidemark
