#include "io/plan_json.hpp"

#include <nlohmann/json.hpp>

#include "model/text.hpp"

namespace tidemark {
namespace {

/// The name of an enumerator.
template <class Enum>
Json name_from(Enum choice, std::initializer_list<const char*> names) {
  return *(names.begin() + choice);
}

Json part_json(std::int64_t number) { return number; }
Json part_json(std::size_t number) { return number; }
Json part_json(const Expr& expr);
Json part_json(const SortKey& key);
Json part_json(const AggregateCall& call);
Json part_json(const AttachedWindow& attached);
Json part_json(const Join::Key& key);
Json part_json(const Column& column);
Json part_json(const InputColumn& column);
Json part_json(const Table& table);
Json part_json(const Node& node);

template <class Part>
Json part_json(const std::optional<Part>& part) {
  return part ? part_json(*part) : Json();
}

template <class Part>
Json part_json(const std::vector<Part>& parts) {
  Json list = Json::array();
  for (const Part& part : parts) list.push_back(part_json(part));
  return list;
}

Json time_kind_json(Column::Time time) {
  return time == Column::Plain ? Json() : Json(time == Column::EventTime ? "event" : "processing");
}

Json part_json(const Expr& expr) {
  Json json = {{"type", to_string(expr.type)}};
  if (expr.kind == Expr::Column) json["column"] = expr.column;
  if (expr.kind == Expr::Literal)
    json["literal"] = value_json(expr.value, expr.type.kind == Type::Symbol ? Type::string() : expr.type);
  if (expr.kind == Expr::Call)
    json.update({{"call", expr.function}, {"arguments", part_json(expr.arguments)}});
  return json;
}

Json part_json(const SortKey& key) {
  return {{"column", key.column}, {"descending", key.descending}, {"nulls_first", key.nulls_first}};
}

Json part_json(const AggregateCall& call) {
  return {{"function", call.function},
          {"arguments", part_json(call.arguments)},
          {"distinct", call.distinct},
          {"filter", part_json(call.filter)},
          {"type", to_string(call.type)}};
}

Json window_json(const Window& window) {
  return {{"kind", lower_ascii(to_string(window.kind))},
          {"size", window.size},
          {"slide", window.slide},
          {"offset", window.offset},
          {"zoned", window.zoned},
          {"processing", window.processing}};
}

Json part_json(const AttachedWindow& attached) {
  return {{"window", window_json(attached.window)}, {"start", attached.start}, {"end", attached.end}};
}

Json part_json(const Join::Key& key) {
  return {{"left", part_json(key.sides[0])},
          {"right", part_json(key.sides[1])},
          {"matches_null", key.matches_null}};
}

Json part_json(const Column& column) {
  return {{"name", column.name}, {"type", to_string(column.type)}, {"time", time_kind_json(column.time)}};
}

Json part_json(const InputColumn& column) {
  return {{"name", column.name}, {"type", to_string(column.type)}, {"not_null", column.not_null}};
}

Json part_json(const Table& table) {
  return {{"name", table.name},
          {"columns", part_json(table.columns)},
          {"mode", name_from(table.mode, {"append", "retract", "upsert"})},
          {"key", table.key},
          {"event_time", part_json(table.event_time)},
          {"watermark", part_json(table.watermark)}};
}

Json timing_json(const Join& join) {
  return std::visit(Overloaded{[](const Join::Regular& timing) -> Json {
                                 return {{"kind", "regular"}, {"ttl", timing.ttl}};
                               },
                               [](const Join::Windowed& timing) -> Json {
                                 return {{"kind", "window"},
                                         {"left", part_json(timing.windows[0])},
                                         {"right", part_json(timing.windows[1])}};
                               },
                               [](const Join::Interval& timing) -> Json {
                                 return {{"kind", "interval"},
                                         {"time", timing.time},
                                         {"lower", timing.lower},
                                         {"upper", timing.upper},
                                         {"processing", timing.processing}};
                               },
                               [](const Join::Temporal& timing) -> Json {
                                 return {{"kind", "temporal"},
                                         {"time", timing.time},
                                         {"version_key", timing.version_key},
                                         {"deleted", part_json(timing.deleted)}};
                               },
                               [](const Join::Lookup&) -> Json { return {{"kind", "lookup"}}; }},
                    join.timing);
}

Json operator_json(const Scan& op) {
  return {{"op", "scan"}, {"table", op.table}, {"ttl", op.ttl}, {"history", op.history}};
}
Json operator_json(const Values& op) { return {{"op", "values"}, {"rows", part_json(op.rows)}}; }
Json operator_json(const Filter& op) { return {{"op", "filter"}, {"condition", part_json(op.condition)}}; }
Json operator_json(const Project& op) { return {{"op", "project"}, {"values", part_json(op.values)}}; }
Json operator_json(const Expand& op) { return {{"op", "expand"}, {"rows", part_json(op.rows)}}; }
Json operator_json(const UnionAll& /*op*/) { return {{"op", "union_all"}}; }
Json operator_json(const Upsert& op) { return {{"op", "upsert"}, {"key", op.key}}; }

Json operator_json(const Unnest& op) {
  return {{"op", "unnest"},
          {"collection", part_json(op.collection)},
          {"outer", op.outer},
          {"ordinality", op.ordinality}};
}

Json operator_json(const SetOperation& op) {
  return {{"op", name_from(op.kind, {"intersect", "except"})}, {"all", op.all}, {"ttl", op.ttl}};
}

Json operator_json(const Aggregate& op) {
  return {{"op", "aggregate"}, {"keys", part_json(op.keys)}, {"calls", part_json(op.calls)}, {"ttl", op.ttl}};
}

Json operator_json(const WindowTable& op) {
  return {{"op", "window_table"},
          {"window", window_json(op.window)},
          {"time", op.time},
          {"partition", op.partition}};
}

Json operator_json(const WindowAggregate& op) {
  return {{"op", "window_aggregate"},   {"window", window_json(op.window)},
          {"time", part_json(op.time)}, {"attached", part_json(op.attached)},
          {"keys", part_json(op.keys)}, {"calls", part_json(op.calls)}};
}

Json operator_json(const Rank& op) {
  return {{"op", "rank"},
          {"partition", op.partition},
          {"order", part_json(op.order)},
          {"ties", name_from(op.ties, {"unspecified", "first_arrived", "last_arrived"})},
          {"first", op.first},
          {"last", op.last},
          {"numbered", op.numbered},
          {"attached", part_json(op.window)},
          {"ttl", op.ttl}};
}

Json operator_json(const KeepFirst& op) {
  return {{"op", "keep_first"}, {"partition", op.partition}, {"time", op.time}, {"ttl", op.ttl}};
}

Json operator_json(const Over& op) {
  return {{"op", "over"},
          {"partition", op.partition},
          {"order", part_json(op.order)},
          {"time", time_kind_json(op.time)},
          {"by_rows", op.by_rows},
          {"preceding", part_json(op.preceding)},
          {"calls", part_json(op.calls)},
          {"ttl", op.ttl}};
}

Json operator_json(const Sort& op) {
  return {{"op", "sort"}, {"order", part_json(op.order)}, {"time", time_kind_json(op.time)}};
}

Json operator_json(const Join& op) {
  return {{"op", "join"},
          {"kind", name_from(op.kind, {"inner", "left", "right", "full", "semi", "anti", "mark"})},
          {"condition", part_json(op.condition)},
          {"keys", part_json(op.keys)},
          {"timing", timing_json(op)}};
}

Json part_json(const Node& node) {
  Json json = std::visit([](const auto& op) { return operator_json(op); }, node.op);
  json["updating"] = node.updating;
  json["columns"] = part_json(node.columns);
  json["inputs"] = part_json(node.inputs);
  return json;
}

}  // namespace

Json plan_json(const Plan& plan) {
  return {{"zone", plan.settings.zone.name()},
          {"tables", part_json(plan.tables)},
          {"root", part_json(plan.root)}};
}

}  // namespace tidemark
