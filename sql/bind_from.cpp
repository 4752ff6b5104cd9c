// The FROM clause: aliases, joins and UNNEST.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "sql/binder.hpp"
#include "sql/rewrite.hpp"

namespace tidemark {
namespace {

/// Names the columns of `node` from `first` on, as the alias of `from` says.
Scope aliased(const Node& node, std::size_t first, const ast::From& from, const std::string& name,
              Correlation* outer) {
  Scope scope = scope_of(node, name, outer);
  scope.entries.erase(scope.entries.begin(), scope.entries.begin() + static_cast<std::ptrdiff_t>(first));
  if (!from.column_aliases.empty() && from.column_aliases.size() != scope.entries.size())
    throw InvalidSql(fmt::format("'{}' has {} columns, but {} names are given", name, scope.entries.size(),
                                 from.column_aliases.size()),
                     from.column_aliases.front().where);
  for (std::size_t i = 0; i < from.column_aliases.size(); ++i)
    scope.entries[i].name = from.column_aliases[i].text;
  std::set<std::string_view> names;
  for (Scope::Entry& entry : scope.entries) entry.is_repeated = !names.insert(entry.name).second;
  return scope;
}

std::vector<Column> element_columns(const Type& collection, const std::string& alias, Position where) {
  if (!collection.is_nested() || collection.kind == Type::Row)
    throw InvalidSql(fmt::format("UNNEST takes an ARRAY, a MULTISET or a MAP, not {}", to_string(collection)),
                     where);
  const Type& element = collection.fields.front().type;
  if (collection.kind == Type::Map) return {{"KEY", element}, {"VALUE", collection.fields.back().type}};
  if (element.kind != Type::Row) return {{alias.empty() ? "EXPR$0" : alias, element}};
  std::vector<Column> columns;
  for (const Field& field : element.fields) columns.push_back({field.name, field.type});
  return columns;
}

Relation bind_unnest(Relation left, const ast::From& from, bool outer, const Environment& environment) {
  const auto& unnest = std::get<ast::From::Unnest>(from.source);
  const Expr collection = bind_expr(unnest.collection, {environment, left.scope, "UNNEST"});
  std::vector<Column> added =
      element_columns(collection.type, unnest.ordinality ? "" : from.alias, from.where);
  if (unnest.ordinality) added.push_back({"ORDINALITY", {Type::Int}});
  const std::size_t width = left.node.columns.size();
  left.node = stacked(Unnest{collection, outer, unnest.ordinality}, std::move(left.node), added, from.where);
  std::ranges::copy(aliased(left.node, width, from, from.alias, nullptr).entries,
                    std::back_inserter(left.scope.entries));
  return left;
}

Relation join_unnest(Relation left, const ast::From::Join& join, Position where,
                     const Environment& environment) {
  Relation both = bind_unnest(std::move(left), *join.right, join.kind == Join::Left, environment);
  std::vector<Expr> conditions;
  if (join.on) conditions = conjuncts(bind_condition(*join.on, {environment, both.scope, "ON"}));
  if (join.kind != Join::Inner && (join.kind != Join::Left || !conditions.empty()))
    throw InvalidSql("UNNEST is joined by CROSS JOIN, or by LEFT JOIN ... ON TRUE", where);
  both.node = filtered(std::move(both.node), conditions);
  return both;
}

/// The equalities of USING or NATURAL. Each pair of columns merges into one, at the front of the scope.
std::vector<Expr> merge_columns(const ast::From::Join& join, Scope& left, Scope& right, Position where,
                                const Settings& settings) {
  std::vector<ast::Name> names = join.using_columns;
  if (join.natural)
    for (const Scope::Entry& entry : left.expand({}, where))
      if (std::ranges::count(right.entries, entry.name, &Scope::Entry::name) > 0)
        names.push_back({entry.name, where});
  std::vector<Expr> equalities;
  for (const ast::Name& name : names) {
    const std::vector<Expr> sides = {left.resolve({name.text}, name.where),
                                     right.resolve({name.text}, name.where)};
    for (Scope* scope : {&left, &right})
      for (Scope::Entry& entry : scope->entries) entry.needs_table |= entry.name == name.text;
    const Expr merged = join.kind == Join::Full ? call("COALESCE", sides, settings, name.where)
                                                : sides[join.kind == Join::Right ? 1 : 0];
    left.entries.insert(left.entries.begin() + std::ssize(equalities), {"", name.text, merged});
    equalities.push_back(call("=", sides, settings, name.where));
  }
  return equalities;
}

Relation bind_aliased(const ast::From& from, const Environment& environment);

Relation bind_join(const ast::From::Join& join, Position where, const Environment& environment) {
  Relation left = bind_from(*join.left, environment);
  if (std::holds_alternative<ast::From::Unnest>(join.right->source))
    return join_unnest(std::move(left), join, where, environment);
  const std::size_t width = left.node.columns.size();

  Correlation lateral{&left.scope};
  Environment inside = environment;
  const auto* subquery = std::get_if<ast::From::Subquery>(&join.right->source);
  if (subquery != nullptr && subquery->lateral) inside.outer = &lateral;
  Relation right = bind_aliased(*join.right, inside);
  if (!right.name.empty() && std::ranges::count(left.scope.entries, right.name, &Scope::Entry::table) > 0)
    throw InvalidSql(fmt::format("two tables here are called '{}'; give one an alias", right.name),
                     join.right->where);
  std::vector<Expr> conditions;
  if (!lateral.arguments.empty()) conditions = decorrelate(right.node, lateral.arguments, width);
  for (Scope::Entry& entry : right.scope.entries)
    entry.value = shift_columns(entry.value, static_cast<std::ptrdiff_t>(width));

  Join bound{
      join.kind, {}, {}, Join::Regular{{environment.ttl_of(left.name), environment.ttl_of(right.name)}}};
  if (const auto* table = std::get_if<ast::From::Table>(&join.right->source);
      table != nullptr && table->as_of) {
    const Expr time = bind_expr(*table->as_of, {environment, left.scope, "FOR SYSTEM_TIME AS OF"});
    if (time.kind != Expr::Column || time.column >= width)
      throw InvalidSql("FOR SYSTEM_TIME AS OF takes a time attribute of the left table", table->as_of->where);
    bound.timing = Join::Temporal{{time.column}};
    if (former_time(left.node, time.column) == Column::ProcessingTime) bound.timing = Join::Lookup{};
  }
  std::ranges::move(merge_columns(join, left.scope, right.scope, where, environment.settings()),
                    std::back_inserter(conditions));
  Scope scope = std::move(left.scope);
  std::ranges::move(right.scope.entries, std::back_inserter(scope.entries));
  // The condition of an inner join is a filter above it, and so may hold subqueries.
  Deferred deferred;
  const Clause on{environment, scope, "ON", join.kind == Join::Inner ? &deferred : nullptr};
  const Expr condition = join.on ? bind_condition(*join.on, on) : conjunction({});
  if (join.kind != Join::Inner) conditions.push_back(condition);
  bound.condition = conjunction(std::move(conditions));
  Node node = joined(std::move(bound), std::move(left.node), std::move(right.node), where);
  if (join.kind == Join::Inner) node = apply_condition(std::move(node), condition, on);
  return {std::move(node), std::move(scope)};
}

Relation bind_aliased(const ast::From& from, const Environment& environment) {
  if (const auto* join = std::get_if<ast::From::Join>(&from.source)) {
    if (!from.alias.empty()) throw InvalidSql("a join takes no alias; put it in a subquery", from.where);
    return bind_join(*join, from.where, environment);
  }
  if (std::holds_alternative<ast::From::Unnest>(from.source))
    return bind_unnest({{Values{{{}}}, {}, {}, from.where}, {{}, environment.outer}}, from, false,
                       environment);
  const auto* table = std::get_if<ast::From::Table>(&from.source);
  const auto* window = std::get_if<ast::From::WindowCall>(&from.source);
  Node node = table != nullptr ? bind_named(*table, environment)
              : window != nullptr
                  ? bind_window_call(*window, from.where, environment)
                  : bind_query(*std::get<ast::From::Subquery>(from.source).query, environment);
  std::string name = from.alias;
  if (name.empty() && table != nullptr) name = table->name.text.substr(table->name.text.rfind('.') + 1);
  Scope scope = aliased(node, 0, from, name, environment.outer);
  return {std::move(node), std::move(scope), name};
}

}  // namespace

Relation bind_from(const ast::From& from, const Environment& environment) {
  if (const auto* table = std::get_if<ast::From::Table>(&from.source); table != nullptr && table->as_of)
    throw NotModelled("time travel is not modelled; FOR SYSTEM_TIME AS OF goes on the right of a join",
                      from.where);
  return bind_aliased(from, environment);
}

}  // namespace tidemark
