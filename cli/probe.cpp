// `tidemark engines probe` and `tidemark engines smoke`: first meetings with an engine.
#include "properties/probe.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/probe.hpp"
#include "io/files.hpp"
#include "properties/features.hpp"
#include "properties/trial.hpp"

namespace tidemark {
namespace {

/// A scenario that `tidemark test` can replay, with the engine's answer as its expectation.
Json evidence_json(const ProbeQuestion& question) {
  Json json =
      scenario_json(question.scenario.name, question.asked.sql, question.asked.steps, *question.asked.plan);
  const bool by_steps = question.reply.observes == Observed::EveryStep;
  json["expect"] = expectation_json({question.reply.answer, by_steps ? Level::Snapshots : Level::Final});
  return json;
}

/// Tells how each rule was decided, and gives the evidence.
Json tell_rules(const Profile& profile, const Profile& claimed, std::span<const ProbeQuestion> questions) {
  Json evidence = Json::object();
  for (const Rule& rule : all_rules()) {
    std::vector<std::string> names;
    for (const ProbeQuestion* question : deciding_questions(rule, profile, questions)) {
      names.push_back(question->scenario.name);
      evidence[rule.name].push_back(evidence_json(*question));
    }
    const bool contradicts = !names.empty() && rule.place_in(profile) != rule.place_in(claimed);
    note(fmt::format("{:<22} {:<17} {}{}", rule.name, rule.choice_in(profile).name,
                     names.empty() ? "no answer decides it" : fmt::format("by {}", fmt::join(names, ", ")),
                     contradicts ? fmt::format("; its hello says {}", rule.choice_in(claimed).name) : ""));
  }
  return evidence;
}

std::string smoke_complaint(const Trial& trial) {
  if (trial.difference && trial.verdict == Verdict::Wrong)
    return describe(*trial.difference, *trial.sample.plan, trial.sample.steps);
  const auto broken = std::ranges::find(trial.outcomes, Outcome::Broken, &Outcome::kind);
  return broken != trial.outcomes.end() ? broken->complaint
                                        : fmt::format("{}: {}", to_string(trial.verdict), trial.message);
}

}  // namespace

Status probe(Engine& engine) {
  const EngineInfo& info = engine.info();
  const std::vector<ProbeQuestion> questions = ask_questions(engine);
  const auto answered = std::ranges::count_if(questions, &ProbeQuestion::is_answered);
  if (answered == 0)
    throw EngineFailure("the engine answered no question; `tidemark engines smoke` may say why");
  note(fmt::format("{} {} answered {} of {} questions", info.name, info.version, answered, questions.size()));

  Profile profile = fitting_profile(questions);
  profile.name = info.name;
  Json json = profile_json(profile);
  json["evidence"] = tell_rules(profile, info.profile, questions);
  print(json_page(json) + '\n');

  Status status = Status::Fine;
  for (const ProbeQuestion& question : questions) {
    if (!question.is_answered())
      note(fmt::format("no answer to {}: {}", question.scenario.name,
                       excerpt(question.reply.answer.rejected.value_or(question.reply.message))));
    if (!question.is_answered() || question.fits(profile)) continue;
    note(fmt::format("the profile does not explain the answer to {}:\n{}", question.scenario.name,
                     json_page(evidence_json(question))));
    status = Status::Different;
  }
  for (const std::string& name : bundled_profiles())
    if (status == Status::Fine && differing_rules(profile, load_profile(name)).empty())
      note("these are the rules of the profile " + name);
  return engine.incidents() > 0 ? Status::EngineFailed : status;
}

Status smoke(Engine& engine) {
  const EngineInfo& info = engine.info();
  print(fmt::format("{:<12} hello: {} {}, under the profile {}, judged {}\n", "ok", info.name, info.version,
                    info.profile.name,
                    info.observes == Observed::EveryStep ? "after every step" : "on its last table"));
  for (const std::string& name : info.features.value_or(std::vector<std::string>()))
    if (const std::string complaint = unknown_feature(name); !complaint.empty())
      throw EngineFailure("in the adapter's hello: " + complaint);

  std::size_t passed = 0;
  for (const Scenario& scenario : load_scenarios(data_folder() / "adapters" / "common" / "smoke.jsonl")) {
    // Each goes twice in one request, which shows state that outlives a case.
    const Sample sample{case_of(scenario, info.profile)};
    const std::vector<Trial> trials = try_samples(engine, {sample, sample}, {});
    const bool only_again = trials[0].verdict == Verdict::Passed;
    const Trial& trial = trials[only_again ? 1 : 0];
    if (trial.verdict == Verdict::Passed) {
      ++passed;
      print(fmt::format("{:<12} {}\n", "ok", scenario.name));
    } else if (trial.verdict == Verdict::Unsupported) {
      print(fmt::format("{:<12} {}: {}\n", "unsupported", scenario.name, excerpt(trial.message)));
    } else {
      const std::string advice =
          only_again ? "The same case passed the first time. Start each case with empty tables and no state."
                     : scenario.json->at("advice").get<std::string>();
      std::string details = sample.sql;
      for (std::size_t i = 0; i < sample.steps.size(); ++i)
        details += fmt::format("step {}: {}\n", i, describe(sample.steps[i], *sample.plan));
      details += trim_blanks(smoke_complaint(trial));
      print(fmt::format("{:<12} {}\n  {}\n\n{}\n", "FAILED", scenario.name,
                        fmt::join(split(details, "\n"), "\n  "), advice));
      return trial.verdict == Verdict::Broken ? Status::EngineFailed : Status::Different;
    }
    flush_output();
  }
  if (engine.incidents() > 0) return Status::EngineFailed;
  if (passed == 0) throw EngineFailure("no case was judged: the engine supports none of them");
  print("The adapter works. Next: `tidemark engines probe` for its profile, then `tidemark check`.\n");
  return Status::Fine;
}

}  // namespace tidemark
