#include "model/functions/date_pattern.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "model/calendar.hpp"
#include "model/errors.hpp"
#include "model/functions/cache.hpp"
#include "model/functions/cast.hpp"
#include "model/functions/unicode.hpp"
#include "model/scanner.hpp"
#include "model/text.hpp"

namespace tidemark {
namespace {

constexpr std::array<std::string_view, 12> month_names{"January",   "February", "March",    "April",
                                                       "May",       "June",     "July",     "August",
                                                       "September", "October",  "November", "December"};
constexpr std::array<std::string_view, 7> weekday_names{"Monday", "Tuesday",  "Wednesday", "Thursday",
                                                        "Friday", "Saturday", "Sunday"};
constexpr std::array<std::string_view, 2> half_day_names{"AM", "PM"};

/// A run of one letter, a bracket, or else literal text.
struct PatternField {
  char letter = 0;
  std::size_t width = 0;
  std::string text;

  bool is_any_of(std::string_view letters) const { return letters.contains(letter); }
  bool is_number() const { return is_any_of("yuYdDHhkKmsSn") || (is_any_of("ML") && width < 3); }
  [[noreturn]] void refuse() const {
    throw NotModelled(
        fmt::format("Tidemark does not model '{}' in a date pattern", std::string(width, letter)));
  }
};

template <DateDialect dialect>
struct DatePattern {
  std::vector<PatternField> fields;

