// What each watermark delay costs and saves. The delays share each reading of the input.
#pragma once

#include "sim/analysis/shape.hpp"

namespace tidemark {

/// The value of a result that lies furthest from the complete one, for its size.
struct WorstError {
  std::size_t column = 0;
  Value complete;
  Value found;
  double relative = 0;
};

struct DelayOutcome {
  Millis delay = 0;
  std::size_t late = 0;  ///< Rows that missed a window, or were late for another operator.
  std::size_t dropped = 0;

  // The last table, against the complete one.
  std::size_t changed = 0;
  std::size_t missing = 0;
  std::size_t extra = 0;
  std::optional<WorstError> worst;

  // From a result's own time to the clock when it came out, for those that did not need the end of input.
  std::size_t timed_results = 0;
  double total_wait = 0;
  Millis longest_wait = 0;

  std::size_t peak_state = 0;  ///< Rows and groups. On a long stream without fixed windows it is sampled.

  void add_difference(const RowPair& pair, const std::vector<Column>& columns);
  void add_wait(Millis wait);

  std::size_t wrong() const { return changed + missing + extra; }
  Millis mean_wait() const { return static_cast<Millis>(total_wait / static_cast<double>(timed_results)); }
};

struct Sweep {
  std::size_t rows = 0;
  std::size_t results = 0;  ///< In the complete table.
  std::vector<DelayOutcome> delays;

  std::size_t allowed = 0;  ///< How many rows may be late.
  /// It meets that, and 1 ms less does not. Absent if no delay does.
  std::optional<Millis> smallest;
  /// Loss never rises with the delay, so nothing below `smallest` will do, and everything above it will.
  bool monotonic = true;
  /// If `smallest` loses no row and still splits a session: the least delay with the complete result.
  std::optional<Millis> smallest_complete;
};

/// `plan` takes watermark steps, and `steps` has those of no delay. Without `delays`, it picks a range that
/// spans the smallest. Throws what a replay throws.
Sweep sweep(const Plan& plan, const OpenFeed& steps, std::vector<Millis> delays, Share max_loss = 0);

}  // namespace tidemark
