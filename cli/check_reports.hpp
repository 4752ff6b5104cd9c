// The reports of `check`: on the terminal, and as the files of its folder.
#pragma once

#include "properties/summary.hpp"

namespace tidemark {

/// A finding as every report tells it.
struct FindingReport {
  const Finding* finding;
  std::string title;           ///< "Wrong result: missing rows".
  std::filesystem::path file;  ///< Its scenario, within the folder.
  std::string origin;          ///< The engine, the seed and the case.
  std::string replay;          ///< Commands, a line each.
  std::vector<const Finding*> variants;
};

/// Wrong results, then crashes, then refusals. A variant is listed under its base.
std::vector<FindingReport> finding_reports(const Summary& summary, const std::filesystem::path& folder);

/// For the terminal.
std::string finding_text(const FindingReport& report);
/// "1200 cases: 1190 passed, 10 wrong".
std::string cases_text(const Summary& summary);
/// The last line.
std::string conclusion(const Summary& summary);

std::string terminal_report(const Summary& summary, const std::filesystem::path& folder);
std::string html_report(const Summary& summary, const std::filesystem::path& folder);
std::string junit_report(const Summary& summary, const std::filesystem::path& folder);

/// Writes all the files. Those of other runs' findings are left alone.
void write_reports(const Summary& summary, const std::filesystem::path& folder);
/// The first failure as a page to step through.
void write_timeline(const Summary& summary, const std::filesystem::path& file);

}  // namespace tidemark
