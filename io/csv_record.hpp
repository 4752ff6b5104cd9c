// Splits CSV records in Flink's dialect, which has escapes and comments beside quotes.
#pragma once

#include <optional>
#include <vector>

#include "io/lines.hpp"

namespace tidemark {

struct CsvDialect {
  char delimiter = ',';
  std::optional<char> quote = '"';
  std::optional<char> escape;
  bool comments = false;
  bool trim = false;
};

struct CsvRecord {
  /// Reads the next record that is neither blank nor a comment. Its fields last until the next call.
  bool read(Lines& lines, const CsvDialect& dialect);
  /// The column at which a field starts, for a message.
  int column_of(std::size_t field) const;

  std::vector<std::string_view> fields;
  int line = 0;
  std::string_view flaw;  ///< Why its last field is malformed, if it is.

 private:
  void split_quoted(std::string_view rest, Lines& lines, const CsvDialect& dialect);

  std::string_view plain_;  ///< The line that the fields point into, unless they point into `unquoted_`.
  std::string unquoted_;
  std::vector<std::size_t> ends_;     ///< Of the fields in `unquoted_`,
  std::vector<std::size_t> offsets_;  ///< and where they started in their lines.
};

}  // namespace tidemark
