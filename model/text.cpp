// Values as text. Reading them back is in text_reading.cpp.
#include "model/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

#include "model/calendar.hpp"
#include "model/decimal.hpp"
#include "model/scanner.hpp"

namespace tidemark {
namespace {

/// Writes the last `count` digits of `number`, and then `separator` if there is one.
char* put_digits(char* out, std::int64_t number, int count, char separator = 0) {
  for (int i = count - 1; i >= 0; --i, number /= 10) out[i] = static_cast<char>('0' + number % 10);
  out[count] = separator;
  return out + count + (separator != 0 ? 1 : 0);
}

char* put_date(char* out, std::int64_t days) {
  const CivilDate date = civil_date(days);
  if (date.year < 0) *out++ = '-';
  out = put_digits(out, std::abs(date.year), std::abs(date.year) > 9999 ? 5 : 4, '-');
  return put_digits(put_digits(out, date.month, 2, '-'), date.day, 2);
}

char* put_time_of_day(char* out, Timestamp time, int precision) {
  const Millis seconds = floor_mod(time.millis, one_day) / one_second;
  out = put_digits(put_digits(out, seconds / 3600, 2, ':'), seconds / 60 % 60, 2, ':');
  if (precision == 0) return put_digits(out, seconds % 60, 2);
  return put_digits(put_digits(out, seconds % 60, 2, '.'), fraction_nanos(time), 9) - (9 - precision);
}

std::string datetime_text(Timestamp time, Type::Kind kind, int precision) {
  std::array<char, 40> buffer{};
  char* out = buffer.data();
  if (kind != Type::Time) out = put_date(out, floor_div(time.millis, one_day));
  if (kind == Type::Timestamp) *out++ = ' ';
  if (kind != Type::Date) out = put_time_of_day(out, time, precision);
  return {buffer.data(), out};
}

/// As Java prints it: the shortest digits that read back, with an exponent outside [0.001, 10^7).
template <class Real>
std::string java_real_text(Real number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
  std::array<char, 40> buffer{};
  char* const first = buffer.data();
  char* const last = first + buffer.size();
  if (number == 0 || (std::abs(number) >= 1e-3 && std::abs(number) < 1e7)) {
    const std::string text(first, std::to_chars(first, last, number, std::chars_format::fixed).ptr);
    return !text.contains('.') ? text + ".0" : text;
  }
  std::string_view text(first, std::to_chars(first, last, number, std::chars_format::scientific).ptr);
  if (!text.contains('.')) {
    text = {first, std::to_chars(first, last, number, std::chars_format::scientific, 1).ptr};
  }
  const std::size_t mark = text.find('e');
  return fmt::format("{}E{}", text.substr(0, mark), *parse_number<int>(text.substr(mark + 1)));
}

std::string interval_text(std::int64_t amount, Type::Kind kind) {
  const char sign = amount < 0 ? '-' : '+';
  const std::int64_t size = std::abs(std::max(amount, -end_of_time));
  if (kind == Type::IntervalMonths) return fmt::format("{}{}-{:02}", sign, size / 12, size % 12);
  return fmt::format("{}{} {}", sign, size / one_day, datetime_text({size}, Type::Time, 3));
}

std::string nested_text(const Row& items, const Type& type, const TimeZone& zone) {
  const std::string_view brackets = type.kind == Type::Array ? "[]" : type.kind == Type::Row ? "()" : "{}";
  std::string text(1, brackets[0]);
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i > 0) text += ", ";
    if (type.kind == Type::Array || type.kind == Type::Row) {
      text += to_text(items[i], type.fields[type.kind == Type::Row ? i : 0].type, zone);
    } else {
      text += to_text(items[i].list()[0], type.fields[0].type, zone) + '=';
      text +=
          to_text(items[i].list()[1], type.kind == Type::Map ? type.fields[1].type : Type{Type::Int}, zone);
    }
  }
  return text + brackets[1];
}

/// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> current(b.size() + 1);
  std::ranges::iota(current, 0);
  std::vector<std::size_t> previous = current;
  std::vector<std::size_t> earlier = current;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    earlier.swap(previous);
    previous.swap(current);
    current[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      current[j] =
          std::min({previous[j] + 1, current[j - 1] + 1, previous[j - 1] + (a[i - 1] != b[j - 1] ? 1 : 0)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        current[j] = std::min(current[j], earlier[j - 2] + 1);
      }
    }
  }
  return current.back();
}

std::string shift_letters(std::string_view text, char from, char to) {
  std::string shifted(text);
  for (char& c : shifted) {
    if (c >= from && c < from + 26) c = static_cast<char>(c - from + to);
  }
  return shifted;
}

}  // namespace

std::string to_text(const Value& value, const Type& type, const TimeZone& zone) {
  if (value.is_null()) return "NULL";
  if (type.is_integer()) return fmt::format_int(value.integer()).str();
  if (type.is_nested()) return nested_text(value.list(), type, zone);
  if (type.is_interval()) return interval_text(value.integer(), type.kind);
  switch (type.kind) {
    case Type::Boolean: return value.is_true() ? "TRUE" : "FALSE";
    case Type::Decimal: return decimal_text(value.decimal());
    case Type::Float: return java_real_text(static_cast<float>(value.real()));
    case Type::Double: return java_real_text(value.real());
    case Type::Date: return datetime_text({value.integer() * one_day}, Type::Date, 0);
    case Type::Time: return datetime_text({value.integer()}, Type::Time, type.precision);
    case Type::Timestamp: return datetime_text(value.timestamp(), Type::Timestamp, type.precision);
    case Type::TimestampLtz:
      return datetime_text({zone.wall_clock(value.millis()), value.timestamp().nanos}, Type::Timestamp,
                           type.precision);
    default: return std::string(value.text());
  }
}

std::string time_text(Millis time) {
  if (time == no_watermark) return "no watermark yet";
  if (time == end_of_time) return "the end of time";
  if (std::abs(time) >= calendar_reach * one_day) return fmt::format("{} ms from 1970", time);
  return datetime_text({time}, Type::Timestamp, 3);
}

std::string duration_text(Millis duration) {
  if (duration == 0) return "0s";
  for (const auto& [unit, name] :
       {std::pair{one_day, "d"}, {one_hour, "h"}, {one_minute, "min"}, {one_second, "s"}}) {
    if (duration % unit == 0) return fmt::format("{}{}", duration / unit, name);
  }
  return fmt::format("{}ms", duration);
}

std::string upper_ascii(std::string_view text) { return shift_letters(text, 'a', 'A'); }
std::string lower_ascii(std::string_view text) { return shift_letters(text, 'A', 'a'); }

std::string suggestion(std::string_view name, const std::vector<std::string>& candidates) {
  constexpr std::size_t longest_name = 200;
  if (name.size() > longest_name) return "";
  const std::string wanted = lower_ascii(name);
  const std::string* nearest = nullptr;
  std::size_t least = (name.size() + 1) / 3 + 1;
  for (const std::string& candidate : candidates) {
    const std::size_t distance = edit_distance(wanted, lower_ascii(candidate));
    if (distance >= least) continue;
    least = distance;
    nearest = &candidate;
  }
  return nearest != nullptr ? fmt::format("; did you mean '{}'?", *nearest) : "";
}

}  // namespace tidemark
