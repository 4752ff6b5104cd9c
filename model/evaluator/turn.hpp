// One node's part in one step. Each rule reads what its inputs gained and lost, updates what the node has
// admitted, and gives the node's whole table.
#pragma once

#include <utility>

#include "model/changelog.hpp"
#include "model/evaluator/choices.hpp"
#include "model/expiry.hpp"

namespace tidemark {

/// An input row, with the times that it met.
struct Arrival {
  Row row;
  Context met;
  Span window;           ///< Under a window operator: the window, or so far the session, that it is in.
  bool matched = false;  ///< Under a join: it has had a partner.
  bool released = false;
  Bag results;  ///< Under a temporal or lookup join: what it gave.

  bool operator==(const Arrival&) const = default;
};
using Arrivals = std::vector<Arrival>;

/// All that a node's future depends on.
struct NodeState {
  Bag table;
  Context now;                       ///< Its input's watermark, and the clock.
  std::array<Arrivals, 2> admitted;  ///< For each input, in order of arrival.
  Bag settled;                       ///< Results that nothing can change any more.
  Bag retractions;                   ///< Those that wait for the watermark.
  std::array<Expiry, 2> expiry;

  bool operator==(const NodeState&) const = default;
};

/// A table after a step, and how it differs from before.
struct Input {
  const Bag* table = nullptr;
  Bag removed;
  Bag added;
};

struct Turn {
  const Plan& plan;
  const Step& step;
  std::size_t step_number;
  const Node& node;
  std::vector<const Input*> inputs;
  NodeState& state;
  Choices& choices;
  Context before;  ///< The times before the step.
  Context met;     ///< What this step's changes meet: they come before the watermark that they cause.
  Context after;

  const Settings& settings() const { return plan.settings; }
  const Input& input() const { return *inputs.front(); }
  Arrivals& admitted() const { return state.admitted.front(); }
  bool input_updates() const { return node.inputs.front().updating; }

  /// The rows that input `side` gained, as arrivals.
  Arrivals arrivals(std::size_t side = 0) const;
  /// Admits every change of input `side`.
  const Arrivals& admit_all(std::size_t side = 0) const;
  /// Adds `rows` to the settled results, and gives all of those.
  const Bag& settle(const Bag& rows) const;
};

/// Removes and returns the arrivals that pass `test`.
Arrivals take_if(Arrivals& arrivals, const std::function<bool(const Arrival&)>& test);
/// Removes the oldest arrival of `row`, and says whether there was one.
bool retract(Arrivals& arrivals, const Row& row);
/// Groups in order of their first rows.
std::vector<Arrivals> group_by(const Arrivals& arrivals, const std::function<Row(const Arrival&)>& key);
/// Rows that come in one step have no order, so those with equal keys may arrive in any.
void shuffle_within(Arrivals& arrivals, const std::function<Row(const Arrival&)>& key, Choices& choices);

/// The results of `calls` over `rows`, which are taken in their order unless `in_any_order`.
Row aggregate_rows(const std::vector<AggregateCall>& calls, const Arrivals& rows, bool in_any_order,
                   Choices& choices);
bool is_order_sensitive(const std::vector<AggregateCall>& calls);
/// The bag-algebra join of two tables.
Bag join_tables(const Node& node, const Arrivals& left, const Arrivals& right);
/// The ranking of all of `rows`, partition by partition.
Bag rank_rows(const Rank& rank, const Arrivals& rows, Choices& choices);

// relational.cpp
Bag denote(const Scan& scan, const Turn& turn);
Bag denote(const Values& values, const Turn& turn);
Bag denote(const Filter& filter, const Turn& turn);
Bag denote(const Project& project, const Turn& turn);
Bag denote(const Expand& expand, const Turn& turn);
Bag denote(const Unnest& unnest, const Turn& turn);
Bag denote(const UnionAll& all, const Turn& turn);
Bag denote(const SetOperation& operation, const Turn& turn);
Bag denote(const Upsert& upsert, const Turn& turn);
// grouping.cpp
Bag denote(const Aggregate& aggregate, const Turn& turn);
// windows.cpp
Bag denote(const WindowTable& table, const Turn& turn);
Bag denote(const WindowAggregate& aggregate, const Turn& turn);
Bag denote_window_rank(const Rank& rank, const Turn& turn);
Bag denote_window_join(const Join::Windowed& windowed, const Turn& turn);
// ordering.cpp
Bag denote(const Rank& rank, const Turn& turn);
Bag denote(const KeepFirst& first, const Turn& turn);
Bag denote(const Over& over, const Turn& turn);
Bag denote(const Sort& sort, const Turn& turn);
// joins.cpp
Bag denote(const Join& join, const Turn& turn);

}  // namespace tidemark
