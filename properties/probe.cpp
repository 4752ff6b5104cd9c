#include "properties/probe.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/files.hpp"
#include "properties/contrast.hpp"

namespace tidemark {
namespace {

/// What engines with one form of changelog share, whichever ops they choose.
auto form_of(const Answer& answer) {
  return std::pair(answer.key.empty(), std::ranges::count_if(answer.changelog, adds, &Change::op));
}

std::size_t misfits(std::span<const ProbeQuestion> questions, const Profile& profile, std::size_t enough) {
  std::size_t count = 0;
  for (const ProbeQuestion& question : questions)
    if (count < enough && question.is_answered() && !question.fits(profile)) ++count;
  return count;
}

/// The profiles that differ from one of `profiles` in one rule.
std::vector<Profile> neighbours(const std::vector<Profile>& profiles) {
  std::vector<Profile> all;
  for (const Profile& profile : profiles)
    for (const Rule& rule : all_rules())
      for (std::size_t place = 0; place < rule.choices.size(); ++place)
        if (const Profile other = rule.with(profile, place);
            other != profile && std::ranges::count(all, other) == 0)
          all.push_back(other);
  return all;
}

}  // namespace

bool ProbeQuestion::fits(const Profile& profile) const {
  const bool by_steps = reply.observes == Observed::EveryStep;
  Answer expected = answer_under(profile, asked.sql, asked.steps);
  expected.columns.clear();
  const bool asks_form = by_steps && (rule == "changelog" || rule == "unchanged_results");
  return !compare(expected, reply.answer, by_steps ? Level::Snapshots : Level::Final) &&
         (!asks_form || form_of(expected) == form_of(reply.answer));
}

std::vector<ProbeQuestion> ask_questions(Engine& engine) {
  const std::vector<Scenario> scenarios = load_scenarios(data_folder() / "profiles" / "questions.jsonl");
  std::vector<Case> cases;
  cases.reserve(scenarios.size());
  for (const Scenario& scenario : scenarios) cases.push_back(case_of(scenario, {}));
  const std::vector<Reply> replies = engine.run(cases);
  std::vector<ProbeQuestion> questions;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    questions.push_back({scenarios[i], scenarios[i].json->at("decides"), cases[i], replies[i]});
    if (replies[i].answer.columns.empty())
      questions.back().reply.answer.columns = cases[i].plan->root.columns;
  }
  return questions;
}

Profile fitting_profile(std::span<const ProbeQuestion> questions) {
  Profile best;
  std::size_t fewest = misfits(questions, best, questions.size());
  const auto improves = [&](const std::vector<Profile>& candidates) {
    const std::size_t before = fewest;
    for (const Profile& candidate : candidates)
      if (const std::size_t count = misfits(questions, candidate, fewest); count < fewest) {
        fewest = count;
        best = candidate;
      }
    return fewest < before;
  };
  // One rule can hide another, so that only changing both helps.
  while (fewest > 0 && (improves(neighbours({best})) || improves(neighbours(neighbours({best}))))) {
  }
  for (const Rule& rule : all_rules())
    if (misfits(questions, rule.with(best, 0), fewest + 1) <= fewest) best = rule.with(best, 0);
  return best;
}

std::vector<const ProbeQuestion*> deciding_questions(const Rule& rule, const Profile& profile,
                                                     std::span<const ProbeQuestion> questions) {
  std::vector<const ProbeQuestion*> candidates;
  for (const ProbeQuestion& question : questions)
    if (question.is_answered() && question.fits(profile)) candidates.push_back(&question);
  std::ranges::stable_partition(candidates,
                                [&](const ProbeQuestion* question) { return question->rule == rule.name; });
  std::vector<const ProbeQuestion*> deciding;
  for (std::size_t place = 0; place < rule.choices.size(); ++place) {
    const auto rules_out = [&](const ProbeQuestion* question) {
      return !question->fits(rule.with(profile, place));
    };
    if (place == rule.place_in(profile) || std::ranges::any_of(deciding, rules_out)) continue;
    const auto found = std::ranges::find_if(candidates, rules_out);
    if (found == candidates.end()) return {};
    deciding.push_back(*found);
  }
  return deciding;
}

}  // namespace tidemark
