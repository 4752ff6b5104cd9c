// The choices on which correct engines differ. The first value of each is Flink's, and the default.
// io/profile.cpp gives their names and meanings, and profiles/ holds the choices of real engines.
#pragma once

#include <cstdint>
#include <string>

namespace tidemark {

struct Profile {
  enum class LateRows : std::uint8_t { ByOperator, AtSource, Never };
  enum class WindowCloses : std::uint8_t { LastMillisecond, End };
  enum class WindowTime : std::uint8_t { LastMillisecond, LastMicrosecond };
  enum class WatermarkStart : std::uint8_t { AfterEpoch, AtEpoch, Anywhere };
  enum class FilteredRows : std::uint8_t { MoveWatermark, LeaveWatermark };
  enum class TouchingSessions : std::uint8_t { Merge, StayApart };
  enum class LateInSession : std::uint8_t { MergedSession, OwnWindow };
  enum class LateInJoin : std::uint8_t { Joined, Dropped };
  enum class KeepFirst : std::uint8_t { OnWatermark, Revised, FirstArrival };
  enum class NullTime : std::uint8_t { Fails, Skipped };
  enum class Quotient : std::uint8_t { Truncated, Double };
  enum class IntegerSum : std::uint8_t { SameType, BigInt };
  enum class Overflow : std::uint8_t { Wraps, Fails };
  enum class DivisionByZero : std::uint8_t { Fails, Null };
  enum class Changelog : std::uint8_t { Retract, Upsert };
  enum class Unchanged : std::uint8_t { Silent, Repeated };

  std::string name = "flink";
  LateRows late_rows{};
  WindowCloses window_closes{};
  WindowTime window_time{};
  WatermarkStart watermark_start{};
  FilteredRows filtered_rows{};
  TouchingSessions touching_sessions{};
  LateInSession late_in_session{};
  LateInJoin late_in_interval_join{};
  KeepFirst keep_first{};
  NullTime null_time{};
  Quotient integer_average{};
  Quotient integer_division{};
  IntegerSum integer_sum{};
  Overflow integer_overflow{};
  DivisionByZero division_by_zero{};
  Changelog changelog{};
  Unchanged unchanged_results{};

  bool operator==(const Profile&) const = default;
};

}  // namespace tidemark
