// One SELECT, clause by clause.
#include <fmt/format.h>

#include <algorithm>

#include "sql/binder.hpp"
#include "sql/rewrite.hpp"

namespace tidemark {
namespace {

struct SelectList {
  std::vector<Expr> values;
  std::vector<std::string> names;
};

std::string unused_name(const std::string& wanted, const std::vector<std::string>& taken) {
  std::string name = wanted;
  for (int suffix = 0; std::ranges::count(taken, name) > 0; ++suffix) name = wanted + std::to_string(suffix);
  return name;
}

SelectList bind_items(const std::vector<ast::Select::Item>& items, const Clause& clause) {
  SelectList list;
  for (const auto& [value, alias] : items) {
    if (value.kind == ast::Expr::Star) {
      for (const Scope::Entry& entry : clause.scope.expand(value.path, value.where)) {
        list.values.push_back(entry.value);
        list.names.push_back(unused_name(entry.name, list.names));
      }
      continue;
    }
    list.values.push_back(bind_output(value, clause));
    list.names.push_back(alias                                 ? *alias
                         : value.kind == ast::Expr::Identifier ? value.path.back()
                                                               : fmt::format("EXPR${}", list.names.size()));
  }
  return list;
}

/// ORDER BY and QUALIFY see the selected names, in front of the input's.
Scope with_selected(Scope scope, const SelectList& list) {
  for (Scope::Entry& entry : scope.entries)
    entry.needs_table |= std::ranges::count(list.names, entry.name) > 0;
  for (std::size_t i = 0; i < list.names.size(); ++i)
    scope.entries.push_back({"", list.names[i], list.values[i]});
  return scope;
}

bool same_value(const Expr& a, const Expr& b, Deferred& deferred) {
  const Deferred::Part* first = deferred.part_of(a);
  const Deferred::Part* second = deferred.part_of(b);
  if (first == nullptr || second == nullptr || first == second) return a == b;
  const auto* one = std::get_if<AggregateCall>(&first->what);
  const auto* other = std::get_if<AggregateCall>(&second->what);
  return one != nullptr && other != nullptr && *one == *other;
}

/// Its place in `list`, which gains it if need be.
std::size_t bind_sort_value(const ast::Expr& expr, SelectList& list, const Clause& clause) {
  if (expr.kind == ast::Expr::Literal && expr.type.is_integer()) {
    if (expr.value.integer() < 1 || expr.value.integer() > std::ssize(list.names))
      throw InvalidSql(fmt::format("there is no column {} to order by", expr.value.integer()), expr.where);
    return static_cast<std::size_t>(expr.value.integer() - 1);
  }
  const Expr value = bind_expr(expr, clause);
  for (std::size_t i = 0; i < list.values.size(); ++i)
    if (same_value(list.values[i], value, *clause.deferred)) return i;
  list.values.push_back(value);
  return list.values.size() - 1;
}

}  // namespace

std::vector<std::string> unique_names(const std::vector<std::string>& names) {
  std::vector<std::string> unique;
  for (const std::string& name : names) unique.push_back(unused_name(name, unique));
  return unique;
}

std::pair<Node, std::size_t> bind_select(const ast::Select& select, Relation from,
                                         const std::vector<ast::Order>& order, const Environment& environment,
                                         std::vector<SortKey>& keys) {
  Deferred deferred;
  if (select.condition) {
    const Clause where{environment, from.scope, "WHERE", &deferred};
    from.node = apply_condition(std::move(from.node), bind_condition(*select.condition, where), where);
  }

  const Clause clause{environment, from.scope, "SELECT", &deferred, true, &select.windows};
  SelectList list = bind_items(select.items, clause);
  const Scope selected = with_selected(from.scope, list);
  std::optional<Expr> having;
  std::optional<Expr> qualify;
  if (select.having)
    having = bind_condition(*select.having, {environment, from.scope, "HAVING", &deferred, true});
  if (select.qualify)
    qualify =
        bind_condition(*select.qualify, {environment, selected, "QUALIFY", &deferred, true, &select.windows});
  for (const ast::Order& key : order) {
    const std::size_t column = bind_sort_value(
        key.value, list, {environment, selected, "ORDER BY", &deferred, true, &select.windows});
    if (select.distinct && column >= list.names.size())
      throw InvalidSql("with SELECT DISTINCT, ORDER BY takes only what is selected", key.value.where);
    keys.push_back({column, key.descending, key.nulls_first});
  }

  std::vector<Expr*> outputs;
  for (Expr& value : list.values) outputs.push_back(&value);
  if (qualify) outputs.push_back(&*qualify);
  if (having) outputs.push_back(&*having);
  const auto is_aggregate = [](const Deferred::Part& part) { return part.needs_groups(); };
  if (select.grouping || having || std::ranges::any_of(deferred.parts, is_aggregate))
    bind_grouping(select.grouping.value_or(ast::Select::GroupingSets{{}}), from, outputs, clause);

  Node node = std::move(from.node);
  if (having) node = apply_condition(std::move(node), *having, clause);
  attach_overs(node, clause);
  if (qualify) node = apply_condition(std::move(node), *qualify, clause);
  for (Expr& value : list.values) value = attach(node, std::move(value), clause);
  node = projected(std::move(node), std::move(list.values), list.names);
  if (select.distinct) {
    Aggregate distinct{references_to(node.columns), {}, environment.ttl_of(from.name)};
    node = stacked(std::move(distinct), std::move(node), {}, select.items.front().value.where);
  }
  return {std::move(node), list.names.size()};
}

}  // namespace tidemark
