// Finding an engine's profile: it answers tiny questions, and the profile is the one under which the oracle
// gives the same answers. The questions are profiles/questions.jsonl.
#pragma once

#include "io/profile.hpp"
#include "io/scenario.hpp"
#include "properties/engine.hpp"

namespace tidemark {

/// A scenario with no expectation, and what the engine made of it.
struct ProbeQuestion {
  Scenario scenario;
  std::string rule;  ///< The one that it was written to decide.
  Case asked;
  Reply reply;

  bool is_answered() const { return reply.kind == Reply::Answered && !reply.answer.rejected; }
  /// Whether the engine's answer is the oracle's under `profile`.
  bool fits(const Profile& profile) const;
};

/// The engine's hello plays no part: every plan that it is sent is made under the default profile.
std::vector<ProbeQuestion> ask_questions(Engine& engine);

/// The profile that fits the most answers. A rule on which they are silent keeps its default.
Profile fitting_profile(std::span<const ProbeQuestion> questions);

/// For each other choice of the rule, a question that rules it out, without repeats. Empty if some choice
/// fits as well as the profile's.
std::vector<const ProbeQuestion*> deciding_questions(const Rule& rule, const Profile& profile,
                                                     std::span<const ProbeQuestion> questions);

}  // namespace tidemark
