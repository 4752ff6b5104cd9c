#include "sql/scope.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model/text.hpp"
#include "sql/rewrite.hpp"

namespace tidemark {
namespace {

/// `value` with the fields that `path` names from `start` on.
Expr descend(Expr value, const std::vector<std::string>& path, std::size_t start, Position where) {
  value.where = where;
  for (std::size_t i = start; i < path.size(); ++i) value = field_of(std::move(value), path[i], where);
  return value;
}

/// The rows in `value`, at any depth, that have a field of this name.
void collect_owners(const Expr& value, const std::string& name, std::vector<Expr>& owners) {
  if (value.type.kind != Type::Row) return;
  if (std::ranges::count(value.type.fields, name, &Field::name) > 0) return owners.push_back(value);
  for (const Field& field : value.type.fields)
    if (field.type.kind == Type::Row) collect_owners(field_of(value, field.name, {}), name, owners);
}

InvalidSql ambiguous(const Scope::Entry& first, const Scope::Entry& second, Position where) {
  return InvalidSql(
      fmt::format("the column '{}' is ambiguous; {}", first.name,
                  first.table == second.table
                      ? "give one of the two another name"
                      : fmt::format("write {0}.{2} or {1}.{2}", first.table, second.table, first.name)),
      where);
}

}  // namespace

std::optional<Expr> Scope::find(const std::vector<std::string>& path, Position where) const {
  // The column's name comes first, or after a table's name, which may have its database and catalog. What
  // follows it names fields.
  for (const std::size_t start : {1U, 0U, 2U, 3U}) {
    const Entry* found = nullptr;
    for (const Entry& entry : entries) {
      if (start >= path.size() || entry.name != path[start]) continue;
      if (start > 0 ? entry.table != path[start - 1] : entry.needs_table) continue;
      if (found != nullptr) throw ambiguous(*found, entry, where);
      found = &entry;
    }
    if (found != nullptr) return descend(found->value, path, start + 1, where);
  }
  const std::optional<Expr> outside = outer == nullptr ? std::nullopt : outer->scope->find(path, where);
  if (!outside) return std::nullopt;
  outer->arguments.push_back(*outside);
  return column_ref(Correlation::first_column + outer->arguments.size() - 1, outside->type);
}

Expr Scope::resolve(const std::vector<std::string>& path, Position where) const {
  if (std::optional<Expr> value = find(path, where)) return std::move(*value);
  if (path.size() == 1 && upper_ascii(path[0]) == "PI") return call("PI", {}, {}, where);
  // A field needs no mention of its row, if no other has its name.
  for (const std::size_t start : {0U, 1U}) {
    std::vector<Expr> owners;
    for (const Entry& entry : entries)
      if (start == 0 || (path.size() > 1 && entry.table == path[0]))
        collect_owners(entry.value, path[start], owners);
    if (owners.size() == 1) return descend(owners.front(), path, start, where);
  }
  const std::string written = fmt::format("{}", fmt::join(path, "."));
  std::vector<std::string> names;
  for (const Entry& entry : entries)
    names.push_back(path.size() > 1 ? entry.table + "." + entry.name : entry.name);
  throw InvalidSql(fmt::format("unknown column '{}'{}", written, suggestion(written, names)), where);
}

std::vector<Scope::Entry> Scope::expand(const std::vector<std::string>& qualifier, Position where) const {
  std::vector<Entry> chosen;
  std::ranges::copy_if(entries, std::back_inserter(chosen), [&](const Entry& entry) {
    return qualifier.empty() ? !entry.needs_table : qualifier.size() == 1 && entry.table == qualifier[0];
  });
  if (chosen.empty() && qualifier.empty()) throw InvalidSql("SELECT * needs a FROM clause", where);
  if (chosen.empty()) {
    const Expr row = resolve(qualifier, where);
    if (row.type.kind != Type::Row) throw InvalidSql(".* takes a table or a ROW", where);
    for (const Field& field : row.type.fields)
      chosen.push_back({"", field.name, field_of(row, field.name, where)});
  }
  for (Entry& entry : chosen) {
    entry.value.where = where;
    if (entry.is_repeated) throw ambiguous(entry, entry, where);
  }
  return chosen;
}

Scope scope_of(const Node& node, const std::string& table, Correlation* outer) {
  Scope scope{{}, outer};
  for (const Expr& reference : references_to(node.columns))
    scope.entries.push_back({table, node.columns[reference.column].name, reference});
  return scope;
}

Expr field_of(Expr row, const std::string& name, Position where) {
  std::vector<std::string> names;
  if (row.type.kind == Type::Row)
    std::ranges::transform(row.type.fields, std::back_inserter(names), &Field::name);
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    throw InvalidSql(
        fmt::format("{} has no field '{}'{}", to_string(row.type), name, suggestion(name, names)), where);
  return call("FIELD", {std::move(row), literal(Value::integer(found - names.begin()), {Type::Int})}, {},
              where);
}

}  // namespace tidemark
