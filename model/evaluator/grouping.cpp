// Aggregates: a group's result is a fresh accumulator's, after all its rows.
#include "model/evaluator/turn.hpp"

namespace tidemark {
namespace {

Value aggregate_one(const AggregateCall& call, const Arrivals& rows, bool in_any_order, Choices& choices) {
  Bag arguments;
  for (const Arrival& each : rows)
    if (call.takes(each.row, each.met)) arguments.push_back(evaluate(call.arguments, each.row, each.met));
  if (call.order_sensitive && in_any_order) {
    // Of all the orders, only those that can change the result are told apart.
    if (call.function != "ARRAY_AGG" && call.function != "JSON_ARRAYAGG")
      std::erase_if(arguments, [](const Row& each) { return each.front().is_null(); });
    if (call.function == "FIRST_VALUE")
      choices.pick_first(arguments.begin(), arguments.end(), all_tied);
    else if (call.function == "LAST_VALUE")
      choices.pick_first(arguments.rbegin(), arguments.rend(), all_tied);
    else
      choices.shuffle(arguments, all_tied);
  }
  return call.result(arguments);
}

}  // namespace

Row aggregate_rows(const std::vector<AggregateCall>& calls, const Arrivals& rows, bool in_any_order,
                   Choices& choices) {
  Row results;
  for (const AggregateCall& call : calls) results.push_back(aggregate_one(call, rows, in_any_order, choices));
  return results;
}

bool is_order_sensitive(const std::vector<AggregateCall>& calls) {
  return std::ranges::any_of(calls, &AggregateCall::order_sensitive);
}

Bag denote(const Aggregate& aggregate, const Turn& turn) {
  const auto key = [&](const Arrival& each) { return evaluate(aggregate.keys, each.row, each.met); };
  const auto results = [&](const Arrivals& rows) {
    Bag all;
    for (const Arrivals& group : group_by(rows, key))
      all.push_back(concat(key(group.front()),
                           aggregate_rows(aggregate.calls, group, turn.input_updates(), turn.choices)));
    return all;
  };
  Expiry& expiry = turn.state.expiry.front();
  for (const Row& gone : expiry.expire(turn.met.clock))
    turn.settle(results(take_if(turn.admitted(), [&](const Arrival& each) { return key(each) == gone; })));

  for (const Row& row : turn.input().removed) retract(turn.admitted(), row);
  Arrivals arrivals = turn.arrivals();
  if (is_order_sensitive(aggregate.calls) && !turn.input_updates())
    shuffle_within(arrivals, key, turn.choices);
  for (const Arrival& each : arrivals) {
    if (expiry.restarts()) expiry.visit(key(each), turn.met.clock, true);
    turn.admitted().push_back(each);
  }
  Bag rows = turn.state.settled;
  rows.append_range(results(turn.admitted()));
  return rows;
}

}  // namespace tidemark
