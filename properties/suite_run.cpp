#include "properties/suite_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/files.hpp"
#include "properties/features.hpp"
#include "properties/trial.hpp"

namespace tidemark {

NLOHMANN_JSON_SERIALIZE_ENUM(Mark, {{Mark::Wrong, "wrong"},
                                    {Mark::Passed, "passed"},
                                    {Mark::ByProfile, "by-profile"},
                                    {Mark::Unsupported, "unsupported"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SuiteResult, name, mark, features, rules, laws, details, scenario)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SuiteRun, engine, version, profile, results)

std::set<std::string> features_of(const Scenario& scenario, const Plan* plan) {
  std::set<std::string> features;
  for (const Json& name : scenario.json->value("tags", Json::array()))
    if (name.is_string()) features.insert(name.get<std::string>());
  if (features.empty() && plan != nullptr) features = features_of(*plan);
  if (features.empty()) features.insert(plan == nullptr ? "invalid-sql" : "expressions");
  return features;
}

std::optional<Profile> recorded_profile(const Scenario& scenario) {
  if (scenario.profile) return scenario.profile;
  std::error_code unreadable;
  const bool bundled = std::filesystem::weakly_canonical(scenario.file, unreadable)
                           .string()
                           .starts_with((data_folder() / "scenarios" / "").string());
  return bundled ? std::optional(Profile()) : std::nullopt;
}

void add_evidence(SuiteResult& result, const Scenario& scenario, const Case& item, const Reply& reply,
                  Engine& engine) {
  bool is_faulty = result.mark == Mark::Wrong;
  if (item.plan && !reply.answer.rejected) {
    std::optional<Reply> in_order;
    if (const auto sorted = in_time_order(*item.plan, item.steps))
      in_order = engine.run(std::array{Case{item.sql, item.plan, *sorted}}).front();
    const Trial trial = examine({item}, reply, in_order ? &*in_order : nullptr, {});
    for (std::size_t i = 0; i < trial.outcomes.size(); ++i) {
      const auto& [kind, complaint] = trial.outcomes[i];
      if (kind != Outcome::Inapplicable) result.laws[std::string(laws()[i].name)] = kind == Outcome::Held;
      if (kind == Outcome::Broken)
        result.details += fmt::format("it breaks {}: {}\n", laws()[i].name, complaint);
      is_faulty |= kind == Outcome::Broken;
    }
  }
  if (is_faulty) result.scenario = json_page(*scenario.json);
}

std::string suite_run_text(const SuiteRun& run) {
  nlohmann::json json = run;
  json["format"] = 1;
  return json_line(json) + '\n';
}

SuiteRun read_suite_run(const std::filesystem::path& file) try {
  const nlohmann::json json = nlohmann::json::parse(read_text(file));
  if (json.at("format") != 1) throw file_error(file, "a saved run must have \"format\": 1");
  return json;
} catch (const nlohmann::json::exception& error) {
  throw file_error(
      file, fmt::format("this is no run that `tidemark test --save` wrote: {}", excerpt(error.what())));
}

}  // namespace tidemark
