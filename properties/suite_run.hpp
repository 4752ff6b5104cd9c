// What `test --save` keeps of a run, and the scoreboard is made from.
#pragma once

#include <set>

#include "properties/engine.hpp"

namespace tidemark {

enum class Mark {
  Passed,
  ByProfile,  ///< It is right under the engine's profile, and not what was recorded.
  Unsupported,
  Wrong,
};

constexpr std::array<std::string_view, 4> mark_names = {"passed", "differs by profile", "unsupported",
                                                        "wrong"};

struct SuiteResult {
  std::string name;
  Mark mark = Mark::Passed;
  std::set<std::string> features;
  std::vector<std::string> rules;    ///< Those by which the profile differs on it.
  std::map<std::string, bool> laws;  ///< Whether each that applies held.
  std::string details;               ///< Why it is unsupported or wrong.
  std::string scenario;              ///< Its text, if it is wrong or breaks a law.
};

struct SuiteRun {
  std::string engine;
  std::string version;
  std::string profile;
  std::vector<SuiteResult> results;
};

/// The scenario's own "tags", or else the features of its plan, which is null if the SQL is refused.
std::set<std::string> features_of(const Scenario& scenario, const Plan* plan);

/// The profile that the scenario's expectation follows, if that is known: its own, or Flink's for one that
/// comes with Tidemark.
std::optional<Profile> recorded_profile(const Scenario& scenario);

/// Adds what the laws make of the engine's answer, and the scenario if anything is wrong. One law asks the
/// engine again.
void add_evidence(SuiteResult& result, const Scenario& scenario, const Case& item, const Reply& reply,
                  Engine& engine);

std::string suite_run_text(const SuiteRun& run);
/// Throws BadInput.
SuiteRun read_suite_run(const std::filesystem::path& file);

}  // namespace tidemark
