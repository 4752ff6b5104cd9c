// All that a run of `check` found and covered. Every report is made from it, and those of shards add up.
#pragma once

#include "properties/signature.hpp"

namespace tidemark {

/// One fault, by its smallest case.
struct Finding {
  std::string name;
  std::string verdict;
  Signature signature;
  std::uint64_t number = 0;             ///< Of the first case that showed it.
  std::uint64_t cases = 1;              ///< How many showed it, or looked like it and were not shrunk.
  bool shrunk = true;                   ///< False if the run ended first.
  std::string known;                    ///< Its reason in the known-faults file, if it is there.
  std::vector<std::string> complaints;  ///< Each broken law and how, or else the engine's words.
  std::string sql;
  std::string steps;                   ///< For people, with the watermarks.
  std::string difference;              ///< For people, expected beside actual.
  std::string scenario;                ///< The text of its file.
  std::shared_ptr<const Trial> trial;  ///< Absent once it was read from a summary.

  bool fails_run() const { return known.empty() && verdict != to_string(Verdict::Refused); }
};

struct Counts : std::map<std::string, std::uint64_t> {
  std::uint64_t of(std::string_view name) const;
};

struct Summary {
  std::string engine;
  std::string version;
  std::uint64_t seed = 0;
  std::string command;  ///< Repeats the run, given a limit or a case's number.
  std::string engine_arguments;
  std::uint64_t shard_count = 1;
  std::set<std::uint64_t> shards;  ///< Counted from 1.

  Counts cases;  ///< By verdict, and "skipped" for those that were not sent.
  Counts laws_applied;
  Counts laws_held;
  Counts features;  ///< Of the cases that were judged, like the next two.
  Counts pairs;
  Counts situations;
  Counts
      features_lost;  ///< Of cases that got no answer, though the known-faults file lists all their features.
  Counts not_judged;  ///< By reason.

  std::vector<Finding> findings;
  std::vector<std::string> mended;  ///< Known faults that no longer fail.
  std::string engine_failure;       ///< Why the adapter cannot be trusted, if so.
  bool interrupted = false;

  std::uint64_t judged() const;
  /// What fails the run besides findings, in sentences.
  std::vector<std::string> regressions() const;
  bool found_difference() const;

  /// The finding of which this may be only a larger case. A known fault never accounts for a new one.
  const Finding* base_of(const Finding& finding) const;
};

/// With all that can be told from the trial alone.
Finding finding_of(const Trial& trial, const Summary& run);

std::string summary_text(const Summary& summary);
/// Throws BadInput.
Summary read_summary(const std::filesystem::path& file);
/// Throws BadInput unless they are all the shards of one run.
Summary merged(const std::vector<Summary>& shards);

}  // namespace tidemark
