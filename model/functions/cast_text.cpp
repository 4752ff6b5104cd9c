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
  return parse_value(text.find(':') == std::string_view::npos ? std::string(text) + ":00" : std::string(text),
                     type);
}

/// A day from 29 to 31 that the month lacks is its last, and 24:00:00 is the next midnight.
std::optional<Value> text_to_timestamp(std::string_view text, const Type& type, const TimeZone& zone) {
  Scanner in{text};
  CivilDate date{in.digits(4, 4)};
  in.expect('-');
  date.month = in.digits(1, 2);
  in.expect('-');
  date.day = in.digits(1, 2);
  if (!is_valid({date.year, date.month}) || date.day < 1 || date.day > 31) return std::nullopt;
  date.day = std::min(date.day, days_in_month(date.year, date.month));
  Timestamp time;
  if (in.take(' ')) {
    const int hour = in.digits(1, 2);
    in.expect(':');
    const int minute = in.digits(1, 2);
    in.expect(':');
    const int second = in.digits(1, 2);
    time = with_fraction(hour * one_hour + minute * one_minute + second * one_second,
                         in.take('.') ? in.fraction(0, 9) : 0);
    in.require(minute < 60 && second < 60 && time <= Timestamp{one_day});
  }
  if (!in.finished()) return std::nullopt;
  time.millis += days_of(date) * one_day;
  return from_wall(cut_fraction(time, type.precision), type, zone);
}

}  // namespace

std::optional<Value> convert_text(std::string_view text, const Type& to, const TimeZone& zone) {
  if (to.is_integer()) return text_to_integer(trim_blanks(text), to);
  if (to.is_floating()) return text_to_real(trim_blanks(text), to);
  switch (to.kind) {
    case Type::Boolean: return text_to_boolean(text);
    case Type::Decimal: return parse_value(text, to);
    case Type::Date: return text_to_date(text);
    case Type::Time: return text_to_time(text, to);
    default: return text_to_timestamp(text, to, zone);
  }
}

}  // namespace tidemark
