// What a command replays: the queries of a script or a scenario, and the steps that its options make of their
// rows.
#pragma once

#include <set>

#include "cli/command.hpp"
#include "sim/arrival.hpp"
#include "sql/compile.hpp"

namespace tidemark {

class Replay {
 public:
  /// FILE, --input, --set, --profile and the options of arrival.
  void declare(Options& options);

  /// Reads and compiles FILE. The plans last as long as this object.
  const std::vector<Plan>& load();
  /// The steps for one of those plans. What the readers skip is told on standard error, once.
  std::unique_ptr<Feed> steps(const Plan& plan);

  /// An error of loading or replaying, with its place in FILE.
  std::string describe(const Error& error) const;
  /// Tells something on standard error, unless it was told before.
  void note_once(const std::string& line);

 private:
  class FileFeed;

  std::string path_for(const Plan& plan, const Table& table) const;
  TableInput file_input(const Plan& plan, std::size_t table);
  std::unique_ptr<Feed> scenario_steps(const Plan& plan);
  std::unique_ptr<Feed> arrive_from(const Plan& plan, const std::vector<TableInput>& inputs, bool ends);

  std::string file_;
  std::map<std::string, std::string> inputs_;
  CompileOptions compile_;
  std::string profile_;
  std::optional<Millis> disorder_;
  std::uint64_t seed_ = 0;
  std::optional<Millis> watermark_delay_;
  std::string arrival_column_;

  std::string sql_;
  std::optional<Scenario> scenario_;
  std::vector<Plan> plans_;
  std::map<std::string, OpenFeed> piped_;  ///< By table: the rows of a pipe that is needed more than once.
  std::set<std::string> file_names_;       ///< What records point to.
  std::set<std::string> told_;
};

}  // namespace tidemark
