#include "properties/triage.hpp"

#include <algorithm>
#include <bit>

#include "properties/features.hpp"

namespace tidemark {

Finding* Triage::lookalike(const Signature& signature) {
  const auto likeness = [&](const Finding& finding) {
    return std::pair(finding.signature.traits.size(), finding.signature.symptom == signature.symptom);
  };
  Finding* best = nullptr;
  for (Finding& finding : summary_.findings)
    if (signature.resembles(finding.signature) && (signature.passes() || !finding.signature.passes()) &&
        (best == nullptr || likeness(finding) > likeness(*best)))
      best = &finding;
  return best;
}

bool Triage::is_worth_sampling(const Finding& like, const Trial& trial) {
  const Signature signature = signature_of(trial);
  if (signature == like.signature) return false;
  const Plan& plan = *trial.sample.plan;
  const std::uint64_t count =
      ++sightings_[like.name + signature.symptom + operator_kind(below_row_operators(plan.root), plan)];
  // A case costs about twice its stream, with its share of planning.
  return shrink_all_ || (std::has_single_bit(count) && 4 * wasted_ <= 2 * summary_.judged());
}

Finding& Triage::record(const Trial& trial, bool shrunk) {
  const Signature signature = signature_of(trial);
  if (Finding* like = lookalike(signature); like != nullptr && (!shrunk || like->signature == signature)) {
    ++like->cases;
    return *like;
  }
  Finding& finding = summary_.findings.emplace_back(finding_of(trial, summary_));
  finding.shrunk = shrunk;
  // With no time left to tell them apart, what looks like a known fault is taken for it.
  for (const auto& [known, reason] : known_)
    if (known == signature || (!shrunk && finding.known.empty() && signature.resembles(known)))
      finding.known = reason;
  return finding;
}

void Triage::take(Trial failure, const Shrinker::Try& attempt) {
  const std::string sql = failure.sample.sql;
  const Verdict verdict = failure.verdict;
  if (!shrink_all_ && failure.sample.query && last_.sql == sql && last_.verdict == verdict) {
    ++summary_.findings[last_.finding].cases;
    return;
  }
  std::optional<bool> sampled;
  const auto is_worthwhile = [&](const Trial& trial) {
    const Finding* like = lookalike(signature_of(trial));
    if (like != nullptr && !sampled) sampled = is_worth_sampling(*like, trial);
    return like == nullptr || (*sampled && like->signature != signature_of(trial));
  };
  Shrinker shrinker(std::move(failure), attempt);
  const auto finish = [&](bool shrunk) {
    const Finding& finding = record(shrinker.best(), shrunk);
    if (finding.cases > 1) wasted_ += shrinker.effort();
    last_ = {sql, verdict, static_cast<std::size_t>(&finding - summary_.findings.data())};
  };
  bool shrunk = false;
  try {
    shrunk = is_worthwhile(shrinker.best()) && shrinker.isolate(is_worthwhile);
    if (shrunk) shrinker.polish();
  } catch (const OutOfTime&) {
    return finish(shrunk);
  } catch (...) {
    finish(shrunk);
    throw;
  }
  finish(shrunk);
}

}  // namespace tidemark
