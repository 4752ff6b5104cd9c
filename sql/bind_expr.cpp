// Scalar expressions and aggregate calls.
#include <fmt/format.h>

#include "sql/binder.hpp"
#include "sql/rewrite.hpp"

namespace tidemark {
namespace {

Expr bind_call(const ast::Expr& expr, const Clause& clause) {
  if (clause.environment.binder.catalog.has_function(expr.name))
    throw NotModelled(fmt::format("{} is a user-defined function, and those are not modelled", expr.name),
                      expr.where);
  if (expr.over) return bind_over(expr, clause);
  if (std::optional<Expr> property = bind_group_property(expr, clause)) return std::move(*property);
  if (is_aggregate_function(expr.name)) {
    if (!clause.takes_aggregates)
      throw InvalidSql(fmt::format("the aggregate {} cannot stand in {}{}", expr.name, clause.name,
                                   clause.name == "WHERE" ? "; use HAVING" : ""),
                       expr.where);
    if (needs_over(expr.name))
      throw InvalidSql(fmt::format("{} needs an OVER clause", expr.name), expr.where);
    const AggregateCall aggregate =
        bind_aggregate(expr, {clause.environment, clause.scope, "another aggregate", clause.deferred});
    return clause.defer({aggregate, expr.where}, aggregate.type);
  }
  if (expr.distinct || expr.filter)
    throw InvalidSql(fmt::format("{} is no aggregate, so it takes neither DISTINCT nor FILTER", expr.name),
                     expr.where);
  return call(expr.name, bind_exprs(expr.arguments, clause), clause.environment.settings(), expr.where);
}

Expr bind_cast(const ast::Expr& expr, const Clause& clause) {
  Expr operand = bind_expr(expr.arguments.front(), clause);
  operand.where = expr.where;
  // A cast turns a time attribute into an ordinary value, even if the type stays the same.
  if (operand.kind == Expr::Column && operand.type == expr.type && operand.type.is_timestamp()) {
    const auto same = [](const Expr& self, const Row& row, const Context& context) {
      return evaluate(self.arguments.front(), row, context);
    };
    return {.kind = Expr::Call,
            .type = expr.type,
            .function = "CAST",
            .arguments = {operand},
            .run = same,
            .where = expr.where};
  }
  return cast(std::move(operand), expr.type, clause.environment.settings(), expr.name == "TRY_CAST");
}

}  // namespace

std::vector<Expr*> Deferred::Part::operands() {
  std::vector<std::vector<Expr>*> lists;
  if (auto* over = std::get_if<OverCall>(&what))
    lists = {&over->call.arguments, &over->partition, &over->order};
  if (auto* subquery = std::get_if<Subquery>(&what)) lists = {&subquery->arguments, &subquery->compared};
  std::vector<Expr*> all;
  for (std::vector<Expr>* list : lists)
    for (Expr& operand : *list) all.push_back(&operand);
  return all;
}

Expr Clause::defer(Deferred::Part part, const Type& type) const {
  Expr stand_in = column_ref(Deferred::first_column + deferred->parts.size(), type);
  stand_in.where = part.where;
  deferred->parts.push_back(std::move(part));
  return stand_in;
}

Expr bind_expr(const ast::Expr& expr, const Clause& clause) {
  switch (expr.kind) {
    case ast::Expr::Identifier: return clause.scope.resolve(expr.path, expr.where);
    case ast::Expr::Star: throw InvalidSql("* stands only in a select list or in COUNT(*)", expr.where);
    case ast::Expr::Call: return bind_call(expr, clause);
    case ast::Expr::Cast: return bind_cast(expr, clause);
    case ast::Expr::Member: return field_of(bind_expr(expr.arguments.front(), clause), expr.name, expr.where);
    case ast::Expr::Scalar:
    case ast::Expr::Exists:
    case ast::Expr::Any: return bind_subquery(expr, clause);
    case ast::Expr::Literal: break;
  }
  if (expr.only_for_windows && !clause.sizes_window)
    throw InvalidSql("outside a window's size, an interval has at most 3 digits; use a larger unit",
                     expr.where);
  Expr constant = literal(expr.value, expr.type);
  constant.where = expr.where;
  return constant;
}

std::vector<Expr> bind_exprs(const std::vector<ast::Expr>& exprs, const Clause& clause) {
  std::vector<Expr> bound;
  bound.reserve(exprs.size());
  for (const ast::Expr& expr : exprs) bound.push_back(bind_expr(expr, clause));
  return bound;
}

Expr bind_output(const ast::Expr& expr, const Clause& clause) {
  Expr value = bind_expr(expr, clause);
  if (value.type.kind == Type::Null)
    throw InvalidSql("this NULL needs a type, as in CAST(NULL AS INT)", expr.where);
  return value;
}

Expr bind_condition(const ast::Expr& expr, const Clause& clause) {
  Expr condition = bind_expr(expr, clause);
  if (condition.type.kind == Type::Null) condition.type = {Type::Boolean};
  if (condition.type.kind != Type::Boolean)
    throw InvalidSql(fmt::format("a condition must be BOOLEAN, but this is {}", to_string(condition.type)),
                     expr.where);
  return condition;
}

AggregateCall bind_aggregate(const ast::Expr& expr, const Clause& clause) {
  const Settings& settings = clause.environment.settings();
  const bool counts_rows = expr.name == "COUNT" && !expr.distinct && expr.arguments.size() == 1 &&
                           expr.arguments[0].kind == ast::Expr::Star && expr.arguments[0].path.empty();
  if (expr.name == "COUNT" && expr.arguments.empty())
    throw InvalidSql("write COUNT(*) to count rows", expr.where);
  AggregateCall aggregate =
      aggregate_call(expr.name, counts_rows ? std::vector<Expr>() : bind_exprs(expr.arguments, clause),
                     expr.distinct, settings, expr.where);
  std::vector<Expr> conditions;
  if (expr.filter) conditions.push_back(bind_condition(*expr.filter, clause));
  if (expr.ignore_nulls) {
    if (expr.name == "LAG") throw NotModelled("LAG with IGNORE NULLS is not modelled", expr.where);
    if (expr.name != "ARRAY_AGG") throw InvalidSql("only ARRAY_AGG takes IGNORE NULLS", expr.where);
    conditions.push_back(call("IS NOT NULL", {aggregate.arguments.front()}, settings));
  }
  if (!conditions.empty()) aggregate.filter = conjunction(std::move(conditions));
  return aggregate;
}

}  // namespace tidemark
