// A plan as one query, with a part of its WITH clause for each node. A part's columns are c0, c1 and so on,
// and then `arrival` for as long as each row stems from one row of a table.
#include <fmt/format.h>

#include <algorithm>

#include "sql/printer.hpp"

namespace tidemark {
namespace {

Texts numbered_columns(const Node& node, const std::string& qualifier = "") {
  Texts names;
  while (names.size() < node.columns.size()) names.push_back(fmt::format("{}c{}", qualifier, names.size()));
  return names;
}

Texts followed_by(Texts first, const Texts& second) {
  first.append_range(second);
  return first;
}

Texts picked(const Texts& names, const Columns& columns) {
  Texts some;
  for (const std::size_t column : columns) some.push_back(names[column]);
  return some;
}

std::string clause(std::string_view keywords, const Texts& items) {
  return items.empty() ? "" : fmt::format(" {} {}", keywords, listed(items));
}

class QueryPrinter {
 public:
  QueryPrinter(const Plan& plan, Dialect dialect) : plan_(plan), dialect_(dialect) {}

  std::string print() {
    const Part root = part_for(plan_.root);
    Texts results;
    for (const Column& column : plan_.root.columns)
      results.push_back(root.columns[results.size()] + " AS " + print_name(column.name));
    return fmt::format("WITH {}\nSELECT {} FROM {}{}", listed(parts_, ",\n"), listed(results), root.name,
                       dialect_ == Dialect::Streaming && closes_windows_ ? " EMIT ON WINDOW CLOSE" : "");
  }

 private:
  struct Part {
    std::string name;
    Texts columns;
    std::string arrival;  ///< Empty if the order of arrival is lost.
  };
  struct Body {
    std::string text;
    bool has_arrival = false;
  };

  Part part_for(const Node& node) {
    const Body body = std::visit([&](const auto& op) { return body_of(op, node); }, node.op);
    return add_part(body, numbered_columns(node));
  }

  Part add_part(const Body& body, Texts columns) {
    const std::string name = fmt::format("{}{}", part_prefix, parts_.size() + 1);
    parts_.push_back(fmt::format("{} AS ({})", name, body.text));
    return {name, std::move(columns), body.has_arrival ? "arrival" : ""};
  }

  static Body select(Texts values, const std::string& rest, const std::string& arrival = "") {
    for (std::size_t i = 0; i < values.size(); ++i)
      if (const std::string name = fmt::format("c{}", i); values[i] != name) values[i] += " AS " + name;
    if (!arrival.empty()) values.push_back(arrival == "arrival" ? arrival : arrival + " AS arrival");
    return {fmt::format("SELECT {}{}", values.empty() ? "1 AS nothing" : listed(values),
                        rest.empty() ? "" : " FROM " + rest),
            !arrival.empty()};
  }

  static Body projections(const std::vector<std::vector<Expr>>& rows, const Part& input) {
    Texts arms;
    for (const std::vector<Expr>& row : rows)
      arms.push_back(select(print_exprs(row, input.columns), input.name, input.arrival).text);
    return {listed(arms, " UNION ALL "), !input.arrival.empty()};
  }

  Body combined(const Node& node, const std::string& operation) {
    Texts arms;
    for (const Node& below : node.inputs) {
      const Part input = part_for(below);
      arms.push_back(select(input.columns, input.name).text);
    }
    return {listed(arms, ' ' + operation + ' ')};
  }

  static Body grouped(const Part& input, const Texts& keys, const std::vector<AggregateCall>& calls,
                      const std::string& from, const Texts& bounds) {
    Texts values = keys;
    for (const AggregateCall& call : calls)
      values.push_back(print_aggregate(call, input.columns, input.arrival));
    Texts groups = keys;
    if (!bounds.empty()) groups.insert(groups.end(), bounds.begin(), bounds.begin() + 2);
    // With no rows, a stream's aggregate has no result.
    return select(followed_by(values, bounds),
                  from + (groups.empty() ? " HAVING COUNT(*) > 0" : clause("GROUP BY", groups)));
  }

