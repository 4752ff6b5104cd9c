// All delays in one replay, for a query that aggregates source rows in TUMBLE, HOP or CUMULATE windows.
//
// A window's result under a delay is what it holds when the undelayed watermark is that far past its end. So
// one set of accumulators, which never closes, passes through the results of every delay in turn. Only a
// group that gets a late row has more than one, and it is looked at just before that row.
#pragma once

#include "sim/analysis/lanes.hpp"

namespace tidemark {

class Ladder : public FeederLane {
 public:
  /// Once the stream is over: what a MeasuredLane would have found at each delay, and then at none.
  virtual std::vector<DelayOutcome> finish() = 0;

 protected:
  using FeederLane::FeederLane;
};

/// Null if the query is of another shape. `plan` must outlive it.
std::unique_ptr<Ladder> make_ladder(const Plan& plan, std::vector<Millis> delays);

}  // namespace tidemark
