#include "properties/lessons/outcome.hpp"

#include <algorithm>

#include "model/model.hpp"
#include "model/text.hpp"
#include "properties/timeline.hpp"
#include "sim/arrival.hpp"
#include "sim/simulator.hpp"

namespace tidemark::lessons {
namespace {

Value retyped(const Value& value, const Type& from, const Type& to, const TimeZone& from_zone,
              const TimeZone& to_zone) {
  if (value.is_null() || from == to || (from.is_text() && to.is_text())) return value;
  return value_of_text(to_text(value, from, from_zone), to, to_zone);
}

Row table_row(const Row& row, const Table& source, const Table& table) {
  Row converted;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const Type& type = table.columns[i].type;
    converted.push_back(retyped(row[i], source.columns[i].type, type, {}, {}));
    if (converted.back().kind() == Value::Kind::Text && !type.is_text())
      throw QueryFailure("the column " + table.columns[i].name + " cannot hold " +
                         to_text(row[i], source.columns[i].type));
  }
  return converted;
}

/// The rows that the question asks for, in the answer's own columns.
Bag asked_rows(const Question& question, const Answer& answer) {
  if (question.asks == Question::Table) return last_table(answer);
  Bag rows;
  for (const Change& change : answer.changelog) rows.push_back(change.row);
  return rows;
}

}  // namespace

std::vector<Column> answer_columns(const Question& question) {
  std::vector<Column> columns = question.solution.plan->root.columns;
  if (question.asks == Question::Changes) columns.insert(columns.begin(), {"op", Type::string()});
  return columns;
}

std::optional<Columns> column_places(const Question& question, const std::vector<std::string>& names) {
  const std::vector<Column>& wanted = question.solution.plan->root.columns;
  if (names.size() != wanted.size()) return {};
  Columns by_name;
  Columns in_order;
  for (const Column& column : wanted) {
    by_name.push_back(std::ranges::find(names, lower_ascii(column.name), lower_ascii) - names.begin());
    in_order.push_back(in_order.size());
  }
  // The columns that have other names take the places that are left, in order.
  Columns left = in_order;
  std::erase_if(left, [&](std::size_t place) { return std::ranges::count(by_name, place) > 0; });
  auto next = left.begin();
  for (std::size_t& place : by_name)
    if (place == names.size()) place = *next++;
  return std::ranges::is_permutation(by_name, in_order) ? by_name : in_order;
}

Value value_of_text(std::string_view text, const Type& type, const TimeZone& zone) {
  std::string_view number = text;
  if (const std::size_t point = text.find('.');
      type.is_integer() && point != std::string_view::npos &&
      text.find_first_not_of('0', point + 1) == std::string_view::npos)
    number = text.substr(0, point);
  return parse_value(number, type, zone).value_or(Value::text(text));
}

std::optional<std::size_t> source_of(const Lesson& lesson, const Table& table) {
  const auto path = table.options.find("path");
  const std::string file =
      path == table.options.end() ? "" : path->second.substr(path->second.find_last_of("/\\") + 1);
  for (const std::string& name : {table.name + ".csv", file})
    for (std::size_t i = 0; i < lesson.tables().size(); ++i)
      if (lower_ascii(name) == lower_ascii(lesson.tables()[i].name) + ".csv") return i;
  return {};
}

std::vector<Step> steps_of(const Lesson& lesson, const Plan& plan, const Rows& rows, bool open) {
  std::vector<std::optional<std::size_t>> sources;
  sources.reserve(plan.tables.size());
  for (const Table& table : plan.tables)
    sources.push_back(table.scanned ? source_of(lesson, table) : std::nullopt);
  const std::vector<Moment> moments =
      uses_clock(plan) ? moments_of(*lesson.browse.plan, rows) : std::vector<Moment>();
  std::vector<Step> steps;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i < moments.size())
      steps.push_back(
          {.kind = Step::Clock,
           .time = moments[i].time.value_or(lesson.data.start + static_cast<Millis>(i) * lesson.data.grid)});
    for (std::size_t table = 0; table < sources.size(); ++table)
      if (sources[table] == rows[i].table)
        steps.push_back({.table = table,
                         .row = table_row(rows[i].row, lesson.tables()[rows[i].table], plan.tables[table])});
  }
  if (!open) steps.push_back({.kind = Step::End});
  return steps;
}

