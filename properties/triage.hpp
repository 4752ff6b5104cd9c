// Sorting failures by cause, without shrinking the same fault over and over.
//
// A failure that has all the traits of a finding is probably that fault again. Only some of these are
// shrunk, to see whether they end up somewhere else: the 1st, 2nd, 4th and so on of each kind, and only while
// that has cost less than a quarter of the search. Any other failure is always shrunk.
#pragma once

#include "properties/shrink/shrink.hpp"
#include "properties/summary.hpp"

namespace tidemark {

/// For Shrinker::Try to throw: there is no time left to shrink.
struct OutOfTime : std::exception {};

class Triage {
 public:
  /// It adds to the findings of `summary`, which must outlive it.
  Triage(Summary& summary, std::map<Signature, std::string> known, bool shrink_all)
      : summary_(summary), known_(std::move(known)), shrink_all_(shrink_all) {}

  /// If `attempt` throws, the failure is kept as far as it was shrunk, and only OutOfTime is not passed on.
  void take(Trial failure, const Shrinker::Try& attempt);

 private:
  /// The finding with the most traits that the signature resembles. One that passes does not stand for one
  /// that lasts.
  Finding* lookalike(const Signature& signature);
  bool is_worth_sampling(const Finding& like, const Trial& trial);
  Finding& record(const Trial& trial, bool shrunk);

  Summary& summary_;
  std::map<Signature, std::string> known_;
  bool shrink_all_;
  std::map<std::string, std::uint64_t> sightings_;  ///< By finding, symptom and last operator.
  std::uint64_t wasted_ = 0;                        ///< The effort of shrinking what had been found before.
  struct {
    std::string sql;
    Verdict verdict = Verdict::Passed;
    std::size_t finding = 0;
  } last_;  ///< The other streams of a query that failed mostly fail for the same cause.
};

}  // namespace tidemark
