// Every way in which a few rows can arrive: each order within a bound, and each choice of the rows after
// which a table sends its watermark.
#pragma once

#include "sim/arrival.hpp"

namespace tidemark {

struct ExploreOptions {
  /// No row arrives before one whose time is more than this earlier. Without it, any order will do. The rows
  /// of a changelog always keep their order.
  std::optional<Millis> disorder;
  std::size_t limit = 1'000'000;  ///< After this many partial replays, it samples.
  std::uint64_t seed = 0;
};

constexpr std::size_t max_explored_rows = 1000;

struct Ending {
  Bag table;
  std::optional<std::string> fails;
  /// The schedule with the fewest rows out of their given order, and then the fewest watermarks.
  std::vector<Step> steps;
  std::vector<std::size_t> rows;  ///< For each of the steps that is a row, its place among the given ones.
};

struct Exploration {
  std::vector<Ending> endings;  ///< The simplest first.
  bool has_given_order = true;  ///< The bound on disorder allows it.
  std::size_t states = 0;
  std::size_t samples = 0;  ///< None if the search was complete.
};

/// `plan` has its own watermarks, and the endings' steps need `use_watermark_steps`. A watermark step among
/// `steps` is what its table may send once the row before it has arrived.
Exploration explore(const Plan& plan, const std::vector<Step>& steps, const ExploreOptions& options);

}  // namespace tidemark
