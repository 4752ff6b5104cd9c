#include "cli/replay_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "io/files.hpp"
#include "io/printer.hpp"
#include "model/text.hpp"
#include "sim/simulator.hpp"
#include "sql/lexer.hpp"

namespace tidemark {
namespace {

/// The script with SOURCE_WATERMARK() for the expression of each WATERMARK FOR name AS.
std::string with_source_watermarks(const std::string& sql) {
  const std::vector<Token> tokens = tokenize(sql);
  std::string result;
  std::size_t copied = 0;
  for (std::size_t at = 0; at + 4 < tokens.size(); ++at) {
    if (tokens[at].keyword != "WATERMARK" || tokens[at + 1].keyword != "FOR") continue;
    at += 4;
    result += sql.substr(copied, offset_at(sql, tokens[at].where) - copied) + "SOURCE_WATERMARK()";
    for (int depth = 0; tokens[at].kind != Token::End; ++at) {
      const std::string& mark = tokens[at].keyword;
      if (depth == 0 && (mark == "," || mark == ")" || mark == ";")) break;
      depth += mark == "(" || mark == "[" ? 1 : mark == ")" || mark == "]" ? -1 : 0;
    }
    copied = offset_at(sql, tokens[at].where);
    if (tokens[at].where.line > tokens[at - 1].where.line) result += '\n';
  }
  return result + sql.substr(copied);
}

}  // namespace

void save_scenario(const std::string& path, const Replay& replay, const Plan& plan,
                   const std::vector<Step>& steps) {
  const bool has_own =
      std::ranges::any_of(plan.tables, [](const Table& table) { return table.watermark.has_value(); });
  const std::string sql =
      with_settings(has_own ? replay.sql() : with_source_watermarks(replay.sql()), replay.settings());
  Json json = scenario_json(std::filesystem::path(path).stem().string(), sql, steps, plan);
  json["expect"] = expectation_json({simulate(plan, steps), Level::Changelog, "tidemark " TIDEMARK_VERSION});
  replay.write(path, json_page(json) + '\n');
}

RowFiles::RowFiles(std::string path, bool verbatim)
    : path_(std::move(path)),
      verbatim_(verbatim),
      as_json_(lower_ascii(path_.extension().string()).contains("json")) {}

RowFiles::Text& RowFiles::text_of(const Table& table) {
  const auto [entry, is_new] = texts_.try_emplace(table.name);
  for (std::size_t i = 0; is_new && !as_json_ && i < table.columns.size(); ++i)
    entry->second.lines +=
        csv_field(table.columns[i].name, verbatim_) + (i + 1 < table.columns.size() ? ',' : '\n');
  return entry->second;
}

void RowFiles::add(const Table& table, const Row& row) {
  Text& text = text_of(table);
  ++text.rows;
  Json object;
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (as_json_)
      object[table.columns[i].name] = value_json(row[i], table.columns[i].type);
    else
      text.lines += csv_value(row[i], table.columns[i].type, verbatim_) + (i + 1 < row.size() ? ',' : '\n');
    if (!as_json_ && !verbatim_ && gets_text_mark(row[i], table.columns[i].type)) ++text.marked;
  }
  if (as_json_) text.lines += json_line(object) + '\n';
}

void RowFiles::write(const Replay& replay, const Plan& usual) {
  for (const Table& table : usual.tables)
    if (texts_.empty() && table.scanned && !table.looked_up) text_of(table);
  for (const auto& [table, text] : texts_) {
    std::filesystem::path file = path_;
    if (texts_.size() > 1)
      file.replace_filename(fmt::format("{}-{}{}", path_.stem().string(), fmt::join(split(table, "/"), "_"),
                                        path_.extension().string()));
    replay.write(file, text.lines);
    note(fmt::format("wrote {} to {}", counted(text.rows, "dropped row"), file.string()));
    note_text_marks(text.marked);
  }
}

}  // namespace tidemark
