#include "tests/properties/mutants/mutants.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "properties/campaign.hpp"
#include "sim/simulator.hpp"
#include "tests/catch.hpp"

using namespace tidemark;

namespace {

struct Killed : std::exception {};

Summary check_engine(const Answering& answer, const Campaign& campaign, std::uint64_t seed = 1,
                     std::size_t jobs = 1, const EngineInfo& info = {.name = "mutant"}) {
  std::vector<std::unique_ptr<Engine>> engines;
  while (engines.size() < jobs) engines.push_back(std::make_unique<MutantEngine>(answer, info));
  Summary summary;
  try {
    run_campaign(campaign, SampleSource({.seed = seed}), engines, summary);
  } catch (const Killed&) {
    return summary;
  }
  return summary;
}

/// The default run, which stops at its first finding.
Campaign until_killed() {
  return {.judged = 20'000, .progress = [](const Summary& summary) {
            if (!summary.findings.empty()) throw Killed();
          }};
}

std::vector<Mutant> all_mutants() {
  std::vector<Mutant> mutants = window_mutants();
  std::ranges::copy(rewriting_mutants(), std::back_inserter(mutants));
  return mutants;
}

Answering mutant_named(const std::string& name) {
  const std::vector<Mutant> mutants = all_mutants();
  return std::ranges::find(mutants, name, &Mutant::name)->answer;
}

std::size_t rows_in(const Finding& finding) {
  std::size_t rows = 0;
  for (std::size_t at = 0;
       (at = finding.scenario.find(R"({"table": )", at + 1)) < finding.scenario.find(R"("expect")");)
    if (finding.scenario.find(R"("row")", at) < finding.scenario.find('\n', at)) ++rows;
  return rows;
}

}  // namespace

TEST_CASE("a default check kills every mutant with a few rows", "[properties][slow]") {
  std::vector<std::size_t> rows;
  for (const Mutant& mutant : all_mutants()) {
    CAPTURE(mutant.name);
    const Summary summary = check_engine(mutant.answer, until_killed());
    CHECK(summary.found_difference());
    if (!summary.findings.empty()) rows.push_back(rows_in(summary.findings[0]));
  }
  REQUIRE(rows.size() >= 30);
  std::ranges::sort(rows);
  CHECK(rows.front() >= 1);
  CHECK(rows[rows.size() / 2] <= 3);
  CHECK(rows.back() <= 6);
}

TEST_CASE("engines that differ only legally pass", "[properties][slow]") {
  std::uint64_t seed = 10;
  for (const Mutant& variant : legal_variants()) {
    const Summary summary = check_engine(variant.answer, {.cases = 1500}, ++seed);
    CAPTURE(variant.name, summary.findings.empty() ? "" : summary.findings[0].scenario);
    CHECK(summary.findings.empty());
    CHECK(summary.judged() > 1400);
  }
}

TEST_CASE("an engine that shows only its last table is judged on that", "[properties]") {
  const EngineInfo info{.name = "batch", .observes = Observed::LastTable};
  const auto at_once = [](const Plan& plan, const Steps& steps) {
    Answer answer = simulate(plan, steps);
    for (Change& change : answer.changelog) change.step = steps.size() - 1;
    return answer;
  };
  CHECK(check_engine(at_once, until_killed()).found_difference());
  CHECK(check_engine(at_once, {.cases = 900}, 1, 1, info).findings.empty());
  CHECK(
      check_engine(mutant_named("a closed window reopened"), until_killed(), 1, 1, info).found_difference());
}

TEST_CASE("an engine gets only the features that it lists, and as many cases", "[properties]") {
  const Summary summary =
      check_engine([](const Plan& plan, const Steps& steps) { return simulate(plan, steps); }, {.cases = 200},
                   1, 1, {.name = "small", .features = std::vector<std::string>{"tumble"}});
  CHECK(summary.judged() == 200);
  CHECK(summary.features.size() == 1);
  CHECK(summary.laws_applied.of("tumble-count") > 0);
}

TEST_CASE("two faults are each shown once, however many engines look", "[properties][slow]") {
  const Answering both = [windows = mutant_named("the gap is applied twice"),
                          sums = mutant_named("MAX keeps a retracted value")](const Plan& plan,
                                                                              const Steps& steps) {
    return std::ranges::any_of(plan.tables, [](const Table& table) { return table.event_time.has_value(); })
               ? windows(plan, steps)
               : sums(plan, steps);
  };
  const Summary summary = check_engine(both, {.cases = 4200});
  CHECK(std::ranges::count_if(summary.findings, [&](const Finding& finding) {
          return summary.base_of(finding) == nullptr;
        }) == 2);
  CHECK(summary.cases.of("wrong") > 20);
  CHECK(summary_text(summary) == summary_text(check_engine(both, {.cases = 4200}, 1, 3)));
}

TEST_CASE("a survey of whole default runs against the mutants", "[.survey]") {
  for (const Mutant& mutant : all_mutants()) {
    const Summary summary = check_engine(mutant.answer, {.judged = 20'000}, Catch::rngSeed());
    const auto faults = std::ranges::count_if(
        summary.findings, [&](const Finding& finding) { return summary.base_of(finding) == nullptr; });
    REQUIRE(faults > 0);
    fmt::print("{:52} killed by case {:5}, {} rows; {:4} cases wrong, {} faults, {} variants\n", mutant.name,
               summary.findings[0].number, rows_in(summary.findings[0]), summary.cases.of("wrong"), faults,
               summary.findings.size() - faults);
  }
}
