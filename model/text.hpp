// Values as text, and back.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/time.hpp"
#include "model/type.hpp"
#include "model/value.hpp"

namespace tidemark {

/// What CAST(value AS STRING) gives, with NULL as "NULL". TIMESTAMP_LTZ is shown on the clock of `zone`.
std::string to_text(const Value& value, const Type& type, const TimeZone& zone = {});

/// Reads a scalar of a data file or a typed literal. Unlike CAST it never bends: text that is not a value of
/// the type ("1.5" for INT, 30 February, a DECIMAL that overflows) gives nothing. Fraction digits beyond a
/// decimal's scale are rounded, and those beyond a time's precision are cut. Timestamps take a space or T.
/// A final Z or offset names an instant; without one, TIMESTAMP_LTZ is on the clock of `zone`.
std::optional<Value> parse_value(std::string_view text, const Type& type, const TimeZone& zone = {});

/// "2026-01-01 09:00:00.000", or words for `no_watermark` and `end_of_time`.
std::string time_text(Millis time);

/// Reads durations as Flink's options write them: "30s", "5 min", "1h", "200 ms", "2 days", "100" (ms).
std::optional<Millis> parse_duration(std::string_view text);
/// In the largest unit that is exact: "90s", "5min".
std::string duration_text(Millis duration);

std::string upper_ascii(std::string_view text);
std::string lower_ascii(std::string_view text);

/// With each %XX as its byte. Nothing if a % is not followed by two digits.
std::optional<std::string> percent_decoded(std::string_view text);

/// "; did you mean 'x'?" for the candidate nearest to `name`, or "" if none is near.
std::string suggestion(std::string_view name, const std::vector<std::string>& candidates);

}  // namespace tidemark
