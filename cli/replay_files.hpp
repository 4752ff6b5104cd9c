// The files that a replay can leave behind: itself as a scenario, and its dropped rows.
#pragma once

#include "cli/replay.hpp"

namespace tidemark {

/// Writes these steps of one of the replay's plans as a scenario that expects the oracle's answer. Where
/// watermarks are steps, its SQL declares them AS SOURCE_WATERMARK().
void save_scenario(const std::string& path, const Replay& replay, const Plan& plan,
                   const std::vector<Step>& steps);

/// Rows in a form that their table can read again: JSON Lines if the name says so, and else CSV.
class RowFiles {
 public:
  RowFiles(std::string path, bool verbatim);

  void add(const Table& table, const Row& row);
  /// With rows of several tables, each gets a file of its own. With none, the file has the header of `usual`.
  void write(const Replay& replay, const Plan& usual);

 private:
  struct Text {
    std::string lines;
    std::size_t rows = 0;
    std::size_t marked = 0;  ///< Cells.
  };
  Text& text_of(const Table& table);

  std::filesystem::path path_;
  bool verbatim_;
  bool as_json_;
  std::map<std::string, Text> texts_;  ///< By table.
};

}  // namespace tidemark
