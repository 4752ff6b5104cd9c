// Flink's tableau, to the byte. A column's width follows from its type, so rows print as they come.
#pragma once

#include "model/changelog.hpp"

namespace tidemark {

/// As Flink counts it: one for each UTF-16 unit, and one more for a wide character.
std::size_t display_width(std::string_view text);

class Tableau {
 public:
  static constexpr std::size_t usual_max_width = 30;

  /// `max_width` is that of a column whose type has no width of its own.
  Tableau(std::vector<Column> columns, TimeZone zone, bool with_ops, std::size_t max_width = usual_max_width);

  /// The row's line, after the heading if it is the first. Valid until the next call.
  std::string_view row(Op op, const Row& row);
  /// The last border and the count, or "Empty set".
  std::string ending() const;

 private:
  void add_cell(std::string_view text, std::size_t width);

  std::vector<Column> columns_;
  TimeZone zone_;
  bool with_ops_;
  std::vector<std::size_t> widths_;
  std::string border_;
  std::string text_;
  std::size_t rows_ = 0;
};

}  // namespace tidemark
