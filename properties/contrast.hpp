// Which rules make a case come out differently under two profiles. The first profile is turned into the
// second one rule at a time, so the effects add up to the whole difference.
#pragma once

#include <functional>

#include "io/profile.hpp"
#include "properties/compare.hpp"

namespace tidemark {

/// What changing one rule did. Where a column turned from an integer to a DOUBLE, both answers have doubles.
struct Effect {
  const Rule* rule;
  Answer before;
  Answer after;
  std::vector<std::string> retyped;  ///< "n from INT to BIGINT".
  bool differs = false;              ///< Beyond the types.
};

/// Empty if the two profiles give the same answer at this level.
std::vector<Effect> contrast(const Profile& from, const Profile& to, Level level,
                             const std::function<Answer(const Profile&)>& answer_under);

/// The simulator's answer, or the refusal.
Answer answer_under(const Profile& profile, std::string_view sql, std::span<const Step> steps);

}  // namespace tidemark
