// The proleptic Gregorian calendar. Days count from 1970-01-01.
#pragma once

#include <optional>
#include <string_view>

#include "model/time.hpp"

namespace tidemark {

constexpr std::int64_t nanos_per_milli = 1'000'000;

/// The calendar reaches this many days either side of 1970, about 27,000 years. Beyond it is NotModelled.
constexpr std::int64_t calendar_reach = 10'000'000;

struct CivilDate {
  int year = 1970;
  int month = 1;
  int day = 1;
};

CivilDate civil_date(std::int64_t days);
std::int64_t days_of(CivilDate date);
int days_in_month(int year, int month);
bool is_valid(CivilDate date);

/// Monday is 1 and Sunday 7.
inline int iso_weekday(std::int64_t days) { return static_cast<int>(floor_mod(days + 3, 7)) + 1; }
int day_of_year(std::int64_t days);

/// A day that the new month lacks becomes its last.
Millis add_months(Millis time, std::int64_t months);

/// `nanos` is the fraction of the second.
inline Timestamp with_fraction(Millis whole_seconds, std::int64_t nanos) {
  return {whole_seconds + nanos / nanos_per_milli, nanos % nanos_per_milli};
}
inline std::int64_t fraction_nanos(Timestamp time) {
  return floor_mod(time.millis, one_second) * nanos_per_milli + time.nanos;
}

/// Cuts the fraction of the second to `precision` digits.
Timestamp cut_fraction(Timestamp time, int precision);

/// Reads "+8", "+08", "-0330" or "+08:00".
std::optional<Millis> parse_offset(std::string_view text);

}  // namespace tidemark
