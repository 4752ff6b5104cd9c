// A run of `check`: cases go to the engines side by side, and their results are taken in the order of their
// numbers, so that the summary does not depend on how many engines there are or how fast.
#pragma once

#include <chrono>

#include "properties/known_faults.hpp"

namespace tidemark {

struct Campaign {
  using Clock = std::chrono::steady_clock;
  static constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();

  Rigour rigour;
  KnownFaults known;
  bool shrink_all = false;

  // It ends at whichever limit comes first, or on Ctrl-C.
  std::uint64_t cases = unlimited;   ///< To send, in all shards together.
  std::uint64_t judged = unlimited;  ///< In this shard.
  Clock::time_point search_until = Clock::time_point::max();
  Clock::time_point shrink_until = Clock::time_point::max();

  std::uint64_t shard = 1;
  std::uint64_t shard_count = 1;
  std::optional<std::uint64_t> only_case;

  /// Called often, by one thread at a time.
  std::function<void(const Summary&)> progress;
};

/// Fills in `summary`, which keeps what was found even if this throws. The engines are copies of one.
void run_campaign(const Campaign& campaign, const SampleSource& source,
                  std::span<const std::unique_ptr<Engine>> engines, Summary& summary);

}  // namespace tidemark
