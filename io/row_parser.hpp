// What the parsers of data files share: turning cells into values, and owning up to whatever they pass over.
#pragma once

#include "io/cell.hpp"
#include "io/data_file.hpp"
#include "io/lines.hpp"
#include "model/changelog.hpp"

namespace tidemark {

class RowParser {
 public:
  virtual ~RowParser() = default;

  /// Overwrites the op and the row of `step`. False at the end of the file. Throws BadInput.
  virtual bool next(Step& step) = 0;
  /// Where that row begins.
  int line() const { return line_; }
  const LogPosition& position() const { return position_; }
  ColumnOrder order() const { return order_; }
  /// What was skipped or taken for NULL, once the file has ended.
  virtual std::vector<std::string> notes() const;

 protected:
  /// `format` begins the names of its options, as in 'csv.ignore-parse-errors'.
  RowParser(Lines lines, Table table, const TimeZone& zone, std::string format);

  std::optional<std::string> option(const std::string& name) const;
  bool flag(const std::string& name, bool otherwise = false) const;

  BadInput error(const std::string& message, int column = 1) const;
  /// Counts an event for `notes`.
  void tally(const std::string& what);
  /// A cell that is no value: throws, or is NULL under 'ignore-parse-errors'.
  Value bad_cell(const std::string& name, const std::string& complaint, int column);
  /// A line that is no row: throws, or is skipped under 'ignore-parse-errors'.
  void bad_row(const std::string& message, int column = 1);

  Lines lines_;
  Table table_;
  CellReader cells_;
  std::string format_;
  bool lenient_;
  int line_ = 0;
  LogPosition position_;
  ColumnOrder order_ = ColumnOrder::Named;

 private:
  struct Tally {
    std::size_t count = 0;
    int first_line = 0;
  };
  std::map<std::string, Tally> tallies_;
};

/// A name as headers and keys are matched: "Order ID" and "orderId" are both "orderid".
std::string plain_name(std::string_view name);

std::unique_ptr<RowParser> csv_parser(Lines lines, const Table& table, const TimeZone& zone);
/// `format` is "json" or "debezium-json".
std::unique_ptr<RowParser> json_parser(Lines lines, const Table& table, const TimeZone& zone,
                                       const std::string& format);

}  // namespace tidemark
