// Between times, strings and Unix time.
#include <fmt/format.h>
#include <unicode/timezone.h>

#include <algorithm>

#include "model/calendar.hpp"
#include "model/functions/cache.hpp"
#include "model/functions/cast.hpp"
#include "model/functions/date_pattern.hpp"
#include "model/functions/function.hpp"
#include "model/numbers.hpp"
#include "model/scanner.hpp"

namespace tidemark {
namespace {

constexpr std::string_view usual_pattern = "yyyy-MM-dd HH:mm:ss";

/// The old dialect takes the later of a repeated time.
std::optional<Millis> parse_instant(std::string_view text, std::string_view pattern, const TimeZone& zone) {
  const auto time = parse_time(text, pattern, DateDialect::Simple);
  if (!time) return std::nullopt;
  const Millis wall = time->wall.millis;
  return time->offset ? wall - *time->offset : std::max(zone.instant(wall), zone.last_instant(wall));
}

Value format_instant(Millis instant, std::string_view pattern, const TimeZone& zone) {
  const Millis wall = zone.wall_clock(instant);
  return Value::text(format_time({{wall}, wall - instant}, pattern, DateDialect::Simple));
}

Value format_date(Args a) {
  if (!a.type(0).is_text())
    return Value::text(format_time({to_wall(a[0], a.type(0), a.zone)}, a.text(1), DateDialect::Formatter));
  const auto time = parse_instant(a.text(0), usual_pattern, {});
  return time ? format_instant(*time, a.text(1), {}) : Value();
}

/// Text that does not fit the pattern has a second chance, as a JDBC timestamp, whose fields run over.
std::optional<Timestamp> parse_with_fallback(std::string_view text, std::string_view pattern) {
  try {
    if (const auto time = parse_time(text, pattern, DateDialect::Formatter))
      return cut_fraction(time->wall, 3);
  } catch (const QueryFailure&) {
    return std::nullopt;
  }
  Scanner in{trim_blanks(text)};
  const WrittenTime time = scan_written_time(in);
  if (!in.finished() || text.ends_with('.')) return std::nullopt;
  return cut_fraction(time.wall(), 3);
}

Value text_to_wall(Args a) {
  if (a.size() == 1) return convert_text(a.text(0), a.result(), a.zone).value_or(Value());
  const auto time = parse_with_fallback(a.text(0), a.text(1));
  return time ? Value::timestamp(*time) : Value();
}

Value text_to_day(Args a) {
  if (a.size() == 1) return convert_text(a.text(0), a.result(), a.zone).value_or(Value());
  const auto time = parse_instant(a.text(0), a.text(1), {});
  return time ? Value::integer(floor_div(*time, one_day)) : Value();
}

/// A zone named by a function's argument.
struct NamedZone {
  std::optional<TimeZone> zone;

  explicit NamedZone(std::string_view name) : zone(TimeZone::named(std::string(name))) {}
};

/// As in Java, PST and a few more stand for regions, and a name that is not a zone's means UTC.
struct LenientZone {
  TimeZone zone;

