// Values from text, strictly. The more forgiving rules of CAST are in functions/cast_text.cpp.
#include <algorithm>

#include "model/calendar.hpp"
#include "model/decimal.hpp"
#include "model/numbers.hpp"
#include "model/scanner.hpp"
#include "model/text.hpp"

namespace tidemark {
namespace {

std::int64_t scan_date(Scanner& in) {
  CivilDate date;
  date.year = in.digits(4, 4);
  in.expect('-');
  date.month = in.digits(1, 2);
  in.expect('-');
  date.day = in.digits(1, 2);
  in.require(is_valid(date));
  return days_of(date);
}

Timestamp scan_time_of_day(Scanner& in) {
  const int hour = in.digits(1, 2);
  in.expect(':');
  const int minute = in.digits(1, 2);
  const bool has_seconds = in.take(':');
  const int second = has_seconds ? in.digits(1, 2) : 0;
  const int nanos = has_seconds && in.take('.') ? in.fraction(1, 9) : 0;
  in.require(hour < 24 && minute < 60 && second < 60);
  return with_fraction(hour * one_hour + minute * one_minute + second * one_second, nanos);
}

/// Compiled as one piece, so that the scanner stays in registers. Reading a dump spends most of its time
/// here.
[[gnu::noinline, gnu::flatten]] std::optional<Value> read_timestamp(std::string_view text, const Type& type,
                                                                    const TimeZone& zone) {
  Scanner in{text};
  const std::int64_t days = scan_date(in);
  Timestamp time;
  std::optional<Millis> offset;
  if (in.take(' ') || in.take('T')) {
    time = cut_fraction(scan_time_of_day(in), type.precision);
    if (!in.rest.empty()) {
      in.take(' ');
      offset = in.rest == "Z" ? 0 : parse_offset(in.rest);
    }
  }
  if (in.failed || (!in.rest.empty() && !offset)) return std::nullopt;
  time.millis += days * one_day - offset.value_or(0);
  if (type.kind == Type::TimestampLtz && !offset) time.millis = zone.instant(time.millis);
  if (type.kind == Type::Timestamp && offset) time.millis = zone.wall_clock(time.millis);
  return Value::timestamp(time);
}

/// Compiled as one piece, so that the library's loop is made for base 10.
[[gnu::noinline, gnu::flatten]] std::optional<Value> read_integer(std::string_view text, Type::Kind kind) {
  auto number = parse_number<std::int64_t>(text);
  if (!number || wrap_integer(*number, kind) != *number) return std::nullopt;
  return Value::integer(*number);
}

template <class Real>
std::optional<Value> read_real(std::string_view text) {
  const auto number = parse_number<Real>(text);
  return number ? std::optional(Value::real(*number)) : std::nullopt;
}

/// Apart, so that the common types do not pay for its stack frame.
[[gnu::noinline]] std::optional<Value> read_rare_type(std::string_view text, const Type& type) {
  switch (type.kind) {
    case Type::Boolean: {
      const std::string word = lower_ascii(text);
      if (word != "true" && word != "false") return std::nullopt;
      return Value::boolean(word == "true");
    }
    case Type::Decimal: {
      auto number = parse_decimal(text, type);
      return number && !number->is_null() ? number : std::nullopt;
    }
    case Type::Float: return read_real<float>(text);
    case Type::Double: return read_real<double>(text);
    case Type::Date:
    case Type::Time: {
      Scanner in{text};
      const std::int64_t amount =
          type.kind == Type::Date ? scan_date(in) : cut_fraction(scan_time_of_day(in), type.precision).millis;
      return in.finished() ? std::optional(Value::integer(amount)) : std::nullopt;
    }
    default: return std::nullopt;
  }
}

struct DurationUnit {
  Millis length;
  std::array<std::string_view, 6> names;
};

constexpr std::array<DurationUnit, 5> duration_units{{
    {1, {"", "ms", "milli", "millis", "millisecond", "milliseconds"}},
    {one_second, {"s", "sec", "secs", "second", "seconds"}},
    {one_minute, {"m", "min", "mins", "minute", "minutes"}},
    {one_hour, {"h", "hour", "hours"}},
    {one_day, {"d", "day", "days"}},
}};

}  // namespace

[[gnu::flatten]] std::optional<Value> parse_value(std::string_view text, const Type& type,
                                                  const TimeZone& zone) {
  if (type.is_text() || type.is_binary()) return Value::text(text);
  text = trim_blanks(text);
  if (type.is_integer() || type.is_interval()) return read_integer(text, type.kind);
  if (type.is_timestamp()) return read_timestamp(text, type, zone);
  return read_rare_type(text, type);
}

std::optional<std::string> percent_decoded(std::string_view text) {
  std::string bytes;
  for (std::size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<unsigned char>(text[i]);
    if (byte == '%') {
      if (text.size() - i < 3 ||
          std::from_chars(&text[i + 1], &text[i + 1] + 2, byte, 16).ptr != &text[i + 1] + 2)
        return {};
      i += 2;
    }
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::optional<Millis> parse_duration(std::string_view text) {
  text = trim_blanks(text);
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto amount = parse_number<Millis>(text.substr(0, digits));
  const std::string name = lower_ascii(trim_blanks(text.substr(digits)));
  for (const DurationUnit& unit : duration_units) {
    if (!std::ranges::contains(unit.names, name)) continue;
    if (amount && *amount <= end_of_time / unit.length) return *amount * unit.length;
    break;
  }
  return std::nullopt;
}

}  // namespace tidemark
