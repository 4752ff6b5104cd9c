// The edge situations that a stream puts its query in. They steer generation, and tell faults apart.
#pragma once

#include <bitset>
#include <span>

#include "model/changelog.hpp"

namespace tidemark {

enum class Situation {
  // Few streams meet these by chance, so a shrunk stream that still has one needs it.
  OnEdge,
  JustBeforeEdge,
  AtReach,
  EqualTimes,
  BehindWatermark,
  Before1970,
  DaylightSaving,
  Null,
  // The rest only count for coverage.
  JustAfterEdge,
  JustBeyondReach,
  OutOfOrder,
  AtWatermark,
  WatermarkAtClose,
  WatermarkShortOfClose,
  Dropped,
  PartlyLate,
  ClosedBeforeEnd,
  CleanedState,
  RepeatedRow,
  Update,
  Delete,
  Emptied,
  Reinserted,
  Interleaved,
  ResultAdded,
  ResultRetracted,
  QueryFails,
};

constexpr std::size_t situation_count = static_cast<std::size_t>(Situation::QueryFails) + 1;

struct Situations : std::bitset<situation_count> {
  bool has(Situation situation) const { return test(static_cast<std::size_t>(situation)); }
  void add(Situation situation, bool present = true) {
    if (present) set(static_cast<std::size_t>(situation));
  }
  /// Only those of the first group.
  Situations telling() const;
  std::vector<std::string> names() const;

  bool modelled = true;  ///< False if the replay met something that Tidemark does not model.
};

std::vector<std::string> all_situations();

Situations situations_of(const Plan& plan, std::span<const Step> steps);

}  // namespace tidemark
