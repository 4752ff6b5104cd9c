#include "io/row_parser.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/files.hpp"
#include "model/text.hpp"

namespace tidemark {
namespace {

/// Flink passes over them in silence. An option that is far from all of these may be one that only matters
/// for writing.
std::vector<std::string> misspelt_options(const Table& table) {
  static const std::vector<std::string> known = {"csv.field-delimiter",
                                                 "csv.quote-character",
                                                 "csv.disable-quote-character",
                                                 "csv.escape-character",
                                                 "csv.allow-comments",
                                                 "csv.null-literal",
                                                 "csv.array-element-delimiter",
                                                 "csv.ignore-parse-errors",
                                                 "csv.ignore-first-line",
                                                 "csv.trim-spaces",
                                                 "csv.empty-string-as-null",
                                                 "csv.allow-trailing-comma",
                                                 "csv.ignore-trailing-unmappable",
                                                 "csv.fail-on-missing-columns",
                                                 "json.ignore-parse-errors",
                                                 "json.fail-on-missing-field",
                                                 "json.timestamp-format.standard",
                                                 "tidemark.date-order",
                                                 "tidemark.epoch-unit",
                                                 "tidemark.decimal-mark"};
  std::vector<std::string> notes;
  for (const auto& [name, value] : table.options) {
    const std::string family = lower_ascii(name.substr(0, name.find('.')));
    if ((family != "csv" && family != "json" && family != "tidemark") || std::ranges::count(known, name) > 0)
      continue;
    if (const std::string hint = suggestion(name, known); !hint.empty() || family == "tidemark")
      notes.push_back(fmt::format("the option '{}' of table {} is unknown, and has no effect{}",
                                  excerpt(name), table.name, hint));
  }
  return notes;
}

}  // namespace

RowParser::RowParser(Lines lines, Table table, const TimeZone& zone, std::string format)
    : lines_(std::move(lines)),
      table_(std::move(table)),
      cells_(table_, zone),
      format_(std::move(format)),
      lenient_(flag("ignore-parse-errors")) {}

std::optional<std::string> RowParser::option(const std::string& name) const {
  return table_option(table_, {format_ + '.' + name, "value." + format_ + '.' + name, "format." + name});
}

bool RowParser::flag(const std::string& name, bool otherwise) const {
  const auto text = option(name);
  if (!text) return otherwise;
  if (const auto truth = parse_value(*text, {Type::Boolean})) return truth->is_true();
  throw BadInput(fmt::format("the option '{}.{}' takes 'true' or 'false', not '{}'", format_, name, *text),
                 table_.where);
}

BadInput RowParser::error(const std::string& message, int column) const {
  return file_error(lines_.name(), message, {line_, column});
}

void RowParser::tally(const std::string& what) {
  Tally& tally = tallies_[what];
  if (tally.count++ == 0) tally.first_line = line_;
}

Value RowParser::bad_cell(const std::string& name, const std::string& complaint, int column) {
  if (!lenient_) throw error(fmt::format("column {}: {}", name, complaint), column);
  tally(fmt::format("took a bad value of {} for NULL, as '{}.ignore-parse-errors' asks", name, format_));
  return {};
}

void RowParser::bad_row(const std::string& message, int column) {
  if (!lenient_) throw error(message, column);
  tally(fmt::format("skipped a malformed row, as '{}.ignore-parse-errors' asks", format_));
}

std::vector<std::string> RowParser::notes() const {
  std::vector<std::string> notes = misspelt_options(table_);
  for (const auto& [what, tally] : tallies_)
    notes.push_back(fmt::format("{}:{}: {}{}", lines_.name(), tally.first_line, what,
                                tally.count > 1 ? fmt::format(" ({} times in all)", tally.count) : ""));
  return notes;
}

std::string plain_name(std::string_view name) {
  std::string plain = lower_ascii(name);
  std::erase_if(plain, [](char byte) { return byte == ' ' || byte == '_' || byte == '-' || byte == '\t'; });
  return plain;
}

}  // namespace tidemark
