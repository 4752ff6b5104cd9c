// Reads back what Flink's SQL client printed: its tableaux and its errors, among prompts, echoed statements,
// log lines and colour codes.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/changelog.hpp"

namespace tidemark {

struct PrintedCell {
  std::string text;  ///< Without its padding, and without the dots if it is `cut`.
  bool is_null = false;
  bool cut = false;  ///< It fills its column and ends in "...", so the value may go on.

  auto operator<=>(const PrintedCell&) const = default;
};

struct PrintedRow {
  Op op = Op::Insert;  ///< A batch result has inserts only.
  std::vector<PrintedCell> cells;
  int line = 0;
};

struct PrintedTable {
  std::vector<std::string> names;  ///< Without "op". None for a bare "Empty set".
  std::vector<PrintedRow> rows;
  std::optional<std::size_t> announced;  ///< How many rows its footer says it has.
  int bad_line = 0;                      ///< The first that starts like a row but is none.
  int line = 0;
};

struct Transcript {
  std::vector<PrintedTable> tables;
  std::vector<std::string> errors;  ///< The reason after each [ERROR].
};

/// UTF-8 text from the bytes of a file: UTF-8, or what its byte-order mark names, such as PowerShell's
/// UTF-16.
std::string saved_text(std::string_view bytes);

/// Takes any bytes, and never throws.
Transcript read_transcript(std::string_view bytes);

}  // namespace tidemark