  explicit DatePattern(std::string_view pattern) {
    constexpr bool simple = dialect == DateDialect::Simple;
    constexpr std::string_view letters =
        simple ? "GyYMLwWDdFEuaHkKhmsSzZX" : "GuyDMLdgQqYwWEecFaBhKkHmsSAnNVvzOXxZp";
    const auto invalid = [&](std::string_view why) {
      return QueryFailure(fmt::format("the date pattern {} {}", quoted_excerpt(pattern), why));
    };
    bool quoted = false;
    for (Scanner in{pattern}; !in.rest.empty();) {
      const char c = in.rest[0];
      PatternField field{0, 1, {c}};
      if (in.rest.starts_with("''")) {
        field.width = 2;
      } else if (c == '\'') {
        quoted = !quoted;
        field.text.clear();
      } else if (!quoted && absl::ascii_isalpha(c)) {
        if (!letters.contains(c))
          throw invalid(fmt::format("has the unknown letter {}; put it in single quotes", c));
        field = {c, std::min(in.rest.find_first_not_of(c), in.rest.size())};
        if (!simple && field.width > (field.is_any_of("dHhkKms") ? 2U : 9U))
          throw invalid(fmt::format("repeats {} too often", c));
      } else if (!quoted && !simple && (c == '[' || c == ']')) {
        field = {c, 1};
      }
      in.rest.remove_prefix(field.width);
      fields.push_back(std::move(field));
    }
    if (quoted) throw invalid("has a quote that is not closed");
  }
};

std::shared_ptr<const std::vector<PatternField>> fields_of(std::string_view pattern, DateDialect dialect) {
  const auto fields = [](const auto& owner) {
    return std::shared_ptr<const std::vector<PatternField>>(owner, &owner->fields);
  };
  return dialect == DateDialect::Simple ? fields(compiled<DatePattern<DateDialect::Simple>>(pattern))
                                        : fields(compiled<DatePattern<DateDialect::Formatter>>(pattern));
}

void check_gregorian(Millis wall, DateDialect dialect) {
  if (wall < days_of({dialect == DateDialect::Simple ? 1583 : 1}) * one_day) {
    throw NotModelled(
        "Tidemark does not model a date pattern on a year before 1, or one that Java reads as Julian");
  }
}

std::string offset_text(const PatternField& field, Millis offset) {
  if (field.letter == 'X' && offset == 0) return "Z";
  std::string hours = fmt::format("{}{:02}", offset < 0 ? '-' : '+', std::abs(offset) / one_hour);
  if (field.letter == 'X' && field.width == 1) return hours;
  return fmt::format("{}{}{:02}", hours, field.letter == 'X' && field.width == 3 ? ":" : "",
                     std::abs(offset) / one_minute % 60);
}

std::string field_text(const PatternField& field, const PatternTime& time, CivilDate date, bool simple) {
  const std::int64_t days = floor_div(time.wall.millis, one_day);
  const Millis clock = floor_mod(time.wall.millis, one_day);
  // Weeks start on Sunday, and the first of a year is the one that holds 1 January.
  const std::int64_t saturday = days + 6 - iso_weekday(days) % 7;
  const auto number = [&](std::int64_t value) {
    const fmt::format_int digits(value);
    return std::string(field.width - std::min(field.width, digits.size()), '0')
        .append(digits.data(), digits.size());
  };
  const auto year = [&](int value) { return number(field.width == 2 ? value % 100 : value); };
  const auto name = [&](std::string_view full) {
    return std::string(field.width < 4              ? full.substr(0, 3)
                       : field.width == 4 || simple ? full
                                                    : full.substr(0, 1));
  };
  switch (field.letter) {
    case 0:
    case '[':
    case ']': return field.text;
    case 'y': return year(date.year);
    case 'u': return simple ? number(iso_weekday(days)) : year(date.year);
    case 'Y': return year(civil_date(saturday).year);
    case 'w': return number((day_of_year(saturday) + 6) / 7);
    case 'W': return number((date.day + saturday - days + 6) / 7);
    case 'M':
    case 'L': return field.width < 3 ? number(date.month) : name(month_names[date.month - 1]);
    case 'd': return number(date.day);
    case 'D': return number(day_of_year(days));
    case 'E': return name(weekday_names[iso_weekday(days) - 1]);
    case 'e':
      return field.width < 3 ? number(iso_weekday(days) % 7 + 1) : name(weekday_names[iso_weekday(days) - 1]);
    case 'a': return std::string(half_day_names[clock / one_hour / 12]);
    case 'H': return number(clock / one_hour);
    case 'k': return number((clock / one_hour + 23) % 24 + 1);
    case 'K': return number(clock / one_hour % 12);
    case 'h': return number((clock / one_hour + 11) % 12 + 1);
    case 'm': return number(clock / one_minute % 60);
    case 's': return number(clock / one_second % 60);
    case 'S':
      return simple ? number(clock % one_second)
                    : fmt::format("{:09}", fraction_nanos(time.wall)).substr(0, field.width);
    case 'n': return number(fraction_nanos(time.wall));
    case 'A': return number(clock);
    default: break;
  }
  if (field.letter == 'G' && field.width < 4) return "AD";
  if (field.is_any_of("Qq") && field.width < 3) return number((date.month + 2) / 3);
  if (field.letter == 'Q' && field.width == 3) return fmt::format("Q{}", (date.month + 2) / 3);
  if (field.is_any_of("VvzOXxZ") && !time.offset)
    throw QueryFailure("the date pattern asks for a time zone, which is not known there");
  if (field.is_any_of("XZ")) return offset_text(field, *time.offset);
  field.refuse();
}

/// Reads fields into their values, which are checked and combined at the end.
struct PatternReader : WrittenTime {
  Scanner in;
  bool simple = false;
  std::optional<int> year_day;
  std::optional<int> weekday;
  std::optional<int> half_day;
  std::optional<int> half_day_hour;
  std::optional<Millis> offset;

  int name(std::span<const std::string_view> names, std::size_t width) {
    for (const bool full : {true, false}) {
      if (!simple && full != (width >= 4)) continue;
      for (std::size_t i = 0; i < names.size(); ++i) {
        const std::string_view wanted = full ? names[i] : names[i].substr(0, 3);
        const std::string_view given = in.rest.substr(0, wanted.size());
        if (simple ? lower_ascii(given) == lower_ascii(wanted) && in.take(given) : in.take(wanted))
          return static_cast<int>(i);
      }
    }
    in.require(false);
    return 0;
  }

  void read_offset(const PatternField& field) {
    offset = 0;
    if (field.letter == 'X' && in.take('Z')) return;
    const std::size_t length = field.letter == 'Z' || field.width == 2 ? 5 : field.width == 1 ? 3 : 6;
    const std::string_view text = in.rest.substr(0, length);
    offset = parse_offset(text);
    in.require(offset && in.take(text) && text.size() == length && (length != 5 || text[3] != ':'));
  }

