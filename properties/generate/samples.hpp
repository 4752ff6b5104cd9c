// The cases of a run. Each depends only on the options and its number.
//
// Cases come in groups that share a query, because planning is most of an engine's cost. The queries go
// round every operator alone, every pair that can be stacked, and deeper stacks. Each stream of a group is
// the one, of a few drawn, that reaches the most situations that the group has not reached yet.
#pragma once

#include "properties/engine.hpp"
#include "properties/generate/builder.hpp"
#include "properties/generate/streams.hpp"
#include "properties/situations.hpp"

namespace tidemark {

/// A case, with what is needed to make it smaller.
struct Sample : Case {
  std::shared_ptr<const Query> query;  ///< Null if the SQL is somebody's own.
  Situations situations;
  std::uint64_t number = 0;
};

/// With no steps yet. Throws InvalidSql or NotModelled.
Sample sample_of(Query query, const Profile& profile);

Sample with_steps(Sample sample, std::vector<Step> steps);

struct SampleOptions {
  std::uint64_t seed = 1;
  StreamOptions stream;
  std::map<std::string, std::string> settings;
  std::string sql;  ///< The query to keep. If empty, queries are generated.
};

constexpr std::size_t streams_per_query = 6;

class SampleSource {
 public:
  /// Throws InvalidSql, NotModelled or BadInput if the options' own SQL or settings cannot be used.
  explicit SampleSource(SampleOptions options);

  /// The query of group number `group`, under the default profile and with no steps. Nothing if the settings
  /// make it one that is not modelled.
  std::optional<Sample> query(std::uint64_t group) const;
  /// The cases of its group.
  std::vector<Sample> cases(const Sample& query) const;
  /// Or else `count` cases whose watermarks move alike, for an engine that runs those as one.
  std::vector<Sample> cases_in_lockstep(const Sample& query, std::uint64_t count) const;

 private:
  Stack stack(std::uint64_t group, Dice& dice) const;

  SampleOptions options_;
  std::optional<Sample> kept_;
  std::vector<Stack> pairs_;
};

}  // namespace tidemark
