// Adds rows to the frames of an OVER.
#pragma once

#include "model/rows.hpp"
#include "sim/state/groups.hpp"

namespace tidemark {

/// Rows that sort equal are all announced before the first of them is completed.
class FrameAggregator : public Aggregator {
 public:
  explicit FrameAggregator(const Over& over)
      : Aggregator(over.calls, over.preceding ? Retracts::Oldest : Retracts::None) {
    for (const AggregateCall& call : over.calls) with_peers_.push_back(includes_peers(over, call));
  }

  void announce(Groups& groups, Number frame, const Row& row, const Context& met) {
    update(groups, frame, Op::Insert, row, met, [&](std::size_t call) { return with_peers_[call]; });
  }
  void complete(Groups& groups, Number frame, const Row& row, const Context& met) {
    update(groups, frame, Op::Insert, row, met, [&](std::size_t call) { return !with_peers_[call]; });
  }

 private:
  std::vector<bool> with_peers_;
};

}  // namespace tidemark
