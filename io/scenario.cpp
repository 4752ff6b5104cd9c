// Reading scenarios and answers.
#include "io/scenario.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/files.hpp"
#include "io/located.hpp"
#include "io/profile.hpp"
#include "model/text.hpp"

namespace tidemark {
namespace {

constexpr std::array<std::string_view, 4> level_names = {"final", "snapshots", "changelog", "ordered"};

Position position_of(const Scenario& scenario, std::size_t offset) {
  Position where = position_at(scenario.text, offset);
  where.line += scenario.line - 1;
  return where;
}

/// Runs `read` on the scenario's document, and places its complaint in the file.
template <class Read>
auto within(const Scenario& scenario, Read read) {
  try {
    return read(Located{*scenario.json, ""});
  } catch (const BadJson& error) {
    throw file_error(scenario.file, error.what(), position_of(scenario, offset_of(error, scenario.text)));
  }
}

template <class Named>
std::vector<std::string> names_in(const std::vector<Named>& things) {
  std::vector<std::string> names;
  names.reserve(things.size());
  for (const Named& thing : things) names.push_back(thing.name);
  return names;
}

template <class Typed>
Row read_row(const Located& row, const std::vector<Typed>& columns, const TimeZone& zone) {
  Row values(columns.size());
  if (row.json.is_object()) {
    for (const auto& [name, json] : row.json.items()) {
      const Located value{json, row.pointer + '/' + name};
      const std::size_t column = value.find(name, names_in(columns), "column");
      values[column] = read_value(json, columns[column].type, zone, value.pointer);
    }
    return values;
  }
  const std::vector<Located> items = row.items();
  if (items.size() != columns.size())
    row.refuse(fmt::format("the row has {}, for {}: {}", counted(items.size(), "value"),
                           counted(columns.size(), "column"), fmt::join(names_in(columns), ", ")));
  for (std::size_t i = 0; i < items.size(); ++i)
    values[i] = read_value(items[i].json, columns[i].type, zone, items[i].pointer);
  return values;
}

Op read_op(const Located& change) {
  if (!change.has("op")) return Op::Insert;
  const auto op = parse_op(change["op"].text());
  change["op"].require(op.has_value(), "+I, -U, +U or -D");
  return *op;
}

/// Watermarks and the clock are in UTC unless they name an offset.
Millis read_time(const Located& time) {
  return read_value(time.json, {Type::TimestampLtz, 3}, {}, time.pointer).millis();
}

Step read_step(const Located& step, const Plan& plan) {
  static const std::vector<std::string> keys = {"table", "row", "op", "watermark", "clock", "end", "why"};
  step.allow_only(keys);
  if (step.has("row") + step.has("watermark") + step.has("clock") + step.has("end") != 1)
    step.refuse(R"(a step has exactly one of "row", "watermark", "clock" and "end")");
  if (step.has("clock")) return {.kind = Step::Clock, .time = read_time(step["clock"])};
  if (step.has("end")) {
    step["end"].require(step["end"].json == true, "true");
    return {.kind = Step::End};
  }
  const std::size_t table = step["table"].find(step["table"].text(), names_in(plan.tables), "table");
  if (step.has("watermark"))
    return {.kind = Step::Watermark, .table = table, .time = read_time(step["watermark"])};
  return {Step::Change, table, read_op(step),
          read_row(step["row"], plan.tables[table].columns, plan.settings.zone)};
}

/// A column that has no type takes the plan's.
std::vector<Column> read_columns(const Located& list, const Plan* plan, TypeParser types) {
  std::vector<Column> columns;
  for (const Located& item : list.items()) {
    Column column{item.json.is_string() ? item.text() : item["name"].text()};
    if (item.json.is_object() && item.has("type")) {
      const std::string& name = item["type"].text();
      try {
        column.type = types(name);
      } catch (const Error& error) {
        item["type"].refuse(fmt::format("'{}' is not a type: {}", excerpt(name), error.what()));
      }
    } else {
      item.require(plan != nullptr && columns.size() < plan->root.columns.size(), "a column with a type");
      column.type = plan->root.columns[columns.size()].type;
    }
    columns.push_back(std::move(column));
  }
  return columns;
}

Answer read_located_answer(const Located& json, const Plan* plan, TypeParser types, std::size_t last_step) {
  Answer answer;
  if (json.has("rejected")) return {.rejected = json["rejected"].text()};
  if (json.has("fails")) answer.fails = json["fails"].text();
  if (json.has("failed_step")) answer.failed_step = json["failed_step"].count();
  if (json.has("columns")) answer.columns = read_columns(json["columns"], plan, types);
  if (!json.has("columns") && plan == nullptr) return answer;  // Nothing types its rows.

  std::vector<Column> columns = json.has("columns") ? answer.columns : plan->root.columns;
  // An integer that the query's type cannot hold is a wrong answer, and not a malformed one.
  for (Column& column : columns)
    if (!json.has("columns") && column.type.is_integer()) column.type = {Type::BigInt};
  if (json.has("key"))
    for (const Located& name : json["key"].items())
      answer.key.push_back(name.find(name.text(), names_of(columns), "column"));
  const TimeZone zone = plan != nullptr ? plan->settings.zone : TimeZone();
  if (json.has("table") && !json.has("changelog")) {
    for (const Located& row : json["table"].items())
      answer.changelog.push_back({last_step, Op::Insert, read_row(row, columns, zone)});
  } else if (json.has("changelog") || !answer.fails) {
    std::size_t step = 0;
    for (const Located& change : json["changelog"].items()) {
      const bool timed = change.has("step");
      if (timed) change["step"].require(change["step"].count() >= step, "steps in rising order");
      step = timed ? change["step"].count() : std::max(step, last_step);
      answer.changelog.push_back({step, read_op(change), read_row(change["row"], columns, zone)});
    }
  }
  for (Change& change : answer.changelog) change.row = as_shown(std::move(change.row), columns);
  return answer;
}

}  // namespace

std::string_view to_string(Level level) { return level_names.at(static_cast<std::size_t>(level)); }

std::optional<Level> parse_level(std::string_view text) {
  const auto* name = std::ranges::find(level_names, text);
  if (name == level_names.end()) return {};
  return static_cast<Level>(name - level_names.begin());
}

Scenario parse_scenario(std::string text, std::string file, int line) {
  Scenario scenario{.file = std::move(file), .text = std::move(text), .line = line};
  try {
    scenario.json = std::make_shared<const Json>(parse_json(scenario.text));
  } catch (const BadInput& error) {
    throw file_error(scenario.file, error.what(), {error.where.line + line - 1, error.where.column});
  }
  within(scenario, [&](const Located& json) {
    if (json.has("format")) json["format"].require(json["format"].json == 1, "format 1");
    scenario.name =
        json.has("name") ? json["name"].text() : std::filesystem::path(scenario.file).stem().string();
    const Located sql = json["sql"];
    for (const Located& part : sql.json.is_string() ? std::vector{sql} : sql.items())
      scenario.sql += part.text() + '\n';
    try {
      if (json.has("profile")) scenario.profile = read_profile(json["profile"].json);
    } catch (const BadInput& error) {
      json["profile"].refuse(error.file.empty() ? error.what() : error.file + ": " + error.what());
    }
  });
  return scenario;
}

std::vector<Scenario> load_scenarios(const std::filesystem::path& file) {
  const std::string text = read_text(file);
  if (lower_ascii(file.extension().string()) != ".jsonl") return {parse_scenario(text, file)};
  std::vector<Scenario> scenarios;
  int number = 0;
  for (const std::string_view line : split(text, "\n")) {
    ++number;
    if (!trim_blanks(line).empty()) scenarios.push_back(parse_scenario(std::string(line), file, number));
  }
  return scenarios;
}

std::vector<Step> read_steps(const Scenario& scenario, const Plan& plan) {
  return within(scenario, [&](const Located& json) {
    std::vector<Step> steps;
    for (const Located& step : json["steps"].items()) {
      if (!steps.empty() && steps.back().kind == Step::End)
        step.refuse("no step can follow the end of input");
      steps.push_back(read_step(step, plan));
    }
    return steps;
  });
}

std::optional<Expectation> read_expectation(const Scenario& scenario, const Plan* plan, TypeParser types) {
  return within(scenario, [&](const Located& json) -> std::optional<Expectation> {
    if (!json.has("expect")) return {};
    const Located expect = json["expect"];
    expect.allow_only({"compare", "columns", "key", "changelog", "table", "fails", "failed_step", "rejected",
                       "source", "observes", "why"});
    const std::size_t last_step = std::max<std::size_t>(json["steps"].json.size(), 1) - 1;
    const bool only_table = expect.has("table") && !expect.has("changelog");
    const bool untimed = only_table || (expect.has("observes") && expect["observes"].text() == "final");
    Expectation expectation{read_located_answer(expect, plan, types, last_step),
                            untimed ? Level::Final : Level::Changelog};
    if (expect.has("source")) expectation.source = expect["source"].text();
    if (expect.has("compare")) {
      const auto level = parse_level(expect["compare"].text());
      expect["compare"].require(level.has_value(), "final, snapshots, changelog or ordered");
      expect["compare"].require(!only_table || level == Level::Final,
                                R"("final", since only a table is given)");
      expectation.level = *level;
    }
    return expectation;
  });
}

Answer read_answer(const Json& json, const Plan* plan, TypeParser types) {
  return read_located_answer({json, ""}, plan, types, 0);
}

Position position_in_file(const Scenario& scenario, Position in_sql) {
  const Json& sql = (*scenario.json)["sql"];
  std::string pointer = "/sql";
  for (std::size_t i = 0; sql.is_array() && i < sql.size(); ++i) {
    pointer = fmt::format("/sql/{}", i);
    const auto lines = static_cast<int>(std::ranges::count(sql[i].get_ref<const std::string&>(), '\n')) + 1;
    if (in_sql.line <= lines) break;
    in_sql.line -= lines;
  }
  const auto [start, end] = *find_in_json(scenario.text, pointer);
  // Walks the string as it is written, where an escape is one character.
  std::size_t at = start + 1;
  for (Position now{1, 1}; at + 1 < end && (now.line < in_sql.line || now.column < in_sql.column);) {
    const std::string_view rest = std::string_view(scenario.text).substr(at);
    now = rest.starts_with("\\n") ? Position{now.line + 1, 1} : Position{now.line, now.column + 1};
    at += rest.starts_with("\\u") ? 6 : rest.starts_with('\\') ? 2 : 1;
    while ((scenario.text[at] & 0xC0) == 0x80) ++at;
  }
  return position_of(scenario, at);
}

}  // namespace tidemark
