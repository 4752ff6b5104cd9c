#include "model/calendar.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>

#include "model/errors.hpp"
#include "model/scanner.hpp"

namespace tidemark {
namespace {

void check_reach(std::int64_t days) {
  if (std::abs(days) > calendar_reach)
    throw NotModelled("Tidemark does not model a date more than 27,000 years from 1970");
}

}  // namespace

CivilDate civil_date(std::int64_t days) {
  check_reach(days);
  const std::chrono::year_month_day civil = std::chrono::sys_days(std::chrono::days(days));
  return {static_cast<int>(civil.year()), static_cast<int>(static_cast<unsigned>(civil.month())),
          static_cast<int>(static_cast<unsigned>(civil.day()))};
}

std::int64_t days_of(CivilDate date) {
  return std::chrono::sys_days(std::chrono::year(date.year) / date.month / date.day)
      .time_since_epoch()
      .count();
}

int days_in_month(int year, int month) {
  return static_cast<int>(static_cast<unsigned>((std::chrono::year(year) / month / std::chrono::last).day()));
}

bool is_valid(CivilDate date) {
  return date.month >= 1 && date.month <= 12 && date.day >= 1 &&
         date.day <= days_in_month(date.year, date.month);
}

int day_of_year(std::int64_t days) { return static_cast<int>(days - days_of({civil_date(days).year})) + 1; }

Millis add_months(Millis time, std::int64_t months) {
  const std::int64_t days = floor_div(time, one_day);
  check_reach(months);
  check_reach(days + months * 31);
  const CivilDate from = civil_date(days);
  const std::int64_t total = std::int64_t{from.year} * 12 + from.month - 1 + months;
  const int year = static_cast<int>(floor_div(total, 12));
  const int month = static_cast<int>(floor_mod(total, 12)) + 1;
  return time + (days_of({year, month, std::min(from.day, days_in_month(year, month))}) - days) * one_day;
}

Timestamp cut_fraction(Timestamp time, int precision) {
  const std::int64_t unit = nanos_of_place[precision];
  if (unit > nanos_per_milli) return {time.millis - floor_mod(time.millis, unit / nanos_per_milli)};
  return {time.millis, time.nanos == 0 ? 0 : time.nanos - time.nanos % unit};
}

std::optional<Millis> parse_offset(std::string_view text) {
  Scanner in{text};
  const bool negative = in.take('-');
  if (!negative) in.expect('+');
  const int hours = in.digits(1, 2);
  const int minutes = in.take(':') || !in.rest.empty() ? in.digits(2, 2) : 0;
  const Millis offset = hours * one_hour + minutes * one_minute;
  if (!in.finished() || minutes > 59 || offset > 18 * one_hour) return std::nullopt;
  return negative ? -offset : offset;
}

}  // namespace tidemark
