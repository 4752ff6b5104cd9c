#include <algorithm>

#include "sql/planner.hpp"
#include "sql/rewrite.hpp"

namespace tidemark {
namespace {

using Conditions = std::vector<Expr>;

Node push(Node node, Conditions conditions);

/// Removes and returns the conditions that pass `test`.
template <class Test>
Conditions extract(Conditions& conditions, Test test) {
  Conditions taken;
  Conditions left;
  for (Expr& condition : conditions) (test(condition) ? taken : left).push_back(std::move(condition));
  conditions = std::move(left);
  return taken;
}

Node push_into_project(Node node, Conditions conditions) {
  Project& project = *node.as<Project>();
  Node& input = node.inputs.front();
  Conditions below =
      extract(conditions, [&](const Expr& condition) { return can_inline(condition, project); });
  for (Expr& condition : below) condition = inlined(std::move(condition), project);
  input = push(std::move(input), std::move(below));
  const auto* inner = input.as<Project>();
  if (inner != nullptr &&
      std::ranges::all_of(project.values, [&](const Expr& value) { return can_inline(value, *inner); })) {
    for (Expr& value : project.values) value = inlined(std::move(value), *inner);
    input = Node(std::move(input.inputs.front()));
  }
  return filtered(std::move(node), std::move(conditions));
}

/// Narrows `places` by a comparison of `column` with a constant, and says whether the condition is one.
bool narrows(Range& places, const Expr& condition, std::size_t column) {
  const std::optional<Inequality> test = as_inequality(condition);
  if (!test) return false;
  const Expr place = column_ref(column, {Type::BigInt});
  const bool mirrored = *test->sides[1] == place;
  const Expr& limit = *test->sides[mirrored ? 0 : 1];
  const Value bound = constant_value(limit).value_or(Value());
  if (*test->sides[mirrored ? 1 : 0] != place || !limit.type.is_integer() || bound.is_null()) return false;
  places.narrow(test->name, std::clamp<std::int64_t>(bound.integer(), -1, 1LL << 60), mirrored);
  return true;
}

Node push_into_over(Node node, Conditions conditions) {
  node.inputs.front() = push(std::move(node.inputs.front()), {});
  const Over over = *node.as<Over>();
  const std::string& function = over.calls.front().function;
  const std::size_t column = node.columns.size() - 1;
  if (over.calls.size() > 1 || (function != "ROW_NUMBER" && function != "RANK" && function != "DENSE_RANK"))
    return filtered(std::move(node), std::move(conditions));

  Range places{1};
  const bool bounded =
      !extract(conditions, [&](const Expr& each) { return narrows(places, each, column); }).empty();
  const auto is_variable_bound = [&](const Expr& each) {
    return each.function.starts_with('<') && each.function != "<>" &&
           each.arguments[0] == column_ref(column, {Type::BigInt});
  };
  if (!places.most && std::ranges::any_of(conditions, is_variable_bound))
    throw NotModelled("a Top-N whose N is not a whole constant is not modelled", node.where);
  if (!bounded) return filtered(std::move(node), std::move(conditions));
  if (function != "ROW_NUMBER")
    throw InvalidSql("on a stream, Top-N takes ROW_NUMBER(), not " + function + "()", node.where);
  if (places.most.value_or(0) < 1)
    throw InvalidSql("Top-N needs a last place of at least 1, as in rn <= 3", node.where);
  node.op = Rank{.partition = over.partition,
                 .order = over.order,
                 .first = static_cast<std::size_t>(*places.least),
                 .last = static_cast<std::size_t>(*places.most),
                 .ttl = over.ttl};
  return filtered(std::move(node), std::move(conditions));
}

/// Whether `expr` is surely NULL when the columns that `is_null` names are.
bool is_null_with(const Expr& expr, const std::function<bool(std::size_t)>& is_null) {
  if (expr.kind == Expr::Column) return is_null(expr.column);
  const auto strict = {"=", "<>", "<", "<=", ">", ">=", "+", "-", "*", "/", "NOT", "CAST", "LIKE"};
  if (expr.is_call("IN")) return is_null_with(expr.arguments.front(), is_null);
  return std::ranges::count(strict, expr.function) > 0 &&
         std::ranges::any_of(expr.arguments,
                             [&](const Expr& argument) { return is_null_with(argument, is_null); });
}

Node push_into_join(Node node, Conditions conditions) {
  Join& join = *node.as<Join>();
  const std::size_t width = node.inputs[0].columns.size();
  const std::array<std::function<bool(std::size_t)>, 2> is_on = {
      [=](std::size_t column) { return column < width; },
      [=](std::size_t column) { return column >= width; }};
  // An outer join whose padded rows the filter removes does not pad them.
  const auto keeps_padded = [&](std::size_t side) {
    return join.pads(side) && std::ranges::none_of(conditions, [&](const Expr& each) {
             return is_null_with(
                 each.is_call("IS NOT NULL") || each.is_call("IS TRUE") ? each.arguments.front() : each,
                 is_on[1 - side]);
           });
  };
  if (!join.only_tests())
    join.kind = keeps_padded(0) ? (keeps_padded(1) ? Join::Full : Join::Left)
                                : (keeps_padded(1) ? Join::Right : Join::Inner);

  const auto varies = [](const Expr& each) { return reads_context(each); };
  Conditions on = conjuncts(join.condition);
  if (join.kind == Join::Inner) {
    std::ranges::move(extract(conditions, std::not_fn(varies)), std::back_inserter(on));
    std::ranges::move(extract(on, varies), std::back_inserter(conditions));
  }
  for (const std::size_t side : {0U, 1U}) {
    const auto is_own = [&](const Expr& each) {
      return !reads_any(each, is_on[1 - side]) && !reads_context(each);
    };
    // A versioned table keeps every version, whatever the condition says of it.
    const bool versioned = side == 1 && !std::holds_alternative<Join::Regular>(join.timing);
    const bool keeps_unmatched =
        join.pads(side) || (side == 0 && (join.kind == Join::Anti || join.kind == Join::Mark));
    Conditions below = versioned || keeps_unmatched ? Conditions() : extract(on, is_own);
    if (!versioned && !join.pads(1 - side) && (side == 0 || !join.only_tests()))
      std::ranges::move(extract(conditions, is_own), std::back_inserter(below));
    for (Expr& each : below)
      each = shift_columns(std::move(each), side == 0 ? 0 : -static_cast<std::ptrdiff_t>(width));
    node.inputs[side] = push(std::move(node.inputs[side]), std::move(below));
  }
  join.condition = conjunction(std::move(on));
  return filtered(std::move(node), std::move(conditions));
}

/// Removes the conditions that hold just as well below `node`, and gives them over its inputs' columns.
Conditions take_for_inputs(const Node& node, Conditions& conditions) {
  const auto reading_only = [&](std::size_t width) {
    return extract(conditions, [&](const Expr& each) {
      return !reads_context(each) && !reads_any(each, [&](std::size_t column) { return column >= width; });
    });
  };
  if (node.as<UnionAll>() != nullptr || node.as<Unnest>() != nullptr)
    return reading_only(node.inputs.front().columns.size());
  const auto* aggregate = node.as<Aggregate>();
  const auto has_window = [](const Node* below) { return below->as<WindowTable>() != nullptr; };
  if (aggregate == nullptr || aggregate->keys.empty() || std::ranges::any_of(nodes_of(node), has_window))
    return {};
  const Project keys{aggregate->keys};
  Conditions on_keys = reading_only(keys.values.size());
  Conditions below = extract(on_keys, [&](const Expr& each) { return can_inline(each, keys); });
  std::ranges::move(on_keys, std::back_inserter(conditions));
  for (Expr& condition : below) condition = inlined(std::move(condition), keys);
  return below;
}

/// `node` under a filter of `conditions`.
Node push(Node node, Conditions conditions) {
  if (const auto* filter = node.as<Filter>()) {
    Conditions all = conjuncts(filter->condition);
    std::ranges::move(conditions, std::back_inserter(all));
    return push(std::move(node.inputs.front()), std::move(all));
  }
  if (node.as<Project>() != nullptr) return push_into_project(std::move(node), std::move(conditions));
  if (node.as<Over>() != nullptr) return push_into_over(std::move(node), std::move(conditions));
  if (node.as<Join>() != nullptr) return push_into_join(std::move(node), std::move(conditions));
  const Conditions below = take_for_inputs(node, conditions);
  for (Node& input : node.inputs) input = push(std::move(input), below);
  return filtered(std::move(node), std::move(conditions));
}

}  // namespace

Node push_filters(Node node) { return push(std::move(node), {}); }

}  // namespace tidemark
