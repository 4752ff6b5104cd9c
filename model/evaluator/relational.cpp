// Plain bag algebra.
#include "model/evaluator/turn.hpp"
#include "model/rows.hpp"
#include "model/source.hpp"

namespace tidemark {

Bag denote(const Scan& scan, const Turn& turn) {
  const Step& step = turn.step;
  if (step.kind != Step::Change || step.table != scan.table) return turn.state.table;
  const Table& table = turn.plan.tables[scan.table];
  if (is_late_at_source(table, step.row, turn.met, turn.settings())) return turn.state.table;
  const Row row = scanned_row(table, step.row, turn.met);
  Arrivals& held = turn.admitted();
  if (table.mode == Table::Upsert) {
    if (step.op == Op::UpdateBefore) return turn.state.table;
    const auto take_key = [&](const Row& key) {
      return take_if(held, [&](const Arrival& each) { return pick(each.row, table.key) == key; });
    };
    Expiry& expiry = turn.state.expiry.front();
    for (const Row& gone : expiry.expire(turn.met.clock))
      for (const Arrival& each : take_key(gone)) turn.settle({each.row});
    expiry.visit(pick(row, table.key), turn.met.clock, true);
    take_key(pick(row, table.key));
  } else if (!adds(step.op) && !retract(held, row)) {
    throw absent_row(turn.plan, step, turn.step_number);
  }
  if (adds(step.op)) held.push_back({row});

  if (scan.history) return turn.settle(history_row(step.op, row) ? Bag{*history_row(step.op, row)} : Bag());
  Bag rows = turn.state.settled;
  for (const Arrival& each : held) rows.push_back(each.row);
  return rows;
}

Bag denote(const Values& values, const Turn& turn) {
  if (!turn.state.table.empty()) return turn.state.table;
  Bag rows;
  for (const std::vector<Expr>& row : values.rows) rows.push_back(evaluate(row, {}, turn.met));
  return rows;
}

Bag denote(const Filter& filter, const Turn& turn) {
  Bag rows;
  for (const Arrival& each : turn.admit_all())
    if (evaluate(filter.condition, each.row, each.met).is_true()) rows.push_back(each.row);
  return rows;
}

Bag denote(const Project& project, const Turn& turn) {
  Bag rows;
  for (const Arrival& each : turn.admit_all()) rows.push_back(evaluate(project.values, each.row, each.met));
  return rows;
}

Bag denote(const Expand& expand, const Turn& turn) {
  Bag rows;
  for (const Arrival& each : turn.admit_all())
    for (const std::vector<Expr>& values : expand.rows) rows.push_back(evaluate(values, each.row, each.met));
  return rows;
}

Bag denote(const Unnest& /*unnest*/, const Turn& turn) {
  Bag rows;
  for (const Arrival& each : turn.admit_all()) rows.append_range(unnested(turn.node, each.row, each.met));
  return rows;
}

Bag denote(const UnionAll& /*all*/, const Turn& turn) {
  Bag rows;
  for (const Input* input : turn.inputs) rows.append_range(*input->table);
  return rows;
}

Bag denote(const SetOperation& operation, const Turn& turn) {
  std::map<Row, std::array<std::size_t, 2>> counts;
  for (const std::size_t side : {0U, 1U})
    for (const Row& row : *turn.inputs[side]->table) ++counts[row][side];
  Bag rows;
  for (const auto& [row, count] : counts) rows.insert(rows.end(), copies(operation, count[0], count[1]), row);
  return rows;
}

Bag denote(const Upsert& upsert, const Turn& turn) {
  const auto key = [&](const Arrival& each) { return pick(each.row, upsert.key); };
  for (const Row& row : turn.input().removed) {
    retract(turn.admitted(), row);
    if (std::ranges::count(turn.admitted(), pick(row, upsert.key), key) > 0)
      require_materializer(turn.plan, turn.node.where);
  }
  Arrivals arrivals = turn.arrivals();
  if (!turn.input_updates()) shuffle_within(arrivals, key, turn.choices);
  std::ranges::move(arrivals, std::back_inserter(turn.admitted()));
  Bag rows;
  for (Arrivals& group : group_by(turn.admitted(), key)) {
    if (turn.input_updates()) turn.choices.pick_first(group.rbegin(), group.rend(), all_tied);
    rows.push_back(group.back().row);
  }
  return rows;
}

}  // namespace tidemark
