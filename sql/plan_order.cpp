// The operators that order rows: rankings, OVER and ORDER BY.
#include <algorithm>

#include "sql/planner.hpp"
#include "sql/rewrite.hpp"

namespace tidemark {
namespace {

void drop_bounds(Node& node) {
  for (Column& column : node.columns) column.bound = Column::None;
}

/// For an operator that compares processing times, rather than going by arrival.
void read_clock_below(Node& node) {
  node.inputs.front() = with_clock_read(std::move(node.inputs.front()));
  for (Column& column : node.columns)
    if (column.time == Column::ProcessingTime) column.time = Column::Plain;
}

void plan_deduplication(Node& node, Column::Time time, const Settings& settings) {
  Rank& rank = *node.as<Rank>();
  const bool keeps_last = rank.order.front().descending;
  rank.ties = keeps_last ? Rank::LastArrived : Rank::FirstArrived;
  node.updating = keeps_last || time == Column::EventTime;
  if (time == Column::ProcessingTime) rank.order.clear();
  if (keeps_last || time == Column::ProcessingTime ||
      settings.profile.keep_first == Profile::KeepFirst::Revised)
    return;

  node.op = KeepFirst{rank.partition, rank.order.front().column, rank.ttl};
  node.updating = false;
  const std::vector<std::string> names = names_of(node.columns);
  node.columns.pop_back();
  std::vector<Expr> numbered = references_to(node.columns);
  numbered.push_back(bigint_literal(1));
  node = projected(std::move(node), std::move(numbered), names);
}

}  // namespace

void plan_rank(Node& node, const Settings& settings) {
  Rank& rank = *node.as<Rank>();
  const Node& input = node.inputs.front();
  const auto time_of = [&](const SortKey& key) { return input.columns[key.column].time; };
  const bool deduplicates = rank.last == 1 && rank.order.size() == 1 &&
                            time_of(rank.order[0]) != Column::Plain && !input.updating && !rank.is_limit;
  rank.window = window_among(input, rank.partition);
  if (rank.window) {
    if (rank.window->window.processing)
      throw InvalidSql("Flink has no window Top-N on processing time", node.where);
    require_append_only(input, "window Top-N", node.where);
    if (deduplicates) rank.ties = rank.order[0].descending ? Rank::LastArrived : Rank::FirstArrived;
    rank.ttl = 0;
    return;
  }
  drop_bounds(node);
  if (deduplicates) return plan_deduplication(node, time_of(rank.order[0]), settings);
  if (rank.order.empty() && !input.updating)
    rank.ties = Rank::FirstArrived;
  else
    node.updating = true;
  if (std::ranges::count(rank.order, Column::ProcessingTime, time_of) > 0) read_clock_below(node);
}

void plan_over(Node& node) {
  Over& over = *node.as<Over>();
  const Node& input = node.inputs.front();
  const std::string_view top_n_hint =
      over.calls.front().function == "ROW_NUMBER"
          ? "; for a Top-N, filter on the row number in an outer query, as in WHERE rn <= 3"
          : "";
  if (over.order.empty()) throw InvalidSql("on a stream, OVER needs an ORDER BY", node.where);
  if (over.order.size() > 1 || over.order.front().descending)
    throw InvalidSql("on a stream, OVER is ordered by one column, ascending" + std::string(top_n_hint),
                     node.where);
  drop_bounds(node);
  over.time = input.columns[over.order.front().column].time;
  if (over.preceding)
    require_time_attribute(input, over.order.front().column, "OVER with a bounded frame", node.where);
  if (over.preceding && !over.by_rows) over.ttl = 0;
  if (over.time == Column::Plain)
    node.updating = true;
  else
    require_append_only(input, "OVER", node.where);
}

void plan_sort(Node& node) {
  Sort& sort = *node.as<Sort>();
  sort.time = node.inputs.front().columns[sort.order.front().column].time;
  if (sort.time == Column::Plain || sort.order.front().descending)
    throw InvalidSql(
        "a stream has no end to sort from: ORDER BY must start with a time attribute, ascending, or have a "
        "LIMIT",
        node.where);
  require_append_only(node.inputs.front(), "ORDER BY", node.where);
  if (sort.time == Column::ProcessingTime && sort.order.size() == 1)
    node = Node(std::move(node.inputs.front()));
}

}  // namespace tidemark
