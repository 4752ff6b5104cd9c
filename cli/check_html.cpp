// A run of `check` as one HTML page that needs nothing else.
#include <kainjow/mustache.hpp>

#include "cli/check_reports.hpp"
#include "cli/page.hpp"
#include "io/files.hpp"
#include "properties/features.hpp"

namespace tidemark {
namespace {

using kainjow::mustache::data;
using Fields = kainjow::mustache::object;
using List = kainjow::mustache::list;

List html_findings(const Summary& summary, const std::filesystem::path& folder) {
  List findings;
  for (const FindingReport& report : finding_reports(summary, folder)) {
    const Finding& finding = *report.finding;
    List notes(finding.complaints.begin(), finding.complaints.end());
    if (!finding.known.empty()) notes.emplace_back("Known: " + finding.known);
    for (const Finding* variant : report.variants)
      notes.emplace_back("May have the same cause: variants/" + variant->name + ".json");
    List blocks;
    for (const auto& [heading, body] : {std::pair("Query", finding.sql),
                                        {"Input", finding.steps},
                                        {"Expected and actual", finding.difference},
                                        {"To replay", report.replay}})
      if (!body.empty()) blocks.emplace_back(Fields{{"heading", heading}, {"body", body}});
    findings.emplace_back(Fields{{"name", finding.name},
                                 {"title", report.title},
                                 {"origin", report.origin},
                                 {"fails", finding.fails_run()},
                                 {"notes", notes},
                                 {"blocks", blocks}});
  }
  return findings;
}

List html_laws(const Summary& summary) {
  List rows;
  for (const Law& law : laws()) {
    const std::uint64_t applied = summary.laws_applied.of(law.name);
    const std::uint64_t held = summary.laws_held.of(law.name);
    std::string says(law.says);
    std::erase(says, '`');
    rows.emplace_back(Fields{{"name", std::string(law.name)},
                             {"says", says},
                             {"applied", std::to_string(applied)},
                             {"held", std::to_string(held)},
                             {"mood", applied == 0     ? "muted"
                                      : held < applied ? "bad"
                                                       : ""}});
  }
  return rows;
}

List html_tallies(Summary summary) {
  for (const Feature& feature : all_features()) summary.features.emplace(feature.name, 0);
  for (const std::string& name : all_situations()) summary.situations.emplace(name, 0);
  List tallies;
  for (const auto& [heading, counts] : {std::pair("Features", &summary.features),
                                        {"Edge situations", &summary.situations},
                                        {"Not judged", &summary.not_judged}}) {
    List rows;
    for (const auto& [name, count] : *counts)
      rows.emplace_back(
          Fields{{"name", name}, {"count", std::to_string(count)}, {"mood", count == 0 ? "muted" : ""}});
    if (!rows.empty()) tallies.emplace_back(Fields{{"heading", heading}, {"rows", rows}});
  }
  return tallies;
}

void add_pairs(data& page, const Counts& pairs) {
  std::set<std::string> uppers;
  std::set<std::string> lowers;
  for (const auto& [pair, count] : pairs) {
    const std::vector<std::string_view> kinds = split(pair, " over ");
    uppers.emplace(kinds.front());
    lowers.emplace(kinds.back());
  }
  List rows;
  for (const std::string& upper : uppers) {
    List cells;
    for (const std::string& lower : lowers) {
      const std::uint64_t count = pairs.of(std::string(upper).append(" over ").append(lower));
      cells.emplace_back(count == 0 ? "" : std::to_string(count));
    }
    rows.emplace_back(Fields{{"name", upper}, {"cells", cells}});
  }
  page.set("upper", rows);
  page.set("lower", List(lowers.begin(), lowers.end()));
}

}  // namespace

std::string html_report(const Summary& summary, const std::filesystem::path& folder) {
  std::vector<std::string> problems = summary.regressions();
  if (!summary.engine_failure.empty()) problems.push_back(summary.engine_failure);
  const bool fine = problems.empty() && !summary.found_difference() && summary.judged() > 0;
  data page(Fields{{"engine", summary.engine + ' ' + summary.version},
                   {"conclusion", conclusion(summary)},
                   {"mood", fine ? "good" : "bad"},
                   {"cases", cases_text(summary)},
                   {"command", summary.command},
                   {"problems", List(problems.begin(), problems.end())},
                   {"findings", html_findings(summary, folder)},
                   {"laws", html_laws(summary)},
                   {"tallies", html_tallies(summary)}});
  add_pairs(page, summary.pairs);
  const std::string body = kainjow::mustache::mustache(std::string(page_asset("check.html"))).render(page);
  return html_document({"Tidemark check: " + summary.engine + ' ' + summary.version, body, {"check.css"}});
}

}  // namespace tidemark
