// What the laws share: finding a query's last operator, its input rows, and its columns in the result.
#pragma once

#include "properties/laws/laws.hpp"
#include "properties/timeline.hpp"

namespace tidemark {

/// The last operator of a query, below any projections and filters.
struct LastOperator {
  explicit LastOperator(const Plan& plan);

  /// Where the result shows this column of `node` unchanged.
  std::optional<std::size_t> shown(std::size_t column) const;
  std::optional<Columns> shown(const Columns& columns) const;

  const Node* node;
  bool filtered = false;  ///< The result may lack some of its rows.

 private:
  std::vector<std::optional<std::size_t>> sources_;  ///< For each column of the result.
};

struct InputChange {
  std::size_t step = 0;
  Op op = Op::Insert;
  Row row;
  Context met;
};

/// The changes of a plain relation: one table that is no upsert stream, under nothing but filters,
/// projections and bare TUMBLE, HOP or CUMULATE. Nothing for any other, or if the query stops on its data.
std::optional<std::vector<InputChange>> plain_changes(const Node& node, const Plan& plan,
                                                      std::span<const Step> steps);

/// Whether the answer is complete: the input has ended, and the query has not failed.
bool is_complete(const Evidence& evidence);
bool in_fixed_offset(const Evidence& evidence);

Outcome broken_if(bool broken, const std::string& complaint);

// The laws about windows, which laws.cpp lists.

Outcome tumble_count(const Evidence& evidence);
Outcome hop_count(const Evidence& evidence);
Outcome cumulate_grows(const Evidence& evidence);
Outcome cumulate_ends_as_tumble(const Evidence& evidence);
Outcome session_bounds(const Evidence& evidence);
Outcome session_splits(const Evidence& evidence);
Outcome window_time(const Evidence& evidence);
Outcome window_once(const Evidence& evidence);
Outcome never_early(const Evidence& evidence);

}  // namespace tidemark
