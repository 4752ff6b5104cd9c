// What a plan is made of: the features that an engine must have to run it, and its kinds of operator.
#pragma once

#include <set>

#include "model/plan.hpp"

namespace tidemark {

struct Feature {
  std::string_view name;
  std::string_view meaning;
};

/// The names that an adapter may list in its hello. Every engine is taken to scan, filter and project.
const std::vector<Feature>& all_features();

/// A complaint if there is no such feature, and else "".
std::string unknown_feature(const std::string& name);

std::set<std::string> features_of(const Plan& plan);

/// "group-by", "interval-join", "retract-input"; empty for a projection.
std::string operator_kind(const Node& node, const Plan& plan);

/// "top-n over group-by", for each operator and its inputs, looking through projections.
std::set<std::string> operator_pairs(const Plan& plan);

/// The windows that the node assigns or waits for; null if there are none.
const Window* window_in(const Node& node);
const std::vector<AggregateCall>& calls_in(const Node& node);
/// With all their parts.
std::vector<const Expr*> exprs_in(const Node& node);
/// Those that are not 0.
std::vector<Millis> ttls_in(const Node& node);

/// The first node at or below this one that is neither a projection nor a filter.
const Node& below_row_operators(const Node& node);

}  // namespace tidemark
