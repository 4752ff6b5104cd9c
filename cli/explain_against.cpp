// `explain --against`: what the same query and rows give under another profile, rule by rule.
#include <fmt/format.h>

#include <algorithm>

#include "cli/explain.hpp"
#include "io/files.hpp"
#include "properties/contrast.hpp"
#include "sim/simulator.hpp"

namespace tidemark {
namespace {

class Migration {
 public:
  Migration(const Explained& query, Profile other)
      : query_(query), own_(query.plan.settings.profile), other_(std::move(other)) {
    const std::unique_ptr<Feed> feed = query.replay.steps(query.plan);
    while (const Record* record = feed->next()) {
      steps_.push_back(record->step);
      origins_.emplace_back(record->file, record->line);
    }
  }

  Status tell() const {
    const std::vector<Effect> effects =
        contrast(own_, other_, Level::Changelog, [&](const Profile& profile) { return answer(profile); });
    for (const Effect& effect : effects) {
      if (&effect != effects.data()) print(fmt::format("With that as in {} on both sides:\n", other_.name));
      print(effect_text(effect) + '\n');
    }
    print(fmt::format("From {} to {}: {} of the {} that differ {} this result.\n", own_.name, other_.name,
                      effects.empty() ? "none" : std::to_string(effects.size()),
                      amount(differing_rules(own_, other_).size(), "rule"),
                      effects.size() > 1 ? "change" : "changes"));
    return effects.empty() ? Status::Fine : Status::Different;
  }

 private:
  Answer answer(const Profile& profile) const try {
    return simulate(query_.replay.under(profile, query_.plan), steps_);
  } catch (const InvalidSql& error) {
    return {.rejected = error.what()};
  }

  std::string effect_text(const Effect& effect) const {
    const Rule& rule = *effect.rule;
    std::string text = rule.name + '\n' +
                       aligned({{own_.name + ':', std::string(rule.choice_in(own_).meaning)},
                                {other_.name + ':', std::string(rule.choice_in(other_).meaning)}},
                               "  ");
    for (const std::string& column : effect.retyped)
      text += fmt::format("  The type changes: {}.\n", excerpt(column));
    if (!effect.differs) return text;
    const Answer& before = effect.before;
    const Answer& after = effect.after;
    if (before.rejected || after.rejected || before.fails.has_value() != after.fails.has_value())
      return text + outcome_text(before, own_) + outcome_text(after, other_);
    const Bag old_table = last_table(before);
    const Bag new_table = last_table(after);
    const Bag lost = bag_difference(old_table, new_table);
    const Bag gained = bag_difference(new_table, old_table);
    if (lost.empty() && gained.empty())
      text += "  The last table is the same, but not the changes that make it.\n";
    return text + rows_text(lost, before, own_) + rows_text(gained, after, other_) +
           first_parting(before, after);
  }

  std::string outcome_text(const Answer& answer, const Profile& profile) const {
    if (answer.rejected)
      return fmt::format("  Under {}, the SQL is refused: {}\n", profile.name, *answer.rejected);
    if (!answer.fails) return {};
    return fmt::format("  Under {}, the query stops at {}: {}\n", profile.name,
                       step_text(*answer.failed_step), *answer.fails);
  }

  std::string rows_text(const Bag& rows, const Answer& answer, const Profile& profile) const {
    if (rows.empty()) return {};
    std::string text = fmt::format("  {} only under {}:\n", amount(rows.size(), "row"), profile.name);
    for (const Row& row : std::span(rows).first(std::min(rows.size(), query_.examples)))
      text += "    " + query_.words.row(row, answer.columns) + '\n';
    return rows.size() > query_.examples
               ? text + fmt::format("    and {} more\n", grouped(rows.size() - query_.examples))
               : text;
  }

  std::string first_parting(const Answer& before, const Answer& after) const {
    const auto [left, right] = std::ranges::mismatch(before.changelog, after.changelog);
    const std::size_t step = std::min(left == before.changelog.end() ? steps_.size() : left->step,
                                      right == after.changelog.end() ? steps_.size() : right->step);
    if (step == steps_.size()) return {};
    const auto emitted = [&](const Answer& answer, auto change, const Profile& profile) {
      const bool emits = change != answer.changelog.end() && change->step == step;
      return std::vector{
          profile.name + ':',
          emits ? fmt::format("{} {}", to_string(change->op), query_.words.row(change->row, answer.columns))
                : "nothing more"};
    };
    return fmt::format("  The changelogs part at {}:\n", step_text(step)) +
           aligned({emitted(before, left, own_), emitted(after, right, other_)}, "    ");
  }

  std::string step_text(std::size_t number) const {
    const Step& step = steps_[number];
    if (step.kind == Step::End) return "the end of input";
    const std::string origin = origin_text(origins_[number].first, origins_[number].second, number);
    return origin + ", " +
           (step.kind == Step::Change ? query_.words.row(step) : "where " + describe(step, query_.plan));
  }

  const Explained& query_;
  Profile own_;
  Profile other_;
  std::vector<Step> steps_;
  std::vector<std::pair<std::string_view, int>> origins_;  ///< Each step's file and line.
};

}  // namespace

Status explain_against(const Explained& query, const Profile& other) {
  return Migration(query, other).tell();
}

}  // namespace tidemark
