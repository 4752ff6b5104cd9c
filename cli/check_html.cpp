// A run of `check` as one HTML page that needs nothing else.
#include "cli/check_reports.hpp"
#include "cli/page.hpp"
#include "io/files.hpp"
#include "properties/features.hpp"

namespace tidemark {
namespace {

Html count_cell(std::uint64_t count) { return tag("td.number", std::to_string(count)); }

Html card(std::string_view heading, const Html& content) {
  return tag("section.card", {tag("h2", heading), content});
}

Html finding_html(const FindingReport& report) {
  const Finding& finding = *report.finding;
  Html notes;
  for (const std::string& complaint : finding.complaints) notes += tag("li", complaint);
  if (!finding.known.empty()) notes += tag("li", "Known: " + finding.known);
  for (const Finding* variant : report.variants)
    notes += tag("li", "May have the same cause: variants/" + variant->name + ".json");
  Html content = {tag("summary", {tag(finding.fails_run() ? "b.bad" : "b", report.title), " ",
                                  tag("code", finding.name)}),
                  tag("p", report.origin), tag("ul", notes)};
  for (const auto& [heading, body] : {std::pair("Query", finding.sql),
                                      {"Input", finding.steps},
                                      {"Expected and actual", finding.difference},
                                      {"To replay", report.replay}})
    if (!body.empty()) content += {tag("h3", heading), tag("pre", body)};
  return tag("details.card", content, {{"id", finding.name}, {"open", finding.fails_run() ? "open" : ""}});
}

Html laws_html(const Summary& summary) {
  Html rows =
      tag("tr", {tag("th", "Law"), tag("th.number", "Applied"), tag("th.number", "Held"), tag("th", "Says")});
  for (const Law& law : laws()) {
    const std::uint64_t applied = summary.laws_applied.of(law.name);
    const std::uint64_t held = summary.laws_held.of(law.name);
    std::string says(law.says);
    std::erase(says, '`');
    rows += tag(applied == 0     ? "tr.muted"
                : held < applied ? "tr.bad"
                                 : "tr",
                {tag("td", tag("code", law.name)), count_cell(applied), count_cell(held), tag("td", says)});
  }
  return card("Laws", tag("table", rows));
}

Html tallies_html(Summary summary) {
  for (const Feature& feature : all_features()) summary.features.emplace(feature.name, 0);
  for (const std::string& name : all_situations()) summary.situations.emplace(name, 0);
  Html tallies;
  for (const auto& [heading, counts] : {std::pair("Features", &summary.features),
                                        {"Edge situations", &summary.situations},
                                        {"Not judged", &summary.not_judged}}) {
    Html rows;
    for (const auto& [name, count] : *counts)
      rows += tag(count == 0 ? "tr.muted" : "tr", {tag("td", name), count_cell(count)});
    if (!counts->empty()) tallies += card(heading, tag("table", rows));
  }
  return tag("div.side-by-side", tallies);
}

Html pairs_html(const Counts& pairs) {
  std::set<std::string> uppers;
  std::set<std::string> lowers;
  for (const auto& [pair, count] : pairs) {
    const std::vector<std::string_view> kinds = split(pair, " over ");
    uppers.emplace(kinds.front());
    lowers.emplace(kinds.back());
  }
  Html headings = tag("td");
  for (const std::string& lower : lowers) headings += tag("th", lower);
  Html rows = tag("thead", tag("tr", headings));
  for (const std::string& upper : uppers) {
    Html cells = tag("th", upper);
    for (const std::string& lower : lowers) {
      const std::uint64_t count = pairs.of(std::string(upper).append(" over ").append(lower));
      cells += count == 0 ? tag("td") : count_cell(count);
    }
    rows += tag("tr", cells);
  }
  return card("Operator pairs", {tag("p", "The cases in which the operator of a row reads that of a column."),
                                 tag("div.pairs", tag("table", rows))});
}

}  // namespace

std::string html_report(const Summary& summary, const std::filesystem::path& folder) {
  std::vector<std::string> problems = summary.regressions();
  if (!summary.engine_failure.empty()) problems.push_back(summary.engine_failure);
  const bool fine = problems.empty() && !summary.found_difference() && summary.judged() > 0;
  const std::string engine = summary.engine + ' ' + summary.version;
  Html body = {tag("h1", {engine, ": ", tag(fine ? "span.good" : "span.bad", conclusion(summary))}),
               tag("p", {cases_text(summary), ". ", tag("code", summary.command)})};
  for (const std::string& problem : problems) body += tag("pre.bad", problem);
  for (const FindingReport& report : finding_reports(summary, folder)) body += finding_html(report);
  body += {laws_html(summary), tallies_html(summary), pairs_html(summary.pairs)};
  return html_document({"Tidemark check: " + engine, body, {"check.css"}});
}

}  // namespace tidemark