  /// `packed` says that another number follows with nothing between.
  void read(const PatternField& field, bool packed) {
    while (simple && field.letter != 0 && (in.take(' ') || in.take('\t'))) continue;
    if (field.is_number() && !(simple && field.is_any_of("Yu"))) {
      read_number(field, packed);
      return;
    }
    switch (field.letter) {
      case 0: in.require(in.take(field.text)); break;
      case 'M':
      case 'L': date.month = name(month_names, field.width) + 1; break;
      case 'E': weekday = name(weekday_names, field.width) + 1; break;
      case 'a': half_day = name(half_day_names, 1); break;
      case 'X':
      case 'Z': read_offset(field); break;
      default: field.refuse();
    }
  }

  void read_number(const PatternField& field, bool packed) {
    if (!simple && field.letter == 'S') {
      nanos = in.fraction(field.width, field.width);
      return;
    }
    if (!simple && packed && field.width == 1) field.refuse();
    const std::size_t before = in.rest.size();
    const bool fixed = simple ? packed : field.width > 1;
    const int value = in.digits(simple ? 1 : field.width, fixed ? std::min<std::size_t>(field.width, 9) : 9);
    const bool short_year = simple ? field.width <= 2 && before - in.rest.size() == 2 : field.width == 2;
    switch (field.letter) {
      case 'y':
      case 'u':
        // The old dialect takes the century from today's date.
        if (simple && short_year && value > 45 && value < 70) field.refuse();
        date.year = short_year ? value + (simple && value >= 70 ? 1900 : 2000) : value;
        break;
      case 'M':
      case 'L': date.month = value; break;
      case 'd': date.day = value; break;
      case 'D': year_day = value; break;
      case 'H': hour = value; break;
      case 'k': hour = value == 24 ? 0 : value; break;
      case 'h':
      case 'K':
        in.require(simple || value <= (field.letter == 'h' ? 12 : 11));
        half_day_hour = field.letter == 'h' && value == 12 ? 0 : value;
        break;
      case 'm': minute = value; break;
      case 's': second = value; break;
      case 'S': nanos = value * nanos_per_milli; break;
      case 'n': nanos = value; break;
      default: break;  // A week-based year decides nothing without a week.
    }
  }

  /// Reads to the end of the fields or of the optional section, and returns the fields after it.
  std::span<const PatternField> read_section(std::span<const PatternField> fields, int depth = 0) {
    while (!fields.empty() && fields[0].letter != ']') {
      const PatternField& field = fields[0];
      fields = fields.subspan(1);
      if (field.letter != '[') {
        read(field, !fields.empty() && fields[0].is_number());
        continue;
      }
      if (depth > 20) field.refuse();
      PatternReader attempt = *this;
      fields = attempt.read_section(fields, depth + 1);
      if (!attempt.in.failed) *this = attempt;
    }
    return fields.subspan(fields.empty() ? 0 : 1);
  }

  std::optional<PatternTime> result() {
    if (in.failed || (!simple && !in.finished())) return std::nullopt;
    if (half_day_hour && (half_day || simple)) hour = *half_day_hour + 12 * half_day.value_or(0);
    if (!simple && (date.year < 1 || !settle())) return std::nullopt;
    date.day = year_day.value_or(date.day);
    const Timestamp time = wall();
    if (!simple && weekday && *weekday != iso_weekday(floor_div(time.millis, one_day))) return std::nullopt;
    return PatternTime{time, offset};
  }
};

}  // namespace

std::string format_time(const PatternTime& time, std::string_view pattern, DateDialect dialect) {
  check_gregorian(time.wall.millis, dialect);
  const CivilDate date = civil_date(floor_div(time.wall.millis, one_day));
  const auto fields = fields_of(pattern, dialect);
  std::string text;
  for (const PatternField& field : *fields)
    text += field_text(field, time, date, dialect == DateDialect::Simple);
  return text;
}

std::optional<PatternTime> parse_time(std::string_view text, std::string_view pattern, DateDialect dialect) {
  PatternReader reader{{}, {text}, dialect == DateDialect::Simple};
  reader.read_section(*fields_of(pattern, dialect));
  const auto time = reader.result();
  if (time) check_gregorian(time->wall.millis, dialect);
  return time;
}

}  // namespace tidemark
