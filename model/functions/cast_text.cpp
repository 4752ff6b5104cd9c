// CAST from a string, which forgives more than a data file does: '1.9' is the INT 1, and 'yes' is TRUE.
#include <algorithm>
#include <cstdlib>

#include "model/calendar.hpp"
#include "model/decimal.hpp"
#include "model/functions/cast.hpp"
#include "model/scanner.hpp"
#include "model/text.hpp"

namespace tidemark {
namespace {

std::optional<Value> text_to_boolean(std::string_view text) {
  const std::string word = lower_ascii(text);
  for (const auto& [yes, no] :
       {std::pair{"true", "false"}, {"t", "f"}, {"yes", "no"}, {"y", "n"}, {"1", "0"}}) {
    if (word == yes || word == no) return Value::boolean(word == yes);
  }
  return std::nullopt;
}

std::optional<Value> text_to_integer(std::string_view text, const Type& type) {
  if (std::ranges::any_of(text, [](char c) { return c < ' '; })) return std::nullopt;
  text = trim_blanks(text);
  const std::size_t point = text.find('.');
  if (point == std::string_view::npos) return parse_value(text, type);
  const std::string_view whole = text.substr(0, point);
  if (!std::ranges::all_of(text.substr(point + 1), is_ascii_digit) || whole != trim_blanks(whole))
    return std::nullopt;
  return whole.empty() || whole == "-" || whole == "+" ? Value::integer(0) : parse_value(whole, type);
}

/// Java's syntax, in which a number may end in the letter of its type.
std::optional<Value> text_to_real(std::string_view text, const Type& type) {
  const std::string_view body = text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
  if (body == "NaN" || body == "Infinity") return parse_value(text, type);
  if (body.empty() || (!is_ascii_digit(body[0]) && body[0] != '.')) return std::nullopt;
  if (text.find_last_of("dDfF") == text.size() - 1) text.remove_suffix(1);
  if (auto number = parse_value(text, type)) return number;
  if (!parse_decimal(text, {Type::Decimal, 1})) return std::nullopt;
  const std::string extreme(text);  // It overflows or underflows.
  return Value::real(type.kind == Type::Float ? std::strtof(extreme.c_str(), nullptr)
                                              : std::strtod(extreme.c_str(), nullptr));
}

/// The month and the day may be left out, and what follows a space is ignored.
std::optional<Value> text_to_date(std::string_view text) {
  Scanner in{text.substr(0, text.find(' ', 1))};
  in.rest = trim_blanks(in.rest);
  CivilDate date{in.digits(1, 9)};
  if (in.take('-')) date.month = in.digits(1, 9);
  if (in.take('-')) date.day = in.digits(1, 9);
  if (!in.finished() || date.year > 9999 || !is_valid(date)) return std::nullopt;
  return Value::integer(days_of(date));
}

std::optional<Value> text_to_time(std::string_view text, const Type& type) {
  if (const std::size_t sign = text.find_first_of("+-");
      sign < text.size() && sign > text.find(':') && parse_offset(text.substr(sign))) {
    throw NotModelled("Tidemark does not model CAST of a time with an offset to TIME");
  }
  return parse_value(!text.contains(':') ? std::string(text) + ":00" : std::string(text), type);
}

std::optional<Value> text_to_timestamp(std::string_view text, const Type& type, const TimeZone& zone) {
  Scanner in{text};
  WrittenTime time = scan_written_time(in);
  if (!in.finished() || !time.settle()) return std::nullopt;
  return from_wall(cut_fraction(time.wall(), type.precision), type, zone);
}

}  // namespace

bool WrittenTime::settle() {
  if (date.year > 9999 || !is_valid({date.year, date.month}) || date.day < 1 || date.day > 31) return false;
  date.day = std::min(date.day, days_in_month(date.year, date.month));
  return minute < 60 && second < 60 && time_of_day() <= Timestamp{one_day};
}

Timestamp WrittenTime::wall() const {
  const Timestamp time = time_of_day();
  const Millis month = add_months(0, (std::int64_t{date.year} - 1970) * 12 + date.month - 1);
  return {month + (date.day - 1) * one_day + time.millis, time.nanos};
}

WrittenTime scan_written_time(Scanner& in) {
  WrittenTime time{{in.digits(4, 4)}};
  const auto after = [&](char separator) {
    in.expect(separator);
    return in.digits(1, 2);
  };
  time.date.month = after('-');
  time.date.day = after('-');
  in.require(is_valid({time.date.year, time.date.month}) && time.date.day >= 1 && time.date.day <= 31);
  if (in.rest.empty()) return time;
  time.hour = after(' ');
  time.minute = after(':');
  time.second = after(':');
  if (in.take('.')) time.nanos = in.fraction(0, 9);
  return time;
}

std::optional<Value> convert_text(std::string_view text, const Type& to, const TimeZone& zone) {
  if (to.is_integer()) return text_to_integer(text, to);
  if (to.is_floating()) return text_to_real(trim_blanks(text), to);
  switch (to.kind) {
    case Type::Boolean: return text_to_boolean(text);
    case Type::Decimal: return parse_value(text, to);
    case Type::Date: return text_to_date(text);
    case Type::Time: return text_to_time(trim_blanks(text), to);
    default: return text_to_timestamp(text, to, zone);
  }
}

}  // namespace tidemark
