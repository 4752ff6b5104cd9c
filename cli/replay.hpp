// What a command replays: the queries of a script or a scenario, and the steps that its options make of their
// rows.
#pragma once

#include <filesystem>
#include <set>

#include "cli/command.hpp"
#include "io/data_file.hpp"
#include "sim/arrival.hpp"
#include "sql/compile.hpp"

namespace tidemark {

class Replay {
 public:
  /// FILE, --input, --set, --profile and the options of arrival.
  void declare(Options& options);
  /// The same without the options that delay or partition rows.
  void declare_input(Options& options);

  /// Reads and compiles FILE. The plans last as long as this object.
  const std::vector<Plan>& load();
  /// How the rows of one of those plans arrive. If that makes the watermarks, the plan's own become
  /// SOURCE_WATERMARK(), so ask before simulating it. What the readers skip is told on standard error, once.
  const ArrivalChain& arrival(const Plan& plan);
  std::unique_ptr<Feed> steps(const Plan& plan) { return arrival(plan).open(); }
  /// Another arrival, in which the watermarks have no delay and are steps. The plan stays as it is.
  ArrivalChain undelayed(const Plan& original);
  /// The plan as the script has it, whatever arrival made of its watermarks.
  const Plan& declared(const Plan& plan) const { return declared_.at(&plan - plans_.data()); }
  /// The same query, with the same watermarks, under another profile. Throws what `compile` throws.
  Plan under(const Profile& profile, const Plan& plan) const;
  /// Whether every table that the plan reads has rows from somewhere.
  bool has_rows(const Plan& plan) const;
  /// Loads FILE and calls `each` for its plans. An error in the SQL is told with its line, and sets the
  /// status.
  Status for_each_plan(const std::function<Status(const Plan&)>& each);

  const std::string& file() const { return file_; }
  const std::string& sql() const { return scenario_ ? scenario_->sql : sql_; }
  const std::map<std::string, std::string>& settings() const { return compile_.settings; }
  /// "FILE:LINE" of a place in the SQL.
  std::string place(Position where) const;
  /// An error of loading or replaying, with its place in FILE.
  std::string describe(const Error& error) const;
  /// As `write_text`, unless that would replace a file that has been read.
  void write(const std::filesystem::path& output, std::string_view text) const;
  /// Tells something on standard error, unless it was told before.
  void note_once(const std::string& line);

  // The options set these. A command may change them before it loads.
  ArrivalOptions arrival_options;
  std::optional<Millis> watermark_delay;
  bool rereads = false;  ///< The steps are read more than once, so the rows of a pipe are kept.

 private:
  class FileFeed;

  std::string path_for(const Plan& plan, const Table& table) const;
  TableInput file_input(const Plan& plan, std::size_t table, const std::string& path);
  ArrivalChain told(ArrivalChain arrival);
  /// `plan` is a form of `original` that has its watermarks.
  ArrivalChain arrive_declared(const Plan& original, const Plan& plan, const ArrivalOptions& options,
                               bool replaces_watermarks);

  std::string file_;
  std::map<std::string, std::string> inputs_;
  CompileOptions compile_;
  std::string profile_;
  bool open_ = false;
  std::string arrival_column_;

  std::string sql_;
  std::optional<Scenario> scenario_;
  std::vector<Plan> declared_;
  std::vector<Plan> plans_;
  std::map<const Plan*, Plan> undelayed_;
  std::map<const Plan*, ArrivalChain> arrivals_;
  std::map<std::string, TableInput> piped_;  ///< By table, since a pipe can be opened only once.
  std::set<std::string> file_names_;         ///< What records point to.
  std::map<std::pair<std::string, ColumnOrder>, std::string_view> orders_;  ///< A file of each, by table.
  std::set<std::string> told_;
};

}  // namespace tidemark
