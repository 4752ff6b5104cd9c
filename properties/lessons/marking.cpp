#include "properties/lessons/marking.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/files.hpp"
#include "io/transcript.hpp"
#include "model/scanner.hpp"
#include "properties/lessons/feedback.hpp"
#include "properties/lessons/handout.hpp"
#include "properties/lessons/prediction.hpp"

namespace tidemark::lessons {
namespace {

/// A JSON object that the student filled in.
class Form {
 public:
  Form(const Files& files, std::string_view name) : name_(name) {
    const auto file = files.find(name_);
    if (file == files.end()) return;
    try {
      json_ = parse_json(saved_text(file->second));
      if (!json_.is_object()) flaw_ = name_ + " must hold one JSON object, in { and }.";
    } catch (const BadInput& error) {
      flaw_ = fmt::format("{} cannot be read, at line {}: {}", name_, error.where.line, error.what());
    }
  }

  Mark mark(const std::string& key, const std::function<Mark(const Json&)>& judge) const {
    if (!flaw_.empty()) return {Mark::Wrong, flaw_};
    if (json_.is_null()) return {Mark::Missing, fmt::format("There is no {}.", name_)};
    if (!json_.contains(key) || json_[key].is_null())
      return {Mark::Missing, fmt::format("{} has no value for \"{}\".", name_, key)};
    return judge(json_[key]);
  }

 private:
  std::string name_;
  Json json_;
  std::string flaw_;
};

Mark mark_figure(const Variant& variant, const Figure& figure, const Json& given) {
  const std::optional<double> number =
      parse_number<double>(given.is_string() ? given.get<std::string>() : json_line(given));
  if (!number) return {Mark::Wrong, fmt::format("{} is not an integer.", excerpt(json_line(given), 40))};
  const Question& question = variant.lesson.questions[figure.question];
  const auto is_figure_of = [&](const Script& script, const WrongRule* rule) {
    const Outcome outcome = outcome_of(variant.lesson, question, script, variant.rows, rule);
    return !outcome.stops && static_cast<double>(figure_of(figure, outcome)) == *number;
  };
  if (is_figure_of(question.solution, nullptr)) return {};
  const auto made = std::ranges::find_if(
      question.mistakes, [&](const Mistake& mistake) { return is_figure_of(mistake.script, mistake.rule); });
  return {Mark::Wrong,
          lines_of(
              {fmt::format("{} is not {}.", *number, figure_meaning(variant.lesson, figure)),
               made != question.mistakes.end() ? "This mistake would give that number: " + made->says : ""})};
}

/// A query, its output, or both. All that was handed in must be right.
Mark mark_written(const Variant& variant, const Question& question, const Files& files,
                  const Limits& limits) {
  const auto query = files.find(question.name + ".sql");
  const auto output = files.find(question.name + ".out");
  const bool untouched = query != files.end() && is_unchanged(query->second, starter_text(question));
  std::vector<Mark> parts;
  if (query != files.end() && (!untouched || (question.kind == Question::Fix && output == files.end()))) {
    parts.push_back(
        confined([&] { return mark_query(variant, question, query->second); }, limits, Mark::Wrong));
    parts.back().item = query->first + (untouched ? " (unchanged)" : "");
  }
  if (output != files.end()) {
    parts.push_back(
        confined([&] { return mark_output(variant, question, output->second); }, limits, Mark::NeedsTeacher));
    parts.back().item = output->first;
  }
  if (parts.empty())
    return {Mark::Missing,
            fmt::format(fmt::runtime(untouched ? "{0}.sql is still the starter, and there is no {0}.out."
                                               : "There is no {0}.sql and no {0}.out."),
                        question.name)};

  Mark mark;
  for (const Mark& part : parts) {
    if (mark.verdict != Mark::Wrong && part.verdict != Mark::Right) mark.verdict = part.verdict;
    mark.feedback =
        lines_of({mark.feedback,
                  fmt::format("{}: {}", part.item, part.feedback.empty() ? "It is right." : part.feedback)});
  }
  return mark;
}

}  // namespace

std::vector<std::string> marked_files(const Lesson& lesson) {
  std::vector<std::string> names;
  for (const Question& question : lesson.questions)
    if (question.kind != Question::Predict)
      names.insert(names.end(), {question.name + ".sql", question.name + ".out"});
  if (std::ranges::count(lesson.questions, Question::Predict, &Question::kind) > 0)
    names.emplace_back(answers_file);
  if (!lesson.report.empty()) names.emplace_back(report_file);
  return names;
}

bool is_unchanged(std::string_view bytes, std::string_view text) {
  const auto without_blanks = [](std::string own) {
    std::erase_if(own, is_blank);
    return own;
  };
  return without_blanks(saved_text(bytes)) == without_blanks(std::string(text));
}

std::vector<Mark> mark_files(const Variant& variant, const Files& files, const Limits& limits) {
  std::vector<Mark> marks;
  const Form answers(files, answers_file);
  for (const Question& question : variant.lesson.questions) {
    marks.push_back(
        question.kind == Question::Predict
            ? answers.mark(question.name,
                           [&](const Json& answer) { return mark_prediction(variant, question, answer); })
            : mark_written(variant, question, files, limits));
    marks.back().item = question.name;
  }
  const Form report(files, report_file);
  for (const Figure& figure : variant.lesson.report) {
    marks.push_back(
        report.mark(figure.name, [&](const Json& given) { return mark_figure(variant, figure, given); }));
    marks.back().item = "report." + figure.name;
  }
  return marks;
}

}  // namespace tidemark::lessons
