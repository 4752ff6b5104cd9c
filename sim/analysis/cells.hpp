// Spares a sweep the rows that no delay makes a difference to.
//
// A cell is the rows that an operator ever puts together: a partition or join key of a TUMBLE window, or a
// complete session. If each of its rows finds it open even with no delay, it is calm: it has the same results
// under every delay, and holds the same state until it closes. Only the other cells need a replay for each
// delay.
#pragma once

#include "sim/analysis/lanes.hpp"

namespace tidemark {

struct SplitStream {
  OpenFeed troubled;  ///< The steps, without the rows of calm cells.
  CalmCells calm;
  Millis calming_delay = 0;  ///< The least under which every row finds its cell open.
};

/// A lane that sorts the rows into cells.
class Census : public FeederLane {
 public:
  /// Once the stream is over; `steps` is the same stream again. Nothing if too many rows are troubled.
  virtual std::optional<SplitStream> split(Feed& steps) = 0;

 protected:
  using FeederLane::FeederLane;
};

/// Null unless one operator has such cells, and the rest of the query takes each row for itself.
std::unique_ptr<Census> make_census(const Plan& plan);

}  // namespace tidemark
