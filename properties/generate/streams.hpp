// Random streams for a plan's tables, with their times crowded around the query's edges.
#pragma once

#include "model/changelog.hpp"
#include "properties/generate/dice.hpp"

namespace tidemark {

/// 2026-01-01 00:00, where most streams start.
constexpr Millis usual_origin = 1'767'225'600'000;

struct StreamOptions {
  std::uint64_t rows = 12;         ///< At most this many inserts, updates and deletes.
  std::optional<Millis> disorder;  ///< No new row is further behind the latest of its table.
  std::optional<Millis> lag;       ///< How far a watermark trails the latest row.
};

/// It is playable, and ends with the end of input.
std::vector<Step> random_stream(const Plan& plan, Dice& dice, const StreamOptions& options);

/// Other rows under the watermarks of `leader`: only a row that is the latest of its table keeps its time.
std::vector<Step> stream_in_lockstep(const Plan& plan, const std::vector<Step>& leader, Dice& dice,
                                     const StreamOptions& options);

/// The nearest stream that sources could send: nothing absent is retracted, keys are unique, each -U is
/// followed by its +U, and steps that mean nothing to the plan are gone.
std::vector<Step> playable(const Plan& plan, std::vector<Step> steps);

}  // namespace tidemark
