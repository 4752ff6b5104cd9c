#include "properties/contrast.hpp"

#include <fmt/format.h>

#include "sim/simulator.hpp"
#include "sql/compile.hpp"

namespace tidemark {
namespace {

void retype(Answer& answer, std::size_t column, const Type& type) {
  if (answer.columns[column].type.is_integer() && type.is_floating())
    for (Change& change : answer.changelog)
      if (Value& value = change.row[column]; !value.is_null())
        value = Value::real(static_cast<double>(value.integer()));
}

auto outcome_of(const Answer& answer) {
  return std::tie(answer.changelog, answer.key, answer.fails, answer.failed_step, answer.rejected);
}

std::optional<Effect> effect_between(const Rule* rule, const Answer& before, const Answer& after,
                                     Level level) {
  if (std::ranges::equal(before.columns, after.columns, {}, &Column::type, &Column::type) &&
      outcome_of(before) == outcome_of(after))
    return {};
  Effect effect{rule, before, after};
  for (std::size_t i = 0; i < std::min(effect.before.columns.size(), effect.after.columns.size()); ++i) {
    Column& old = effect.before.columns[i];
    Column& now = effect.after.columns[i];
    if (old.type == now.type) continue;
    effect.retyped.push_back(
        fmt::format("{} from {} to {}", old.name, to_string(old.type), to_string(now.type)));
    retype(effect.before, i, now.type);
    retype(effect.after, i, old.type);
    old.type = now.type = old.type.is_floating() ? old.type : now.type;
  }
  // Long changelogs of unlike forms would have their tables compared after every step.
  const bool unlike =
      level >= Level::Changelog && effect.before.changelog.size() != effect.after.changelog.size();
  effect.differs = unlike || (outcome_of(effect.before) != outcome_of(effect.after) &&
                              compare(effect.before, effect.after, level));
  return effect.differs || !effect.retyped.empty() ? std::optional(std::move(effect)) : std::nullopt;
}

}  // namespace

std::vector<Effect> contrast(const Profile& from, const Profile& to, Level level,
                             const std::function<Answer(const Profile&)>& answer_under) {
  Answer answer = answer_under(from);
  if (!effect_between(nullptr, answer, answer_under(to), level)) return {};
  std::vector<Effect> effects;
  Profile profile = from;
  for (const Rule* rule : differing_rules(from, to)) {
    rule->choose(profile, rule->place_in(to));
    const Answer before = std::exchange(answer, answer_under(profile));
    if (auto effect = effect_between(rule, before, answer, level)) effects.push_back(std::move(*effect));
  }
  return effects;
}

Answer answer_under(const Profile& profile, std::string_view sql, std::span<const Step> steps) try {
  return simulate(compile(sql, {.profile = profile}), steps);
} catch (const InvalidSql& error) {
  return {.rejected = error.what()};
}

}  // namespace tidemark
