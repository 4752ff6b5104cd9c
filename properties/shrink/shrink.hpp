// Shrinking a failing case against an engine. Candidates go in batches, since a round trip is slow, and one
// is taken only if it fails in the same way.
#pragma once

#include <set>

#include "properties/shrink/smaller.hpp"
#include "properties/trial.hpp"

namespace tidemark {

class Shrinker {
 public:
  /// Tries a batch. Whatever it throws leaves `best` as it was.
  using Try = std::function<std::vector<Trial>(std::vector<Sample>)>;

  Shrinker(Trial failure, Try attempt);

  /// Takes away all that the failure does not need, which settles its signature. It gives up, and returns
  /// false, as soon as `is_worthwhile` does not hold for the best so far.
  bool isolate(const std::function<bool(const Trial&)>& is_worthwhile);
  /// Makes what is left easy to read, and keeps its signature.
  void polish();

  const Trial& best() const { return best_; }
  /// What it has cost the engine, in streams. Planning a query counts as `streams_per_query`.
  std::uint64_t effort() const { return effort_; }

 private:
  using Pass = Candidates (*)(const Sample&);

  /// Whether it found anything smaller.
  bool run(Pass pass, std::size_t batch_size);

  Trial best_;
  Try attempt_;
  std::set<std::string> tried_;
  std::uint64_t effort_ = 0;
  bool polishing_ = false;
};

}  // namespace tidemark