  static Texts sort_keys(const std::vector<SortKey>& order, const Part& input) {
    Texts keys;
    for (const SortKey& key : order)
      keys.push_back(fmt::format("{}{} NULLS {}", input.columns[key.column], key.descending ? " DESC" : "",
                                 key.nulls_first ? "FIRST" : "LAST"));
    return keys;
  }

  /// The input's columns, and their place if the node has a column for it.
  Body ranked(const Rank& rank, const Node& node) {
    const Part input = part_for(node.inputs[0]);
    Texts order = sort_keys(rank.order, input);
    if (rank.ties != Rank::Unspecified) {
      if (input.arrival.empty())
        throw Untranslatable("the order of arrival, after an operator that loses it");
      order.push_back(input.arrival + (rank.ties == Rank::LastArrived ? " DESC" : ""));
    }
    Texts values = followed_by(input.columns, {rank.numbered ? "place" : "CAST(NULL AS BIGINT)"});
    values.resize(node.columns.size());
    return select(values, fmt::format("(SELECT *, ROW_NUMBER() OVER ({}{} ) AS place FROM {}) AS ranked "
                                      "WHERE place >= {} AND place <= {}",
                                      clause("PARTITION BY", picked(input.columns, rank.partition)),
                                      clause("ORDER BY", order), input.name, rank.first, rank.last));
  }

  Body body_of(const Scan& scan, const Node& node) const {
    const Table& table = plan_.tables[scan.table];
    if (scan.history) throw Untranslatable("a temporal join");
    Texts values = column_names(table);
    if (values.size() < node.columns.size()) values.push_back(print_expr(*table.event_time, values));
    return select(values, print_name(table.name),
                  table.mode == Table::Append ? std::string(arrival_column) : "");
  }

  static Body body_of(const Values& values, const Node& /*node*/) {
    if (values.rows.empty()) throw Untranslatable("VALUES with no rows");
    return projections(values.rows, {});
  }
  Body body_of(const Project& project, const Node& node) {
    return projections({project.values}, part_for(node.inputs[0]));
  }
  Body body_of(const Expand& expand, const Node& node) {
    return projections(expand.rows, part_for(node.inputs[0]));
  }
  Body body_of(const UnionAll& /*all*/, const Node& node) { return combined(node, "UNION ALL"); }
  Body body_of(const Rank& rank, const Node& node) { return ranked(rank, node); }

  Body body_of(const Filter& filter, const Node& node) {
    const Part input = part_for(node.inputs[0]);
    return select(input.columns, input.name + " WHERE " + print_expr(filter.condition, input.columns),
                  input.arrival);
  }

  Body body_of(const Unnest& unnest, const Node& node) {
    const Part input = part_for(node.inputs[0]);
    if (unnest.ordinality) throw Untranslatable("WITH ORDINALITY");
    return select(followed_by(input.columns, {"element"}),
                  fmt::format("{} {} JOIN LATERAL UNNEST({}) AS elements(element) ON TRUE", input.name,
                              unnest.outer ? "LEFT" : "INNER", print_expr(unnest.collection, input.columns)));
  }

  Body body_of(const SetOperation& operation, const Node& node) {
    return combined(node, std::string(operation.kind == SetOperation::Except ? "EXCEPT" : "INTERSECT") +
                              (operation.all ? " ALL" : ""));
  }

  Body body_of(const Aggregate& aggregate, const Node& node) {
    const Part input = part_for(node.inputs[0]);
    return grouped(input, print_exprs(aggregate.keys, input.columns), aggregate.calls, input.name, {});
  }

  WindowedRows windows(const Window& window, const Part& input, std::size_t time,
                       const Texts& partition) const {
    return print_windows(window, input.name, input.columns[time], partition, dialect_,
                         plan_.settings.profile);
  }

  Body body_of(const WindowTable& table, const Node& node) {
    const Part input = part_for(node.inputs[0]);
    const auto [from, bounds] =
        windows(table.window, input, table.time, picked(input.columns, table.partition));
    return select(followed_by(input.columns, bounds), from,
                  table.window.kind == Window::Session ? "" : input.arrival);
  }

