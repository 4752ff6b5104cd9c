// A replay as one self-contained page: event time against arrival, and a slider through the changelog.
#pragma once

#include <span>

#include "sim/arrival.hpp"

namespace tidemark {

struct Sweep;

struct TimelineOptions {
  std::string title;
  std::string sql;     ///< Shown under the chart, if there is any.
  std::string remark;  ///< Plain text under the title, such as what a failure is about.
  /// An engine's answer to the same steps. Its table is shown beside the right one, with the differences
  /// marked.
  const Answer* claimed = nullptr;
  std::optional<std::size_t> step;  ///< The page opens after this step, or else after the last.
  const Sweep* sweep = nullptr;     ///< Its curves are shown above the replay.
};

/// Replays the steps, in bounded memory. A long stream is summarised. A query that fails on its data ends the
/// page's replay, and throws nothing.
std::string timeline_page(const Plan& plan, Feed& steps, const TimelineOptions& options);
std::string timeline_page(const Plan& plan, std::span<const Step> steps, const TimelineOptions& options);

}  // namespace tidemark
