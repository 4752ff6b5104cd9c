// Java's date patterns, such as yyyy-MM-dd HH:mm:ss, in English.
//
// Flink uses two dialects. In that of DateTimeFormatter, S is a digit of the fraction and reading is strict.
// In that of the older SimpleDateFormat, S counts milliseconds, 32 January is 1 February, and text after
// the last field is ignored.
#pragma once

#include <optional>

#include "model/time.hpp"

namespace tidemark {

enum class DateDialect { Formatter, Simple };

struct PatternTime {
  Timestamp wall;
  std::optional<Millis> offset;
};

/// Both throw QueryFailure for an invalid pattern, and NotModelled for a rare letter.
std::string format_time(const PatternTime& time, std::string_view pattern, DateDialect dialect);
std::optional<PatternTime> parse_time(std::string_view text, std::string_view pattern, DateDialect dialect);

}  // namespace tidemark
