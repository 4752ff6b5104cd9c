// The conversions of CAST, for functions that share them.
#pragma once

#include "model/calendar.hpp"
#include "model/expr.hpp"
#include "model/scanner.hpp"

namespace tidemark {

bool is_castable(const Type& from, const Type& to);

/// For types that are castable. Throws QueryFailure.
Value convert(const Value& value, const Type& from, const Type& to, const TimeZone& zone);

/// A string as a boolean, a number, a date or a time, or nothing if CAST would fail.
std::optional<Value> convert_text(std::string_view text, const Type& to, const TimeZone& zone);

/// The fields of "yyyy-M-d[ H:m:s[.f]]", which may be too large.
struct WrittenTime {
  CivilDate date;
  int hour = 0;
  int minute = 0;
  int second = 0;
  std::int64_t nanos = 0;

  Timestamp time_of_day() const {
    return with_fraction(hour * one_hour + minute * one_minute + second * one_second, nanos);
  }
  /// Brings a day that the month lacks back to its last. False if any other field is too large, but for
  /// 24:00:00.
  bool settle();
  /// A field that is too large runs over into the next.
  Timestamp wall() const;
};

WrittenTime scan_written_time(Scanner& in);

/// A date, a time (on 1970-01-01) or a timestamp as the wall clock shows it.
Timestamp to_wall(const Value& value, const Type& type, const TimeZone& zone);
Value from_wall(Timestamp wall, const Type& type, const TimeZone& zone);

inline bool is_datetime(const Type& type) {
  return type.kind >= Type::Date && type.kind <= Type::TimestampLtz;
}

}  // namespace tidemark