  explicit LenientZone(std::string_view name) {
    icu::UnicodeString region;
    UErrorCode status = U_ZERO_ERROR;
    std::string full_name(name);
    if (name.size() == 3 && !TimeZone::named(full_name)) {
      icu::TimeZone::getCanonicalID(icu::UnicodeString::fromUTF8(name), region, status)
          .toUTF8String(full_name.erase());
    }
    zone = TimeZone::named(full_name).value_or(TimeZone());
  }
};

Value convert_zone(Args a) {
  const auto instant = parse_instant(a.text(0), usual_pattern, compiled<LenientZone>(a.text(1))->zone);
  return instant ? format_instant(*instant, usual_pattern, compiled<LenientZone>(a.text(2))->zone) : Value();
}

Value text_to_instant(Args a) {
  if (a.size() == 1) return convert(a[0], a.type(0), a.result(), {});
  std::string_view name = a.text_or(2, "Z");
  if (name.starts_with("UTC+") || name.starts_with("UTC-")) name.remove_prefix(3);
  const auto zone = compiled<NamedZone>(name == "Z"          ? "UTC"
                                        : parse_offset(name) ? fmt::format("GMT{}", name)
                                                             : std::string(name))
                        ->zone;
  const auto wall = parse_with_fallback(a.text(0), a.text(1));
  return wall && zone ? from_wall(*wall, a.result(), *zone) : Value();
}

Value number_to_instant(Args a) {
  const std::int64_t precision = a.integer_or(1, 3);
  if (precision != 0 && precision != 3) {
    throw QueryFailure(fmt::format(
        "TO_TIMESTAMP_LTZ takes the precision 0 (seconds) or 3 (milliseconds), not {}", precision));
  }
  const Millis unit = precision == 0 ? one_second : 1;
  const bool real = a.type(0).is_floating();
  const Value count = convert(real ? Value::real(a.real(0) * static_cast<double>(unit)) : a[0],
                              real ? Type{Type::Double} : a.type(0), {Type::BigInt}, a.zone);
  const Int128 millis = Int128{count.integer()} * (real ? 1 : unit);
  static const Millis first = days_of({0}) * one_day;
  static const Millis end = days_of({10000}) * one_day;
  return millis >= first && millis < end ? Value::timestamp(static_cast<Millis>(millis)) : Value();
}

Value unix_seconds(Args a) {
  const auto instant =
      a.size() == 0 ? a.context.clock : parse_instant(a.text(0), a.text_or(1, usual_pattern), a.zone);
  return Value::integer(instant ? *instant / one_second : std::numeric_limits<std::int64_t>::min());
}

Value format_unix_time(Args a) {
  return format_instant(wrap_integer(Int128{a.integer(0)} * one_second, Type::BigInt),
                        a.text_or(1, usual_pattern), a.zone);
}

}  // namespace

Functions time_conversion_functions() {
  const Type string = Type::string();
  return {
      {"DATE_FORMAT", "DATE_FORMAT(time, pattern)",
       "The time written by a Java pattern, such as 'yyyy-MM-dd HH:mm:ss.SSS', in English.",
       "TIMESTAMP STRING | STRING STRING", string, format_date},
      {"TO_DATE", "TO_DATE(s [, pattern])", "The date in the string, or NULL.", "STRING STRING?",
       Type{Type::Date}, text_to_day},
      {"TO_TIMESTAMP", "TO_TIMESTAMP(s [, pattern])", "The TIMESTAMP(3) in the string, or NULL.",
       "STRING STRING?", Type{Type::Timestamp, 3}, text_to_wall},
      {"TO_TIMESTAMP_LTZ", "TO_TIMESTAMP_LTZ(n [, precision]), TO_TIMESTAMP_LTZ(s [, pattern [, zone]])",
       "The instant n seconds (precision 0) or milliseconds (3, the default) after 1970, or the one in the "
       "string, by default in UTC.",
       "NUMERIC INTEGER? | STRING STRING? STRING?", Type{Type::TimestampLtz, 3},
       [](Args a) { return a.type(0).is_text() ? text_to_instant(a) : number_to_instant(a); }, or_bare_null},
      {"UNIX_TIMESTAMP", "UNIX_TIMESTAMP([s [, pattern]])",
       "The seconds from 1970 to the time in the string, or to the clock. The least BIGINT if the string "
       "does not fit.",
       "STRING? STRING?", Type{Type::BigInt}, unix_seconds},
      {"FROM_UNIXTIME", "FROM_UNIXTIME(seconds [, pattern])",
       "The time so long after 1970, written in the session's time zone.", "INTEGER STRING?", string,
       format_unix_time},
      {"CONVERT_TZ", "CONVERT_TZ(s, from_zone, to_zone)",
       "The time in the string, as the other zone's clock shows it.", "STRING STRING STRING", string,
       convert_zone},
  };
}

}  // namespace tidemark
