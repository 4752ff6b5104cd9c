#include "model/plan.hpp"

#include <algorithm>

namespace tidemark {
namespace {

void collect_nodes(const Node& node, std::vector<const Node*>& nodes) {
  for (const Node& input : node.inputs) collect_nodes(input, nodes);
  nodes.push_back(&node);
}

const char* join_name(const Join& join) {
  if (join.kind == Join::Mark) return "subquery";
  if (std::holds_alternative<Join::Windowed>(join.timing)) return "window join";
  if (std::holds_alternative<Join::Interval>(join.timing)) return "interval join";
  if (std::holds_alternative<Join::Temporal>(join.timing)) return "temporal join";
  if (std::holds_alternative<Join::Lookup>(join.timing)) return "lookup join";
  if (join.only_tests()) return join.kind == Join::Semi ? "semi join" : "anti join";
  return join.kind == Join::Inner ? "join" : "outer join";
}

const char* rank_name(const Rank& rank) {
  if (rank.is_limit) return "LIMIT";
  if (rank.ties == Rank::Unspecified) return rank.window ? "window Top-N" : "Top-N";
  return rank.window ? "window deduplication" : "deduplication";
}

}  // namespace

Columns Plan::key() const {
  const auto* upsert = root.as<Upsert>();
  return upsert == nullptr ? Columns() : upsert->key;
}

std::vector<const Node*> nodes_of(const Node& root) {
  std::vector<const Node*> nodes;
  collect_nodes(root, nodes);
  return nodes;
}

std::vector<Expr*> expressions_of(Operator& op) {
  std::vector<Expr*> all;
  const auto add = [&](std::vector<Expr>& exprs) {
    for (Expr& expr : exprs) all.push_back(&expr);
  };
  std::visit(
      [&](auto& kind) {
        if constexpr (requires { kind.condition; }) all.push_back(&kind.condition);
        if constexpr (requires { kind.collection; }) all.push_back(&kind.collection);
        if constexpr (requires { kind.values; }) add(kind.values);
        if constexpr (requires { add(kind.keys); }) add(kind.keys);
        if constexpr (requires { kind.rows; }) std::ranges::for_each(kind.rows, add);
        if constexpr (requires { kind.calls; }) {
          for (AggregateCall& each : kind.calls) {
            add(each.arguments);
            if (each.filter) all.push_back(&*each.filter);
          }
        }
      },
      op);
  return all;
}

bool reads_context(const Node& node) {
  Operator op = node.op;
  return std::ranges::any_of(expressions_of(op), [](const Expr* expr) { return reads_context(*expr); });
}

std::string operator_name(const Node& node) {
  return std::visit(
      Overloaded{
          [](const Scan&) { return "table"; },
          [](const Values&) { return "VALUES"; },
          [](const Filter&) { return "filter"; },
          [](const Project&) { return "projection"; },
          [](const Expand&) { return "grouping sets"; },
          [](const Unnest&) { return "UNNEST"; },
          [](const UnionAll&) { return "UNION ALL"; },
          [](const SetOperation& set) { return set.kind == SetOperation::Except ? "EXCEPT" : "INTERSECT"; },
          [](const Aggregate&) { return "aggregate"; },
          [](const WindowTable&) { return "window function"; },
          [](const WindowAggregate&) { return "window aggregate"; },
          [](const Rank& rank) { return rank_name(rank); },
          [](const KeepFirst&) { return "keep-first deduplication"; },
          [](const Over&) { return "OVER"; },
          [](const Sort&) { return "ORDER BY"; },
          [](const Join& join) { return join_name(join); },
          [](const Upsert&) { return "upsert sink"; },
      },
      node.op);
}

std::vector<std::string> names_of(const std::vector<Column>& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Column& column : columns) names.push_back(column.name);
  return names;
}

std::weak_ordering compare_rows(std::span<const Value> a, std::span<const Value> b,
                                const std::vector<SortKey>& order) {
  for (const SortKey& key : order)
    if (const std::weak_ordering result = key.compare(a[key.column], b[key.column]); result != 0)
      return result;
  return std::weak_ordering::equivalent;
}

}  // namespace tidemark
