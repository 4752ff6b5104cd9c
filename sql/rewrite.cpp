#include "sql/rewrite.hpp"

#include <algorithm>

namespace tidemark {
namespace {

/// In a subquery, a column may also be one of the query around it.
bool is_column_of(const Node& node, const Expr& value) {
  return value.kind == Expr::Column && value.column < node.columns.size();
}

std::vector<Expr> factored(Expr disjunction) {
  std::vector<std::vector<Expr>> branches;
  for (const Expr& operand : disjunction.arguments) branches.push_back(conjuncts(operand));
  std::vector<Expr> shared = branches.front();
  for (const std::vector<Expr>& branch : branches)
    std::erase_if(shared, [&](const Expr& each) { return std::ranges::count(branch, each) == 0; });
  for (std::size_t i = 0; i < branches.size(); ++i) {
    std::erase_if(branches[i], [&](const Expr& each) { return std::ranges::count(shared, each) > 0; });
    if (branches[i].empty()) return shared;
    disjunction.arguments[i] = conjunction(std::move(branches[i]));
  }
  shared.push_back(std::move(disjunction));
  return shared;
}

}  // namespace

std::vector<Expr> conjuncts(Expr condition) {
  if (condition.is_call("OR")) return factored(std::move(condition));
  std::vector<Expr> all;
  if (condition.is_call("AND")) {
    for (Expr& operand : condition.arguments)
      std::ranges::move(conjuncts(std::move(operand)), std::back_inserter(all));
  } else if (!constant_value(condition).value_or(Value()).is_true()) {
    all.push_back(std::move(condition));
  }
  return all;
}

Expr conjunction(std::vector<Expr> conditions) {
  if (conditions.empty()) return literal(Value::boolean(true), {Type::Boolean});
  const Position where = conditions.front().where;
  return conditions.size() == 1 ? std::move(conditions.front())
                                : call("AND", std::move(conditions), {}, where);
}

std::string opposite_comparison(const std::string& name) {
  static const std::map<std::string, std::string> opposites = {{"=", "<>"}, {"<>", "="}, {"<", ">="},
                                                               {">=", "<"}, {">", "<="}, {"<=", ">"}};
  return opposites.contains(name) ? opposites.at(name) : "";
}

std::optional<Inequality> as_inequality(const Expr& condition) {
  const bool negated = condition.is_call("NOT");
  const Expr& test = negated ? condition.arguments.front() : condition;
  std::string name = test.is_call("IN") && test.arguments.size() == 2 ? "=" : test.function;
  if (negated) name = opposite_comparison(name);
  if (name == "<>" || opposite_comparison(name).empty()) return std::nullopt;
  return Inequality{name, {&test.arguments.front(), &test.arguments.back()}};
}

void Range::narrow(const std::string& name, std::int64_t bound, bool mirrored) {
  const std::int64_t strict = name.ends_with('=') ? 0 : 1;
  if (name == "=" || name.starts_with('<') != mirrored) most = std::min(most.value_or(bound), bound - strict);
  if (name == "=" || name.starts_with('>') != mirrored)
    least = std::max(least.value_or(bound), bound + strict);
}

Expr replace_columns(Expr expr, const std::function<Expr(const Expr&)>& replacement) {
  if (expr.kind == Expr::Column) return replacement(expr);
  for (Expr& argument : expr.arguments) argument = replace_columns(std::move(argument), replacement);
  return expr;
}

Expr shift_columns(Expr expr, std::ptrdiff_t by) {
  return replace_columns(std::move(expr), [by](Expr reference) {
    reference.column += static_cast<std::size_t>(by);
    return reference;
  });
}

bool can_inline(const Expr& expr, const Project& project) {
  return size_of(expr, project.values) <= std::max<std::size_t>(size_of(expr), 500);
}

Expr inlined(Expr expr, const Project& project) {
  return replace_columns(std::move(expr), [&](const Expr& read) { return project.values[read.column]; });
}

std::vector<Expr> references_to(const std::vector<Column>& columns) {
  std::vector<Expr> references;
  for (std::size_t i = 0; i < columns.size(); ++i) references.push_back(column_ref(i, columns[i].type));
  return references;
}

Expr null_literal(const Type& type) { return literal({}, type); }

Expr bigint_literal(std::size_t number) {
  return literal(Value::integer(static_cast<std::int64_t>(number)), {Type::BigInt});
}

Node stacked(Operator op, Node input, const std::vector<Column>& added, Position where) {
  Node node{std::move(op), {}, input.columns, where, input.updating};
  node.columns.append_range(added);
  node.inputs.push_back(std::move(input));
  return node;
}

Node joined(Join join, Node left, Node right, Position where) {
  std::vector<Column> added;
  if (join.kind == Join::Mark) added.push_back({"has_match", {Type::Boolean}});
  if (!join.only_tests()) added = right.columns;
  Node node = stacked(std::move(join), std::move(left), added, where);
  node.inputs.push_back(std::move(right));
  return node;
}

Node filtered(Node input, std::vector<Expr> conditions) {
  if (conditions.empty()) return input;
  const Position where = conditions.front().where;
  return stacked(Filter{conjunction(std::move(conditions))}, std::move(input), {}, where);
}

Node projected(Node input, std::vector<Expr> values, const std::vector<std::string>& names) {
  std::vector<Column> columns;
  for (const Expr& value : values) {
    Column column = is_column_of(input, value) ? input.columns[value.column]
                                               : Column{"$" + std::to_string(columns.size()), value.type};
    if (columns.size() < names.size()) column.name = names[columns.size()];
    columns.push_back(std::move(column));
  }
  const Position where = input.where;
  Node node = stacked(Project{std::move(values)}, std::move(input), {}, where);
  node.columns = std::move(columns);
  return node;
}

Node trimmed(Node input, std::size_t width) {
  if (input.columns.size() == width) return input;
  std::vector<Expr> values = references_to(input.columns);
  values.resize(width);
  return projected(std::move(input), std::move(values));
}

std::size_t column_for(Node& node, const Expr& value) {
  if (is_column_of(node, value)) return value.column;
  std::vector<Expr> values = references_to(node.columns);
  values.push_back(value);
  node = projected(std::move(node), std::move(values));
  return node.columns.size() - 1;
}

Column::Time former_time(const Node& node, std::size_t column) {
  if (node.columns[column].time != Column::Plain || node.inputs.empty()) return node.columns[column].time;
  const Node& input = node.inputs.front();
  const auto time_in = [&](const std::vector<Expr>& values) {
    if (column >= values.size()) return Column::Plain;
    if (is_column_of(input, values[column])) return former_time(input, values[column].column);
    return values[column].is_call("PROCTIME") ? Column::ProcessingTime : Column::Plain;
  };
  if (const auto* project = node.as<Project>()) return time_in(project->values);
  if (const auto* aggregate = node.as<Aggregate>()) return time_in(aggregate->keys);
  const auto* join = node.as<Join>();
  if (join == nullptr && node.as<Filter>() == nullptr && node.as<Unnest>() == nullptr &&
      node.as<Rank>() == nullptr)
    return Column::Plain;
  if (column < input.columns.size()) return former_time(input, column);
  const bool is_right =
      join != nullptr && !join->only_tests() && std::holds_alternative<Join::Regular>(join->timing);
  return is_right ? former_time(node.inputs.back(), column - input.columns.size()) : Column::Plain;
}

}  // namespace tidemark
