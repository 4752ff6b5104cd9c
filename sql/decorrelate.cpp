// A correlated subquery becomes a join: the conditions that read the outer row move up into the join's.
#include <algorithm>

#include "sql/binder.hpp"
#include "sql/rewrite.hpp"

namespace tidemark {
namespace {

bool is_outer(std::size_t column) { return column >= Correlation::first_column; }
bool reads_outer(const Expr& expr) { return reads_any(expr, is_outer); }
bool reads_inner(const Expr& expr) { return reads_any(expr, std::not_fn(is_outer)); }

bool operator_reads_outer(Node& node) {
  return std::ranges::any_of(expressions_of(node.op), [](const Expr* expr) { return reads_outer(*expr); });
}

bool is_correlated(Node& node) {
  return operator_reads_outer(node) || std::ranges::any_of(node.inputs, is_correlated);
}

[[noreturn]] void refuse_correlation(const Node& node) {
  throw NotModelled(
      "this use of an outer column in a subquery is not modelled: it may stand in the subquery's WHERE, and "
      "under an aggregate only in an equality",
      node.where);
}

/// The inner side of each equality becomes a key, whose column follows the aggregate's own.
void lift_through_aggregate(Node& node, std::vector<Expr>& conditions) {
  auto& aggregate = *node.as<Aggregate>();
  const std::size_t old_keys = aggregate.keys.size();
  const std::size_t old_width = node.columns.size();
  for (Expr& condition : conditions) {
    if (!condition.is_call("=")) refuse_correlation(node);
    const std::size_t side = reads_outer(condition.arguments[0]) ? 1 : 0;
    Expr& inner = condition.arguments[side];
    if (reads_outer(inner) || reads_inner(condition.arguments[1 - side])) refuse_correlation(node);
    const std::size_t added = aggregate.keys.size() - old_keys;
    node.columns.insert(node.columns.begin() + std::ssize(aggregate.keys), {"outer_key", inner.type});
    aggregate.keys.push_back(std::exchange(inner, column_ref(old_width + added, inner.type)));
  }
  std::vector<Expr> values = references_to(node.columns);
  const auto first_added = values.begin() + static_cast<std::ptrdiff_t>(old_keys);
  std::rotate(first_added, first_added + std::ssize(conditions), values.end());
  node = projected(std::move(node), std::move(values));
}

std::vector<Expr> lift_conditions(Node& node) {
  if (!is_correlated(node)) return {};
  if (node.inputs.empty() || (operator_reads_outer(node) && node.as<Filter>() == nullptr))
    refuse_correlation(node);
  Node& input = node.inputs.front();
  std::vector<Expr> conditions = lift_conditions(input);
  if (const auto* filter = node.as<Filter>()) {
    std::vector<Expr> own;
    for (Expr& condition : conjuncts(filter->condition))
      (reads_outer(condition) ? conditions : own).push_back(condition);
    node = filtered(std::move(input), std::move(own));
  } else if (auto* project = node.as<Project>()) {
    const std::size_t width = project->values.size();
    for (Expr& condition : conditions)
      condition = replace_columns(condition, [&](const Expr& read) {
        return is_outer(read.column) ? read : column_ref(width + read.column, read.type);
      });
    std::ranges::copy(references_to(input.columns), std::back_inserter(project->values));
    std::ranges::copy(input.columns, std::back_inserter(node.columns));
  } else if (node.as<Aggregate>() != nullptr) {
    lift_through_aggregate(node, conditions);
  } else {
    refuse_correlation(node);
  }
  return conditions;
}

}  // namespace

std::vector<Expr> decorrelate(Node& subquery, const std::vector<Expr>& arguments, std::size_t left_width) {
  std::vector<Expr> conditions = lift_conditions(subquery);
  for (Expr& condition : conditions)
    condition = replace_columns(condition, [&](const Expr& read) {
      return is_outer(read.column) ? arguments[read.column - Correlation::first_column]
                                   : column_ref(left_width + read.column, read.type);
    });
  return conditions;
}

}  // namespace tidemark
