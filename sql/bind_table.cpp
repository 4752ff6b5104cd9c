// Declared tables and views.
#include <fmt/format.h>

#include <algorithm>

#include "model/text.hpp"
#include "sql/binder.hpp"
#include "sql/rewrite.hpp"

namespace tidemark {
namespace {

Table::Mode mode_of(const Table& table, const SetOptions& options) {
  const auto option = [&](const std::string& key) {
    return table.options.contains(key) ? table.options.at(key) : "";
  };
  const std::string modes = upper_ascii(option("changelog-mode"));
  const std::string format = option("format") + option("value.format");
  const bool carries_changes =
      std::ranges::any_of(std::array{"debezium", "canal", "maxwell", "ogg"},
                          [&](const char* name) { return format.starts_with(name); });
  if (modes.contains("UB") || carries_changes || option("connector").ends_with("-cdc"))
    return options.is("table.exec.source.cdc-events-duplicate", "true") && !table.key.empty()
               ? Table::Upsert
               : Table::Retract;
  if (modes.contains("UA") || option("connector") == "upsert-kafka") {
    if (table.key.empty()) throw InvalidSql("a table of upserts needs a PRIMARY KEY", table.where);
    return Table::Upsert;
  }
  return modes.contains('D') ? Table::Retract : Table::Append;
}

std::vector<Column> input_columns(const Table& table) {
  std::vector<Column> columns;
  for (const InputColumn& column : table.columns) columns.push_back({column.name, column.type});
  return columns;
}

/// Every declared column, over the table's input columns.
Scope declared_columns(const ast::CreateTable& definition, const Table& table,
                       const Environment& environment) {
  const Scope inputs = scope_of({Scan{}, {}, input_columns(table)}, "", nullptr);
  Scope declared;
  for (const auto& [column, where, computed, is_virtual] : definition.columns) {
    if (std::ranges::count(declared.entries, column.name, &Scope::Entry::name) > 0)
      throw InvalidSql(fmt::format("the column '{}' is declared twice", column.name), where);
    declared.entries.push_back({"", column.name,
                                computed ? bind_expr(*computed, {environment, inputs, "a computed column"})
                                         : inputs.resolve({column.name}, where)});
  }
  return declared;
}

void bind_watermark(const ast::CreateTable::Watermark& watermark, const Scope& declared, Table& table,
                    const Environment& environment) {
  const auto check = [](const Expr& time, std::string_view what, Position where) {
    if (!time.type.is_timestamp() || time.type.precision > 3)
      throw InvalidSql(
          fmt::format(
              "{} must be TIMESTAMP(3) or TIMESTAMP_LTZ(3), or have fewer digits, but this is {}{}", what,
              to_string(time.type),
              time.type.is_integer() ? "; add a column such as ts AS TO_TIMESTAMP_LTZ(millis, 3)" : ""),
          where);
  };
  table.time_column = watermark.column.text;
  table.event_time = declared.resolve({watermark.column.text}, watermark.column.where);
  check(*table.event_time, "event time", watermark.column.where);
  if (table.event_time->is_call("PROCTIME"))
    throw InvalidSql("processing time takes no watermark", watermark.column.where);
  if (watermark.value.kind == ast::Expr::Call && watermark.value.name == "SOURCE_WATERMARK") return;
  table.watermark = bind_expr(watermark.value, {environment, declared, "a watermark"});
  check(*table.watermark, "a watermark", watermark.value.where);
  if (table.watermark->type.kind != table.event_time->type.kind)
    throw InvalidSql("a watermark and its column must both be TIMESTAMP, or both TIMESTAMP_LTZ",
                     watermark.value.where);
}

Node bind_view(const ast::NamedQuery& view, const Environment& environment) {
  Node node = bind_query(*view.query, environment);
  std::vector<std::string> names = names_of(node.columns);
  if (!view.columns.empty() && view.columns.size() != names.size())
    throw InvalidSql(fmt::format("'{}' has {} columns, but {} names are given", view.name.text, names.size(),
                                 view.columns.size()),
                     view.name.where);
  for (std::size_t i = 0; i < view.columns.size(); ++i)
    node.columns[i].name = names[i] = view.columns[i].text;
  for (const std::string& name : names)
    if (std::ranges::count(names, name) > 1)
      throw InvalidSql(
          fmt::format("'{}' has two columns called '{}'; give one another name", view.name.text, name),
          view.name.where);
  return node;
}

Table bind_table(const ast::CreateTable& definition, const Environment& environment) {
  Table table{.name = definition.name.text, .options = definition.options, .where = definition.name.where};
  for (const ast::ColumnDefinition& column : definition.columns)
    if (!column.computed) table.columns.push_back(column.column);
  const Scope declared = declared_columns(definition, table, environment);
  for (const ast::Name& name : definition.key) {
    const Expr column = declared.resolve({name.text}, name.where);
    if (column.kind != Expr::Column || table.columns[column.column].metadata)
      throw InvalidSql("a primary key takes only physical columns", name.where);
    table.key.push_back(column.column);
    table.columns[column.column].not_null = true;
  }
  for (const ast::Name& name : definition.partitions)
    if (const Expr column = declared.resolve({name.text}, name.where); column.kind == Expr::Column)
      table.partitions.push_back(column.column);
  if (definition.watermark) bind_watermark(*definition.watermark, declared, table, environment);
  table.mode = mode_of(table, environment.binder.options);
  return table;
}

Node scan_of(std::size_t place, const ast::From::Table& use, const Environment& environment) {
  Binder& binder = environment.binder;
  const std::size_t index = binder.table_at(place);
  Table& table = binder.tables[index];
  for (const ast::Hint& hint : use.hints) {
    if (hint.name.text != "OPTIONS") continue;
    for (const auto& [key, value] : hint.options) table.options[key] = value;
    table.mode = mode_of(table, binder.options);
  }
  Node scan{
      Scan{index, table.mode == Table::Upsert ? binder.ttl : 0}, {}, input_columns(table), use.name.where};
  const Scope declared = declared_columns(
      std::get<ast::CreateTable>(binder.catalog.declarations()[place].what), table, environment);
  std::vector<Expr> values;
  std::vector<std::string> names;
  for (const Scope::Entry& entry : declared.entries) {
    names.push_back(entry.name);
    values.push_back(entry.value);
    if (entry.name != table.time_column) continue;
    const std::size_t column = entry.value.kind == Expr::Column ? entry.value.column : scan.columns.size();
    scan.columns.resize(std::max(scan.columns.size(), column + 1));
    scan.columns[column] = {entry.name, {entry.value.type.kind, 3}, Column::EventTime};
    values.back() = column_ref(column, scan.columns[column].type);
  }
  return projected(std::move(scan), std::move(values), names);
}

}  // namespace

Binder::Binder(const Catalog& declared, const SetOptions& set, const Profile& profile)
    : catalog(declared), options(set), settings{set.zone(), profile}, ttl(set.ttl()) {
  // Flink's mini-batch form of keep-first deduplication does not wait for the watermark.
  if (set.is("table.exec.mini-batch.enabled", "true") &&
      profile.keep_first == Profile::KeepFirst::OnWatermark)
    settings.profile.keep_first = Profile::KeepFirst::Revised;
}

std::size_t Binder::table_at(std::size_t place) {
  if (!table_of.contains(place)) {
    const auto& definition = std::get<ast::CreateTable>(catalog.declarations()[place].what);
    tables.push_back(bind_table(definition, {*this, place}));
    table_of[place] = tables.size() - 1;
  }
  return table_of[place];
}

Node bind_named(const ast::From::Table& table, const Environment& environment) {
  Environment inside{environment.binder, environment.visible, environment.with, environment.depth};
  while (!inside.with.empty()) {
    const ast::NamedQuery* named = inside.with.back();
    inside.with.pop_back();
    if (named->name.text == table.name.text) return bind_view(*named, inside);
  }
  inside.visible = environment.binder.catalog.find(table.name, environment.visible);
  const auto& declared = environment.binder.catalog.declarations()[inside.visible].what;
  if (const auto* reason = std::get_if<NotModelled>(&declared)) throw NotModelled(*reason);
  if (const auto* view = std::get_if<ast::NamedQuery>(&declared)) return bind_view(*view, inside);
  return scan_of(inside.visible, table, inside);
}

}  // namespace tidemark