Outcome outcome_of(const Lesson& lesson, const Question& question, const Script& script, const Rows& rows,
                   const WrongRule* rule) {
  if (script.refusal) return {.stops = script.refusal->what()};
  const Plan& plan = *script.plan;
  const Plan& solution = *question.solution.plan;
  Answer answer;
  try {
    const std::vector<Step> steps = steps_of(lesson, plan, rows, question.open);
    answer = rule != nullptr ? rule->answer(plan, steps) : simulate(plan, steps);
  } catch (const QueryFailure& failure) {
    answer.fails = failure.what();
  } catch (const BadInput& error) {
    answer.fails = error.what();
  }
  if (answer.fails) return {.stops = answer.fails};

  Outcome outcome;
  outcome.retracts = question.kind != Question::Predict && !solution.root.updating &&
                     !std::ranges::all_of(answer.changelog, adds, &Change::op);
  const Columns places = *column_places(question, names_of(plan.root.columns));
  for (const Row& own : asked_rows(question, answer)) {
    Row row;
    if (question.asks == Question::Changes)
      row.push_back(Value::text(to_string(answer.changelog[outcome.rows.size()].op)));
    for (std::size_t i = 0; i < places.size(); ++i)
      row.push_back(retyped(own[places[i]], plan.root.columns[places[i]].type, solution.root.columns[i].type,
                            plan.settings.zone, solution.settings.zone));
    outcome.rows.push_back(std::move(row));
  }
  return outcome;
}

bool same_outcome(const Question& question, const Outcome& a, const Outcome& b) {
  if (a.stops != b.stops || a.retracts != b.retracts) return false;
  return question.asks == Question::Sequence ? std::ranges::equal(a.rows, b.rows, nearly_equal)
                                             : same_bag(a.rows, b.rows);
}

bool has_ties(const Script& script, const std::vector<Step>& steps) {
  return script.flipped &&
         simulate(*script.plan, steps).changelog != simulate(*script.flipped, steps).changelog;
}

bool could_give(const Lesson& lesson, const Question& question, const Script& script, const WrongRule* rule,
                const Rows& rows, const Outcome& claimed) {
  const Outcome own = outcome_of(lesson, question, script, rows, rule);
  if (same_outcome(question, own, claimed)) return true;
  if (rule != nullptr || own.stops || claimed.stops || own.retracts != claimed.retracts ||
      question.asks != Question::Table)
    return false;

  // The model is slow, so a long stream goes to it only if it has ties.
  constexpr std::size_t short_stream = 16;
  const std::vector<Step> steps = steps_of(lesson, *script.plan, rows, question.open);
  if (steps.empty() || (rows.size() > short_stream && !has_ties(script, steps))) return false;
  Answer answer;
  for (const Row& row : claimed.rows) answer.changelog.push_back({steps.size() - 1, Op::Insert, row});
  const Ruling ruling = judge(*script.plan, steps, answer, Observed::LastTable);
  if (ruling.kind == Ruling::Undecided) throw NotModelled("its result cannot be judged: " + ruling.reason);
  return ruling.kind == Ruling::Legal;
}

const std::string& verdict_on(const Script& script) {
  return verdicts[!script.plan ? 2 : script.plan->root.updating ? 1 : 0];
}

std::int64_t figure_of(const Figure& figure, const Outcome& outcome) {
  if (figure.kind == Figure::Count) return std::ssize(outcome.rows);
  std::optional<std::int64_t> result;
  for (const Row& row : outcome.rows) {
    if (row[figure.column].kind() != Value::Kind::Integer) continue;
    const std::int64_t number = row[figure.column].integer();
    result = !result ? number : figure.kind == Figure::Sum ? *result + number : std::max(*result, number);
  }
  return result.value_or(0);
}

}  // namespace tidemark::lessons
