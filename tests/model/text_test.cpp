// Reading values strictly, durations, and time zones at their edges.
#include "model/text.hpp"

#include "tests/catch.hpp"

namespace tidemark {
namespace {

std::string reprinted(std::string_view text, const Type& type, const TimeZone& zone = {}) {
  const auto value = parse_value(text, type, zone);
  return value ? to_text(*value, type) : "refused";
}

Millis millis_at(std::string_view text) { return parse_value(text, {Type::Timestamp, 3})->millis(); }

TEST_CASE("text that is not a value of the type is refused", "[model]") {
  const std::vector<std::pair<std::string_view, Type>> cases{
      {"1.5", {Type::Int}},
      {"128", {Type::TinyInt}},
      {"+-1", {Type::Int}},
      {"", {Type::BigInt}},
      {"999.995", {Type::Decimal, 5, 2}},
      {"1e", {Type::Decimal, 5, 2}},
      {"1e999999999", {Type::Decimal, 38, 0}},
      {"1.5f", {Type::Double}},
      {"yes", {Type::Boolean}},
      {"2026-02-29", {Type::Date}},
      {"24:00:00", {Type::Time}},
      {"2026-01-01 09:00:60", {Type::Timestamp, 3}},
      {"2026-01-01Z", {Type::TimestampLtz, 3}},
      {"2026-01-01 09:00:00 CET", {Type::TimestampLtz, 3}}};
  for (const auto& [text, type] : cases) {
    INFO(text);
    REQUIRE(reprinted(text, type) == "refused");
  }
}

TEST_CASE("decimals round and times are cut", "[model]") {
  REQUIRE(reprinted("-0.005", {Type::Decimal, 5, 2}) == "-0.01");
  REQUIRE(reprinted(" 010.5e1 ", {Type::Decimal, 5, 2}) == "105.00");
  REQUIRE(reprinted(std::string(38, '9') + ".4", {Type::Decimal, 38, 0}) == std::string(38, '9'));
  REQUIRE(reprinted("1969-12-31T23:59:59.9999", {Type::Timestamp, 2}) == "1969-12-31 23:59:59.99");
  REQUIRE(reprinted("9:05", {Type::Time}) == "09:05:00");
}

TEST_CASE("an offset names an instant, and without one the zone does", "[model]") {
  const TimeZone berlin = *TimeZone::named("Europe/Berlin");
  REQUIRE(reprinted("2040-07-01 12:00:00", {Type::TimestampLtz}, berlin) == "2040-07-01 10:00:00");
  REQUIRE(reprinted("2040-07-01 12:00:00Z", {Type::TimestampLtz}, berlin) == "2040-07-01 12:00:00");
  REQUIRE(reprinted("2040-07-01T12:00:00-03:30", {Type::TimestampLtz}, berlin) == "2040-07-01 15:30:00");
}

TEST_CASE("skipped and repeated times have a first and a last instant", "[model]") {
  const TimeZone berlin = *TimeZone::named("Europe/Berlin");
  REQUIRE(berlin.instant(millis_at("2026-03-29 02:30")) == millis_at("2026-03-29 01:30"));
  REQUIRE(berlin.last_instant(millis_at("2026-03-29 02:30")) == millis_at("2026-03-29 01:00"));
  REQUIRE(berlin.instant(millis_at("2026-10-25 02:30")) == millis_at("2026-10-25 00:30"));
  REQUIRE(berlin.last_instant(millis_at("2026-10-25 02:30")) == millis_at("2026-10-25 01:30"));
  const Millis change = millis_at("2026-03-29 01:00");
  REQUIRE(berlin.has_fixed_offset(change - one_day, change - 1));
  REQUIRE(!berlin.has_fixed_offset(change - 1, change));
  REQUIRE(berlin.has_fixed_offset(change, change + one_day));
}

TEST_CASE("only the names of zones are zones", "[model]") {
  REQUIRE(TimeZone::named("GMT-03:30")->wall_clock(0) == -210 * one_minute);
  for (const char* name : {"", "localtime", "Europe", "Europe/../UTC", "UTC+8", "GMT+25"})
    REQUIRE(!TimeZone::named(name));
}

TEST_CASE("durations read and print in Flink's units", "[model]") {
  REQUIRE(parse_duration("5 min") == 5 * one_minute);
  REQUIRE(parse_duration("100") == 100);
  for (const char* text : {"", "s", "-1s", "1.5s", "1 week", "9999999999999999 days"})
    REQUIRE(!parse_duration(text));
  REQUIRE(duration_text(90 * one_second) == "90s");
}

}  // namespace
}  // namespace tidemark
