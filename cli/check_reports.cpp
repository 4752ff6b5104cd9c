#include "cli/check_reports.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/command.hpp"
#include "io/files.hpp"
#include "properties/features.hpp"
#include "properties/known_faults.hpp"

namespace tidemark {
namespace {

namespace fs = std::filesystem;

fs::path scenario_file(const Finding& finding, const Summary& summary) {
  const bool refused = finding.verdict == to_string(Verdict::Refused);
  return fs::path(refused                               ? "refusals"
                  : summary.base_of(finding) != nullptr ? "variants"
                                                        : "failures") /
         (finding.name + ".json");
}

std::string with_margin(std::string_view text) {
  std::string lines;
  for (const std::string_view line : split(text.substr(0, text.find_last_not_of('\n') + 1), "\n"))
    lines += line.empty() ? "\n" : fmt::format("    {}\n", line);
  return lines;
}

/// Somebody's text stays text, since indented lines are code in Markdown.
std::string bug_report(const FindingReport& report) {
  const Finding& finding = *report.finding;
  std::string text =
      fmt::format("# {}\n\n{}", finding.name, with_margin(report.title + '\n' + report.origin));
  const auto section = [&](std::string_view heading, const std::string& body) {
    if (!body.empty()) text += fmt::format("\n## {}\n\n{}", heading, with_margin(body));
  };
  section("What is wrong", fmt::format("{}", fmt::join(finding.complaints, "\n")));
  section("Known fault", finding.known);
  section("Query", finding.sql);
  section("Input", finding.steps);
  section("Expected and actual", finding.difference);
  section("To replay", report.replay);
  return text;
}

std::string laws_text(const Summary& summary) {
  std::string text = fmt::format("{:24} {:>8} {:>8}\n", "law", "applied", "held");
  for (const Law& law : laws())
    text += fmt::format("{:24} {:8} {:8}\n", law.name, summary.laws_applied.of(law.name),
                        summary.laws_held.of(law.name));
  return text;
}

std::string coverage_text(const Summary& summary) {
  std::string text =
      fmt::format("coverage: {} of {} features, {}, {} of {} edge situations\n", summary.features.size(),
                  all_features().size(), counted(summary.pairs.size(), "operator pair"),
                  summary.situations.size(), situation_count);
  std::vector<std::string> missed;
  for (const Feature& feature : all_features())
    if (summary.features.of(feature.name) == 0) missed.emplace_back(feature.name);
  for (const std::string& name : all_situations())
    if (summary.situations.of(name) == 0) missed.push_back(name);
  constexpr std::size_t most = 12;
  const std::string more = missed.size() > most ? fmt::format(", and {} more", missed.size() - most) : "";
  missed.resize(std::min(missed.size(), most));
  return missed.empty() ? text : text + fmt::format("not reached: {}{}\n", fmt::join(missed, ", "), more);
}

std::string not_judged_text(const Summary& summary) {
  std::vector<std::pair<std::string, std::uint64_t>> reasons(summary.not_judged.begin(),
                                                             summary.not_judged.end());
  // An engine's author knows what the hello leaves out, so that comes last.
  std::ranges::stable_sort(reasons, std::greater(), [](const auto& reason) {
    return std::pair(!reason.first.starts_with("skipped"), reason.second);
  });
  reasons.resize(std::min<std::size_t>(reasons.size(), 8));
  std::string text;
  for (const auto& [reason, count] : reasons) text += fmt::format("{:8} {}\n", count, reason);
  return text;
}

}  // namespace

std::vector<FindingReport> finding_reports(const Summary& summary, const fs::path& folder) {
  std::vector<FindingReport> reports;
  for (const Verdict verdict : {Verdict::Wrong, Verdict::Crashed, Verdict::Refused}) {
    for (const Finding& finding : summary.findings) {
      if (finding.verdict != to_string(verdict) || summary.base_of(finding) != nullptr) continue;
      FindingReport& report =
          reports.emplace_back(FindingReport{.finding = &finding, .file = scenario_file(finding, summary)});
      report.title = verdict == Verdict::Wrong     ? "Wrong result: " + finding.signature.symptom
                     : verdict == Verdict::Crashed ? "Crash"
                                                   : "Refusal";
      if (!finding.known.empty()) report.title += " (known)";
      report.origin = fmt::format("{} {}, seed {}, case {}{}; {} like it", summary.engine, summary.version,
                                  summary.seed, finding.number, finding.shrunk ? "" : ", not fully shrunk",
                                  counted(finding.cases, "case"));
      const std::string test =
          fmt::format("tidemark test {}{}{}", shell_quoted(folder / report.file),
                      summary.engine_arguments.empty() ? "" : " ", summary.engine_arguments);
      report.replay = fmt::format("{}\n{} --case {}", test, summary.command, finding.number);
      for (const Finding& other : summary.findings)
        if (summary.base_of(other) == &finding) report.variants.push_back(&other);
    }
  }
  return reports;
}

std::string finding_text(const FindingReport& report) {
  const Finding& finding = *report.finding;
  std::string text = fmt::format("{}\n  {}\n", report.title, report.origin);
  for (const std::string& complaint : finding.complaints) text += "  " + complaint + '\n';
  if (!finding.known.empty()) text += "  known: " + finding.known + '\n';
  const bool has_rows = finding.verdict != to_string(Verdict::Refused);
  for (const std::string& block :
       {finding.sql, has_rows ? finding.steps : "", finding.difference, report.replay})
    if (!block.empty()) text += '\n' + with_margin(block);
  if (!report.variants.empty())
    text += fmt::format("\n  variants/ has {} that may have the same cause\n",
                        counted(report.variants.size(), "other case"));
  return text;
}

std::string cases_text(const Summary& summary) {
  std::uint64_t total = 0;
  std::vector<std::string> parts;
  for (const std::string_view name :
       {"passed", "wrong", "crashed", "refused", "undecided", "unsupported", "broken"}) {
    total += summary.cases.of(name);
    if (summary.cases.of(name) > 0) parts.push_back(fmt::format("{} {}", summary.cases.of(name), name));
  }
  const std::string skipped =
      summary.cases.of("skipped") == 0 ? "" : fmt::format("; {} more skipped", summary.cases.of("skipped"));
  return fmt::format("{}{}{}{}", counted(total, "case"), parts.empty() ? "" : ": ", fmt::join(parts, ", "),
                     skipped);
}

std::string conclusion(const Summary& summary) {
  std::vector<std::string> parts;
  const auto add = [&](std::string_view noun, auto counts) {
    const auto count = std::ranges::count_if(summary.findings, [&](const Finding& each) {
      return summary.base_of(each) == nullptr && counts(each);
    });
    if (count > 0) parts.push_back(counted(count, noun));
  };
  const auto is_new = [](Verdict verdict) {
    return [=](const Finding& each) { return each.known.empty() && each.verdict == to_string(verdict); };
  };
  add("wrong result", is_new(Verdict::Wrong));
  add("crash report", is_new(Verdict::Crashed));
  if (!summary.regressions().empty()) parts.push_back(counted(summary.regressions().size(), "regression"));
  if (parts.empty()) parts.emplace_back(summary.judged() == 0 ? "no case was judged" : "no new fault");
  add("known fault", [](const Finding& each) { return !each.known.empty(); });
  add("refusal", is_new(Verdict::Refused));
  if (!summary.engine_failure.empty()) parts.emplace_back("the adapter misbehaved");
  if (summary.interrupted) parts.emplace_back("interrupted");
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string terminal_report(const Summary& summary, const fs::path& folder) {
  std::string text;
  for (const FindingReport& report : finding_reports(summary, folder)) text += finding_text(report) + '\n';
  text += fmt::format("{}\n{}\n{} {}, seed {}, {}\n{}", laws_text(summary), coverage_text(summary),
                      summary.engine, summary.version, summary.seed, cases_text(summary),
                      not_judged_text(summary));
  for (const std::string& regression : summary.regressions()) text += regression + '\n';
  return text + conclusion(summary) + '\n';
}

void write_reports(const Summary& summary, const fs::path& folder) {
  fs::create_directories(folder / "failures");
  for (const Finding& finding : summary.findings) {
    write_text(folder / scenario_file(finding, summary), finding.scenario);
    // It was written as a failure if it was found before its base.
    if (summary.base_of(finding) == nullptr) continue;
    fs::remove(folder / "failures" / (finding.name + ".json"));
    fs::remove(folder / "reports" / (finding.name + ".md"));
  }
  for (const FindingReport& report : finding_reports(summary, folder))
    write_text(folder / "reports" / (report.finding->name + ".md"), bug_report(report));
  write_text(folder / "summary.json", summary_text(summary));
  write_text(folder / "suggested-known-faults.json", known_faults_text(summary));
  write_text(folder / "junit.xml", junit_report(summary, folder));
  write_text(folder / "report.html", html_report(summary, folder));
}

}  // namespace tidemark
