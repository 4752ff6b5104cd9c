#include "properties/lessons/own_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/data_file.hpp"
#include "io/files.hpp"
#include "io/json.hpp"
#include "properties/lessons/outcome.hpp"
#include "properties/lessons/search.hpp"
#include "properties/timeline.hpp"

namespace tidemark::lessons {
namespace {

constexpr std::size_t max_own_rows = 10'000;
constexpr std::size_t max_predicted_rows = 40;

std::string file_for(const Lesson& lesson, const Table& table, const std::vector<std::string>& files) {
  for (const std::string& file : files)
    if (file.starts_with(table.name + '=')) return file.substr(table.name.size() + 1);
  if (lesson.tables().size() == 1) return files[0];
  throw BadInput(
      fmt::format("the lesson has {} tables, and needs --data {}=FILE", lesson.tables().size(), table.name));
}

Rows table_rows(const Lesson& lesson, std::size_t number, const std::string& path,
                std::vector<std::string>& notes) {
  const Table& table = lesson.tables()[number];
  DataFile file(path, table, lesson.browse.plan->settings.zone);
  Rows rows;
  while (const DataFile::Entry* entry = file.next()) {
    const Row& row = entry->step.row;
    if (rows.size() == max_own_rows)
      throw file_error(path, fmt::format("a lesson takes at most {} rows for a table", max_own_rows),
                       {entry->line, 1});
    if (const auto empty = std::ranges::find_if(row, &Value::is_null); empty != row.end())
      throw file_error(path,
                       fmt::format("the row has no {}, and the lesson's CSV tables cannot give Flink a NULL",
                                   table.columns[empty - row.begin()].name),
                       {entry->line, 1});
    rows.push_back({.table = number, .row = row});
  }
  if (rows.empty()) throw file_error(path, "the file has no rows");
  std::ranges::copy(file.notes(), std::back_inserter(notes));
  return rows;
}

/// Why nobody could answer the question, if that is so.
std::string obstacle(const Lesson& lesson, const Question& question, const Rows& rows) {
  if (question.kind == Question::Predict && rows.size() > max_predicted_rows)
    return fmt::format("a prediction takes at most {} rows", max_predicted_rows);
  if (question.asks == Question::Verdict) return {};
  if (const Outcome outcome = outcome_of(lesson, question, question.solution, rows); outcome.stops)
    throw BadInput(
        fmt::format("the solution of '{}' stops on these rows: {}", question.name, *outcome.stops));
  const bool tied =
      question.kind == Question::Predict &&
      has_ties(question.solution, steps_of(lesson, *question.solution.plan, rows, question.open));
  return tied ? "a tie in its ranking leaves it several right answers" : "";
}

}  // namespace

Rows read_own_rows(const Lesson& lesson, const std::vector<std::string>& files,
                   std::vector<std::string>& notes) {
  if (files.size() > lesson.tables().size())
    throw BadInput(fmt::format("--data names {}, but the lesson has {}", counted(files.size(), "file"),
                               counted(lesson.tables().size(), "table")));
  std::vector<std::pair<Millis, Step>>
      timed;  // By the latest time of their table so far, which keeps its order.
  for (std::size_t table = 0; table < lesson.tables().size(); ++table) {
    Timeline timeline(*lesson.browse.plan);
    Millis latest = no_watermark;
    for (Step& step : table_rows(lesson, table, file_for(lesson, lesson.tables()[table], files), notes)) {
      latest = std::max(latest, timeline.play(step).time.value_or(latest));
      timed.emplace_back(latest, std::move(step));
    }
  }
  std::ranges::stable_sort(timed, {}, &std::pair<Millis, Step>::first);
  Rows rows;
  for (auto& [time, step] : timed) rows.push_back(std::move(step));
  return rows;
}

Lesson fitted_to(const Lesson& lesson, const Rows& rows, std::vector<std::string>& notes) {
  Json file = parse_json(lesson.text);
  Json kept = Json::array();
  std::string reason;
  for (std::size_t i = 0; i < lesson.questions.size(); ++i) {
    reason = obstacle(lesson, lesson.questions[i], rows);
    if (reason.empty())
      kept.push_back(file["questions"][i]);
    else
      notes.push_back(fmt::format("the question '{}' is left out: {}", lesson.questions[i].name, reason));
  }
  if (kept.empty()) throw BadInput("no question can be asked about these rows: " + reason);
  file["questions"] = kept;
  Lesson fitted = parse_lesson(json_page(file) + '\n', lesson.title);
  for (const std::string& lack : shortcomings(fitted, rows))
    notes.push_back("these rows do not show " + lack);
  return fitted;
}

}  // namespace tidemark::lessons
