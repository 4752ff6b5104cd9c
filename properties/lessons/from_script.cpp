// Turning a teacher's own script into a lesson. Its tables keep their columns and watermarks, and are read
// from CSV files in place of their connectors.
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/files.hpp"
#include "io/scenario.hpp"
#include "model/functions/unicode.hpp"
#include "properties/lessons/conditions.hpp"
#include "properties/lessons/outcome.hpp"
#include "properties/lessons/search.hpp"
#include "sql/compile.hpp"
#include "sql/lexer.hpp"

namespace tidemark::lessons {
namespace {

using Tokens = std::span<const Token>;

/// Cuts a script, which is known to be valid, into the parts that a lesson keeps.
class ScriptCutter {
 public:
  ScriptCutter(std::string_view sql, const Plan& plan) : lines_(split(sql, "\n")), tokens_(tokenize(sql)) {
    std::string last_query;
    for (const Tokens statement : parts_of(tokens_, ";")) {
      const auto keyword = std::ranges::find_if(statement, [](const Token& token) {
        return token.keyword != "CREATE" && token.keyword != "TEMPORARY";
      });
      if (statement[0].keyword == "CREATE" && keyword->keyword == "TABLE") {
        take_table(statement, plan);
      } else if (keyword->keyword == "VIEW") {
        query += text_of(statement) + ";\n";
      } else if (const auto start = std::ranges::find_if(statement, starts_query); start != statement.end()) {
        last_query = text_of({statement[0].keyword == "(" ? statement.begin() : start, statement.end()});
      }
    }
    query += last_query;
  }

  Json tables = Json::object();
  std::string query;  ///< With the views before it.

 private:
  static bool starts_query(const Token& token) {
    return token.keyword == "SELECT" || token.keyword == "WITH";
  }

  /// The runs between the separators that lie outside brackets, up to a bracket that closes none. Each run
  /// ends with the token that follows it.
  static std::vector<Tokens> parts_of(Tokens tokens, std::string_view separator) {
    std::vector<Tokens> parts;
    int depth = 0;
    for (auto start = tokens.begin(), at = start; at != tokens.end() && depth >= 0; ++at) {
      depth += at->keyword == "(" ? 1 : at->keyword == ")" ? -1 : 0;
      if (depth > 0 || (depth == 0 && at->keyword != separator && at->kind != Token::End)) continue;
      if (at != start) parts.emplace_back(start, at + 1);
      start = at + 1;
    }
    return parts;
  }

  const char* address_of(const Token& token) const {
    const std::string_view line = lines_[token.where.line - 1];
    return line.data() + take_characters(line, token.where.column - 1).size();
  }

  /// From the first token up to the last, without any comment that would swallow what is put behind it.
  std::string text_of(Tokens tokens) const {
    const std::string_view text(address_of(tokens.front()), address_of(tokens.back()));
    const Token& final = tokens[tokens.size() - 2];
    const std::size_t comment =
        final.kind == Token::String ? text.rfind('\'') : address_of(final) - text.data();
    std::string kept(trim_blanks(text.substr(0, text.find("--", comment))));
    std::erase(kept, '\r');
    return kept;
  }

  void take_table(Tokens statement, const Plan& plan) {
    const auto open = std::ranges::find(statement, "(", &Token::keyword);
    const auto table = std::ranges::find(plan.tables, (open - 1)->text, &Table::name);
    if (open == statement.end() || table == plan.tables.end() || !table->scanned) return;
    if (table->mode != Table::Append)
      throw BadInput("a lesson's tables only take inserts, but " + table->name + " changes", table->where);
    for (const InputColumn& column : table->columns)
      if (column.type.is_nested())
        throw BadInput("a lesson's rows are plain CSV, which cannot hold the column " + column.name,
                       table->where);
    Json& elements = tables[table->name] = Json::array();
    for (const Tokens element : parts_of({open + 1, statement.end()}, ",")) {
      const auto metadata =
          std::ranges::find(element.begin() + 1, element.end() - 1, "METADATA", &Token::keyword);
      elements.push_back(text_of({element.begin(), metadata + 1}));
    }
  }

  std::vector<std::string_view> lines_;
  std::vector<Token> tokens_;
};

/// Lists the conditions that random streams meet, and the wrong rules that change their answers.
void add_what_can_be_shown(const Lesson& lesson, Json& question) {
  const Question& asked = lesson.questions[0];
  DataShape shape = lesson.data;
  shape.rows.assign(lesson.tables().size(), 12);
  std::vector<Rows> streams;
  for (Dice dice(0, 720, 0); streams.size() < 200;) streams.push_back(believable_rows(lesson, shape, dice));

  const std::vector<std::string_view> telling = {"row-on-boundary", "dropped-row", "partly-late-row",
                                                 "retraction", "null-in-result"};
  for (const Condition& condition : all_conditions()) {
    const auto holds = [&](const Rows& rows) {
      return condition.holds(asked.solution, steps_of(lesson, *asked.solution.plan, rows, false));
    };
    if (std::ranges::count(telling, condition.name) > 0 && std::ranges::any_of(streams, holds))
      question["shows"].push_back(condition.name);
  }
  for (const WrongRule& rule : wrong_rules()) {
    const bool applies =
        rule.name == "closed-end" || rule.name == "nothing-is-late" || rule.name == "behind-is-dropped";
    const auto matters = [&](const Rows& rows) {
      return !same_outcome(asked, outcome_of(lesson, asked, asked.solution, rows),
                           outcome_of(lesson, asked, asked.solution, rows, &rule));
    };
    if (applies && std::ranges::any_of(streams, matters))
      question["mistakes"].push_back({{"rule", rule.name}});
  }
}

}  // namespace

std::string lesson_from_script(std::string_view sql, const std::string& title, const std::string& task) {
  const Script script = compiled("", std::string(sql));
  if (script.refusal) throw InvalidSql(*script.refusal);
  const Plan& plan = *script.plan;
  const ScriptCutter parts(sql, plan);
  if (parts.tables.empty())
    throw BadInput("the query reads no table that the script declares with its columns");

  Json file = {{"format", 1}, {"title", title}};
  for (const auto& [key, value] : plan.options)
    if (key.starts_with("table.")) file["settings"][key] = value;
  file["tables"] = parts.tables;
  // In a join, what a late row finds depends on how Flink interleaves its inputs.
  const Edges edges = edges_of(plan);
  file["data"] = {{"late", parts.tables.size() == 1 && !plan.root.updating &&
                               edges.grids.size() + edges.reaches.size() > 0}};
  Json question = {{"name", "query"}, {"kind", task.empty() ? "predict" : "write"}};
  question["text"] = !task.empty()        ? task
                     : plan.root.updating ? "What does the result hold once the input has ended?"
                                          : "Which rows has the query printed once the input has ended?";
  question["query"] = sql_json(parts.query);
  file["questions"] = Json::array({question});
  add_what_can_be_shown(parse_lesson(json_page(file), title + " as a lesson"), file["questions"][0]);
  return json_page(file) + '\n';
}

}  // namespace tidemark::lessons
