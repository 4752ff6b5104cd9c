// INSERT INTO: the sink's columns, its constraints, and the changes that it takes.
#include <fmt/format.h>

#include <algorithm>

#include "model/text.hpp"
#include "sql/binder.hpp"
#include "sql/planner.hpp"
#include "sql/rewrite.hpp"

namespace tidemark {
namespace {

struct Sink {
  Table table;
  std::vector<InputColumn> columns;  ///< Those that can be written.
};

Sink sink_of(const ast::Insert& insert, const Environment& environment) {
  Binder& binder = environment.binder;
  const std::size_t place = binder.catalog.find(insert.table, environment.visible);
  const auto& declared = binder.catalog.declarations()[place].what;
  if (const auto* reason = std::get_if<NotModelled>(&declared)) throw NotModelled(*reason);
  const auto* definition = std::get_if<ast::CreateTable>(&declared);
  if (definition == nullptr)
    throw InvalidSql(fmt::format("'{}' is a view, and INSERT needs a table", insert.table.text),
                     insert.table.where);
  const std::size_t index = binder.table_at(place);
  Sink sink{binder.tables[index]};
  for (const ast::ColumnDefinition& column : definition->columns)
    if (!column.computed && !column.is_virtual)
      sink.columns.push_back(*std::ranges::find(sink.table.columns, column.column.name, &InputColumn::name));
  return sink;
}

/// The value for each column that the statement fills, by the column's name.
std::map<std::string, Expr> written_values(const ast::Insert& insert, const Sink& sink, const Node& query,
                                           const Environment& environment) {
  std::map<std::string, Expr> values;
  std::vector<std::string> known;
  std::ranges::transform(sink.columns, std::back_inserter(known), &InputColumn::name);
  const auto write = [&](const ast::Name& column, const Expr& value) {
    if (std::ranges::count(known, column.text) == 0)
      throw InvalidSql(fmt::format("'{}' has no column '{}' to write{}", sink.table.name, column.text,
                                   suggestion(column.text, known)),
                       column.where);
    if (!values.emplace(column.text, value).second)
      throw InvalidSql(fmt::format("the column '{}' is written twice", column.text), column.where);
  };
  const Scope nothing;
  for (const auto& [value, column] : insert.partition)
    write({*column, value.where}, bind_expr(value, {environment, nothing, "PARTITION"}));
  std::vector<ast::Name> targets = insert.columns;
  if (targets.empty())
    for (const std::string& name : known)
      if (!values.contains(name)) targets.push_back({name});
  if (targets.size() != query.columns.size())
    throw InvalidSql(fmt::format("the query has {} columns, but {} of '{}' are to be written",
                                 query.columns.size(), targets.size(), sink.table.name),
                     insert.table.where);
  for (const Expr& value : references_to(query.columns)) write(targets[value.column], value);
  return values;
}

Expr never_null(Expr value, const std::string& column, Position where) {
  const auto check = [column](const Expr& self, const Row& row, const Context& context) {
    Value result = evaluate(self.arguments.front(), row, context);
    if (result.is_null())
      throw QueryFailure(fmt::format("NULL is written to the column '{}', which is NOT NULL", column),
                         self.where);
    return result;
  };
  const Type type = value.type;
  return {.kind = Expr::Call,
          .type = type,
          .function = "REQUIRE NOT NULL",
          .arguments = {std::move(value)},
          .run = check,
          .where = where};
}

bool takes_any_change(const Table& sink) {
  const auto is = [&](const std::string& key, std::string_view value) {
    return sink.options.contains(key) && sink.options.at(key) == value;
  };
  return sink.mode != Table::Append || is("connector", "print") || is("connector", "blackhole") ||
         is("sink-insert-only", "false");
}

}  // namespace

Node bind_insert(const ast::Insert& insert, const Environment& environment) {
  const SetOptions& options = environment.binder.options;
  const Sink sink = sink_of(insert, environment);
  Node query = bind_query(*insert.query, environment, true);
  const std::map<std::string, Expr> written = written_values(insert, sink, query, environment);
  const std::string length_option = "table.exec.sink.type-length-enforcer";
  if (options.is(length_option, "error"))
    throw NotModelled(fmt::format("'{}' = 'error' is not modelled", length_option), insert.table.where);

  std::vector<Expr> values;
  std::vector<Expr> present;
  for (const InputColumn& column : sink.columns) {
    Expr value = written.contains(column.name) ? written.at(column.name) : null_literal(column.type);
    if (!is_assignable(value.type, column.type))
      throw InvalidSql(
          fmt::format("the column '{}' of '{}' is {}, but the query gives {}; add a CAST", column.name,
                      sink.table.name, to_string(column.type), to_string(value.type)),
          insert.table.where);
    // By default a sink neither trims nor pads.
    const bool as_it_is =
        (value.type.is_text() || value.type.is_binary()) && value.type.is_text() == column.type.is_text();
    if (!as_it_is || options.is(length_option, "trim_pad"))
      value = cast(value, column.type, environment.settings());
    if (column.not_null && options.is("table.exec.sink.not-null-enforcer", "drop"))
      present.push_back(call("IS NOT NULL", {value}, environment.settings()));
    values.push_back(column.not_null ? never_null(value, column.name, insert.table.where) : value);
  }
  return projected(filtered(std::move(query), present), std::move(values));
}

Node connect_sink(Node root, const ast::Insert& insert, const Environment& environment) {
  const Sink sink = sink_of(insert, environment);
  Columns key;
  for (std::size_t i = 0; i < sink.columns.size(); ++i)
    root.columns[i] = {sink.columns[i].name, sink.columns[i].type};
  for (const std::size_t column : sink.table.key)
    key.push_back(std::ranges::find(sink.columns, sink.table.columns[column].name, &InputColumn::name) -
                  sink.columns.begin());
  if (key.empty()) {
    if (!takes_any_change(sink.table))
      require_append_only(root, fmt::format("the sink '{}' has no PRIMARY KEY, so it", sink.table.name),
                          insert.table.where);
    return root;
  }
  root = stacked(Upsert{key}, std::move(root), {}, insert.table.where);
  root.updating = true;
  return root;
}

}  // namespace tidemark
