// Scalar, EXISTS and IN subqueries, each of which becomes a join.
#include <fmt/format.h>

#include <algorithm>

#include "sql/binder.hpp"
#include "sql/rewrite.hpp"

namespace tidemark {
namespace {

using Subquery = Deferred::Subquery;

/// The aggregate without keys at the top of `node`, below only projections and, if allowed, filters.
const Node* whole_table_aggregate(const Node& node, bool through_filters) {
  if (node.as<Project>() != nullptr || (through_filters && node.as<Filter>() != nullptr))
    return whole_table_aggregate(node.inputs.front(), through_filters);
  const auto* aggregate = node.as<Aggregate>();
  return aggregate != nullptr && aggregate->keys.empty() ? &node : nullptr;
}

Expr boolean_literal(bool truth) { return literal(Value::boolean(truth), {Type::Boolean}); }

void join_subquery(Node& node, Join::Kind kind, Node right, std::vector<Expr> conditions,
                   const Clause& clause, Position where) {
  const Millis ttl = clause.environment.binder.ttl;
  node = joined({kind, conjunction(std::move(conditions)), {}, Join::Regular{{ttl, ttl}}}, std::move(node),
                std::move(right), where);
}

/// Joins `node` to the rows for which the subquery's comparison is true or, if `or_unknown`, not false.
void join_matches(Node& node, Join::Kind kind, Subquery subquery, bool or_unknown, const Clause& clause,
                  Position where) {
  const Settings& settings = clause.environment.settings();
  const std::size_t width = node.columns.size();
  std::vector<Expr> conditions = decorrelate(subquery.node, subquery.arguments, width);
  for (std::size_t i = 0; i < subquery.compared.size(); ++i) {
    const Expr other = column_ref(width + i, subquery.node.columns[i].type);
    Expr test = call(subquery.comparison, {subquery.compared[i], other}, settings, where);
    conditions.push_back(or_unknown ? call("IS NOT FALSE", {test}, settings, where) : test);
  }
  join_subquery(node, kind, std::move(subquery.node), std::move(conditions), clause, where);
}

Expr attach_test(Node& node, const Subquery& subquery, const Clause& clause, Position where) {
  const auto mark = [&](bool or_unknown) {
    join_matches(node, Join::Mark, subquery, or_unknown, clause, where);
    return column_ref(node.columns.size() - 1, {Type::Boolean});
  };
  Expr matches = mark(false);
  if (subquery.kind == ast::Expr::Exists) return matches;
  return call(
      "CASE",
      {matches, boolean_literal(true), mark(true), null_literal({Type::Boolean}), boolean_literal(false)},
      clause.environment.settings(), where);
}

Expr attach_scalar(Node& node, Subquery subquery, const Clause& clause, Position where) {
  const Settings& settings = clause.environment.settings();
  Node right = std::move(subquery.node);
  Expr value = column_ref(0, right.columns.front().type);
  if (whole_table_aggregate(right, false) == nullptr) {
    const Aggregate single{
        {}, {aggregate_call("SINGLE_VALUE", {value}, false, settings, where)}, clause.environment.binder.ttl};
    right = stacked(single, std::move(right), {}, where);
  }
  // The projections move above the join, so that they also see the groups that do not exist.
  while (const auto* project = right.as<Project>()) {
    value = replace_columns(value, [&](const Expr& read) {
      return read.column < Correlation::first_column ? project->values[read.column] : read;
    });
    right = Node(std::move(right.inputs.front()));
  }
  const std::vector<AggregateCall> calls = right.as<Aggregate>()->calls;
  const std::size_t width = node.columns.size();
  std::vector<Expr> conditions = decorrelate(right, subquery.arguments, width);
  const bool correlated = !conditions.empty();
  join_subquery(node, Join::Left, std::move(right), std::move(conditions), clause, where);
  return replace_columns(value, [&](const Expr& read) {
    if (read.column >= Correlation::first_column)
      return subquery.arguments[read.column - Correlation::first_column];
    Expr result = column_ref(width + read.column, read.type);
    const bool counts = correlated && calls[read.column].function == "COUNT";
    return counts ? call("COALESCE", {result, bigint_literal(0)}, settings, where) : result;
  });
}

Subquery with_operands_attached(Node& node, Deferred::Part& part, const Clause& clause) {
  for (Expr* operand : part.operands()) *operand = attach(node, std::move(*operand), clause);
  return std::get<Subquery>(part.what);
}

}  // namespace

Expr bind_subquery(const ast::Expr& expr, const Clause& clause) {
  if (clause.deferred == nullptr)
    throw NotModelled(fmt::format("a subquery in {} is not modelled", clause.name), expr.where);
  Correlation correlation{&clause.scope};
  Environment inside = clause.environment;
  inside.outer = &correlation;
  ast::Query query = *expr.query;
  if (expr.kind == ast::Expr::Exists && query.limit > 0U && query.offset == 0) query.limit.reset();
  Node node = bind_query(query, inside);
  const std::size_t wanted = expr.kind == ast::Expr::Any ? expr.arguments.size() : 1;
  if (expr.kind != ast::Expr::Exists && node.columns.size() != wanted)
    throw InvalidSql(
        fmt::format("this subquery has {} columns, but {} is wanted", node.columns.size(), wanted),
        expr.where);
  // Such an aggregate has a row even where no inner row matches, which a join on its keys would not find.
  const bool lacks_empty_groups =
      expr.kind != ast::Expr::Scalar || whole_table_aggregate(node, false) == nullptr;
  if (!correlation.arguments.empty() && lacks_empty_groups && whole_table_aggregate(node, true) != nullptr)
    throw NotModelled("a correlated aggregate under EXISTS, IN or HAVING is not modelled", expr.where);
  const Type type = expr.kind == ast::Expr::Scalar ? node.columns.front().type : Type{Type::Boolean};
  Subquery subquery{expr.kind, std::move(node), correlation.arguments, expr.name,
                    bind_exprs(expr.arguments, clause)};
  return clause.defer({std::move(subquery), expr.where}, type);
}

Expr attach(Node& node, Expr expr, const Clause& clause) {
  return replace_columns(std::move(expr), [&](const Expr& read) {
    Deferred::Part* part = clause.deferred->part_of(read);
    if (part == nullptr) return read;
    if (!part->attached) {
      Subquery subquery = with_operands_attached(node, *part, clause);
      part->attached = subquery.kind == ast::Expr::Scalar
                           ? attach_scalar(node, std::move(subquery), clause, part->where)
                           : attach_test(node, subquery, clause, part->where);
    }
    return *part->attached;
  });
}

Node apply_condition(Node node, Expr condition, const Clause& clause) {
  std::vector<Expr> plain;
  for (Expr& conjunct : conjuncts(std::move(condition))) {
    const bool negated = conjunct.is_call("NOT");
    Deferred::Part* part = clause.deferred->part_of(negated ? conjunct.arguments.front() : conjunct);
    const auto* test = part == nullptr ? nullptr : std::get_if<Subquery>(&part->what);
    if (test == nullptr || test->kind == ast::Expr::Scalar) {
      plain.push_back(attach(node, std::move(conjunct), clause));
      continue;
    }
    Subquery subquery = with_operands_attached(node, *part, clause);
    join_matches(node, negated ? Join::Anti : Join::Semi, std::move(subquery), negated, clause, part->where);
  }
  return filtered(std::move(node), std::move(plain));
}

}  // namespace tidemark
