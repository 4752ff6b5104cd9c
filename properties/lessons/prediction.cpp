#include "properties/lessons/prediction.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/files.hpp"
#include "model/text.hpp"
#include "properties/lessons/feedback.hpp"
#include "properties/timeline.hpp"

namespace tidemark::lessons {
namespace {

std::string spelt_time(const std::string& text, std::string day) {
  constexpr std::size_t date_length = 10;
  Scanner scanner{text};
  if (text.size() >= date_length && text[4] == '-') {
    day = text.substr(0, date_length);
    scanner.rest.remove_prefix(date_length);
    if (scanner.finished()) return day + " 0";
    while (scanner.take(' ') || scanner.take('t')) {
    }
  }
  Millis time = scanner.digits(1, 2) * one_hour;
  scanner.expect(':');
  time += scanner.digits(2, 2) * one_minute;
  if (scanner.take(':')) {
    time += scanner.digits(2, 2) * one_second;
    if (scanner.take('.')) time += scanner.fraction(1, 9) / 1'000'000;
  }
  return scanner.finished() ? fmt::format("{} {}", day, time) : text;
}

std::string spelt_cell(std::string_view typed, const std::string& kind, const std::string& day) {
  std::string text = lower_ascii(trim_blanks(typed));
  if (text.empty() || text == "<null>") return "null";
  if (kind == "time") return spelt_time(text, day);
  const std::optional<double> number = kind == "number" ? parse_number<double>(text) : std::nullopt;
  return number && std::abs(*number) < 1e20 ? fmt::format("{:.2f}", std::floor(*number * 100 + 0.5) / 100)
                                            : text;
}

std::string typed_text(const Json& cell) {
  return cell.is_string() ? cell.get<std::string>() : json_line(cell);
}

/// A line for each row.
std::vector<std::string> spelling(const Variant& variant, const Question& question, const Json& answer) {
  if (!answer.is_array()) return {spelt_cell(typed_text(answer), "verdict", "")};
  const std::vector<std::string> kinds = cell_kinds(question);
  const std::string day = first_day(variant);
  std::vector<std::string> lines;
  for (const Json& row : answer) {
    std::vector<std::string> cells;
    for (const Json& cell : row)
      cells.push_back(
          spelt_cell(typed_text(cell), cells.size() < kinds.size() ? kinds[cells.size()] : "", day));
    lines.push_back(fmt::format("{}", fmt::join(cells, "\t")));
  }
  if (question.asks != Question::Sequence) std::ranges::sort(lines);
  return lines;
}

std::string sealed(std::string_view reply, const Question& question, const std::vector<std::string>& answer) {
  std::uint64_t state = text_hash(fmt::format("{}\n{}", question.name, fmt::join(answer, "\n")));
  std::string hex;
  for (const unsigned char byte : reply) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    hex += fmt::format("{:02x}", byte ^ (state >> 56));
  }
  return hex;
}

}  // namespace

std::uint64_t text_hash(std::string_view text) {
  std::uint64_t hash = 14695981039346656037U;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 1099511628211U;
  return hash;
}

std::string first_day(const Variant& variant) {
  for (const Moment& moment : moments_of(*variant.lesson.browse.plan, variant.rows))
    if (moment.time) return time_text(*moment.time).substr(0, 10);
  for (const Step& step : variant.rows)
    for (const Value& value : step.row)
      if (value.kind() == Value::Kind::Timestamp) return time_text(value.millis()).substr(0, 10);
  return {};
}

std::vector<std::string> cell_kinds(const Question& question) {
  if (question.asks == Question::Verdict) return {"verdict"};
  std::vector<std::string> kinds;
  for (const Column& column : answer_columns(question))
    kinds.emplace_back(column.type.is_numeric() ? "number" : column.type.is_timestamp() ? "time" : "text");
  if (question.asks == Question::Changes) kinds[0] = "op";
  return kinds;
}

Json predicted_answer(const Variant& variant, const Question& question, const Mistake* mistake) {
  if (question.asks == Question::Verdict)
    return mistake != nullptr ? mistake->verdict : verdict_on(question.solution);
  const std::vector<Column> columns = answer_columns(question);
  const Outcome outcome =
      mistake != nullptr ? outcome_of(variant.lesson, question, mistake->script, variant.rows, mistake->rule)
                         : outcome_of(variant.lesson, question, question.solution, variant.rows);
  Json rows = Json::array();
  for (const Row& row : outcome.rows) {
    Json& cells = rows.emplace_back(Json::array());
    for (std::size_t i = 0; i < row.size(); ++i)
      cells.push_back(printed_value(row[i], columns[i].type, question.solution.plan->settings.zone));
  }
  return rows;
}

std::vector<std::string> sealed_replies(const Variant& variant, const Question& question) {
  std::vector<std::pair<std::string, std::vector<std::string>>> replies = {
      {"[right]" + question.why, spelling(variant, question, predicted_answer(variant, question))}};
  std::size_t length = replies[0].first.size();
  for (const Mistake& mistake : question.mistakes) {
    std::vector<std::string> answer =
        spelling(variant, question, predicted_answer(variant, question, &mistake));
    if (std::ranges::none_of(replies, [&](const auto& reply) { return reply.second == answer; }))
      replies.emplace_back("[wrong]" + mistake.says, std::move(answer));
    length = std::max(length, replies.back().first.size());
  }
  std::vector<std::string> all;
  all.reserve(replies.size());
  for (auto& [reply, answer] : replies)
    all.push_back(sealed(reply.append(length - reply.size(), ' '), question, answer));
  std::ranges::sort(all);
  return all;
}

Mark mark_prediction(const Variant& variant, const Question& question, const Json& answer) {
  const std::vector<std::string> given = spelling(variant, question, answer);
  const std::vector<std::string> right = spelling(variant, question, predicted_answer(variant, question));
  if (given == right) return {};
  for (const Mistake& mistake : question.mistakes)
    if (given == spelling(variant, question, predicted_answer(variant, question, &mistake)))
      return {Mark::Wrong, mistake.says};
  if (question.asks == Question::Verdict)
    return {Mark::Wrong, lines_of({fmt::format("The answer is \"{}\".", right[0]), question.why})};
  if (std::ranges::is_permutation(given, right))
    return {Mark::Wrong, "The rows are right, but their order is not."};
  const Outcome outcome = outcome_of(variant.lesson, question, question.solution, variant.rows);
  return {Mark::Wrong, lines_of({"The answer is:",
                                 table_text(answer_columns(question), outcome.rows,
                                            question.solution.plan->settings.zone, outcome.rows.size()),
                                 question.why})};
}

}  // namespace tidemark::lessons
