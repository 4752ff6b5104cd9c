// Time zones, and the arithmetic that time needs on both sides of 1970.
#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <string>

#include "model/value.hpp"

namespace tidemark {

constexpr Millis no_watermark = std::numeric_limits<Millis>::min();
constexpr Millis end_of_time = std::numeric_limits<Millis>::max();  ///< The watermark when input ends.

constexpr Millis one_second = 1000;
constexpr Millis one_minute = 60 * one_second;
constexpr Millis one_hour = 60 * one_minute;
constexpr Millis one_day = 24 * one_hour;

/// For a positive divisor, the remainder is never negative.
constexpr std::int64_t floor_mod(std::int64_t number, std::int64_t divisor) {
  const std::int64_t remainder = number % divisor;
  return remainder < 0 ? remainder + divisor : remainder;
}
constexpr std::int64_t floor_div(std::int64_t number, std::int64_t divisor) {
  return (number - floor_mod(number, divisor)) / divisor;
}

/// Converts between instants and wall-clock times. The default is UTC.
class TimeZone {
 public:
  /// Takes the names that `table.local-time-zone` takes, such as Europe/Berlin and GMT+08:00.
  static std::optional<TimeZone> named(const std::string& name);

  std::string name() const;
  bool has_fixed_offset(Millis from, Millis to) const;

  Millis wall_clock(Millis instant) const;
  /// As Java does it: a repeated time is the earlier instant, and a skipped one moves on by the gap.
  Millis instant(Millis wall) const;
  /// When `wall` is reached for good: a repeated time is the later instant, a skipped one the jump itself.
  Millis last_instant(Millis wall) const;

 private:
  struct Rules;
  std::shared_ptr<const Rules> rules_;  ///< Null for UTC.
};

}  // namespace tidemark
