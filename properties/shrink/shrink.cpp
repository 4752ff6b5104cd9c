#include "properties/shrink/shrink.hpp"

#include <algorithm>

#include "properties/signature.hpp"

namespace tidemark {
namespace {

// An engine runs the cases of a batch side by side, but all after the first that fails are wasted.
constexpr std::size_t query_batch = 2;
constexpr std::size_t stream_batch = 4;

/// No candidate comes twice, but this bounds a failure that comes and goes.
constexpr std::uint64_t most_effort = 20'000;

std::string fingerprint(const Sample& sample) {
  std::string text = sample.sql;
  for (const Step& step : sample.steps) text += describe(step, *sample.plan);
  return text;
}

}  // namespace

Shrinker::Shrinker(Trial failure, Try attempt)
    : best_(std::move(failure)), attempt_(std::move(attempt)), tried_{fingerprint(best_.sample)} {}

bool Shrinker::run(Pass pass, std::size_t batch_size) {
  bool found = false;
  Candidates candidates = pass(best_.sample);
  // After a success the pass goes on from the same place, since what came before has just been turned down.
  for (std::size_t next = 0; next < candidates.size() && effort_ < most_effort;) {
    std::vector<Sample> batch;
    std::vector<std::size_t> places;
    for (; next < candidates.size() && batch.size() < batch_size; ++next) {
      std::optional<Sample> sample = candidates[next]();
      if (!sample || !tried_.insert(fingerprint(*sample)).second) continue;
      effort_ += sample->sql == best_.sample.sql ? 1 : streams_per_query;
      batch.push_back(std::move(*sample));
      places.push_back(next);
    }
    if (batch.empty()) break;
    std::vector<Trial> trials = attempt_(std::move(batch));
    const auto same = std::ranges::find_if(trials, [&](const Trial& trial) {
      return trial.verdict == best_.verdict && trial.cause() == best_.cause() &&
             (!polishing_ || signature_of(trial) == signature_of(best_));
    });
    if (same == trials.end()) continue;
    for (auto unused = same + 1; unused != trials.end(); ++unused)
      if (unused->failed()) tried_.erase(fingerprint(unused->sample));
    next = places[same - trials.begin()];
    best_ = std::move(*same);
    candidates = pass(best_.sample);
    found = true;
  }
  return found;
}

bool Shrinker::isolate(const std::function<bool(const Trial&)>& is_worthwhile) {
  // The words of a refusal tell its cause, and each trial of one costs a planning.
  if (best_.verdict == Verdict::Refused) {
    run(fewer_operators, query_batch);
    return true;
  }
  // A query sheds more before its stream is at its barest.
  constexpr std::array<std::pair<Pass, std::size_t>, 5> passes = {{{fewer_operators, query_batch},
                                                                   {fewer_parts, query_batch},
                                                                   {fewer_steps, stream_batch},
                                                                   {plainer_parts, query_batch},
                                                                   {fewer_situations, stream_batch}}};
  for (std::size_t turn = 0, idle = 0; idle < passes.size(); ++turn) {
    const auto& [pass, batch_size] = passes.at(turn % passes.size());
    idle = run(pass, batch_size) ? 0 : idle + 1;
    if (idle == 0 && !is_worthwhile(best_)) return false;
  }
  return true;
}

void Shrinker::polish() {
  if (best_.verdict == Verdict::Refused) return;
  polishing_ = true;
  run(shorter_times, query_batch);
  if (run(plainer_values, stream_batch)) run(plainer_values, stream_batch);
  run(fewer_steps, stream_batch);
}

}  // namespace tidemark
