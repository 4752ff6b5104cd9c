// OVER. The planner later turns ROW_NUMBER under a filter into a ranking.
#include <fmt/format.h>

#include <algorithm>

#include "sql/binder.hpp"
#include "sql/rewrite.hpp"

namespace tidemark {
namespace {

/// With what it takes from a named window filled in.
ast::WindowSpec completed(ast::WindowSpec spec, const std::map<std::string, ast::WindowSpec>& named) {
  for (std::size_t steps = 0; spec.base; ++steps) {
    const auto base = named.find(spec.base->text);
    if (base == named.end() || steps > named.size())
      throw InvalidSql(fmt::format("unknown window '{}'", spec.base->text), spec.base->where);
    if (spec.partition.empty()) spec.partition = base->second.partition;
    if (spec.order.empty()) spec.order = base->second.order;
    if (!spec.frame) spec.frame = base->second.frame;
    spec.base = base->second.base;
  }
  return spec;
}

std::int64_t frame_length(const ast::WindowSpec::Frame& frame, const Clause& clause) {
  const Expr length = bind_expr(*frame.preceding, clause);
  const bool fits = frame.by_rows ? length.type.is_integer() : length.type.kind == Type::IntervalMillis;
  if (length.kind != Expr::Literal || !fits || length.value.integer() < 0)
    throw InvalidSql(frame.by_rows ? "ROWS takes a number of rows, as in ROWS 5 PRECEDING"
                                   : "RANGE takes an interval, as in RANGE INTERVAL '5' MINUTE PRECEDING",
                     frame.preceding->where);
  return length.value.integer();
}

bool same_window(const Deferred::OverCall& a, const Deferred::OverCall& b) {
  return a.partition == b.partition && a.order == b.order && a.over.order == b.over.order &&
         a.over.by_rows == b.over.by_rows && a.over.preceding == b.over.preceding;
}

}  // namespace

Expr bind_over(const ast::Expr& expr, const Clause& clause) {
  if (clause.windows == nullptr)
    throw InvalidSql(fmt::format("OVER cannot stand in {}; compute it in a subquery", clause.name),
                     expr.where);
  if (expr.filter)
    throw InvalidSql("an aggregate with OVER takes no FILTER; use CASE in its argument", expr.where);
  const ast::WindowSpec spec = completed(*expr.over, *clause.windows);
  if (spec.frame && needs_over(expr.name))
    throw InvalidSql(fmt::format("{} takes neither ROWS nor RANGE", expr.name), spec.where);

  const Clause inner{clause.environment, clause.scope, "another OVER", clause.deferred, true};
  Deferred::OverCall bound{{}, bind_exprs(spec.partition, inner)};
  for (const ast::Order& key : spec.order) {
    bound.order.push_back(bind_expr(key.value, inner));
    bound.over.order.push_back({0, key.descending, key.nulls_first});
  }
  if (needs_over(expr.name) &&
      std::ranges::all_of(bound.order, [](const Expr& key) { return key.kind == Expr::Literal; }))
    throw InvalidSql(fmt::format("{} needs an ORDER BY that is not constant", expr.name), spec.where);
  const bool ranks_peers = (expr.name == "RANK" || expr.name == "DENSE_RANK") && expr.arguments.empty();
  bound.call = ranks_peers
                   ? aggregate_call(expr.name, bound.order, false, clause.environment.settings(), expr.where)
                   : bind_aggregate(expr, inner);
  bound.over.by_rows = spec.frame ? spec.frame->by_rows : expr.name == "ROW_NUMBER";
  if (spec.frame && spec.frame->preceding) bound.over.preceding = frame_length(*spec.frame, inner);
  bound.over.ttl = clause.environment.binder.ttl;
  const Type type = bound.call.type;
  return clause.defer({std::move(bound), expr.where}, type);
}

void attach_overs(Node& node, const Clause& clause) {
  std::vector<Deferred::Part*> parts;
  for (Deferred::Part& part : clause.deferred->parts)
    if (std::holds_alternative<Deferred::OverCall>(part.what)) parts.push_back(&part);
  if (parts.empty()) return;
  const auto& first = std::get<Deferred::OverCall>(parts.front()->what);
  for (const Deferred::Part* part : parts)
    if (!same_window(first, std::get<Deferred::OverCall>(part->what)))
      throw InvalidSql(
          "on a stream, every OVER of a SELECT needs the same window and frame; move this one to a subquery",
          part->where);

  for (Deferred::Part* part : parts)
    for (Expr* operand : part->operands()) *operand = attach(node, std::move(*operand), clause);
  Over over = first.over;
  for (const Expr& key : first.partition) over.partition.push_back(column_for(node, key));
  for (std::size_t i = 0; i < first.order.size(); ++i)
    over.order[i].column = column_for(node, first.order[i]);
  std::vector<Column> added;
  for (Deferred::Part* part : parts) {
    const AggregateCall& aggregate = std::get<Deferred::OverCall>(part->what).call;
    const std::size_t place = place_in(over.calls, aggregate);
    if (place == added.size()) added.push_back({aggregate.function, aggregate.type});
    part->attached = column_ref(node.columns.size() + place, aggregate.type);
  }
  node = stacked(std::move(over), std::move(node), added, parts.front()->where);
}

}  // namespace tidemark
