#include "properties/lessons/handout.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "io/files.hpp"
#include "io/tableau.hpp"
#include "properties/lessons/conditions.hpp"
#include "properties/lessons/feedback.hpp"
#include "properties/lessons/prediction.hpp"
#include "sim/simulator.hpp"

namespace tidemark::lessons {
namespace {

/// Lines of at most 100 characters where words allow, each behind `margin`.
std::string wrapped(std::string text, std::string_view margin) {
  constexpr std::size_t width = 100;
  std::ranges::replace(text, '\r', ' ');  // It would end a comment.
  std::string lines;
  for (const std::string_view paragraph : split(text, "\n")) {
    std::string line(margin);
    const bool preformatted = paragraph.starts_with(' ');
    for (const std::string_view word : split(paragraph, " ")) {
      const bool in_code = preformatted || std::ranges::count(line, '`') % 2 == 1;
      if (!in_code && line.size() > margin.size() && line.size() + word.size() > width)
        lines += std::exchange(line, margin).append("\n");
      line.append(word) += ' ';
    }
    lines += line + '\n';
  }
  for (std::size_t at = 0; (at = lines.find(" \n")) != std::string::npos;) lines.erase(at, 1);
  return lines;
}

std::string paragraph(const std::string& text) { return text.empty() ? "" : wrapped(text, "") + '\n'; }

bool has_predictions(const Lesson& lesson) {
  return std::ranges::count(lesson.questions, Question::Predict, &Question::kind) > 0;
}

const Question* first_written(const Lesson& lesson) {
  const auto found = std::ranges::find_if(
      lesson.questions, [](const Question& question) { return question.kind != Question::Predict; });
  return found == lesson.questions.end() ? nullptr : &*found;
}

std::string task_of(const Question& question) {
  const Node& result = question.solution.plan->root;
  return fmt::format("{}\n\nColumns: `{}`.{}", question.text, fmt::join(names_of(result.columns), "`, `"),
                     result.updating ? "" : " The result must be append-only.");
}

Files data_of(const Variant& variant) {
  const std::vector<Table>& tables = variant.lesson.tables();
  Files files;
  for (const Table& table : tables) files[table.name + ".csv"];
  for (const Step& step : variant.rows)
    files[tables[step.table].name + ".csv"] += csv_line(step.row, tables[step.table]) + '\n';
  return files;
}

std::string data_section(const Variant& variant) {
  std::string text = "## Your data\n\n";
  for (std::size_t i = 0; i < variant.lesson.tables().size(); ++i) {
    const Table& table = variant.lesson.tables()[i];
    std::vector<std::string> names;
    std::ranges::transform(table.columns, std::back_inserter(names), &InputColumn::name);
    text += paragraph(fmt::format("`{}.csv` has {} of `{}`, in the order in which they arrive.", table.name,
                                  counted(std::ranges::count(variant.rows, i, &Step::table), "row"),
                                  fmt::join(names, ", ")));
  }
  return text;
}

std::string promises_of(const Lesson& lesson) {
  std::vector<std::string> present;
  std::vector<std::string> serial;
  for (std::size_t i = 0; i < lesson.tables().size(); ++i) {
    const Table& table = lesson.tables()[i];
    const std::string prefix = lesson.tables().size() > 1 ? table.name + '.' : "";
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      const std::string name = '`' + prefix + table.columns[column].name + '`';
      if (lesson.data.values[i][column].serial) serial.push_back(name);
      if (lesson.data.values[i][column].serial || table.columns[column].not_null ||
          table.columns[column].name == table.time_column)
        present.push_back(name);
    }
  }
  return fmt::format(
      "A query is also tried on hundreds of other streams, so it must be right for any data. There, any "
      "column{} can be NULL{}{}.",
      present.empty() ? "" : fmt::format(" but {}", fmt::join(present, " and ")),
      serial.empty() ? "" : fmt::format(", values of {} never repeat", fmt::join(serial, " or ")),
      lesson.data.late ? ", and rows can be late" : ", and no row is late");
}

std::string hand_in_section(const Lesson& lesson) {
  std::string text = "## Handing in\n\nHand in this folder. Each question is worth one mark.\n\n";
  if (has_predictions(lesson))
    text +=
        paragraph(fmt::format("When you have finished in `{}`, press **Save answers**, and move the "
                              "downloaded `{}` into this folder.",
                              prediction_page, answers_file));
  const Question* written = first_written(lesson);
  if (written == nullptr)
    return text +
           paragraph(
               "`tables.sql` declares the tables for Flink's SQL client, if you want to try things out.");
  text += paragraph(
      "For each query, hand in its `.sql` file, or Flink's output as an `.out` file of the same name, or "
      "both. Whatever you hand in must be right. The last query of a file is the one that counts. " +
      promises_of(lesson));
  text += paragraph("To run a script on Flink 2 and save its output:");
  text += fmt::format("    sql-client.sh -f {0}.sql > {0}.out\n\n", written->name);
  return text + paragraph(
                    "Flink looks for the data where its cluster was started. If it finds no file, put the "
                    "file's full path in `'path'`.");
}

std::string task_text(const Variant& variant) {
  const Lesson& lesson = variant.lesson;
  std::string text =
      fmt::format("# {}\n\n{}{}", lesson.title, paragraph(lesson.intro), data_section(variant));
  for (const Question& question : lesson.questions) {
    text += fmt::format("## {}. ", &question - lesson.questions.data() + 1);
    if (question.kind == Question::Predict)
      text +=
          fmt::format("Predict: {}\n\n{}", question.name,
                      paragraph(fmt::format("{}\n\nThe query is in `{}`. Open that in a browser to answer.",
                                            question.text, prediction_page)));
    else
      text += fmt::format("{}: `{}.sql`\n\n{}",
                          question.kind == Question::Write ? "Write the query" : "Find the mistake",
                          question.name, paragraph(task_of(question)));
  }
  if (!lesson.report.empty()) {
    text += fmt::format(
        "## The report\n\nIn `{}`, replace each `null` with an integer from your results. Each is worth one "
        "mark.\n\n",
        report_file);
    for (const Figure& figure : lesson.report)
      text += fmt::format("- `{}`: {}\n", figure.name, figure_meaning(lesson, figure));
    text += '\n';
  }
  text += hand_in_section(lesson);
  text.pop_back();
  return text;
}

std::string report_text(const Variant& variant, bool filled) {
  std::vector<std::string> lines;
  for (const Figure& figure : variant.lesson.report) {
    const Question& question = variant.lesson.questions[figure.question];
    const std::string value =
        filled ? std::to_string(
                     figure_of(figure, outcome_of(variant.lesson, question, question.solution, variant.rows)))
               : "null";
    lines.push_back(fmt::format("  \"{}\": {}", figure.name, value));
  }
  return fmt::format("{{\n{}\n}}\n", fmt::join(lines, ",\n"));
}

std::string key_section(const Variant& variant, const Question& question) {
  std::string text = fmt::format("## {}\n\n{}    {}\n\n", question.name, paragraph(question.text),
                                 fmt::join(split(trim_blanks(question.solution.query), "\n"), "\n    "));
  if (question.asks == Question::Verdict) {
    text += fmt::format("The answer is \"{}\".\n\n", verdict_on(question.solution));
  } else {
    const Outcome outcome = outcome_of(variant.lesson, question, question.solution, variant.rows);
    text += fmt::format("The answer has {}:\n\n{}\n\n", counted(outcome.rows.size(), "row"),
                        table_text(answer_columns(question), outcome.rows,
                                   question.solution.plan->settings.zone, outcome.rows.size()));
  }
  text += paragraph(question.why);
  std::vector<std::string_view> shown;
  for (const Condition* condition : question.shows)
    if (condition->holds(question.solution,
                         steps_of(variant.lesson, *question.solution.plan, variant.rows, question.open)))
      shown.push_back(condition->meaning);
  if (!shown.empty()) text += paragraph(fmt::format("The rows show: {}.", fmt::join(shown, "; ")));
  if (!question.mistakes.empty()) text += "Mistakes that get their own feedback:\n\n";
  for (const Mistake& mistake : question.mistakes) text += '-' + wrapped(mistake.says, "  ").substr(1);
  return question.mistakes.empty() ? text : text + '\n';
}

}  // namespace

