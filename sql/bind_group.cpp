// GROUP BY, with grouping sets and the older group windows.
#include <fmt/format.h>

#include <algorithm>

#include "sql/binder.hpp"
#include "sql/planner.hpp"
#include "sql/rewrite.hpp"

namespace tidemark {
namespace {

std::optional<Window::Kind> group_window_kind(std::string_view name) {
  for (const Window::Kind kind : {Window::Tumble, Window::Hop, Window::Session})
    if (name == to_string(kind)) return kind;
  return std::nullopt;
}

/// Which of the three window columns TUMBLE_START and its like stand for.
std::optional<std::size_t> window_property(const std::string& function) {
  const std::size_t cut = function.find('_');
  if (cut == std::string::npos || !group_window_kind(function.substr(0, cut))) return std::nullopt;
  static const std::map<std::string, std::size_t> columns = {
      {"START", 0}, {"END", 1}, {"ROWTIME", 2}, {"PROCTIME", 2}};
  const auto found = columns.find(function.substr(cut + 1));
  return found == columns.end() ? std::nullopt : std::optional(found->second);
}

class Grouping {
 public:
  Grouping(const ast::Select::GroupingSets& sets, Relation& from, const Clause& clause)
      : from_(from), clause_(clause) {
    const Clause key_clause{
        .environment = clause.environment, .scope = clause.scope, .name = "GROUP BY", .sizes_window = true};
    for (const std::vector<ast::Expr>& set : sets) {
      std::set<std::size_t>& members = sets_.emplace_back();
      for (const ast::Expr& key : set) {
        if (where_.line == 0) where_ = key.where;
        if (key.kind != ast::Expr::Call || !group_window_kind(key.name)) {
          members.insert(place_in(keys_, bind_expr(key, key_clause)));
          continue;
        }
        if (window_ || sets.size() > 1)
          throw InvalidSql("a group window must be the only window, and stand outside grouping sets",
                           key.where);
        window_ = {key.name, bind_exprs(key.arguments, key_clause)};
      }
    }
    for (const Deferred::Part& part : clause.deferred->parts) {
      if (const auto* aggregate = std::get_if<AggregateCall>(&part.what)) place_in(calls_, *aggregate);
      if (where_.line == 0) where_ = part.where;
    }
  }

  /// `expr`, over the groups instead of the rows.
  Expr regroup(Expr expr) {
    if (expr.kind == Expr::Literal) return expr;
    if (const auto key = std::ranges::find(keys_, expr); key != keys_.end())
      return column_ref(static_cast<std::size_t>(key - keys_.begin()), expr.type);
    if (Deferred::Part* part = clause_.deferred->part_of(expr)) return regroup_part(*part, expr);
    if (expr.kind == Expr::Column && expr.column < Correlation::first_column)
      throw InvalidSql(
          fmt::format("the column '{}' is not grouped; add it to GROUP BY, or put it in an aggregate",
                      from_.node.columns[expr.column].name),
          expr.where);
    for (Expr& argument : expr.arguments) argument = regroup(std::move(argument));
    return expr;
  }

  void add_operator() {
    Node& node = from_.node;
    Operator op = Aggregate{keys_, calls_, clause_.environment.ttl_of(from_.name)};
    for (Expr* expr : expressions_of(op)) *expr = attach(node, std::move(*expr), clause_);
    auto& aggregate = std::get<Aggregate>(op);
    std::vector<Column> columns;
    for (const Expr& key : keys_) columns.push_back({to_string(key, names_of(node.columns)), key.type});
    if (sets_.size() > 1) {
      expand_sets(aggregate);
      columns.push_back(node.columns.back());
    }
    for (const AggregateCall& each : calls_) columns.push_back({each.function, each.type});
    if (window_) {
      op = group_window(aggregate);
      std::ranges::copy(window_column_list(window_->arguments.front().type), std::back_inserter(columns));
    }
    node = stacked(std::move(op), std::move(node), {}, where_);
    node.columns = std::move(columns);
  }

 private:
  std::size_t first_call() const { return keys_.size() + (sets_.size() > 1 ? 1 : 0); }

  Expr regroup_part(Deferred::Part& part, const Expr& stand_in) {
    if (const auto* aggregate = std::get_if<AggregateCall>(&part.what))
      return column_ref(first_call() + place_in(calls_, *aggregate), stand_in.type);
    if (const auto* property = std::get_if<Deferred::GroupProperty>(&part.what)) {
      const std::optional<std::size_t> column = window_property(property->function);
      if (!column) return set_property(*property, part.where);
      if (!window_ || !property->function.starts_with(window_->function) ||
          property->arguments != window_->arguments)
        throw InvalidSql(
            fmt::format("{} needs the same window, with the same arguments, in GROUP BY", property->function),
            part.where);
      return column_ref(first_call() + calls_.size() + *column, stand_in.type);
    }
    if (!std::exchange(part.regrouped, true))
      for (Expr* operand : part.operands()) *operand = regroup(std::move(*operand));
    return stand_in;
  }

