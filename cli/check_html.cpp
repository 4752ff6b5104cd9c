// A run of `check` as one HTML page that needs nothing else.
#include <kainjow/mustache.hpp>

#include "cli/check_reports.hpp"
#include "io/files.hpp"
#include "properties/features.hpp"

namespace tidemark {
namespace {

using kainjow::mustache::data;
using Fields = kainjow::mustache::object;
using List = kainjow::mustache::list;

constexpr const char* check_page = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Tidemark check: {{engine}}</title>
<style>
  :root { color-scheme: light dark; --bad: #d33; --good: #291; --faint: #8882; }
  body { font: 15px/1.5 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem; }
  pre { background: var(--faint); padding: .6rem .8rem; overflow-x: auto; font-size: 13px; margin: .2rem 0 .8rem; }
  h4 { margin: .6rem 0 0; }
  table { border-collapse: collapse; }
  td, th { padding: .15rem .6rem; text-align: left; border-bottom: 1px solid var(--faint); }
  .count { text-align: right; font-variant-numeric: tabular-nums; }
  .bad { color: var(--bad); } .good { color: var(--good); } .none { opacity: .55; }
  details { border-top: 1px solid var(--faint); padding: .5rem 0; } summary { cursor: pointer; }
  .side-by-side { display: flex; flex-wrap: wrap; gap: 0 3rem; align-items: start; }
  .pairs { overflow-x: auto; font-size: 12px; }
  .pairs td, .pairs th { padding: .1rem .3rem; white-space: nowrap; }
  .pairs thead th { writing-mode: vertical-rl; text-align: right; font-weight: normal; }
</style>
<h1>{{engine}}: <span class="{{mood}}">{{conclusion}}</span></h1>
<p>{{cases}}. <code>{{command}}</code></p>
{{#problems}}<pre class="bad">{{.}}</pre>{{/problems}}
{{#findings}}
<details id="{{name}}" {{#fails}}open{{/fails}}>
  <summary><b {{#fails}}class="bad"{{/fails}}>{{title}}</b> <code>{{name}}</code></summary>
  <p>{{origin}}</p>
  <ul>{{#notes}}<li>{{.}}</li>{{/notes}}</ul>
  {{#blocks}}<h4>{{heading}}</h4><pre>{{body}}</pre>{{/blocks}}
</details>
{{/findings}}
<h2>Laws</h2>
<table>
  <tr><th>Law<th class="count">Applied<th class="count">Held<th>Says
  {{#laws}}<tr class="{{mood}}"><td style="white-space: nowrap"><code>{{name}}</code><td class="count">{{applied}}<td class="count">{{held}}<td>{{says}}{{/laws}}
</table>
<div class="side-by-side">
  {{#tallies}}<div><h2>{{heading}}</h2><table>{{#rows}}<tr class="{{mood}}"><td>{{name}}<td class="count">{{count}}{{/rows}}</table></div>{{/tallies}}
</div>
<h2>Operator pairs</h2>
<p>The cases in which the operator of a row reads that of a column.</p>
<div class="pairs"><table>
  <thead><tr><td>{{#lower}}<th>{{.}}{{/lower}}</thead>
  {{#upper}}<tr><th>{{name}}{{#cells}}<td class="count">{{.}}{{/cells}}{{/upper}}
</table></div>
</html>
)";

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
                             {"mood", applied == 0     ? "none"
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
          Fields{{"name", name}, {"count", std::to_string(count)}, {"mood", count == 0 ? "none" : ""}});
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
  return kainjow::mustache::mustache(check_page).render(page);
}

}  // namespace tidemark