  Body body_of(const WindowAggregate& aggregate, const Node& node) {
    const Part input = part_for(node.inputs[0]);
    const Texts keys = print_exprs(aggregate.keys, input.columns);
    closes_windows_ = true;
    if (!aggregate.attached) {
      const auto [from, bounds] = windows(aggregate.window, input, *aggregate.time, keys);
      return grouped(input, keys, aggregate.calls, from, bounds);
    }
    const std::string& end = input.columns[aggregate.attached->end];
    return grouped(input, keys, aggregate.calls, input.name,
                   {input.columns[aggregate.attached->start], end, end + " - " + print_interval(1)});
  }

  Body body_of(const KeepFirst& first, const Node& node) {
    Rank rank{.partition = first.partition, .ties = Rank::FirstArrived};
    if (plan_.settings.profile.keep_first != Profile::KeepFirst::FirstArrival) rank.order = {{first.time}};
    return ranked(rank, node);
  }

  Body body_of(const Upsert& upsert, const Node& node) {
    if (plan_.sink.empty()) return unchanged(node);
    return ranked(
        {.partition = upsert.key, .ties = node.inputs[0].updating ? Rank::Unspecified : Rank::LastArrived},
        node);
  }

  Body body_of(const Sort& /*sort*/, const Node& node) {
    if (dialect_ == Dialect::Streaming) throw Untranslatable("ORDER BY on a stream");
    return unchanged(node);
  }

  Body unchanged(const Node& node) {
    const Part input = part_for(node.inputs[0]);
    return select(input.columns, input.name);
  }

  Body body_of(const Over& over, const Node& node) {
    if (over.time == Column::ProcessingTime) throw Untranslatable("OVER on processing time");
    const Part input = part_for(node.inputs[0]);
    closes_windows_ |= over.time == Column::EventTime;
    const std::string reach = !over.preceding ? "UNBOUNDED"
                              : over.by_rows  ? std::to_string(*over.preceding)
                                              : print_interval(*over.preceding);
    const std::string frame =
        fmt::format(" OVER ({}{} {} BETWEEN {} PRECEDING AND CURRENT ROW)",
                    clause("PARTITION BY", picked(input.columns, over.partition)),
                    clause("ORDER BY", sort_keys(over.order, input)), over.by_rows ? "ROWS" : "RANGE", reach);
    Texts values = input.columns;
    for (const AggregateCall& call : over.calls)
      values.push_back(print_aggregate(call, input.columns, "", frame));
    return select(values, input.name);
  }

  Body body_of(const Join& join, const Node& node) {
    const auto* interval = std::get_if<Join::Interval>(&join.timing);
    if (std::holds_alternative<Join::Temporal>(join.timing) ||
        std::holds_alternative<Join::Lookup>(join.timing) || (interval != nullptr && interval->processing))
      throw Untranslatable("a temporal join, or a join on processing time");
    const std::string left = part_for(node.inputs[0]).name + " AS l";
    const std::string right = part_for(node.inputs[1]).name + " AS r";
    const Texts lefts = numbered_columns(node.inputs[0], "l.");
    const Texts rights = numbered_columns(node.inputs[1], "r.");
    std::string condition = print_expr(join.condition, followed_by(lefts, rights));
    if (interval != nullptr)
      condition += fmt::format(" AND {0} >= {1} + {2} AND {0} <= {1} + {3}", lefts[interval->time[0]],
                               rights[interval->time[1]], print_interval(interval->lower),
                               print_interval(interval->upper));
    const std::string exists = fmt::format("EXISTS (SELECT 1 FROM {} WHERE {})", right, condition);
    if (join.kind == Join::Mark) return select(followed_by(lefts, {exists}), left);
    if (join.only_tests())
      return select(lefts, left + (join.kind == Join::Anti ? " WHERE NOT " : " WHERE ") + exists);
    constexpr std::array kinds = {"INNER", "LEFT", "RIGHT", "FULL"};
    return select(followed_by(lefts, rights),
                  fmt::format("{} {} JOIN {} ON {}", left, kinds.at(join.kind), right, condition));
  }

  const Plan& plan_;
  Dialect dialect_;
  Texts parts_;
  bool closes_windows_ = false;
};

}  // namespace

std::string print_query(const Plan& plan, Dialect dialect) { return QueryPrinter(plan, dialect).print(); }

}  // namespace tidemark
