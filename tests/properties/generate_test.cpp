#include <rapidcheck/Gen.h>
#include <rapidcheck/seq/Transform.h>
#include <rapidcheck/shrinkable/Create.h>

#include <nlohmann/json.hpp>

#include "properties/campaign.hpp"
#include "properties/features.hpp"
#include "properties/shrink/smaller.hpp"
#include "properties/timeline.hpp"
#include "sim/simulator.hpp"
#include "tests/catch.hpp"

using namespace tidemark;

namespace {

std::vector<Sample> cases_of(const SampleOptions& options, std::uint64_t groups) {
  const SampleSource source(options);
  std::vector<Sample> samples;
  for (std::uint64_t group = 0; group < groups; ++group)
    std::ranges::move(source.cases(source.query(group).value()), std::back_inserter(samples));
  return samples;
}

/// One of the cases, and what the shrinker would try in its place.
rc::Gen<Sample> samples_and_their_shrinks(const SampleSource& source) {
  const auto smaller = [](const Sample& sample) {
    Candidates all;
    for (const auto pass : {fewer_operators, fewer_parts, plainer_parts, shorter_times, fewer_steps,
                            fewer_situations, plainer_values})
      std::ranges::move(pass(sample), std::back_inserter(all));
    return rc::seq::mapMaybe(rc::seq::fromContainer(all), [](const Candidate& candidate) {
      const std::optional<Sample> made = candidate();
      return made ? rc::Maybe<Sample>(*made) : rc::Nothing;
    });
  };
  return [=, &source](rc::Random random, int /*size*/) {
    return rc::shrinkable::shrinkRecur(source.cases(source.query(random.next() % 100'000).value()).back(),
                                       smaller);
  };
}

}  // namespace

TEST_CASE("the simulator equals the model, and a run reaches every feature, situation and law",
          "[properties][slow]") {
  std::vector<std::unique_ptr<Engine>> engines;
  engines.push_back(oracle_engine());
  Summary summary;
  run_campaign({.rigour = {.self_check = true}, .cases = 12'000}, SampleSource({}), engines, summary);
  for (const Finding& finding : summary.findings) FAIL_CHECK(finding.scenario);
  CHECK(summary.judged() > 11'900);
  CHECK(summary.features.size() == all_features().size());
  CHECK(summary.situations.size() == situation_count);
  CHECK(summary.laws_held.size() == laws().size());
  CHECK(summary.pairs.size() > 250);
}

TEST_CASE("every shrink candidate is a case that both evaluators play alike", "[properties]") {
  const SampleSource source({.seed = 2});
  std::size_t count = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    for (auto shrinks = samples_and_their_shrinks(source)(rc::Random(seed)).shrinks();
         const auto shrink = shrinks.next(); ++count) {
      const Sample sample = shrink->value();
      CAPTURE(sample.sql);
      REQUIRE(playable(*sample.plan, sample.steps) == sample.steps);
      REQUIRE(
          judge(*sample.plan, sample.steps, simulate(*sample.plan, sample.steps), Observed::EveryStep).kind !=
          Ruling::Illegal);
    }
  }
  CHECK(count > 1000);
}

TEST_CASE("a case depends only on the seed and its number", "[properties]") {
  const Sample in_turn = cases_of({.seed = 7}, 30).back();
  const SampleSource source({.seed = 7});
  const Sample alone = source.cases(*source.query(29)).back();
  CHECK(alone.sql == in_turn.sql);
  CHECK(alone.steps == in_turn.steps);
  CHECK(cases_of({.seed = 8}, 30).back().steps != alone.steps);
}

TEST_CASE("rows, disorder and lag keep to their options", "[properties]") {
  Millis worst = 0;
  for (const Sample& sample : cases_of({.stream = {.rows = 5, .disorder = 700, .lag = 3000}}, 100)) {
    const std::vector<Moment> moments = moments_of(*sample.plan, sample.steps);
    std::map<std::size_t, Millis> latest;
    CHECK(std::ranges::count_if(sample.steps, [](const Step& step) {
            return step.kind == Step::Change && step.op != Op::UpdateBefore;
          }) <= 5);
    for (std::size_t i = 0; i < moments.size(); ++i) {
      if (!moments[i].time || sample.plan->tables[sample.steps[i].table].mode != Table::Append) continue;
      Millis& top = latest.emplace(sample.steps[i].table, *moments[i].time).first->second;
      top = std::max(top, *moments[i].time);
      worst = std::max(worst, top - *moments[i].time);
      if (top > usual_origin / 2) REQUIRE(moments[i].watermark == top - 3000);
    }
  }
  CHECK(worst == 700);
}

TEST_CASE("streams for somebody's query have any type, and find its literals and edges", "[properties]") {
  const std::string sql = R"(
    CREATE TABLE feed (
      millis BIGINT, url VARCHAR(20), status SMALLINT NOT NULL, code CHAR(2), ratio FLOAT, at_time TIME, body BYTES,
      who ROW<name STRING, seen TIMESTAMP(0)>, tags MAP<STRING, ARRAY<DECIMAL(4, 1)>>, bag MULTISET<INT>,
      ts AS TO_TIMESTAMP_LTZ(millis, 3), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND);
    SELECT window_end, COUNT(*), MAX(who.name) FROM TUMBLE(TABLE feed, DESCRIPTOR(ts), INTERVAL '7' MINUTE)
    WHERE url LIKE '/shop%' AND status > 499 GROUP BY window_start, window_end;)";
  Situations reached;
  std::size_t with_results = 0;
  for (const Sample& sample : cases_of({.sql = sql}, 30)) {
    const std::string text = json_line(scenario_json("any", sample.sql, sample.steps, *sample.plan));
    REQUIRE(read_steps(parse_scenario(text), *sample.plan) == sample.steps);
    reached |= sample.situations;
    with_results += sample.situations.has(Situation::ResultAdded) ? 1 : 0;
  }
  CHECK(with_results > 30);
  for (const Situation situation :
       {Situation::OnEdge, Situation::JustBeforeEdge, Situation::WatermarkAtClose, Situation::Dropped})
    CHECK(reached.has(situation));
}
