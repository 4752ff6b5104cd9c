// Columns keep their places, so no operator above needs renumbering.
#include <set>

#include "sql/planner.hpp"
#include "sql/rewrite.hpp"

namespace tidemark {
namespace {

using Used = std::set<std::size_t>;

Used all_columns(const Node& node) {
  Used used;
  for (std::size_t column = 0; column < node.columns.size(); ++column) used.insert(column);
  return used;
}

void blank_values(std::vector<Expr>& values, const Used& used) {
  for (std::size_t i = 0; i < values.size(); ++i)
    if (!used.contains(i)) values[i] = null_literal(values[i].type);
}

/// Removes the unused calls, whose columns start at `first`. Returns the projection that puts NULLs there.
std::vector<Expr> drop_calls(Node& node, std::vector<AggregateCall>& calls, std::size_t first,
                             const Used& used) {
  const std::vector<Column> columns = std::exchange(node.columns, {});
  const std::vector<AggregateCall> old_calls = std::exchange(calls, {});
  std::vector<Expr> values;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const bool is_call = i >= first && i < first + old_calls.size();
    if (is_call && !used.contains(i)) {
      values.push_back(null_literal(columns[i].type));
      continue;
    }
    if (is_call) calls.push_back(old_calls[i - first]);
    values.push_back(column_ref(node.columns.size(), columns[i].type));
    node.columns.push_back(columns[i]);
  }
  return values;
}

/// What the operator reads or passes on, of its inputs' columns side by side.
Used used_of_inputs(Node& node, const Used& used) {
  Used below;
  const auto add_keys = [&](const Columns& partition, const std::vector<SortKey>& order) {
    below.insert(partition.begin(), partition.end());
    for (const SortKey& key : order) below.insert(key.column);
  };
  for (const Expr* expr : expressions_of(node.op))
    reads_any(*expr, [&](std::size_t column) { return below.insert(column), false; });
  const auto* join = node.as<Join>();
  const bool passes_on = node.as<Project>() == nullptr && node.as<Expand>() == nullptr &&
                         node.as<Aggregate>() == nullptr && node.as<WindowAggregate>() == nullptr;
  const std::size_t passed =
      join != nullptr && !join->only_tests() ? node.columns.size() : node.inputs.front().columns.size();
  if (passes_on) below.insert(used.begin(), used.lower_bound(passed));
  std::visit(Overloaded{[&](const WindowTable& table) { add_keys(table.partition, {{table.time}}); },
                        [&](const WindowAggregate& aggregate) { below.insert(*aggregate.time); },
                        [&](const Rank& rank) { add_keys(rank.partition, rank.order); },
                        [&](const Over& over) { add_keys(over.partition, over.order); },
                        [&](const Sort& sort) { add_keys({}, sort.order); },
                        [&](const SetOperation&) { below = all_columns(node); }, [](const auto&) {}},
             node.op);
  if (const auto* temporal = join == nullptr ? nullptr : std::get_if<Join::Temporal>(&join->timing)) {
    below.insert(temporal->time[0]);
    for (const std::size_t column : all_columns(node.inputs[1]))
      below.insert(node.inputs[0].columns.size() + column);
  }
  return below;
}

Node blank(Node node, const Used& used) {
  if (node.inputs.empty()) return node;
  const std::vector<std::string> names = names_of(node.columns);
  std::vector<Expr> restored;
  if (auto* project = node.as<Project>()) blank_values(project->values, used);
  if (auto* expand = node.as<Expand>())
    for (std::vector<Expr>& row : expand->rows) blank_values(row, used);
  // With an offset, Flink updates every place that shifts, as if the places were selected.
  if (auto* rank = node.as<Rank>())
    rank->numbered = rank->first > 1 || used.contains(node.columns.size() - 1);
  if (auto* plain = node.as<Aggregate>()) restored = drop_calls(node, plain->calls, plain->keys.size(), used);
  if (auto* windowed = node.as<WindowAggregate>())
    restored = drop_calls(node, windowed->calls, windowed->keys.size(), used);
  if (auto* over = node.as<Over>()) {
    restored = drop_calls(node, over->calls, node.inputs.front().columns.size(), used);
    if (over->calls.empty()) return blank(projected(std::move(node.inputs.front()), restored, names), used);
  }

  const Used below = used_of_inputs(node, used);
  std::size_t first = 0;
  for (Node& input : node.inputs) {
    Used own;
    for (const std::size_t column : all_columns(input))
      if (below.contains(first + column)) own.insert(column);
    if (node.as<Join>() != nullptr) first += input.columns.size();
    input = blank(std::move(input), own);
  }
  return restored.size() > node.columns.size() ? projected(std::move(node), restored, names)
                                               : std::move(node);
}

}  // namespace

Node blank_unused(Node root) {
  const Used used = all_columns(root);
  return blank(std::move(root), used);
}

}  // namespace tidemark
