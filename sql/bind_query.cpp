// Whole queries: VALUES, set operations, ORDER BY and LIMIT.
#include <fmt/format.h>

#include <algorithm>

#include "sql/binder.hpp"
#include "sql/parser.hpp"
#include "sql/rewrite.hpp"

namespace tidemark {
namespace {

/// Widens `columns` to hold `values` too.
void unify(std::vector<Column>& columns, const std::vector<Expr>& values, std::string_view what,
           Position where) {
  if (values.size() != columns.size())
    throw InvalidSql(
        fmt::format("the parts of this {} have {} and {} columns", what, columns.size(), values.size()),
        where);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Type& type = values[i].type;
    const std::optional<Type> common = common_type(columns[i].type, type);
    if (!common)
      throw InvalidSql(fmt::format("column {} of this {} is both {} and {}; add a CAST", i + 1, what,
                                   to_string(columns[i].type), to_string(type)),
                       where);
    columns[i].type = *common;
  }
}

std::vector<Expr> converted(std::vector<Expr> values, const std::vector<Column>& columns,
                            const Settings& settings) {
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = cast(std::move(values[i]), columns[i].type, settings);
  return values;
}

Node bind_values(const ast::Query::Values& values, Position where, const Environment& environment) {
  const Scope nothing;
  std::vector<Column> columns;
  for (std::size_t i = 0; i < values.rows.front().size(); ++i) columns.push_back({fmt::format("EXPR${}", i)});
  Values bound;
  for (const std::vector<ast::Expr>& row : values.rows) {
    bound.rows.emplace_back();
    for (const ast::Expr& value : row)
      bound.rows.back().push_back(bind_output(value, {environment, nothing, "VALUES"}));
    unify(columns, bound.rows.back(), "VALUES", row.front().where);
  }
  for (std::vector<Expr>& row : bound.rows) row = converted(std::move(row), columns, environment.settings());
  return {std::move(bound), {}, std::move(columns), where};
}

Node bind_combination(const ast::Query::Combination& combination, Position where,
                      const Environment& environment) {
  Node node{UnionAll{}, {}, {}, where};
  for (const auto& operand : combination.operands) {
    const Node& input = node.inputs.emplace_back(bind_query(*operand, environment));
    if (node.columns.empty()) node.columns = input.columns;
    unify(node.columns, references_to(input.columns), combination.operation, operand->where);
  }
  for (Node& input : node.inputs) {
    std::vector<Expr> values = converted(references_to(input.columns), node.columns, environment.settings());
    input = projected(std::move(input), std::move(values), names_of(node.columns));
  }
  const Millis ttl = environment.binder.ttl;
  if (combination.operation != "UNION")
    node.op = SetOperation{combination.operation == "EXCEPT" ? SetOperation::Except : SetOperation::Intersect,
                           combination.all, ttl};
  if (combination.operation != "UNION" || combination.all) return node;
  Aggregate distinct{references_to(node.columns), {}, ttl};
  return stacked(std::move(distinct), std::move(node), {}, where);
}

void read_ttl_hints(const ast::Select& select, Environment& environment) {
  environment.ttl_hints.clear();
  for (const ast::Hint& hint : select.hints)
    if (hint.name.text == "STATE_TTL")
      for (const auto& [table, text] : hint.options)
        environment.ttl_hints[table] = duration_option({text, hint.name.where});
}

Relation bind_source(const ast::Select& select, Position where, const Environment& environment) {
  if (!select.from) return {{Values{{{}}}, {}, {}, where}, {{}, environment.outer}};
  Relation from = bind_from(*select.from, environment);
  for (const auto& [table, ttl] : environment.ttl_hints)
    if (std::ranges::count(from.scope.entries, table, &Scope::Entry::table) == 0)
      throw InvalidSql(
          fmt::format("the STATE_TTL hint names '{}', which is no table or alias of this FROM", table),
          select.hints.front().name.where);
  return from;
}

/// A body that is not a SELECT is the source of a `SELECT *`, which is where ORDER BY is bound.
std::pair<Node, std::size_t> bind_body(const ast::Query& query, Environment& environment, bool outermost,
                                       std::vector<SortKey>& keys) {
  if (const auto* select = std::get_if<ast::Select>(&query.body)) {
    read_ttl_hints(*select, environment);
    return bind_select(*select, bind_source(*select, query.where, environment), query.order, environment,
                       keys);
  }
  const auto* values = std::get_if<ast::Query::Values>(&query.body);
  const auto* combination = std::get_if<ast::Query::Combination>(&query.body);
  Node node = values != nullptr        ? bind_values(*values, query.where, environment)
              : combination != nullptr ? bind_combination(*combination, query.where, environment)
                                       : bind_query(*std::get<std::shared_ptr<const ast::Query>>(query.body),
                                                    environment, outermost && query.order.empty());
  Scope scope = scope_of(node, "", environment.outer);
  return bind_select({.items = {{{ast::Expr::Star, query.where}}}}, {std::move(node), std::move(scope)},
                     query.order, environment, keys);
}

}  // namespace

Node bind_query(const ast::Query& query, Environment environment, bool outermost) {
  if (++environment.binder.selects > max_selects)
    throw InvalidSql(
        fmt::format("with its views written out, the query is past the limit of {} SELECTs", max_selects),
        query.where);
  if (++environment.depth > max_nesting)
    throw InvalidSql(
        fmt::format("with its views written out, the query nests deeper than the limit of {} levels",
                    max_nesting),
        query.where);
  for (const ast::NamedQuery& named : query.with) environment.with.push_back(&named);
  std::vector<SortKey> keys;
  auto [node, width] = bind_body(query, environment, outermost, keys);
  const Position where = query.order.empty() ? query.where : query.order.front().value.where;
  if (query.limit) {
    const Rank limit{.order = keys,
                     .first = query.offset + 1,
                     .last = query.offset + *query.limit,
                     .ttl = keys.empty() ? 0 : environment.binder.ttl,
                     .is_limit = true};
    node = stacked(limit, std::move(node), {{"place", {Type::BigInt}}}, where);
  } else if (query.offset > 0) {
    throw InvalidSql("on a stream, OFFSET needs a LIMIT", where);
  } else if (outermost && !keys.empty()) {
    if (environment.binder.options.is("__table.exec.sort.non-temporal.enabled__", "true"))
      throw NotModelled("sorting a whole bounded input is not modelled", where);
    node = stacked(Sort{keys}, std::move(node), {}, where);
  }
  return trimmed(std::move(node), width);
}

}  // namespace tidemark
