// The page of predict-the-output questions. It holds the rows and the queries, and no answer.
#include <nlohmann/json.hpp>

#include "cli/lesson_folder.hpp"
#include "cli/page.hpp"
#include "io/files.hpp"
#include "model/text.hpp"
#include "properties/lessons/prediction.hpp"

namespace tidemark {
namespace {

Json page_rows(const lessons::Variant& variant) {
  Json rows = Json::array();
  for (const Step& step : variant.rows) {
    const Table& table = variant.lesson.tables()[step.table];
    Json cells = Json::object();
    const auto add = [&](const std::string& name, const Value& value, const Type& type) {
      cells[name] = to_text(value, type) + (type.kind == Type::TimestampLtz ? " UTC" : "");
    };
    for (std::size_t i = 0; i < step.row.size(); ++i)
      add(table.columns[i].name, step.row[i], table.columns[i].type);
    if (table.event_time)
      add(table.time_column, evaluate(*table.event_time, step.row, {}), table.event_time->type);
    rows.push_back({{"table", table.name}, {"cells", cells}});
  }
  return rows;
}

/// Without the lines that only say how the SQL client prints and where the files are.
std::string shown_setup(const lessons::Script& script) {
  std::string text;
  for (const std::string_view line : split(script.setup, "\n"))
    if (!line.starts_with("SET 'execution.runtime-mode'") && !line.starts_with("SET 'sql-client."))
      text.append(line.starts_with(") WITH (") ? ");" : line) += '\n';
  return std::string(trim_blanks(text));
}

Json page_question(const lessons::Variant& variant, const lessons::Question& question) {
  const bool verdict = question.asks == lessons::Question::Verdict;
  return {{"number", &question - variant.lesson.questions.data() + 1},
          {"name", question.name},
          {"text", question.text},
          {"setup", shown_setup(question.solution)},
          {"query", trim_blanks(question.solution.query)},
          {"open", question.open},
          {"ordered", question.asks == lessons::Question::Sequence},
          {"columns", verdict ? lessons::verdicts : names_of(lessons::answer_columns(question))},
          {"kinds", lessons::cell_kinds(question)},
          {"replies", lessons::sealed_replies(variant, question)}};
}

}  // namespace

std::string prediction_html(const lessons::Variant& variant) {
  const lessons::Lesson& lesson = variant.lesson;
  Json data = {{"title", lesson.title},
               {"text", lesson.intro},
               {"file", lessons::answers_file},
               {"day", lessons::first_day(variant)},
               {"setup", shown_setup(lesson.browse)},
               {"rows", page_rows(variant)}};
  for (const lessons::Question& question : lesson.questions)
    if (question.kind == lessons::Question::Predict)
      data["questions"].push_back(page_question(variant, question));
  return html_document(
      {lesson.title, tag("noscript", "This page needs JavaScript."), {"predict.css", "predict.js"}, &data});
}

}  // namespace tidemark
