#include "properties/generate/samples.hpp"

#include <algorithm>

#include "sql/compile.hpp"

namespace tidemark {
namespace {

enum Purpose : std::uint64_t { ForPairs, ForQuery, ForStream };

/// A run opens with the first recipes alone and plain, so that the shortest one covers the windows.
constexpr std::uint64_t opening_groups = 5;

Stack random_stack(Dice& dice, std::size_t depth) {
  Stack stack;
  while (stack.size() < depth) {
    stack.push_back(dice.weighted(recipes(), [](const Recipe& recipe) { return recipe.weight; }));
    if (!needs_of(stack)) stack.pop_back();
  }
  return stack;
}

/// How much a stream adds to those before it. One whose result is empty shows little.
std::size_t promise(const Situations& situations, const Situations& reached) {
  return (situations & ~reached).count() + (situations.has(Situation::ResultAdded) ? situation_count : 0);
}

}  // namespace

Sample sample_of(Query query, const Profile& profile) {
  Sample sample;
  sample.sql = to_sql(query);
  sample.plan = std::make_shared<const Plan>(compile(sample.sql, {.profile = profile}));
  sample.query = std::make_shared<const Query>(std::move(query));
  return sample;
}

Sample with_steps(Sample sample, std::vector<Step> steps) {
  sample.steps = std::move(steps);
  sample.situations = situations_of(*sample.plan, sample.steps);
  // Some operators are not modelled once their state expires, so the clock stops sooner.
  const auto tick = std::ranges::find(sample.steps.rbegin(), sample.steps.rend(), Step::Clock, &Step::kind);
  if (sample.situations.modelled || tick == sample.steps.rend()) return sample;
  sample.steps.erase(std::next(tick).base());
  return with_steps(sample, sample.steps);
}

SampleSource::SampleSource(SampleOptions options) : options_(std::move(options)) {
  if (!options_.sql.empty()) {
    kept_.emplace();
    kept_->sql = with_settings(options_.sql, options_.settings);
    kept_->plan = std::make_shared<const Plan>(compile(kept_->sql));
    for (const Table& table : kept_->plan->tables)
      if (options_.stream.lag && table.scanned && table.watermark)
        throw BadInput("--lag is for generated tables and SOURCE_WATERMARK(); change the WATERMARK of '" +
                           table.name + "' instead",
                       table.where);
    return;
  }
  compile(with_settings("SELECT 1", options_.settings));
  for (const Recipe& upper : recipes())
    for (const Recipe& lower : recipes())
      if (const Stack pair = {&upper, &lower}; needs_of(pair)) pairs_.push_back(pair);
  Dice(options_.seed, ForPairs, 0).shuffle(pairs_);
}

Stack SampleSource::stack(std::uint64_t group, Dice& dice) const {
  if (group < opening_groups) return {&recipes()[group]};
  // Of five queries, two have one operator, one is the next pair in turn, and two are stacks by weight.
  const std::uint64_t round = (group - opening_groups) / 5;
  const std::uint64_t slot = group % 5;
  if (slot == 2) return pairs_[round % pairs_.size()];
  if (slot > 2) return random_stack(dice, dice.pick({2, 2, 2, 3, 3, 3, 4}));
  const std::uint64_t single = opening_groups + 2 * round + slot;
  return single < recipes().size() ? Stack{&recipes()[single]} : random_stack(dice, 1);
}

std::optional<Sample> SampleSource::query(std::uint64_t group) const {
  std::optional<Sample> sample = kept_;
  Dice dice(options_.seed, ForQuery, group);
  Stack recipes = sample ? Stack() : stack(group, dice);
  const bool plain = group < opening_groups || dice.percent(recipes.size() == 1 ? 40 : 15);
  // A stack that fails a few times loses its lowest operator.
  for (std::size_t attempt = 1; !sample && !recipes.empty(); ++attempt) {
    try {
      Query query = QueryBuilder(dice, plain, options_.stream.lag).build(recipes);
      for (const auto& [key, value] : options_.settings) query.settings[key] = value;
      sample = sample_of(std::move(query), {});
    } catch (const Error&) {
      if (attempt % 6 == 0) recipes.pop_back();
    }
  }
  if (sample) sample->number = group * streams_per_query;
  return sample;
}

std::vector<Sample> SampleSource::cases(const Sample& query) const {
  std::vector<Sample> cases;
  const bool is_opening = !kept_ && query.number < opening_groups * streams_per_query;
  Situations reached;
  for (std::uint64_t number = query.number; cases.size() < streams_per_query; ++number) {
    Dice dice(options_.seed, ForStream, number);
    const auto draw = [&] {
      Sample sample = with_steps(query, random_stream(*query.plan, dice, options_.stream));
      while (is_opening && sample.situations.has(Situation::Before1970))
        sample = with_steps(query, random_stream(*query.plan, dice, options_.stream));
      return sample;
    };
    Sample best = draw();
    for (int drawn = 1; drawn < 6 && promise(best.situations, reached) <= situation_count; ++drawn) {
      Sample other = draw();
      if (promise(other.situations, reached) > promise(best.situations, reached)) best = std::move(other);
      if (best.situations.has(Situation::ResultAdded)) break;
    }
    reached |= best.situations;
    best.number = number;
    cases.push_back(std::move(best));
  }
  return cases;
}

std::vector<Sample> SampleSource::cases_in_lockstep(const Sample& query, std::uint64_t count) const {
  const Sample first =
      std::ranges::max(cases(query), {}, [](const Sample& each) { return promise(each.situations, {}); });
  std::vector<Sample> all;
  for (std::uint64_t number = query.number / streams_per_query * count; all.size() < count; ++number) {
    Dice dice(options_.seed, ForStream, number);
    all.push_back(
        all.empty() ? first
                    : with_steps(query, stream_in_lockstep(*query.plan, first.steps, dice, options_.stream)));
    all.back().number = number;
  }
  return all;
}

}  // namespace tidemark
