// The parts of `tidemark explain`, each in a file of its own.
#pragma once

#include "cli/replay.hpp"
#include "cli/wording.hpp"
#include "sim/analysis/watch.hpp"

namespace tidemark {

/// Something that is wrong, or is worth a look.
struct Problem {
  std::string title;
  std::vector<std::string> lines;
  std::string mend;
  bool stops_job = false;
};

/// One query that is being explained.
struct Explained {
  Explained(Replay& loaded, const Plan& query) : replay(loaded), plan(query), words(query) {}

  /// "row 6 (orders.csv:7, partition 2)".
  std::string row_name(const RowPlace& place) const;
  /// "the window aggregate at job.sql:12".
  std::string node_name(const Node& node) const;

  Replay& replay;
  const Plan& plan;
  Wording words;
  std::size_t examples = 5;  ///< How many of each kind are listed.
};

/// The operators, each with the changes that it gives and the state that it keeps.
std::string plan_outline(const Explained& query);
/// What the query alone shows.
std::vector<Problem> plan_problems(const Explained& query);
/// Replays the data, and adds to `problems`. Gives the rest of the report.
std::string examine_data(const Explained& query, std::vector<Problem>& problems);

/// `row` is a number from 1 in order of arrival, or FILE:LINE.
std::string row_story(const Explained& query, const std::string& row);
std::string window_story(const Explained& query, const std::string& time);

/// Tells which rules of the `other` profile change the result. Different if any does.
Status explain_against(const Explained& query, const Profile& other);

/// Accounts for each row in which `file` differs from the complete result. Different if one stays
/// unexplained.
Status account_for_actual(const Explained& query, const std::string& file);

}  // namespace tidemark
