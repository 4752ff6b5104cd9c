// Writing scenarios and answers.
#include <nlohmann/json.hpp>

#include "io/files.hpp"
#include "io/profile.hpp"
#include "io/scenario.hpp"

namespace tidemark {
namespace {

Json time_json(Millis time, bool instant) {
  return value_json(Value::timestamp(time), {instant ? Type::TimestampLtz : Type::Timestamp, 3});
}

}  // namespace

Json sql_json(std::string_view sql) {
  if (sql.ends_with('\n')) sql.remove_suffix(1);
  return split(sql, "\n");
}

Json step_json(const Step& step, const Plan& plan) {
  if (step.kind == Step::End) return {{"end", true}};
  if (step.kind == Step::Clock) return {{"clock", time_json(step.time, true)}};
  const Table& table = plan.tables[step.table];
  Json json = {{"table", table.name}};
  if (step.kind == Step::Watermark) {
    json["watermark"] =
        time_json(step.time, table.event_time && table.event_time->type.kind == Type::TimestampLtz);
    return json;
  }
  if (step.op != Op::Insert) json["op"] = to_string(step.op);
  Json& row = json["row"] = Json::array();
  for (const Value& value : step.row) row.push_back(value_json(value, table.columns[row.size()].type));
  return json;
}

Json steps_json(std::span<const Step> steps, const Plan& plan) {
  Json list = Json::array();
  for (const Step& step : steps) list.push_back(step_json(step, plan));
  return list;
}

Json change_json(const Change& change, const std::vector<Column>& columns) {
  Json json;
  json["step"] = change.step;
  json["op"] = to_string(change.op);
  json["row"] = row_json(change.row, columns);
  return json;
}

Json answer_json(const Answer& answer) {
  if (answer.rejected) return {{"rejected", *answer.rejected}};
  Json json = {{"columns", Json::array()}};
  for (const Column& column : answer.columns)
    json["columns"].push_back({{"name", column.name}, {"type", to_string(column.type)}});
  for (const std::size_t column : answer.key) json["key"].push_back(answer.columns[column].name);
  if (answer.fails) json["fails"] = *answer.fails;
  if (answer.failed_step) json["failed_step"] = *answer.failed_step;
  Json& changelog = json["changelog"] = Json::array();
  for (const Change& change : answer.changelog) changelog.push_back(change_json(change, answer.columns));
  return json;
}

Json expectation_json(const Expectation& expectation) {
  const Answer& answer = expectation.answer;
  Json json = Json::object();
  if (!answer.rejected) json["compare"] = to_string(expectation.level);
  json.update(answer_json(answer));
  if (!answer.rejected && !answer.fails && expectation.level == Level::Final) {
    json.erase("changelog");
    json.erase("key");
    Json& table = json["table"] = Json::array();
    for (const Row& row : last_table(answer)) table.push_back(row_json(row, answer.columns));
  }
  if (!expectation.source.empty()) json["source"] = expectation.source;
  return json;
}

Json scenario_json(const std::string& name, std::string_view sql, std::span<const Step> steps,
                   const Plan& plan) {
  Json json = {{"format", 1}, {"name", name}};
  if (plan.settings.profile != Profile()) json["profile"] = profile_reference(plan.settings.profile);
  json.update({{"sql", sql_json(sql)}, {"steps", steps_json(steps, plan)}});
  return json;
}

std::string with_expectation(const Scenario& scenario, const Expectation& expectation) {
  Json expect = expectation_json(expectation);
  if (const Json::json_pointer why("/expect/why"); scenario.json->contains(why))
    expect["why"] = scenario.json->at(why);

  std::string text = scenario.text;
  const bool one_line = !trim_blanks(text).contains('\n');
  const std::string line_end = text.contains("\r\n") ? "\r\n" : "\n";
  std::string written;
  const std::string laid_out = one_line ? json_line(expect) : json_page(expect, 2);
  for (const char byte : laid_out) byte == '\n' ? written += line_end : written += byte;

  if (const auto old = find_in_json(text, "/expect"))
    return text.replace(old->first, old->second - old->first, written);
  const std::size_t last_value = text.find_last_not_of(" \t\r\n", text.rfind('}') - 1);
  return text.insert(last_value + 1,
                     (one_line ? R"(,"expect":)" : ',' + line_end + R"(  "expect": )") + written);
}

}  // namespace tidemark
