#include "io/cell.hpp"

#include <absl/strings/escaping.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "io/files.hpp"
#include "model/calendar.hpp"
#include "model/text.hpp"

namespace tidemark {
namespace {

/// The place in `choices` of the option's value.
std::optional<int> chosen_option(const Table& table, const std::string& name,
                                 const std::vector<std::string>& choices) {
  const auto value = table_option(table, {name});
  if (!value) return {};
  const auto choice = std::ranges::find(choices, lower_ascii(*value));
  if (choice != choices.end()) return choice - choices.begin();
  throw BadInput(
      fmt::format("the option '{}' takes '{}', not '{}'", name, fmt::join(choices, "' or '"), *value),
      table.where);
}

/// Three numbers with one kind of mark between them, and what follows: 01/02/2026 9:00.
struct SpeltDate {
  std::array<int, 3> numbers{};
  bool year_first = false;
  std::string_view rest;
};

/// 1 Jan 2026 or 01-JAN-2026.
std::optional<SpeltDate> named_month_date(std::string_view text) {
  constexpr std::string_view months = "jan feb mar apr may jun jul aug sep oct nov dec ";
  Scanner in{text};
  const int day = in.digits(1, 2);
  in.require(in.take(' ') || in.take('-'));
  const std::size_t month = months.find(lower_ascii(in.rest.substr(0, 3)) + ' ');
  if (in.rest.size() < 3 || month % 4 != 0) return {};
  in.rest.remove_prefix(3);
  in.require(in.take(' ') || in.take('-'));
  const int year = in.digits(4, 4);
  if (in.failed) return {};
  return SpeltDate{{year, static_cast<int>(month / 4 + 1), day}, true, in.rest};
}

std::optional<SpeltDate> spelt_date(std::string_view text) {
  if (const auto named = named_month_date(text)) return named;
  const std::size_t first_mark = text.find_first_of("/.-");
  if (first_mark == std::string_view::npos) return {};
  const bool year_first = first_mark == 4;
  Scanner in{text};
  const int first = in.digits(1, year_first ? 4 : 2);
  in.expect(text[first_mark]);
  const int second = in.digits(1, 2);
  in.expect(text[first_mark]);
  const int third = year_first ? in.digits(1, 2) : in.digits(4, 4);  // The century of 26 is anybody's guess.
  if (in.failed) return {};
  return SpeltDate{{first, second, third}, year_first, in.rest};
}

}  // namespace

std::optional<Value> read_base64(std::string_view text) {
  std::string bytes;
  if (!absl::Base64Unescape(std::string(text), &bytes)) return {};
  return Value::text(bytes);
}

std::optional<std::string> table_option(const Table& table, std::initializer_list<std::string> names) {
  for (const std::string& name : names)
    if (const auto option = table.options.find(name); option != table.options.end()) return option->second;
  return {};
}

CellReader::CellReader(const Table& table, TimeZone zone) : zone_(std::move(zone)) {
  if (const auto unit = chosen_option(table, "tidemark.epoch-unit", {"s", "ms", "us", "ns"}))
    epoch_digits_ = 3 * *unit;
  if (const auto order = chosen_option(table, "tidemark.date-order", {"dmy", "mdy"}))
    date_order_ = *order == 0 ? "dmy" : "mdy";
  decimal_comma_ = chosen_option(table, "tidemark.decimal-mark", {".", ","}) == 1;
}

std::optional<Value> CellReader::read_respelt(std::string_view text, const Type& type) const {
  text = trim_blanks(text);
  if (type.is_timestamp() || type.kind == Type::Date) {
    const auto iso = iso_time(text);
    return iso ? parse_value(*iso, type, zone_) : read_epoch(text, type);
  }
  if (!type.is_numeric() || (decimal_comma_ && text.contains('.'))) return {};
  std::string number(text);
  if (decimal_comma_) std::ranges::replace(number, ',', '.');
  if (!type.is_integer()) return parse_value(number, type);
  // Data frames write integers as 12.0 and 1e+05. But 12.000 may mean twelve thousand, and a spreadsheet's
  // 1.23457E+11 is an identifier that has lost digits.
  constexpr double exact_limit = 1e9;
  if (number.ends_with(".0") || number.ends_with(".00")) number.erase(number.rfind('.'));
  const auto real =
      number.find_first_of("eE") != std::string::npos ? parse_number<double>(number) : std::nullopt;
  if (real && std::abs(*real) <= exact_limit && *real == std::floor(*real))
    number = std::to_string(static_cast<int>(*real));
  return parse_value(number, type);
}

std::optional<Value> CellReader::read_epoch(std::string_view text, const Type& type) const {
  if (!epoch_digits_ || !type.is_timestamp()) return {};
  const auto nanos = parse_value(text, {Type::Decimal, 21, 9 - *epoch_digits_});
  constexpr Millis year_10000 = 253'402'300'800'000;
  if (!nanos) return {};
  const Int128 count = nanos->decimal().unscaled;
  const Int128 within = (count % nanos_per_milli + nanos_per_milli) % nanos_per_milli;
  const auto millis = static_cast<Millis>((count - within) / nanos_per_milli);
  if (std::abs(millis) >= year_10000) return {};
  const Timestamp time{type.kind == Type::Timestamp ? zone_.wall_clock(millis) : millis,
                       static_cast<std::int64_t>(within)};
  return Value::timestamp(cut_fraction(time, type.precision));
}

std::optional<std::string> CellReader::iso_time(std::string_view text) const {
  const auto date = spelt_date(text);
  if (!date || (!date->year_first && date_order_.empty())) return {};
  auto [year, month, day] = date->numbers;
  if (!date->year_first) std::swap(year, day);
  if (!date->year_first && date_order_ == "mdy") std::swap(month, day);
  std::string iso = fmt::format("{:04}-{:02}-{:02}", year, month, day);
  if (date->rest.empty()) return iso;
  Scanner in{date->rest};
  in.require(in.take(' ') || in.take('T'));
  int hour = in.digits(1, 2);
  std::string_view time = in.rest;
  if (in.failed) return {};
  if (time.ends_with(" AM") || time.ends_with(" PM")) {
    if (hour < 1 || hour > 12) return {};
    hour = hour % 12 + (time.ends_with("PM") ? 12 : 0);
    time.remove_suffix(3);
  }
  const bool utc = time.ends_with(" UTC");
  if (utc) time.remove_suffix(4);
  return fmt::format("{} {}{}{}", iso, hour, time, utc ? "Z" : "");
}

std::string CellReader::complaint(std::string_view text, const Type& type) const {
  std::string plain = fmt::format("'{}' is not a value of type {}", excerpt(text), to_string(type));
  text = trim_blanks(text);
  const auto date = spelt_date(text);
  std::string_view mend;
  if (type.is_timestamp() && !epoch_digits_ && parse_value(text, {Type::Double})) {
    mend = "if it counts from 1970, give its unit with 'tidemark.epoch-unit' = 's', 'ms', 'us' or 'ns'";
  } else if ((type.is_timestamp() || type.kind == Type::Date) && date && !date->year_first &&
             date_order_.empty()) {
    mend = "say whether the day or the month is first with 'tidemark.date-order' = 'dmy' or 'mdy'";
  } else if (type.is_numeric() && !type.is_integer() && !decimal_comma_ &&
             std::ranges::count(text, ',') == 1) {
    mend = "if the comma is the decimal mark, say so with 'tidemark.decimal-mark' = ','";
  }
  return mend.empty() ? plain : fmt::format("{}; {} in the table's WITH options", plain, mend);
}

}  // namespace tidemark
