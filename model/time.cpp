#include "model/time.hpp"

#include <absl/time/time.h>

#include <algorithm>

#include "model/calendar.hpp"

namespace tidemark {
namespace {

/// Keeps out paths and the library's own special names, which would make a result depend on the machine.
bool is_region_name(std::string_view name) {
  return !name.empty() && name[0] >= 'A' && name[0] <= 'Z' &&
         name.find_first_of(".:") == std::string_view::npos;
}

absl::TimeZone::TimeInfo instants_of(const absl::TimeZone& zone, Millis wall) {
  return zone.At(absl::CivilSecond(1970) + floor_div(wall, one_second));
}

}  // namespace

struct TimeZone::Rules {
  std::string name;
  absl::TimeZone zone;
};

std::optional<TimeZone> TimeZone::named(const std::string& name) {
  TimeZone result;
  if (name == "UTC") return result;
  absl::TimeZone zone;
  if (name.starts_with("GMT+") || name.starts_with("GMT-")) {
    const auto offset = parse_offset(std::string_view(name).substr(3));
    if (!offset) return std::nullopt;
    zone = absl::FixedTimeZone(static_cast<int>(*offset / one_second));
  } else if (!is_region_name(name) || !absl::LoadTimeZone(name, &zone)) {
    return std::nullopt;
  }
  result.rules_ = std::make_shared<Rules>(Rules{name, zone});
  return result;
}

std::string TimeZone::name() const { return rules_ ? rules_->name : "UTC"; }

bool TimeZone::has_fixed_offset(Millis from, Millis to) const {
  absl::TimeZone::CivilTransition next;
  if (!rules_ || !rules_->zone.NextTransition(absl::FromUnixMillis(from), &next)) return true;
  return rules_->zone.At(next.to).trans > absl::FromUnixMillis(to);
}

Millis TimeZone::wall_clock(Millis instant) const {
  if (!rules_ || instant == no_watermark || instant == end_of_time) return instant;
  return instant + rules_->zone.At(absl::FromUnixMillis(instant)).offset * one_second;
}

Millis TimeZone::instant(Millis wall) const {
  if (!rules_) return wall;
  return absl::ToUnixMillis(instants_of(rules_->zone, wall).pre) + floor_mod(wall, one_second);
}

Millis TimeZone::last_instant(Millis wall) const {
  if (!rules_) return wall;
  const auto instants = instants_of(rules_->zone, wall);
  if (instants.kind == absl::TimeZone::TimeInfo::SKIPPED) return absl::ToUnixMillis(instants.trans);
  return absl::ToUnixMillis(instants.post) + floor_mod(wall, one_second);
}

}  // namespace tidemark
