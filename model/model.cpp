#include "model/model.hpp"

#include "model/evaluator/world.hpp"

namespace tidemark {
namespace {

/// How many steps, in all worlds together, the search for a legal run may play.
constexpr std::size_t search_budget = 3000;
/// How many worlds it may follow at once. Each new one is compared with all the others.
constexpr std::size_t most_worlds = 150;

/// Follows every world that agrees with a claimed answer so far.
class Search {
 public:
  Search(const Plan& plan, std::span<const Step> steps, const Answer& claimed, Observed observed)
      : plan_(plan),
        steps_(steps),
        claimed_(claimed),
        observed_(observed),
        tables_(snapshots(claimed, steps.size())) {
    if (!tables_.empty()) tables_.back() = last_table(claimed);
  }

  /// Unless `exhaustive`, it follows only the oracle's own pick.
  Ruling run(bool exhaustive) {
    ruling_ = {};
    std::vector<World> worlds = {World(plan_)};
    for (std::size_t step = 0; step < steps_.size(); ++step) {
      std::vector<World> next;
      ruling_.step = step;
      ruling_.reason.clear();
      for (const World& world : worlds) {
        Choices choices;
        do {
          if (exhaustive && (++played_ > search_budget || next.size() > most_worlds))
            return verdict(Ruling::Undecided, "too much is unspecified to try it all");
          if (follow(world, step, choices, exhaustive, next)) return verdict(Ruling::Legal, "");
        } while (exhaustive && choices.next());
      }
      if (next.empty()) return unexplained(step);
      worlds = std::move(next);
    }
    if (!claimed_.fails) return verdict(Ruling::Legal, "");
    ruling_.reason = "it fails, but the query does not";
    return unexplained(steps_.size());
  }

 private:
  /// Plays the step, and keeps the world if it still agrees. Says whether it explains the claimed failure.
  bool follow(World world, std::size_t step, Choices& choices, bool exhaustive, std::vector<World>& next) {
    const bool compares = observed_ == Observed::EveryStep || (step + 1 == steps_.size() && !claimed_.fails);
    std::string difference;
    try {
      world.play(steps_[step], step, choices);
      if (compares && !same_bag(world.table(), tables_[step])) difference = "the table differs";
    } catch (const QueryFailure& failure) {
      if (claimed_.fails && (observed_ == Observed::LastTable || last_claimed_step() <= step)) return true;
      difference = std::string("the query fails here: ") + failure.what();
    }
    ruling_.had_choice |= choices.were_asked();
    if (!choices.left_open().empty()) open_ = choices.left_open();
    if (ruling_.reason.empty()) {
      ruling_.reason = difference;
      if (!difference.empty() || step + 1 == steps_.size()) ruling_.expected = world.table();
    }
    if (!difference.empty()) return false;
    if (exhaustive) world.normalise();
    if (!std::ranges::contains(next, world)) next.push_back(std::move(world));
    return false;
  }

  std::size_t last_claimed_step() const {
    return claimed_.changelog.empty() ? 0 : claimed_.changelog.back().step;
  }

  Ruling unexplained(std::size_t step) {
    if (!open_.empty()) return verdict(Ruling::Undecided, open_);
    const bool stopped_by_now = claimed_.fails && last_claimed_step() <= step;
    if (stopped_by_now && has_passing_values())
      return verdict(Ruling::Undecided, "it may have failed on a value that exists only within a step");
    if (!tables_.empty()) ruling_.actual = tables_[ruling_.step];
    std::ranges::sort(ruling_.expected);
    return verdict(Ruling::Illegal, stopped_by_now ? "it fails, but the query does not" : ruling_.reason);
  }

  /// Whether some operator reads rows that may come and go within one step.
  bool has_passing_values() const {
    return std::ranges::any_of(nodes_of(plan_.root), [&](const Node* node) {
      return node != &plan_.root && node->updating && !node->inputs.empty();
    });
  }

  Ruling verdict(Ruling::Kind kind, std::string reason) {
    ruling_.kind = kind;
    ruling_.reason = std::move(reason);
    return ruling_;
  }

  const Plan& plan_;
  std::span<const Step> steps_;
  const Answer& claimed_;
  Observed observed_;
  std::vector<Bag> tables_;
  Ruling ruling_;
  std::string open_;
  std::size_t played_ = 0;
};

}  // namespace

Answer define(const Plan& plan, std::span<const Step> steps) {
  Answer answer{plan.root.columns, {}, plan.key()};
  World world(plan);
  for (std::size_t step = 0; step < steps.size() && !answer.fails; ++step) {
    try {
      Choices own_pick;
      const Input change = world.play(steps[step], step, own_pick);
      for (const Row& row : change.removed)
        answer.changelog.push_back({step, Op::Delete, as_shown(row, answer.columns)});
      for (const Row& row : change.added)
        answer.changelog.push_back({step, Op::Insert, as_shown(row, answer.columns)});
    } catch (const QueryFailure& failure) {
      answer.fails = failure.what();
      answer.failed_step = step;
    }
  }
  return answer;
}

Ruling judge(const Plan& plan, std::span<const Step> steps, const Answer& claimed, Observed observed) {
  Search search(plan, steps, claimed, observed);
  const Ruling first = search.run(false);
  return first.kind == Ruling::Legal || !first.had_choice ? first : search.run(true);
}

}  // namespace tidemark
