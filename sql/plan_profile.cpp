// The rules of a profile that change the plan rather than an operator.
#include <algorithm>

#include "model/lateness.hpp"
#include "sql/planner.hpp"
#include "sql/rewrite.hpp"

namespace tidemark {
namespace {

void skip_null_times(Node& node, const Settings& settings) {
  for (std::size_t side = 0; side < node.inputs.size(); ++side) {
    Node& input = node.inputs[side];
    skip_null_times(input, settings);
    const std::optional<std::size_t> time = event_time_read(node, side);
    if (!time) continue;
    Expr present = call("IS NOT NULL", {column_ref(*time, input.columns[*time].type)}, settings);
    input = stacked(Filter{std::move(present)}, std::move(input), {}, node.where);
  }
}

/// For each of the node's first columns, its value over the input, if a filter on it could run below the
/// node.
std::vector<Expr> passed_values(const Node& node) {
  if (const auto* project = node.as<Project>()) return project->values;
  if (const auto* aggregate = node.as<WindowAggregate>()) return aggregate->keys;
  if (const auto* aggregate = node.as<Aggregate>()) return aggregate->keys;
  const auto* windows = node.as<WindowTable>();
  const bool row_by_row = node.as<Filter>() != nullptr || node.as<UnionAll>() != nullptr ||
                          node.as<Unnest>() != nullptr ||
                          (windows != nullptr && windows->window.kind != Window::Session);
  return row_by_row ? references_to(node.inputs.front().columns) : std::vector<Expr>();
}

/// Carries each condition as far down as it goes, and gives a scan those that do not read its event time.
void filter_before_watermarks(Node& node, std::vector<Expr> conditions) {
  if (auto* scan = node.as<Scan>()) {
    std::erase_if(conditions, [&](const Expr& condition) {
      return reads_context(condition) || reads_any(condition, [&](std::size_t column) {
               return node.columns[column].time == Column::EventTime;
             });
    });
    if (!conditions.empty()) scan->moves_watermark = conjunction(std::move(conditions));
    return;
  }
  const auto* filter = node.as<Filter>();
  std::vector<Expr> below = filter == nullptr ? std::vector<Expr>() : conjuncts(filter->condition);
  const Project passed{passed_values(node)};
  const auto is_made_here = [&](std::size_t column) { return column >= passed.values.size(); };
  for (const Expr& condition : conditions)
    if (!passed.values.empty() && !reads_any(condition, is_made_here) && can_inline(condition, passed))
      below.push_back(inlined(condition, passed));
  for (Node& input : node.inputs) filter_before_watermarks(input, below);
}

/// Where the keys of a GROUP BY are, if only projections lie above it and they keep them all.
Columns grouping_columns(const Node& node) {
  Columns key;
  if (const auto* aggregate = node.as<Aggregate>())
    while (key.size() < aggregate->keys.size()) key.push_back(key.size());
  if (const auto* project = node.as<Project>())
    for (const std::size_t column : grouping_columns(node.inputs.front())) {
      const auto kept =
          std::ranges::find(project->values, column_ref(column, node.inputs.front().columns[column].type));
      if (kept == project->values.end()) return {};
      key.push_back(kept - project->values.begin());
    }
  return key;
}

}  // namespace

Node plan_profile(Node root, const Settings& settings) {
  const Profile& profile = settings.profile;
  if (profile.null_time == Profile::NullTime::Skipped) skip_null_times(root, settings);
  if (profile.filtered_rows == Profile::FilteredRows::LeaveWatermark) filter_before_watermarks(root, {});
  if (profile.changelog == Profile::Changelog::Retract || grouping_columns(root).empty()) return root;
  Upsert upsert{grouping_columns(root)};
  const Position where = root.where;
  return stacked(std::move(upsert), std::move(root), {}, where);
}

}  // namespace tidemark
