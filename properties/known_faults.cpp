#include "properties/known_faults.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/files.hpp"
#include "model/text.hpp"
#include "properties/features.hpp"
#include "sql/compile.hpp"

namespace tidemark {
namespace {

constexpr int known_faults_format = 1;

KnownFault read_fault(const Json& json, const std::filesystem::path& file) {
  KnownFault fault{json.at("name"), json.at("reason"), json.value("versions", std::vector<std::string>())};
  if (fault.reason.empty()) throw BadInput(fmt::format("the fault '{}' needs a reason", fault.name));
  for (const Json& scenario : json.at("scenarios")) {
    if (scenario.is_string()) {
      std::ranges::copy(load_scenarios(file.parent_path() / scenario.get<std::string>()),
                        std::back_inserter(fault.scenarios));
    } else {
      fault.scenarios.push_back(parse_scenario(json_line(scenario)));
    }
  }
  if (fault.scenarios.empty()) throw BadInput(fmt::format("the fault '{}' needs a scenario", fault.name));
  return fault;
}

Sample known_sample(const KnownFault& fault, const Scenario& scenario, const Profile& profile) try {
  const Sample sample{case_of(scenario, profile)};
  return with_steps(sample, sample.steps);
} catch (const Error& error) {
  throw BadInput(fmt::format("the scenario '{}' of the known fault '{}' cannot be played: {}", scenario.name,
                             fault.name, error.what()));
}

}  // namespace

KnownFaults load_known_faults(const std::filesystem::path& file) {
  const std::string text = read_text(file);
  try {
    const Json json = parse_json(text);
    if (json.value("format", 0) != known_faults_format)
      throw BadInput(fmt::format("a known-faults file needs \"format\": {}", known_faults_format));
    KnownFaults known{json.value("engine", ""), {}, json.value("features", std::set<std::string>())};
    for (const std::string& name : known.features)
      if (const std::string complaint = unknown_feature(name); !complaint.empty()) throw BadInput(complaint);
    for (const Json& fault : json.at("faults")) known.faults.push_back(read_fault(fault, file));
    return known;
  } catch (const BadInput& error) {
    throw error.file.empty() ? file_error(file, error.what(), error.where) : error;
  } catch (const Json::exception& error) {
    throw file_error(file,
                     fmt::format(R"(it needs "faults", each with a "name", a "reason" and "scenarios": {})",
                                 error.what()));
  }
}

std::map<Signature, std::string> replay_known_faults(const KnownFaults& known, Engine& engine,
                                                     const Rigour& rigour, std::vector<std::string>& mended) {
  const EngineInfo& info = engine.info();
  if (!known.engine.empty() && known.engine != info.name)
    throw BadInput(
        fmt::format("the known faults are those of '{}', but the engine is '{}'", known.engine, info.name));
  std::vector<Sample> samples;
  std::vector<std::pair<const KnownFault*, const Scenario*>> origins;
  for (const KnownFault& fault : known.faults) {
    if (!fault.versions.empty() && std::ranges::count(fault.versions, info.version) == 0) continue;
    for (const Scenario& scenario : fault.scenarios) {
      samples.push_back(known_sample(fault, scenario, info.profile));
      origins.emplace_back(&fault, &scenario);
    }
  }
  const std::vector<Trial> trials = try_samples(engine, std::move(samples), rigour);
  std::map<Signature, std::string> reasons;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const auto& [fault, scenario] = origins[i];
    if (trials[i].failed()) reasons.emplace(signature_of(trials[i]), fault->reason);
    if (trials[i].verdict == Verdict::Passed || trials[i].verdict == Verdict::Unsupported)
      mended.push_back(fault->scenarios.size() == 1 ? fault->name : fault->name + ": " + scenario->name);
  }
  return reasons;
}

std::string known_faults_text(const Summary& summary) {
  Json json = {{"format", known_faults_format},
               {"engine", summary.engine},
               {"features", Json::array()},
               {"faults", Json::array()}};
  for (const auto& [name, count] : summary.features) json["features"].push_back(name);
  for (const Finding& finding : summary.findings) {
    if (finding.verdict == to_string(Verdict::Refused) || summary.base_of(finding) != nullptr) continue;
    Json scenarios = Json::array();
    for (const Finding& each : summary.findings)
      if (&each == &finding || summary.base_of(each) == &finding)
        scenarios.push_back(parse_json(each.scenario));
    json["faults"].push_back({{"name", finding.name},
                              {"reason", finding.known.empty() ? finding.complaints.at(0) : finding.known},
                              {"scenarios", scenarios}});
  }
  return json_page(json) + '\n';
}

}  // namespace tidemark
