// One scalar of a file, from its text.
#pragma once

#include <map>

#include "model/table.hpp"
#include "model/text.hpp"

namespace tidemark {

std::optional<Value> read_base64(std::string_view text);

/// As `parse_value`, but bytes are base64.
inline std::optional<Value> read_cell(std::string_view text, const Type& type, const TimeZone& zone) {
  return type.is_binary() ? read_base64(text) : parse_value(text, type, zone);
}

/// The value of a table's option, under the first of `names` that it has.
std::optional<std::string> table_option(const Table& table, std::initializer_list<std::string> names);

/// Reads the cells of a table's data files, with the `tidemark.*` options that settle what is ambiguous.
class CellReader {
 public:
  CellReader(const Table& table, TimeZone zone);

  [[gnu::always_inline]] std::optional<Value> read(std::string_view text, const Type& type) const {
    auto value = decimal_comma_ && type.is_numeric() ? std::nullopt : read_cell(text, type, zone_);
    if (!value) [[unlikely]]
      value = read_respelt(text, type);
    return value;
  }
  /// Why `read` gave nothing, and the option that would help.
  std::string complaint(std::string_view text, const Type& type) const;

 private:
  std::optional<Value> read_respelt(std::string_view text, const Type& type) const;
  std::optional<Value> read_epoch(std::string_view text, const Type& type) const;
  std::optional<std::string> iso_time(std::string_view text) const;

  TimeZone zone_;
  std::optional<int> epoch_digits_;  ///< The unit of a bare number is 10 to the minus this, in seconds.
  std::string date_order_;
  bool decimal_comma_ = false;
};

}  // namespace tidemark
