// Putting cases to an engine, and judging what comes back.
#pragma once

#include "properties/compare.hpp"
#include "properties/generate/samples.hpp"
#include "properties/laws/laws.hpp"

namespace tidemark {

enum class Verdict {
  Passed,
  Wrong,        ///< The result breaks a law.
  Crashed,      ///< The query failed on data that it should have taken.
  Refused,      ///< The engine rejected valid SQL.
  Undecided,    ///< Too much is unspecified to tell.
  Unsupported,  ///< The engine said so.
  Broken,       ///< The adapter misbehaved.
};

std::string_view to_string(Verdict verdict);

struct Trial {
  Sample sample;
  Verdict verdict = Verdict::Passed;
  std::string message;            ///< The engine's or the model's words, if it is neither passed nor wrong.
  std::vector<Outcome> outcomes;  ///< For each of `laws()`, if there is a result.
  Level level = Level::Snapshots;
  Answer expected;  ///< These three only if it has failed.
  Answer actual;
  std::optional<Difference> difference;
  /// The same for the last table. A difference may also pass, as when a row comes too early or too late.
  std::optional<Difference> lasting;

  bool failed() const {
    return verdict == Verdict::Wrong || verdict == Verdict::Crashed || verdict == Verdict::Refused;
  }
  /// Failures are the same if this is: the first broken law, or the engine's words without their particulars.
  std::string cause() const;
};

struct Rigour {
  Level level = Level::Snapshots;
  /// The engine is the simulator. Otherwise an answer that equals the simulator's needs no judging.
  bool self_check = false;
};

/// `in_order` is the engine's reply to `in_time_order`, or null.
Trial examine(Sample sample, Reply reply, const Reply* in_order, const Rigour& rigour);

/// A trial for each sample, in order. Throws what Engine::run throws.
std::vector<Trial> try_samples(Engine& engine, std::vector<Sample> samples, const Rigour& rigour);

}  // namespace tidemark
