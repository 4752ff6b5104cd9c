// A run of `check` as JUnit XML: a test for the run, for each law that applied, and for each finding.
#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

#include "cli/check_reports.hpp"

namespace tidemark {
namespace {

/// XML cannot hold most control characters, even escaped.
std::string xml_safe(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char byte) { return byte < ' ' && byte != '\n' && byte != '\t'; }, '?');
  return text;
}

}  // namespace

std::string junit_report(const Summary& summary, const std::filesystem::path& folder) {
  pugi::xml_document document;
  pugi::xml_node suite = document.append_child("testsuites").append_child("testsuite");
  suite.append_attribute("name") =
      xml_safe("tidemark check " + summary.engine + ' ' + summary.version).c_str();
  Counts counts;
  const auto add = [&](const char* group, const std::string& name, const char* outcome,
                       const std::string& message, const std::string& body = {}) {
    pugi::xml_node test = suite.append_child("testcase");
    test.append_attribute("classname") = group;
    test.append_attribute("name") = xml_safe(name).c_str();
    ++counts["testcase"];
    ++counts[outcome];
    pugi::xml_node detail = test.append_child(outcome);
    const bool is_note = outcome == std::string_view("system-out");
    if (!is_note) detail.append_attribute("message") = xml_safe(message).c_str();
    detail.text() = xml_safe(is_note ? message : body).c_str();
  };

  const bool sound = summary.engine_failure.empty() && summary.judged() > 0;
  add("run", "cases", sound ? "system-out" : "error", sound ? cases_text(summary) : conclusion(summary),
      summary.engine_failure);
  for (const std::string& regression : summary.regressions())
    add("known faults", regression, "failure", regression);
  for (const auto& [law, applied] : summary.laws_applied) {
    const std::string tally =
        "held in " + std::to_string(summary.laws_held.of(law)) + " of " + std::to_string(applied) + " cases";
    // Whether a broken law fails the run is for its findings to say.
    add("laws", law, summary.laws_held.of(law) == applied ? "system-out" : "skipped", tally);
  }
  for (const FindingReport& report : finding_reports(summary, folder)) {
    const Finding& finding = *report.finding;
    const char* outcome = !finding.fails_run()                           ? "skipped"
                          : finding.verdict == to_string(Verdict::Wrong) ? "failure"
                                                                         : "error";
    add("findings", finding.name, outcome, report.title, finding_text(report));
  }

  for (const auto& [attribute, element] :
       {std::pair("tests", "testcase"), {"failures", "failure"}, {"errors", "error"}, {"skipped", "skipped"}})
    suite.append_attribute(attribute) = counts.of(element);
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace tidemark
