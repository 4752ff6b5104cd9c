// Where a stream's steps and a query's edges lie in time. Generators aim at the edges, and coverage and laws
// measure against them.
#pragma once

#include <span>

#include "model/changelog.hpp"

namespace tidemark {

/// The times of one step, for the table that it concerns.
struct Moment {
  std::optional<Millis> time;       ///< The event time of its row.
  Context before;                   ///< What the row met.
  Millis watermark = no_watermark;  ///< After the step.
};

/// Follows the tables' watermarks through a stream.
class Timeline {
 public:
  explicit Timeline(const Plan& plan);

  /// Throws QueryFailure for a row that has no event time.
  Moment play(const Step& step);
  Millis watermark(std::size_t table) const { return watermarks_[table]; }

 private:
  const Plan& plan_;
  std::vector<Millis> watermarks_;
  Millis clock_ = 0;
};

/// One for each step, up to any that stops the query.
std::vector<Moment> moments_of(const Plan& plan, std::span<const Step> steps);

struct Edges {
  std::vector<Window> grids;    ///< The windows that lie at fixed times.
  std::vector<Millis> reaches;  ///< Distances between rows that matter: gaps, join bounds, frames and TTLs.

  /// The lengths of all of them, or one second if there are none.
  std::vector<Millis> lengths() const;
};

Edges edges_of(const Plan& plan);

/// The instant at which a window of `grid` starts or ends that is nearest to `time`.
Millis nearest_edge(const Window& grid, Millis time, const Settings& settings);

/// Whether the zone keeps one offset over the stream and the windows around it.
bool in_fixed_offset(const Plan& plan, std::span<const Moment> moments);

}  // namespace tidemark
