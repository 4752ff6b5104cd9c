// Scenarios and answers as JSON (format 1), both ways. Rows mean nothing until a plan gives them types:
//
//   Scenario scenario = load_scenarios("late.json").front();
//   Plan plan = compile(scenario.sql);
//   std::vector<Step> steps = read_steps(scenario, plan);
#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "io/json.hpp"
#include "model/changelog.hpp"

namespace tidemark {

/// What two answers must share, from the loosest to the strictest.
enum class Level { Final, Snapshots, Changelog, Ordered };

std::string_view to_string(Level level);
std::optional<Level> parse_level(std::string_view text);

struct Expectation {
  Answer answer;  ///< With no columns if none were given. A last table is a changelog of +I in the last step.
  Level level = Level::Changelog;
  std::string source;
};

struct Scenario {
  std::string name;                  ///< Its own, or else made from its file's.
  std::string sql;                   ///< The lines, joined.
  std::shared_ptr<const Json> json;  ///< All of it, with keys that mean nothing here, such as "why".
  std::string file;
  std::string text;                ///< As the file has it,
  int line = 1;                    ///< from this line on.
  std::optional<Profile> profile;  ///< The rules that its expectation follows, if it says.
};

/// Reads a type's name. It is `parse_type`, which this folder cannot see.
using TypeParser = Type (*)(std::string_view);

// Whatever reads throws BadInput. It has the file and position if it was given a Scenario, and else is
// BadJson.

Scenario parse_scenario(std::string text, std::string file = {}, int line = 1);
/// The one in a .json file, or all in a .jsonl file.
std::vector<Scenario> load_scenarios(const std::filesystem::path& file);

std::vector<Step> read_steps(const Scenario& scenario, const Plan& plan);
/// `plan` is null if the SQL has none.
std::optional<Expectation> read_expectation(const Scenario& scenario, const Plan* plan, TypeParser types);
/// Rows are typed by the answer's own columns, and by the plan's where it gives none.
Answer read_answer(const Json& json, const Plan* plan, TypeParser types);

/// Where a place in the scenario's SQL lies in its file.
Position position_in_file(const Scenario& scenario, Position in_sql);

/// A list of lines.
Json sql_json(std::string_view sql);
Json step_json(const Step& step, const Plan& plan);
Json steps_json(std::span<const Step> steps, const Plan& plan);
Json change_json(const Change& change, const std::vector<Column>& columns);
Json answer_json(const Answer& answer);
/// At level `final` it gives the last table instead of the changelog.
Json expectation_json(const Expectation& expectation);
/// With no "expect". Add that and any other keys, and write it with `json_page`.
Json scenario_json(const std::string& name, std::string_view sql, std::span<const Step> steps,
                   const Plan& plan);

/// The scenario's text with this expectation in place of its own, and all else as it was.
std::string with_expectation(const Scenario& scenario, const Expectation& expectation);

}  // namespace tidemark
