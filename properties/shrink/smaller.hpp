// Candidates for a smaller case, the boldest first. They know nothing of engines or failures, so any search
// for a small case can use them.
#pragma once

#include <functional>

#include "properties/generate/samples.hpp"

namespace tidemark {

/// Making one takes the binder and the simulator, so it is only done when its turn comes. It gives nothing
/// if it turns out not to be valid, or no smaller.
using Candidate = std::function<std::optional<Sample>()>;
using Candidates = std::vector<Candidate>;

// These change the query, and carry the stream over. They have none for a sample with no tree.

/// Drops operators, or puts a table in the place of an operator and all below it.
Candidates fewer_operators(const Sample& sample);
/// Drops columns, aggregates, conditions, keys and settings.
Candidates fewer_parts(const Sample& sample);
/// Makes windows, joins, rankings, expressions and tables plainer.
Candidates plainer_parts(const Sample& sample);
/// Makes windows, bounds and lags shorter.
Candidates shorter_times(const Sample& sample);

// These keep the query.

Candidates fewer_steps(const Sample& sample);
/// Takes the stream out of a telling situation: off an edge, past 1970, away from NULL.
Candidates fewer_situations(const Sample& sample);
/// Makes values plainer, times rounder and the order tidier.
Candidates plainer_values(const Sample& sample);

/// The steps with each time, in rows, watermarks and the clock, replaced.
std::vector<Step> retimed(std::vector<Step> steps, const std::function<Millis(Millis)>& replacement);

}  // namespace tidemark
