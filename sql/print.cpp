// Tables and steps as statements.
#include <fmt/format.h>

#include <algorithm>

#include "model/lateness.hpp"
#include "model/text.hpp"
#include "sql/printer.hpp"

namespace tidemark {
namespace {

std::string create_table(const Table& table, Dialect dialect) {
  if (lower_ascii(table.name).starts_with(part_prefix))
    throw Untranslatable(fmt::format("a table whose name starts with {}", part_prefix));
  const Texts names = column_names(table);
  Texts parts;
  for (const InputColumn& column : table.columns)
    parts.push_back(names[parts.size()] + ' ' + print_type(column.type));
  if (table.mode == Table::Append) parts.push_back(fmt::format("{} INTEGER", arrival_column));
  const bool streams = dialect == Dialect::Streaming;
  if (streams && table.event_time) {
    if (table.event_time->kind != Expr::Column || !table.watermark || table.mode != Table::Append)
      throw Untranslatable("a watermark, but for an expression on a plain column of an append-only table");
    parts.push_back(fmt::format("WATERMARK FOR {} AS {}", names[table.event_time->column],
                                print_expr(*table.watermark, names)));
  }
  if (streams && table.mode != Table::Append) {
    if (table.key.empty()) throw Untranslatable("a table that changes and has no primary key");
    Texts key;
    for (const std::size_t column : table.key) key.push_back(names[column]);
    parts.push_back("PRIMARY KEY (" + listed(key) + ')');
  }
  return fmt::format("CREATE TABLE {} ({}){}", print_name(table.name), listed(parts),
                     streams && table.mode == Table::Append ? " APPEND ONLY" : "");
}

std::string row_values(const Table& table, const Row& row, std::size_t arrival) {
  Texts values;
  for (const InputColumn& column : table.columns)
    values.push_back(print_value(row[values.size()], column.type));
  if (table.mode == Table::Append) values.push_back(std::to_string(arrival));
  return '(' + listed(values) + ')';
}

std::string insert_into(const Table& table, const Texts& rows) {
  return fmt::format("INSERT INTO {} VALUES {}", print_name(table.name), listed(rows));
}

/// An INSERT replaces the row with its key, as in RisingWave.
std::string step_statement(const Plan& plan, const Step& step, std::size_t number) {
  if (step.kind != Step::Change || !plan.tables[step.table].scanned) return {};
  const Table& table = plan.tables[step.table];
  if (adds(step.op)) return insert_into(table, {row_values(table, step.row, number)});
  Texts equalities;
  for (const std::size_t column : table.key)
    equalities.push_back(column_names(table)[column] + " = " +
                         print_value(step.row[column], table.columns[column].type));
  return fmt::format("DELETE FROM {} WHERE {}", print_name(table.name), listed(equalities, " AND "));
}

Texts last_rows(const Plan& plan, std::size_t place, std::span<const Step> steps) {
  const Table& table = plan.tables[place];
  Snapshot changing(table.mode == Table::Upsert ? table.key : Columns());
  Texts rows;
  for (std::size_t number = 0; number < steps.size(); ++number) {
    const Step& step = steps[number];
    if (step.kind != Step::Change || step.table != place) continue;
    if (table.mode == Table::Append)
      rows.push_back(row_values(table, step.row, number));
    else
      changing.apply(step.op, step.row);
  }
  for (const Row& row : changing.rows()) rows.push_back(row_values(table, row, 0));
  return rows;
}

bool goes_by_event_time(const Plan& plan) {
  return std::ranges::any_of(nodes_of(plan.root), [](const Node* node) {
    return !node->inputs.empty() && event_time_read(*node, 0);
  });
}

}  // namespace

Texts column_names(const Table& table) {
  Texts names;
  for (const InputColumn& column : table.columns) names.push_back(print_name(column.name));
  return names;
}

Translation translate(const Plan& plan, std::span<const Step> steps, Dialect dialect) {
  if (std::ranges::count(steps, Step::Clock, &Step::kind) > 0) throw Untranslatable("a clock step");
  const bool ends = !steps.empty() && steps.back().kind == Step::End;
  if (dialect == Dialect::Batch && !ends && goes_by_event_time(plan))
    throw Untranslatable("a stream in event time that does not end");
  Translation translation{.query = print_query(plan, dialect)};
  for (std::size_t place = 0; place < plan.tables.size(); ++place) {
    const Table& table = plan.tables[place];
    if (!table.scanned) continue;
    translation.setup.push_back(create_table(table, dialect));
    const Texts rows = dialect == Dialect::Batch ? last_rows(plan, place, steps) : Texts();
    if (!rows.empty()) translation.setup.push_back(insert_into(table, rows));
  }
  if (dialect == Dialect::Streaming)
    for (const Step& step : steps)
      translation.steps.push_back(step_statement(plan, step, translation.steps.size()));
  return translation;
}

}  // namespace tidemark
