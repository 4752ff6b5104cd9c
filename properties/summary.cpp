#include "properties/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/files.hpp"
#include "model/text.hpp"
#include "properties/timeline.hpp"

namespace tidemark {
namespace {

constexpr int summary_format = 1;

constexpr std::array<std::pair<const char*, Counts Summary::*>, 8> counters = {{
    {"cases", &Summary::cases},
    {"laws_applied", &Summary::laws_applied},
    {"laws_held", &Summary::laws_held},
    {"features", &Summary::features},
    {"pairs", &Summary::pairs},
    {"situations", &Summary::situations},
    {"features_lost", &Summary::features_lost},
    {"not_judged", &Summary::not_judged},
}};

/// Calls `field(name, member)` for each that is stored as it is, so that writing and reading agree.
void each_finding_field(auto& finding, auto field) {
  field("name", finding.name);
  field("verdict", finding.verdict);
  field("symptom", finding.signature.symptom);
  field("traits", finding.signature.traits);
  field("case", finding.number);
  field("cases", finding.cases);
  field("shrunk", finding.shrunk);
  field("known", finding.known);
  field("complaints", finding.complaints);
  field("sql", finding.sql);
  field("steps", finding.steps);
  field("difference", finding.difference);
}

void each_summary_field(auto& summary, auto field) {
  field("engine", summary.engine);
  field("version", summary.version);
  field("seed", summary.seed);
  field("command", summary.command);
  field("engine_arguments", summary.engine_arguments);
  field("shard_count", summary.shard_count);
  field("shards", summary.shards);
  field("interrupted", summary.interrupted);
  field("engine_failure", summary.engine_failure);
  field("mended", summary.mended);
  for (const auto& [name, member] : counters) field(name, summary.*member);
}

std::string steps_text(const Sample& sample) {
  const std::vector<Moment> moments = moments_of(*sample.plan, sample.steps);
  std::string text;
  for (std::size_t i = 0; i < sample.steps.size(); ++i) {
    text += fmt::format("{}  {}", i, describe(sample.steps[i], *sample.plan));
    if (i < moments.size() && moments[i].time)
      text += moments[i].watermark == no_watermark
                  ? ", no watermark yet"
                  : ", watermark then " + watermark_text(moments[i].watermark,
                                                         sample.plan->tables[sample.steps[i].table],
                                                         *sample.plan);
    text += '\n';
  }
  return text;
}

void add_finding(std::vector<Finding>& findings, const Finding& finding) {
  const auto same = std::ranges::find(findings, finding.signature, &Finding::signature);
  if (same == findings.end()) return findings.push_back(finding);
  const std::uint64_t cases = same->cases + finding.cases;
  if (std::pair(!finding.shrunk, finding.number) < std::pair(!same->shrunk, same->number)) *same = finding;
  same->cases = cases;
}

}  // namespace

std::uint64_t Counts::of(std::string_view name) const {
  const auto found = find(std::string(name));
  return found == end() ? 0 : found->second;
}

std::uint64_t Summary::judged() const {
  return cases.of(to_string(Verdict::Passed)) + cases.of(to_string(Verdict::Wrong)) +
         cases.of(to_string(Verdict::Crashed));
}

std::vector<std::string> Summary::regressions() const {
  std::vector<std::string> sentences;
  sentences.reserve(mended.size());
  for (const std::string& name : mended)
    sentences.push_back(
        fmt::format("the known fault '{}' no longer fails; take it out of the known-faults file", name));
  for (const auto& [name, count] : features_lost)
    if (features.of(name) == 0)
      sentences.push_back(fmt::format("the feature '{}' used to pass, but none of {} with it got an answer",
                                      name, counted(count, "case")));
  return sentences;
}

bool Summary::found_difference() const {
  return std::ranges::any_of(findings, &Finding::fails_run) || !regressions().empty();
}

const Finding* Summary::base_of(const Finding& finding) const {
  const auto rank = [](const Finding& each) {
    return std::tuple(each.signature.traits.size(), each.signature.passes(), each.number);
  };
  const Finding* base = &finding;
  for (const Finding& other : findings)
    if (rank(other) < rank(*base) && finding.known.empty() && other.known.empty() &&
        finding.signature.resembles(other.signature))
      base = &other;
  return base == &finding ? nullptr : base;
}

Finding finding_of(const Trial& trial, const Summary& run) {
  const Sample& sample = trial.sample;
  Finding finding{.name = name_of(trial),
                  .verdict = std::string(to_string(trial.verdict)),
                  .signature = signature_of(trial),
                  .number = sample.number,
                  .sql = sample.sql,
                  .steps = steps_text(sample)};
  for (std::size_t i = 0; i < trial.outcomes.size(); ++i)
    if (trial.outcomes[i].kind == Outcome::Broken)
      finding.complaints.push_back(
          fmt::format("{}: {}", laws()[i].name, excerpt(trial.outcomes[i].complaint, 500)));
  if (trial.verdict != Verdict::Wrong) finding.complaints = {excerpt(trial.message, 500)};
  if (trial.verdict == Verdict::Wrong && trial.difference)
    finding.difference = describe(*trial.difference, *sample.plan, sample.steps);
  if (trial.lasting && trial.difference &&
      trial.difference->step.value_or(sample.steps.size()) + 1 < sample.steps.size())
    finding.difference += '\n' + describe(*trial.lasting, *sample.plan, sample.steps);

  Json scenario = scenario_json(finding.name, sample.sql, sample.steps, *sample.plan);
  scenario["expect"] = expectation_json({trial.expected, trial.level, "Tidemark " TIDEMARK_VERSION});
  scenario["found"] = {{"engine", run.engine},
                       {"version", run.version},
                       {"seed", run.seed},
                       {"case", sample.number},
                       {"complaints", finding.complaints}};
  finding.scenario = json_page(scenario) + '\n';
  finding.trial = std::make_shared<const Trial>(trial);
  return finding;
}

std::string summary_text(const Summary& summary) {
  Json json = {{"format", summary_format}};
  each_summary_field(summary, [&](const char* name, const auto& member) { json[name] = member; });
  json["regressions"] = summary.regressions();
  json["findings"] = Json::array();
  for (const Finding& finding : summary.findings) {
    Json& entry = json["findings"].emplace_back();
    each_finding_field(finding, [&](const char* name, const auto& member) { entry[name] = member; });
    if (const Finding* base = summary.base_of(finding)) entry["variant_of"] = base->name;
    entry["scenario"] = parse_json(finding.scenario);
  }
  return json_page(json) + '\n';
}

Summary read_summary(const std::filesystem::path& file) {
  const std::string text = read_text(file);
  try {
    const Json json = parse_json(text);
    if (json.at("format") != summary_format)
      throw BadInput(fmt::format("its \"format\" is not {}", summary_format));
    Summary summary;
    each_summary_field(summary, [&](const char* name, auto& member) { json.at(name).get_to(member); });
    for (const Json& entry : json.at("findings")) {
      Finding& finding = summary.findings.emplace_back();
      each_finding_field(finding, [&](const char* name, auto& member) { entry.at(name).get_to(member); });
      finding.scenario = json_page(entry.at("scenario")) + '\n';
      // It becomes the name of a file.
      if (finding.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos)
        throw BadInput(fmt::format("'{}' is not the name of a finding", excerpt(finding.name)));
    }
    return summary;
  } catch (const BadInput& error) {
    throw file_error(file, error.what(), error.where);
  } catch (const Json::exception& error) {
    throw file_error(file, fmt::format("this is no summary of a check: {}", error.what()));
  }
}

Summary merged(const std::vector<Summary>& shards) {
  Summary whole = shards.front();
  const auto run_of = [](const Summary& part) {
    return fmt::format("{} {}, seed {}, {}", part.engine, part.version, part.seed,
                       counted(part.shard_count, "shard"));
  };
  for (const Summary& part : std::span(shards).subspan(1)) {
    if (run_of(part) != run_of(whole))
      throw BadInput(
          fmt::format("the summaries are of different runs: {}; and {}", run_of(whole), run_of(part)));
    for (const std::uint64_t shard : part.shards)
      if (!whole.shards.insert(shard).second) throw BadInput(fmt::format("shard {} is given twice", shard));
    for (const auto& [name, member] : counters)
      for (const auto& [key, count] : part.*member) (whole.*member)[key] += count;
    for (const Finding& finding : part.findings) add_finding(whole.findings, finding);
    for (const std::string& name : part.mended)
      if (std::ranges::count(whole.mended, name) == 0) whole.mended.push_back(name);
    if (whole.engine_failure.empty()) whole.engine_failure = part.engine_failure;
    whole.interrupted |= part.interrupted;
  }
  for (std::uint64_t shard = 1; shard <= whole.shard_count; ++shard)
    if (!whole.shards.contains(shard))
      throw BadInput(fmt::format("the summary of shard {}/{} is missing", shard, whole.shard_count));
  std::ranges::stable_sort(whole.findings, {}, &Finding::number);
  return whole;
}

}  // namespace tidemark
