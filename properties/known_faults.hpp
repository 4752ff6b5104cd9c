// An engine's known faults, as data. Each is given by scenarios, which are replayed at the start of a run:
// that gives their signatures, and shows whether they still fail.
#pragma once

#include "properties/summary.hpp"

namespace tidemark {

struct KnownFault {
  std::string name;
  std::string reason;
  std::vector<std::string> versions;  ///< Empty for all.
  std::vector<Scenario> scenarios;
};

struct KnownFaults {
  std::string engine;
  std::vector<KnownFault> faults;
  std::set<std::string> features;  ///< Those that have passed.
};

/// Throws BadInput.
KnownFaults load_known_faults(const std::filesystem::path& file);

/// The reason for each signature that the engine's version is known for. Adds to `mended` the names of
/// those that no longer fail.
std::map<Signature, std::string> replay_known_faults(const KnownFaults& known, Engine& engine,
                                                     const Rigour& rigour, std::vector<std::string>& mended);

/// A known-faults file that accepts all the run's findings, for its engine's author to give reasons in.
std::string known_faults_text(const Summary& summary);

}  // namespace tidemark
