#include "properties/lessons/data_shape.hpp"

#include <numeric>

#include "properties/features.hpp"
#include "properties/generate/rows.hpp"
#include "properties/timeline.hpp"

namespace tidemark::lessons {
namespace {

constexpr Millis usual_start = 1'772'442'000'000;  // 2026-03-02 09:00, a Monday.

Millis duration_or(const Located& data, const std::string& key, Millis otherwise) {
  if (!data.has(key)) return otherwise;
  const std::optional<Millis> duration = parse_duration(data[key].text());
  data[key].require(duration && *duration >= 0 && *duration <= 3650 * one_day,
                    "a duration, such as \"5 min\"");
  return *duration;
}

/// The largest round duration that divides `length` into at least five parts.
Millis round_grid(Millis length) {
  for (const Millis grid :
       {one_day, one_hour, 10 * one_minute, 5 * one_minute, one_minute, 10 * one_second, one_second})
    if (length % grid == 0 && length >= 5 * grid) return grid;
  return length % one_second == 0 ? one_second : std::gcd(length, Millis{100});
}

void read_times(const Located& data, const Lesson& lesson, DataShape& shape) {
  std::vector<Millis> lengths;
  for (const Question& question : lesson.questions)
    if (question.solution.plan)
      for (const Millis length : edges_of(*question.solution.plan).lengths())
        lengths.push_back(length > 100 ? (length + 1) / 10 * 10 : length);  // Strict bounds are 1 ms off.
  const bool timeless = std::ranges::all_of(lengths, [](Millis length) { return length == one_second; });
  if (timeless) lengths = {10 * one_minute};

  shape.span = duration_or(data, "span", 3 * std::ranges::max(lengths));
  shape.grid = duration_or(data, "grid", round_grid(std::ranges::min(lengths)));
  shape.late = data.has("late") && data["late"].truth();
  shape.disorder = duration_or(data, "disorder", shape.late ? shape.span / 2 : 0);
  if (shape.grid <= 0 || shape.span < shape.grid)
    data.refuse(R"("grid" must be above 0, and at most "span")");
  shape.start =
      !data.has("start")
          ? usual_start
          : read_value(data["start"].json, {Type::Timestamp, 3}, {}, data["start"].pointer).millis();
}

std::vector<std::size_t> read_row_counts(const Located& rows, const std::vector<Table>& tables) {
  constexpr std::size_t most = 1000;
  std::vector<std::size_t> counts;
  for (const Table& table : tables) {
    const Located count = rows.json.is_object() ? rows[table.name] : rows;
    count.require(count.count() >= 1 && count.count() <= most, fmt::format("from 1 to {} rows", most));
    counts.push_back(count.count());
  }
  return counts;
}

void add_choice(std::vector<Value>& choices, std::string_view text, const Type& type) {
  if (const std::optional<Value> value = parse_value(text, type);
      value && std::ranges::count(choices, *value) == 0)
    choices.push_back(*value);
}

ColumnValues read_column_values(const Located& given, const Type& type) {
  constexpr std::size_t most = 10'000;
  ColumnValues values;
  if (given.json.is_string()) {
    given.require(given.text() == "serial" && type.is_integer(),
                  "a list, a range, or for integers \"serial\"");
    return {.serial = true};
  }
  if (given.json.is_array()) {
    for (const Located& item : given.items()) {
      item.require(!item.json.is_null(), "a value, since Flink's CSV has no NULL");
      values.choices.push_back(read_value(item.json, type, {}, item.pointer));
    }
  } else {
    given.allow_only({"from", "to", "step"});
    const std::size_t from = given["from"].count();
    const std::size_t to = given["to"].count();
    const std::size_t step = given.has("step") ? given["step"].count() : 1;
    given.require(step > 0 && from <= to && (to - from) / step < most,
                  fmt::format("a range of at most {} values", most));
    for (std::size_t number = from; number <= to; number += step)
      if (const std::optional<Value> value = parse_value(std::to_string(number), type))
        values.choices.push_back(*value);
  }
  given.require(!values.choices.empty(), "some values of type " + to_string(type));
  return values;
}

bool reads_column(const Expr& expr, std::size_t column) {
  return (expr.kind == Expr::Column && expr.column == column) ||
         std::ranges::any_of(expr.arguments,
                             [&](const Expr& argument) { return reads_column(argument, column); });
}

/// The literals that the lesson's filters compare with a column of this name.
std::vector<std::string> compared_literals(const Lesson& lesson, const std::string& name) {
  std::vector<std::string> texts;
  for (const Question& question : lesson.questions) {
    if (!question.solution.plan) continue;
    for (const Node* node : nodes_of(question.solution.plan->root)) {
      if (node->inputs.size() != 1) continue;
      const std::vector<std::string> names = names_of(node->inputs[0].columns);
      const auto column = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
      for (const Expr* expr : exprs_in(*node))
        if (expr->type.kind == Type::Boolean && reads_column(*expr, column))
          for (const Expr& argument : expr->arguments)
            if (const std::optional<Value> value = constant_value(argument);
                value && argument.type.kind != Type::Boolean && !value->is_null())
              texts.push_back(to_text(*value, argument.type));
    }
  }
  return texts;
}

std::vector<Value> usual_choices(const InputColumn& column, const std::vector<std::string>& literals) {
  std::vector<Value> choices;
  const std::string name = lower_ascii(column.name);
  for (std::string text : literals) {
    std::erase(text, '%');
    add_choice(choices, text, column.type);
    if (const std::optional<double> number = parse_number<double>(text); number && column.type.is_numeric())
      for (const double share : {0.5, 1.2, 1.5, 2.0})
        add_choice(choices, fmt::format("{:.0f}", *number * share), column.type);
  }
  if (column.type.is_text()) {
    const bool person = name.contains("user") || name.contains("name") || name.contains("customer");
    add_choice(choices, person ? "ana" : "north", column.type);
    if (choices.size() < 2) add_choice(choices, person ? "ben" : "south", column.type);
  } else if (column.type.is_numeric() && choices.size() < 2) {
    const bool key = name.ends_with("id");
    for (int i = 1; i <= (key ? 3 : 19); ++i)
      add_choice(choices, std::to_string(key ? i : 5 * i), column.type);
  }
  return choices.empty() ? plain_values(column.type) : choices;
}

}  // namespace

DataShape read_data_shape(const Located& data, const Lesson& lesson) {
  data.allow_only({"rows", "start", "span", "grid", "disorder", "late", "values"});
  DataShape shape;
  read_times(data, lesson, shape);
  if (data.has("rows")) shape.rows = read_row_counts(data["rows"], lesson.tables());

  std::vector<std::string> keys;
  for (const Table& table : lesson.tables()) {
    std::vector<ColumnValues>& values = shape.values.emplace_back();
    for (const InputColumn& column : table.columns) {
      const std::string qualified = table.name + '.' + column.name;
      keys.insert(keys.end(), {column.name, qualified});
      const std::string& key = data.has("values") && data["values"].has(qualified) ? qualified : column.name;
      if (data.has("values") && data["values"].has(key)) {
        values.push_back(read_column_values(data["values"][key], column.type));
      } else if (column.type.is_timestamp() ||
                 (table.event_time && reads_column(*table.event_time, values.size()))) {
        values.emplace_back();
      } else {
        values.push_back({.choices = usual_choices(column, compared_literals(lesson, column.name))});
      }
    }
  }
  if (data.has("values")) data["values"].allow_only(keys);
  return shape;
}

}  // namespace tidemark::lessons