  /// GROUPING has a bit for each argument, set where it is left out. GROUP_ID numbers the repeats of a set.
  Expr set_property(const Deferred::GroupProperty& property, Position where) const {
    std::vector<Expr> by_set;
    for (auto set = sets_.begin(); set != sets_.end(); ++set) {
      std::size_t value = property.function == "GROUP_ID" ? std::count(sets_.begin(), set, *set) : 0;
      for (const Expr& argument : property.arguments) {
        const auto key = std::ranges::find(keys_, argument);
        if (key == keys_.end()) throw InvalidSql("GROUPING takes only what is in GROUP BY", where);
        value = value * 2 + (set->contains(static_cast<std::size_t>(key - keys_.begin())) ? 0 : 1);
      }
      by_set.push_back(bigint_literal(value));
    }
    if (by_set.size() == 1) return by_set.front();
    return call("ITEM", {call("ARRAY", by_set, {}), column_ref(keys_.size(), {Type::Int})}, {}, where);
  }

  /// Copies each row once for each set, with that set's keys and its number.
  void expand_sets(Aggregate& aggregate) const {
    Expand expand;
    for (const std::set<std::size_t>& set : sets_) {
      std::vector<Expr>& row = expand.rows.emplace_back(references_to(from_.node.columns));
      for (std::size_t key = 0; key < keys_.size(); ++key)
        row.push_back(set.contains(key) ? aggregate.keys[key] : null_literal(keys_[key].type));
      row.push_back(literal(Value::integer(std::ssize(expand.rows)), {Type::Int}));
    }
    std::vector<Column> added;
    for (const Expr& key : keys_) added.push_back({to_string(key, names_of(from_.node.columns)), key.type});
    added.push_back({"grouping_set", {Type::Int}});
    aggregate.keys = references_to(added);
    for (Expr& key : aggregate.keys) key.column += from_.node.columns.size();
    from_.node = stacked(std::move(expand), std::move(from_.node), added, where_);
  }

  WindowAggregate group_window(const Aggregate& aggregate) const {
    const Window::Kind kind = *group_window_kind(window_->function);
    const std::vector<Expr>& arguments = window_->arguments;
    if (arguments.size() != (kind == Window::Hop ? 3U : 2U))
      throw InvalidSql(fmt::format("in GROUP BY, {} takes a time column and {}", window_->function,
                                   kind == Window::Hop ? "two intervals" : "an interval"),
                       where_);
    const Window window = window_from(kind, {arguments.begin() + 1, arguments.end()}, where_);
    return {window, column_for(from_.node, arguments.front()), std::nullopt, aggregate.keys, aggregate.calls};
  }

  Relation& from_;
  const Clause& clause_;
  Position where_;
  std::vector<Expr> keys_;
  std::vector<std::set<std::size_t>> sets_;  ///< Of places in `keys_`.
  std::vector<AggregateCall> calls_;
  std::optional<Deferred::GroupProperty> window_;
};

}  // namespace

std::optional<Expr> bind_group_property(const ast::Expr& expr, const Clause& clause) {
  const std::optional<std::size_t> column = window_property(expr.name);
  if (!column && expr.name != "GROUPING" && expr.name != "GROUPING_ID" && expr.name != "GROUP_ID")
    return std::nullopt;
  if (!clause.takes_aggregates)
    throw InvalidSql(fmt::format("{} cannot stand in {}", expr.name, clause.name), expr.where);
  const std::vector<Expr> arguments = bind_exprs(
      expr.arguments,
      {.environment = clause.environment, .scope = clause.scope, .name = expr.name, .sizes_window = true});
  if (arguments.empty() != (expr.name == "GROUP_ID"))
    throw InvalidSql(fmt::format("wrong number of arguments for {}", expr.name), expr.where);
  const Type type = column ? window_column_list(arguments.front().type)[*column].type : Type{Type::BigInt};
  return clause.defer({Deferred::GroupProperty{expr.name, arguments}, expr.where}, type);
}

void bind_grouping(const ast::Select::GroupingSets& sets, Relation& from, const std::vector<Expr*>& outputs,
                   const Clause& clause) {
  Grouping grouping(sets, from, clause);
  for (Expr* output : outputs) *output = grouping.regroup(std::move(*output));
  grouping.add_operator();
}

}  // namespace tidemark
