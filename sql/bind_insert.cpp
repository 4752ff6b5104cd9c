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
  for (const auto& [value, column] : insert.partition) {
    write({*column, value.where}, bind_expr(value, {environment, nothing, "PARTITION"}));
    const Type& type = std::ranges::find(sink.columns, *column, &InputColumn::name)->type;
    values[*column] = cast(values[*column], type, environment.settings());
  }
  std::vector<ast::Name> targets = insert.columns;
  if (targets.empty())
    for (const std::string& name : known)
      if (!values.contains(name)) targets.push_back({name});
  if (targets.size() != query.columns.size())
    throw InvalidSql(fmt::format("the query has {} columns, but {} of '{}' are to be written",
                                 query.columns.size(), targets.size(), sink.table.name),
                     insert.table.where);
  for (const Expr& value : references_to(query.columns)) write(targets[value.column], value);
  for (const InputColumn& column : sink.columns)
    if (values.emplace(column.name, null_literal(column.type)).second && column.not_null)
      throw InvalidSql(fmt::format("the column '{}' is NOT NULL, so it must be written", column.name),
                       insert.table.where);
  return values;
}

/// `value`, unless `condition` is false: then the query stops.
Expr enforced(Expr value, Expr condition, const std::string& complaint, Position where) {
  const auto check = [complaint](const Expr& self, const Row& row, const Context& context) {
    if (!evaluate(self.arguments.back(), row, context).is_true()) throw QueryFailure(complaint, self.where);
    return evaluate(self.arguments.front(), row, context);
  };
  const Type type = value.type;
  return {.kind = Expr::Call,
          .type = type,
          .function = "ENFORCE",
          .arguments = {std::move(value), std::move(condition)},
          .run = check,
          .where = where};
}

/// A conversion trims and pads. A string that claims to have the column's type already is left to an option.
Expr with_length_enforced(Expr value, const InputColumn& column, Position where,
                          const Environment& environment) {
  if (!column.type.is_text() && !column.type.is_binary()) return value;
  const Settings& settings = environment.settings();
  const Type widest{column.type.is_text() ? Type::VarChar : Type::VarBinary, Type::unbounded};
  Expr fitted = cast(cast(value, widest, settings), column.type, settings);
  const std::string option = "table.exec.sink.type-length-enforcer";
  if (environment.binder.options.is(option, "trim_pad")) return fitted;
  if (!environment.binder.options.is(option, "error")) return value;
  return enforced(value, call("IS NOT DISTINCT FROM", {value, fitted}, settings),
                  fmt::format("a value does not have the length of the column '{}'", column.name), where);
}

void require_one_event_time(const Node& root, Position where) {
  // Converting any column makes them all ordinary.
  const auto* project = root.as<Project>();
  if (project != nullptr && std::ranges::count(project->values, "CAST", &Expr::function) > 0) return;
  if (std::ranges::count(root.columns, Column::EventTime, &Column::time) > 1)
    throw InvalidSql("a sink takes only one event-time attribute; CAST the others to TIMESTAMP(3)", where);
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
  const Position where = insert.table.where;
  const auto connector = sink.table.options.find("connector");
  if (insert.overwrite && connector != sink.table.options.end() && connector->second != "values")
    throw InvalidSql("INSERT OVERWRITE is for batch jobs; write INSERT INTO", where);

  std::vector<Expr> values;
  std::vector<Expr> present;
  for (const InputColumn& column : sink.columns) {
    Expr value = written.at(column.name);
    if (!is_assignable(value.type, column.type))
      throw InvalidSql(
          fmt::format("the column '{}' of '{}' is {}, but the query gives {}; add a CAST", column.name,
                      sink.table.name, to_string(column.type), to_string(value.type)),
          insert.table.where);
    value =
        with_length_enforced(cast(value, column.type, environment.settings()), column, where, environment);
    if (column.not_null) {
      const Expr is_there = call("IS NOT NULL", {value}, environment.settings());
      if (options.is("table.exec.sink.not-null-enforcer", "drop"))
        present.push_back(is_there);
      else
        value = enforced(value, is_there,
                         fmt::format("NULL is written to the column '{}', which is NOT NULL", column.name),
                         where);
    }
    values.push_back(std::move(value));
  }
  return projected(filtered(std::move(query), present), std::move(values));
}

Node connect_sink(Node root, const ast::Insert& insert, const Environment& environment) {
  const Sink sink = sink_of(insert, environment);
  if (!environment.binder.options.is("table.exec.sink.rowtime-inserter", "disabled"))
    require_one_event_time(root, insert.table.where);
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
