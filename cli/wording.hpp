// Times, rows and places in the words that the late-data reports share.
#pragma once

#include "sim/arrival.hpp"

namespace tidemark {

/// "1,234".
std::string grouped(std::size_t count);
/// "1,234 rows".
std::string amount(std::size_t count, std::string_view noun);
/// "0.25%", and never "0%" for a part that is not nothing.
std::string percent(double part, double whole);
/// In its two largest units: "250ms", "1.5s", "2min 30s", "3d 4h".
std::string rough_duration(Millis duration);
/// "2026-01-01 09:00:00", with a fraction if it has one.
std::string short_time(Millis wall);
/// "[2026-01-01 09:00:00, 09:10:00)".
std::string window_text(Span window);
/// All of one or two, and else the first and the last.
std::string windows_text(const std::vector<Span>& windows);

/// Where a record was read: "orders.csv:7", or else "step 6".
std::string origin_text(std::string_view file, int line, std::size_t step);

/// Lines of cells, in columns that are as wide as they must be. Those from `first_number` on are set right.
std::string aligned(const std::vector<std::vector<std::string>>& lines, std::string_view indent,
                    std::size_t first_number = std::string::npos);

/// Speaks of one plan's times on the clock that its windows use.
class Wording {
 public:
  explicit Wording(const Plan& plan);

  /// An event time or a watermark.
  Millis wall(Millis time) const;
  std::string time(Millis time) const { return short_time(wall(time)); }
  /// Whole, and as it is.
  std::vector<std::string> cells(const Row& row, const std::vector<Column>& columns) const;
  /// "(6, north, 99)", cut short and safe for a terminal.
  std::string row(const Row& row, const std::vector<Column>& columns) const;
  std::string row(const Step& step) const { return row(step.row, columns_of(step.table)); }
  const std::vector<Column>& columns_of(std::size_t table) const { return tables_[table]; }

  /// The table's WATERMARK clause with another delay.
  static std::string watermark_clause(const Table& table, Millis delay);

 private:
  TimeZone zone_;
  bool zoned_ = false;
  std::vector<std::vector<Column>> tables_;
};

}  // namespace tidemark