std::string figure_meaning(const Lesson& lesson, const Figure& figure) {
  const Question& question = lesson.questions[figure.question];
  if (figure.kind == Figure::Count) return "the number of rows in " + question.name;
  return fmt::format("the {} {} in {}", figure.kind == Figure::Sum ? "sum of" : "largest",
                     question.solution.plan->root.columns[figure.column].name, question.name);
}

std::string starter_text(const Question& question) {
  std::string task = task_of(question);
  std::erase(task, '`');
  const bool placeholder = question.kind == Question::Write;
  return wrapped(task, "-- ") + '\n' + question.starter.setup +
         (placeholder ? "-- Replace this query with yours.\n" : "") + question.starter.query;
}

std::string printed_output(const Variant& variant, const Script& script, const WrongRule* rule) {
  const Plan& plan = *script.plan;
  const std::vector<Step> steps = steps_of(variant.lesson, plan, variant.rows, false);
  Tableau tableau(plan.root.columns, plan.settings.zone, true);
  std::string text;
  for (const Change& change : (rule != nullptr ? rule->answer(plan, steps) : simulate(plan, steps)).changelog)
    text += tableau.row(change.op, change.row);
  return text + tableau.ending();
}

Files student_files(const Variant& variant) {
  Files files = data_of(variant);
  files["TASK.md"] = task_text(variant);
  for (const Question& question : variant.lesson.questions)
    if (question.kind != Question::Predict) files[question.name + ".sql"] = starter_text(question);
  if (first_written(variant.lesson) == nullptr) files["tables.sql"] = variant.lesson.browse.text();
  if (!variant.lesson.report.empty()) files[std::string(report_file)] = report_text(variant, false);
  return files;
}

Files solution_files(const Variant& variant) {
  Files files = data_of(variant);
  Json answers = Json::object();
  for (const Question& question : variant.lesson.questions) {
    if (question.kind == Question::Predict) {
      answers[question.name] = predicted_answer(variant, question);
    } else {
      files[question.name + ".sql"] = question.solution.text();
      files[question.name + ".out"] = printed_output(variant, question.solution);
    }
  }
  if (!answers.empty()) files[std::string(answers_file)] = json_page(answers) + '\n';
  if (!variant.lesson.report.empty()) files[std::string(report_file)] = report_text(variant, true);
  return files;
}

std::string answer_key(const Variant& variant) {
  std::string text = fmt::format("# Answer key: {}\n\n", variant.lesson.title);
  if (!variant.lesson.report.empty())
    text += fmt::format("## {}\n\n```json\n{}```\n\n", report_file, report_text(variant, true));
  for (const Question& question : variant.lesson.questions) text += key_section(variant, question);
  text.pop_back();
  return text;
}

}  // namespace tidemark::lessons
