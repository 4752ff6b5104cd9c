#include "properties/features.hpp"

#include <algorithm>

#include "io/files.hpp"
#include "model/text.hpp"
#include "sim/arrival.hpp"

namespace tidemark {
namespace {

std::string join_kind(const Join& join) {
  constexpr std::array<const char*, 5> by_timing = {"join", "window-join", "interval-join", "temporal-join",
                                                    "lookup-join"};
  return join.only_tests() && join.timing.index() == 0 ? "semi-join" : by_timing.at(join.timing.index());
}

std::string rank_kind(const Rank& rank) {
  if (rank.window) return "window-rank";
  if (rank.is_limit) return "limit";
  return rank.ties == Rank::Unspecified ? "top-n" : "deduplication";
}

const Node& below_projections(const Node& node) {
  return node.as<Project>() == nullptr ? node : below_projections(node.inputs[0]);
}

}  // namespace

const std::vector<Feature>& all_features() {
  static const std::vector<Feature> features = {
      {"tumble", "TUMBLE windows"},
      {"hop", "HOP windows"},
      {"cumulate", "CUMULATE windows"},
      {"session", "SESSION windows"},
      {"window-offset", "a window with an offset"},
      {"bare-window", "a window function's own rows, with no aggregate straight over them"},
      {"window-rank", "Top-N or deduplication in windows"},
      {"time-zones", "TIMESTAMP_LTZ"},
      {"group-by", "a continuous aggregate, DISTINCT or UNION"},
      {"grouping-sets", "GROUPING SETS, ROLLUP or CUBE"},
      {"distinct-aggregate", "an aggregate with DISTINCT"},
      {"filtered-aggregate", "an aggregate with FILTER"},
      {"top-n", "continuous Top-N"},
      {"limit", "LIMIT, with or without ORDER BY"},
      {"deduplication", "keeping each key's first or last row"},
      {"over", "OVER aggregates"},
      {"sort", "ORDER BY time"},
      {"join", "a regular join, or a scalar subquery"},
      {"outer-join", "a join of any timing that pads rows with NULL"},
      {"semi-join", "IN, EXISTS and their negations"},
      {"window-join", "a join on equal windows"},
      {"interval-join", "a join bounded in time"},
      {"temporal-join", "FOR SYSTEM_TIME AS OF event time"},
      {"lookup-join", "FOR SYSTEM_TIME AS OF processing time"},
      {"union-all", "UNION ALL"},
      {"set-operations", "INTERSECT or EXCEPT"},
      {"unnest", "UNNEST"},
      {"values", "VALUES"},
      {"retract-input", "a table with -U and -D"},
      {"upsert-input", "a table of upserts"},
      {"upsert-sink", "INSERT into a table with a primary key"},
      {"processing-time", "anything that follows the clock"},
      {"state-ttl", "state that expires"},
  };
  return features;
}

std::string unknown_feature(const std::string& name) {
  std::vector<std::string> names;
  for (const Feature& feature : all_features()) names.emplace_back(feature.name);
  return std::ranges::count(names, name) > 0
             ? ""
             : "there is no feature '" + excerpt(name) + "'" + suggestion(name, names);
}

std::set<std::string> features_of(const Plan& plan) {
  std::set<std::string> features;
  const auto add_if = [&](bool present, const std::string& name) {
    if (present) features.insert(name);
  };
  for (const Node* node : nodes_of(plan.root)) {
    const std::string kind = operator_kind(*node, plan);
    add_if(std::ranges::count(all_features(), kind, &Feature::name) > 0, kind);
    if (const Window* window = window_in(*node)) {
      features.insert(lower_ascii(to_string(window->kind)));
      add_if(window->offset != 0, "window-offset");
    }
    for (const AggregateCall& call : calls_in(*node)) {
      add_if(call.distinct, "distinct-aggregate");
      add_if(call.filter.has_value(), "filtered-aggregate");
    }
    if (const auto* join = node->as<Join>()) add_if(join->pads(0) || join->pads(1), "outer-join");
    if (node->as<Scan>() != nullptr)
      for (const Column& column : node->columns) add_if(column.type.kind == Type::TimestampLtz, "time-zones");
    add_if(!ttls_in(*node).empty(), "state-ttl");
  }
  add_if(uses_clock(plan), "processing-time");
  return features;
}

std::string operator_kind(const Node& node, const Plan& plan) {
  using Name = std::string;
  constexpr std::array<const char*, 3> by_mode = {"append-input", "retract-input", "upsert-input"};
  return std::visit(
      Overloaded{
          [&](const Scan& scan) -> Name { return by_mode.at(plan.tables[scan.table].mode); },
          [](const Values&) -> Name { return "values"; }, [](const Filter&) -> Name { return "filter"; },
          [](const Project&) -> Name { return ""; }, [](const Expand&) -> Name { return "grouping-sets"; },
          [](const Unnest&) -> Name { return "unnest"; }, [](const UnionAll&) -> Name { return "union-all"; },
          [](const SetOperation&) -> Name { return "set-operations"; },
          [](const Aggregate&) -> Name { return "group-by"; },
          [](const WindowTable&) -> Name { return "bare-window"; },
          [](const WindowAggregate&) -> Name { return "window-aggregate"; },
          [](const Rank& rank) { return rank_kind(rank); },
          [](const KeepFirst&) -> Name { return "deduplication"; },
          [](const Over&) -> Name { return "over"; }, [](const Sort&) -> Name { return "sort"; },
          [](const Join& join) { return join_kind(join); },
          [&](const Upsert&) -> Name { return plan.sink.empty() ? "upsert-output" : "upsert-sink"; }},
      node.op);
}

std::set<std::string> operator_pairs(const Plan& plan) {
  std::set<std::string> pairs;
  for (const Node* node : nodes_of(plan.root))
    if (node->as<Project>() == nullptr)
      for (const Node& input : node->inputs)
        pairs.insert(operator_kind(*node, plan) + " over " + operator_kind(below_projections(input), plan));
  return pairs;
}

const Window* window_in(const Node& node) {
  if (const auto* table = node.as<WindowTable>()) return &table->window;
  if (const auto* aggregate = node.as<WindowAggregate>()) return &aggregate->window;
  if (const auto* rank = node.as<Rank>()) return rank->window ? &rank->window->window : nullptr;
  const auto* join = node.as<Join>();
  const auto* windowed = join == nullptr ? nullptr : std::get_if<Join::Windowed>(&join->timing);
  return windowed == nullptr ? nullptr : &windowed->windows[0].window;
}

const std::vector<AggregateCall>& calls_in(const Node& node) {
  static const std::vector<AggregateCall> none;
  return *std::visit(
      [](const auto& op) {
        if constexpr (requires { op.calls; }) return &op.calls;
        return &none;
      },
      node.op);
}

std::vector<const Expr*> exprs_in(const Node& node) {
  const std::vector<Expr*> whole = expressions_of(const_cast<Operator&>(node.op));  // It changes nothing.
  std::vector<const Expr*> exprs(whole.begin(), whole.end());
  for (std::size_t next = 0; next < exprs.size(); ++next)
    for (const Expr& argument : exprs[next]->arguments) exprs.push_back(&argument);
  return exprs;
}

std::vector<Millis> ttls_in(const Node& node) {
  std::vector<Millis> ttls;
  std::visit(
      [&](const auto& op) {
        if constexpr (requires { op.ttl; }) ttls = {op.ttl};
      },
      node.op);
  if (const auto* join = node.as<Join>())
    if (const auto* regular = std::get_if<Join::Regular>(&join->timing))
      ttls = {regular->ttl[0], regular->ttl[1]};
  std::erase(ttls, 0);
  return ttls;
}

const Node& below_row_operators(const Node& node) {
  return node.as<Project>() == nullptr && node.as<Filter>() == nullptr ? node
                                                                       : below_row_operators(node.inputs[0]);
}

}  // namespace tidemark
