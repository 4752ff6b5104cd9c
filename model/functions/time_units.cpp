// Functions that take a unit of time: extracting, rounding, adding and counting.
#include "model/functions/time_units.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/calendar.hpp"
#include "model/functions/cast.hpp"
#include "model/numbers.hpp"

namespace tidemark {
namespace {

std::int64_t day_of(Timestamp wall) { return floor_div(wall.millis, one_day); }
CivilDate date_of(Timestamp wall) { return civil_date(day_of(wall)); }
/// An ISO week belongs to the year of its Thursday.
std::int64_t thursday_of(Timestamp wall) { return day_of(wall) - iso_weekday(day_of(wall)) + 4; }

struct TimeUnit {
  std::string_view name;
  std::int64_t (*extract)(Timestamp wall);
  /// Its length is one of these, if it has any.
  std::int64_t months = 0;
  Millis millis = 0;
  std::int64_t origin = 0;  ///< Where one of them starts, in months from year 0 or milliseconds from 1970.
  std::int64_t per_larger = 0;  ///< How many make the next field of an interval.
};

constexpr std::array<TimeUnit, 19> time_units{{
    {"MILLENNIUM", [](Timestamp t) { return floor_div(date_of(t).year + 999, 1000); }, 12000, 0, 12},
    {"CENTURY", [](Timestamp t) { return floor_div(date_of(t).year + 99, 100); }, 1200, 0, 12},
    {"DECADE", [](Timestamp t) { return floor_div(date_of(t).year, 10); }, 120},
    {"YEAR", [](Timestamp t) -> std::int64_t { return date_of(t).year; }, 12},
    {"QUARTER", [](Timestamp t) { return floor_div(date_of(t).month + 2, 3); }, 3, 0, 0, 4},
    {"MONTH", [](Timestamp t) -> std::int64_t { return date_of(t).month; }, 1, 0, 0, 12},
    {"WEEK", [](Timestamp t) { return floor_div(day_of_year(thursday_of(t)) + 6, 7); }, 0, 7 * one_day,
     3 * one_day},
    {"DAY", [](Timestamp t) -> std::int64_t { return date_of(t).day; }, 0, one_day},
    {"HOUR", [](Timestamp t) { return floor_mod(t.millis, one_day) / one_hour; }, 0, one_hour, 0, 24},
    {"MINUTE", [](Timestamp t) { return floor_mod(t.millis, one_hour) / one_minute; }, 0, one_minute, 0, 60},
    {"SECOND", [](Timestamp t) { return floor_mod(t.millis, one_minute) / one_second; }, 0, one_second, 0,
     60},
    {"MILLISECOND", [](Timestamp t) { return floor_mod(t.millis, one_second); }, 0, 1, 0, 1000},
    {"MICROSECOND", [](Timestamp t) { return fraction_nanos(t) / 1000; }},
    {"NANOSECOND", fraction_nanos},
    {"EPOCH", [](Timestamp t) { return t.millis / one_second; }},
    {"DOW", [](Timestamp t) { return floor_mod(iso_weekday(day_of(t)), 7) + 1; }},
    {"ISODOW", [](Timestamp t) -> std::int64_t { return iso_weekday(day_of(t)); }},
    {"DOY", [](Timestamp t) -> std::int64_t { return day_of_year(day_of(t)); }},
    {"ISOYEAR", [](Timestamp t) -> std::int64_t { return civil_date(thursday_of(t)).year; }},
}};

const TimeUnit& unit_named(std::string_view name) {
  const auto* unit = std::ranges::find(time_units, name, &TimeUnit::name);
  if (unit == time_units.end()) throw InvalidSql(fmt::format("{} is not a unit of time", name));
  return *unit;
}

const TimeUnit& measurable_unit(const Call& call, std::size_t i) {
  const TimeUnit& unit = unit_named(call.arguments[i].value.text());
  if (unit.months == 0 && unit.millis == 0)
    throw NotModelled(fmt::format("Tidemark does not model {} with the unit {}", call.name, unit.name));
  return unit;
}

bool is_within_day(const TimeUnit& unit) {
  return unit.name.ends_with("SECOND") || (unit.millis > 0 && unit.millis < one_day);
}

Type extracted_type(Call& call) {
  const TimeUnit& unit = unit_named(call.arguments[0].value.text());
  const Type::Kind kind = call.type(1).kind;
  if ((kind == Type::Time && !is_within_day(unit)) || (kind == Type::IntervalMonths && unit.months == 0) ||
      (kind == Type::IntervalMillis && (unit.millis == 0 || unit.millis > one_day))) {
    call.refuse("a value that has that field");
  }
  return {Type::BigInt};
}

Value extract_field(Args a) {
  const TimeUnit& unit = unit_named(a.text(0));

  if (!a.type(1).is_interval()) return Value::integer(unit.extract(to_wall(a[1], a.type(1), a.zone)));
  const std::int64_t count = a.integer(1) / (unit.months + unit.millis);
  if (unit.name == "QUARTER") return Value::integer((a.integer(1) % 12 - 1) / 3 + 1);
  return Value::integer(unit.per_larger > 0 ? count % unit.per_larger : count);
}

Type shorthand_as_extract(Call& call) {
  const std::string_view name = call.name;
  const std::string_view unit = name == "DAYOFYEAR"    ? "DOY"
                                : name == "DAYOFWEEK"  ? "DOW"
                                : name == "DAYOFMONTH" ? "DAY"
                                                       : name;
  return call.replace_with(
      call.apply("EXTRACT", {literal(Value::text(unit), {Type::Symbol}), call.arguments[0]}));
}

Type added_type(Call& call) {
  const TimeUnit& unit = measurable_unit(call, 0);
  Type type = call.type(2);
  if (type.kind == Type::Date && is_within_day(unit)) type = {Type::Timestamp, 6};
  if (unit.millis == 1 && type.is_timestamp()) type.precision = std::max(type.precision, 3);
  call.coerce(2, type);
  return type;
}

Value add_units(Args a) {
  const TimeUnit& unit = unit_named(a.text(0));
  const std::int64_t amount = wrap_integer(Int128{a.integer(1)} * (unit.months + unit.millis), Type::BigInt);
  return shift_time(a[2], a.result(), amount, unit.months > 0);
}

Type difference_type(Call& call) {
  measurable_unit(call, 0);
  if ((call.type(1).kind == Type::TimestampLtz) != (call.type(2).kind == Type::TimestampLtz) ||
      call.type(1).kind == Type::Time || call.type(2).kind == Type::Time) {
    call.refuse("dates and timestamps, or two of TIMESTAMP_LTZ; CAST one of them");
  }
  return {Type::Int};
}

/// The most months that can be added to `from` without passing `to`.
std::int64_t whole_months(Millis from, Millis to) {
  if (to < from) return -whole_months(to, from);
  const CivilDate first = date_of({from});
  const CivilDate last = date_of({to});
  const std::int64_t months = (last.year - first.year) * 12 + last.month - first.month;
  return add_months(from, months) > to ? months - 1 : months;
}

Value count_units(Args a) {
  const TimeUnit& unit = unit_named(a.text(0));
  const Millis from = to_wall(a[1], a.type(1), {}).millis;
  const Millis to = to_wall(a[2], a.type(2), {}).millis;
  return Value::integer(wrap_integer(
      unit.months > 0 ? whole_months(from, to) / unit.months : (to - from) / unit.millis, Type::Int));
}

/// Each period is put in order first. An end that is an interval is a length.
Type overlap_as_comparisons(Call& call) {
  std::vector<Expr>& ends = call.arguments;
  for (const std::size_t end : {1, 3}) {
    if (ends[end].type.is_interval()) ends[end] = call.apply("+", {ends[end - 1], ends[end]});
  }
  const auto bound = [&](std::size_t start, std::size_t later) {
    const Expr in_order = call.apply("<=", {ends[start], ends[start + 1]});
    return call.apply("CASE", {in_order, ends[start + later], ends[start + 1 - later]});
  };
  return call.replace_with(call.apply(
      "AND", {call.apply(">=", {bound(0, 1), bound(2, 0)}), call.apply(">=", {bound(2, 1), bound(0, 0)})}));
}

}  // namespace

Value shift_time(const Value& time, const Type& type, std::int64_t amount, bool by_months) {
  if (type.kind == Type::Date && !by_months) amount -= amount % one_day;
  if (type.kind == Type::Time && by_months) return time;
  // TIMESTAMP_LTZ moves as in UTC: a day is always 24 hours.
  Timestamp moved = to_wall(time, type, {});
  moved.millis = by_months ? add_months(moved.millis, amount)
                           : wrap_integer(Int128{moved.millis} + amount, Type::BigInt);
  return from_wall(moved, type, {});
}

void check_rounding_unit(const Call& call) {
  const TimeUnit& unit = measurable_unit(call, 1);
  if (call.type(0).kind == Type::Time && !is_within_day(unit) && unit.name != "DAY")
    call.refuse("a unit shorter than a day for a TIME");
}

Value round_time(Args a, bool up) {
  const TimeUnit& unit = unit_named(a.text(1));
  if (a.result().kind == Type::Time && unit.name == "DAY") return a[0];
  // Flink takes a DATE for the whole of its day, which ends when the next begins.
  if (a.result().kind == Type::Date && unit.name == "DAY" && up) return Value::integer(a.integer(0) + 1);
  const Timestamp wall = to_wall(a[0], a.result(), a.zone);
  Millis start = 0;
  if (unit.months > 0) {
    const CivilDate date = date_of(wall);
    start = add_months(days_of({date.year, date.month}) * one_day,
                       -floor_mod(date.year * 12 + date.month - 1 - unit.origin, unit.months));
  } else {
    start = wall.millis - floor_mod(wall.millis - unit.origin, unit.millis);
  }
  if (up && Timestamp{start} < wall)
    start = unit.months > 0 ? add_months(start, unit.months) : start + unit.millis;
  // Within a day the offset is kept, so that each of the repeated hours in autumn rounds to itself.
  if (a.result().kind == Type::TimestampLtz && is_within_day(unit))
    return Value::timestamp(a[0].millis() + start - wall.millis);
  return from_wall({start}, a.result(), a.zone);
}

Functions calendar_functions() {
  const auto shorthand = [](std::string_view name, std::string_view syntax, std::string_view description) {
    return Function{name, syntax, description, "DATETIME | INTERVAL", shorthand_as_extract};
  };
  return {
      {"EXTRACT", "EXTRACT(unit FROM time)",
       "A field of a time or an interval: MILLENNIUM, CENTURY, DECADE, YEAR, ISOYEAR, QUARTER, MONTH, WEEK, "
       "DAY, DOY, DOW, ISODOW, HOUR, MINUTE, SECOND, MILLISECOND, MICROSECOND, NANOSECOND or EPOCH. A "
       "TIMESTAMP_LTZ is read on the session's clock, even for EPOCH.",
       "KEYWORD DATETIME | KEYWORD INTERVAL", extracted_type, extract_field},
      shorthand("YEAR", "YEAR(time)", "The year."),
      shorthand("QUARTER", "QUARTER(time)", "The quarter, from 1 to 4."),
      shorthand("MONTH", "MONTH(time)", "The month, from 1 to 12."),
      shorthand("WEEK", "WEEK(time)", "The ISO week, from 1 to 53."),
      shorthand("DAYOFYEAR", "DAYOFYEAR(time)", "The day, from 1 to 366."),
      shorthand("DAYOFMONTH", "DAYOFMONTH(time)", "The day, from 1 to 31."),
      shorthand("DAYOFWEEK", "DAYOFWEEK(time)", "The day, from 1 for Sunday to 7."),
      shorthand("HOUR", "HOUR(time)", "The hour, from 0 to 23."),
      shorthand("MINUTE", "MINUTE(time)", "The minute."),
      shorthand("SECOND", "SECOND(time)", "The whole second."),
      {"TIMESTAMPADD", "TIMESTAMPADD(unit, n, time)",
       "The time n units later. A day that the new month lacks becomes its last.", "KEYWORD INTEGER DATETIME",
       added_type, add_units},
      {"TIMESTAMPDIFF", "TIMESTAMPDIFF(unit, from, to)", "The number of whole units between the times.",
       "KEYWORD DATETIME DATETIME", difference_type, count_units},
      {"OVERLAPS", "(start, end) OVERLAPS (start, end)",
       "Whether the periods share a point, ends included. An end may be an interval.",
       "DATETIME ANY DATETIME ANY", overlap_as_comparisons},
  };
}

}  // namespace tidemark
