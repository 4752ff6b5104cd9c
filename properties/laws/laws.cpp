// The table of laws, and those that are not about windows.
#include "properties/laws/laws.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "io/files.hpp"
#include "model/lateness.hpp"
#include "properties/features.hpp"
#include "properties/laws/reading.hpp"
#include "properties/situations.hpp"
#include "sim/arrival.hpp"

namespace tidemark {
namespace {

std::string shortfall(const Bag& due, const Bag& given) {
  return fmt::format("the result lacks {} of {}, and has {}", bag_difference(due, given).size(),
                     counted(due.size(), "row"), counted(bag_difference(given, due).size(), "other"));
}

Outcome matches_model(const Evidence& evidence) {
  if (evidence.ruling == nullptr || evidence.ruling->kind == Ruling::Undecided) return {};
  if (evidence.ruling->kind == Ruling::Legal) return {Outcome::Held};
  const bool in_tables = !evidence.answer.fails && !evidence.ruling->reason.starts_with("the query fails") &&
                         !same_bag(evidence.ruling->expected, evidence.ruling->actual);
  return {Outcome::Broken, in_tables ? shortfall(evidence.ruling->expected, evidence.ruling->actual)
                                     : evidence.ruling->reason};
}

Outcome retracts_present(const Evidence& evidence) {
  const std::vector<Change>& changelog = evidence.answer.changelog;
  if (!evidence.answer.key.empty() || std::ranges::all_of(changelog, adds, &Change::op)) return {};
  std::vector<const Change*> changes;
  for (const Change& change : changelog) changes.push_back(&change);
  std::ranges::stable_sort(changes, {},
                           [](const Change* change) { return std::pair(change->step, !adds(change->op)); });
  Snapshot table;
  for (const Change* change : changes)
    if (!table.apply(change->op, change->row))
      return {Outcome::Broken, fmt::format("step {} has a {} for a row that is not in the result",
                                           change->step, to_string(change->op))};
  return {Outcome::Held};
}

/// The columns that decide a row's place.
Columns ranked_by(const Rank& rank) {
  Columns columns = rank.partition;
  for (const SortKey& key : rank.order) columns.push_back(key.column);
  return columns;
}

Outcome top_n_holds(const Evidence& evidence) {
  const LastOperator last(evidence.plan);
  const auto* rank = last.node->as<Rank>();
  if (rank == nullptr || last.filtered || !is_complete(evidence) || uses_clock(evidence.plan)) return {};
  const auto shown = last.shown(ranked_by(*rank));
  const auto arrivals = plain_changes(last.node->inputs[0], evidence.plan, evidence.steps);
  if (!shown || !arrivals || (rank->window && !in_fixed_offset(evidence))) return {};
  std::map<Row, Snapshot> partitions;
  for (const auto& [step, op, row, met] : *arrivals)
    if (!rank->window ||
        !is_closed(rank->window->window, rank->window->of(row).end, met, evidence.plan.settings))
      partitions[pick(row, rank->partition)].apply(op, row);
  Bag due;
  for (const auto& [key, partition] : partitions) {
    Bag rows = partition.rows();
    std::ranges::sort(rows, [&](const Row& a, const Row& b) { return compare_rows(a, b, rank->order) < 0; });
    for (std::size_t place = rank->first; place <= std::min(rank->last, rows.size()); ++place)
      due.push_back(pick(rows[place - 1], ranked_by(*rank)));
  }
  Bag given;
  for (const Row& row : last_table(evidence.answer)) given.push_back(pick(row, *shown));
  return broken_if(!same_bag(due, given), shortfall(due, given));
}

Outcome ignores_disorder(const Evidence& evidence) {
  if (evidence.in_order == nullptr || evidence.in_order->fails || !is_complete(evidence)) return {};
  return broken_if(!same_bag(last_table(evidence.answer), last_table(*evidence.in_order)),
                   "the same rows in time order give another last table");
}

bool has_no_ties(const Node& node, const Columns& columns, const Plan& plan, std::span<const Step> steps) {
  const auto arrivals = plain_changes(node.inputs[0], plan, steps);
  std::set<Row> seen;
  return arrivals && std::ranges::all_of(*arrivals, [&](const InputChange& arrival) {
           return seen.insert(pick(arrival.row, columns)).second;
         });
}

/// Whether the order in which on-time rows arrive could show in the node's last table.
bool is_order_sensitive(const Node& node, const Plan& plan, std::span<const Step> steps) {
  if (std::ranges::any_of(calls_in(node), &AggregateCall::order_sensitive) || node.as<Upsert>() != nullptr)
    return true;
  if (reads_context(node)) return true;
  const auto is_plain = [&](const Node& input) { return plain_changes(input, plan, steps).has_value(); };
  if (const auto* rank = node.as<Rank>()) return !has_no_ties(node, ranked_by(*rank), plan, steps);
  if (const auto* first = node.as<KeepFirst>())
    return !waits(*first, plan.settings) ||
           !has_no_ties(node, ranked_by({first->partition, {{first->time}}}), plan, steps);
  if (const auto* over = node.as<Over>())
    return !has_no_ties(node, ranked_by({over->partition, over->order}), plan, steps);
  if (const auto* join = node.as<Join>())
    return !std::holds_alternative<Join::Regular>(join->timing) &&
           !std::holds_alternative<Join::Windowed>(join->timing) &&
           !(std::holds_alternative<Join::Interval>(join->timing) &&
             std::ranges::all_of(node.inputs, is_plain));
  const Window* window = window_in(node);
  if (window == nullptr) return false;
  // A retraction may come after its window has closed, and what an operator releases may be 1 ms ahead of
  // the watermark, where a session splits.
  return node.inputs[0].updating || (window->kind == Window::Session && !is_plain(node.inputs[0]));
}

}  // namespace

const std::vector<Law>& laws() {
  static const std::vector<Law> table = {
      {model_law, "Every case that the model can decide.",
       "After each step, or at the end if that is all the engine shows, the result is a table that the model "
       "allows.",
       "The model says what a late row does. Where that depends on when state is cleaned, any outcome is "
       "allowed.",
       matches_model},
      {"retracts-present", "A changelog with -U or -D that is no upsert stream.",
       "Each retracted row is in the result, counting the rows that its own step adds.", "The same.",
       retracts_present},
      {"tumble-count", "A plain TUMBLE aggregate that shows `COUNT(*)`, with no HAVING.",
       "The counts sum to the number of rows.", "A row whose window had closed is not counted.",
       tumble_count},
      {"hop-count",
       "A plain HOP aggregate that shows `COUNT(*)`, with no HAVING. The size is a multiple of the slide.",
       "The counts sum to size / slide times the number of rows.",
       "Less one for each row and each of its windows that had closed.", hop_count},
      {"cumulate-grows",
       "A plain CUMULATE aggregate that shows its bounds, its keys, and a count or a small sum of "
       "non-negative values.",
       "Among a key's windows with one start, the value never falls as the end grows.",
       "The same, since a late row counts only in the longer windows.", cumulate_grows},
      {"cumulate-ends-as-tumble",
       "A plain CUMULATE aggregate that shows its bounds and `COUNT(*)`, with no HAVING.",
       "Each window of the full size has the count of that TUMBLE window.",
       "Both count the rows that came while that window was open.", cumulate_ends_as_tumble},
      {"session-bounds", "A plain SESSION aggregate that shows its bounds and keys.",
       "A session starts at a row of its key, and ends one gap after one.", "The same.", session_bounds},
      {"session-splits", "A plain SESSION aggregate that shows its bounds and keys, with no HAVING.",
       "A key's rows split into sessions exactly where neighbours are more than a gap apart. At exactly one "
       "gap they split if the first session had closed.",
       "It says nothing of a key with a row at or behind the watermark.", session_splits},
      {"window-time", "A window aggregate or a bare window that shows `window_end` and `window_time`.",
       "`window_time` is in the last millisecond of its window, on the session's clock.", "The same.",
       window_time},
      {"window-once",
       "A window aggregate that shows its bounds and keys, unless it regroups the sessions of another "
       "operator.",
       "Each key's window is emitted once, as +I.", "The same: a late row reopens nothing.", window_once},
      {"never-early",
       "A window aggregate or bare SESSION over one table that shows `window_end`, on an engine that tells "
       "the steps.",
       "No window is emitted before the watermark reaches its end minus 1 ms.", "The same.", never_early},
      {"top-n-holds",
       "Top-N, LIMIT or keep-last deduplication, in windows or not, over a plain input that may retract. It "
       "shows its partition and sort keys.",
       "At the end, each partition has the sort keys of the places asked for.",
       "In windows, a row whose window had closed takes no place.", top_n_holds},
      {"ignores-disorder",
       "Append-only rows that come out of order, each at least 2 ms ahead of the watermark, as when the "
       "disorder is 2 ms below the lag. The query has no ties and no order-sensitive operator.",
       "The same rows in time order give the same last table.",
       "It does not apply, nor if one operator makes rows late for the next.", ignores_disorder},
  };
  return table;
}

std::vector<Outcome> test_laws(const Evidence& evidence) {
  std::vector<Outcome> outcomes;
  for (const Law& law : laws()) {
    try {
      outcomes.push_back(law.test(evidence));
    } catch (const QueryFailure&) {
      outcomes.emplace_back();  // The query should have stopped, which is for the model to say.
    }
  }
  return outcomes;
}

std::optional<std::vector<Step>> in_time_order(const Plan& plan, std::span<const Step> steps) {
  const std::vector<Moment> moments = moments_of(plan, steps);
  if (moments.size() < steps.size() || steps.empty() || steps.back().kind != Step::End) return {};
  std::vector<std::pair<Millis, std::size_t>> order;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].kind != Step::Change) continue;
    const auto& [time, before, watermark] = moments[i];
    if (!time || plan.tables[steps[i].table].mode != Table::Append || *time - 2 < before.watermark) return {};
    order.emplace_back(*time, i);
  }
  if (std::ranges::is_sorted(order) || uses_clock(plan) || !in_fixed_offset(plan, moments)) return {};
  if (std::ranges::any_of(nodes_of(plan.root),
                          [&](const Node* node) { return is_order_sensitive(*node, plan, steps); }))
    return {};
  std::ranges::sort(order);
  std::vector<Step> sorted;
  sorted.reserve(order.size() + 1);
  for (const auto& [time, index] : order) sorted.push_back(steps[index]);
  sorted.push_back(steps.back());
  const auto is_ahead = [](const Moment& moment) {
    return !moment.time || *moment.time - 2 >= moment.before.watermark;
  };
  if (!std::ranges::all_of(moments_of(plan, sorted), is_ahead)) return {};
  // A row that one operator has held back may be late for the next.
  for (const Situations& seen : {situations_of(plan, steps), situations_of(plan, sorted)})
    if (seen.has(Situation::Dropped) || seen.has(Situation::PartlyLate)) return {};
  return sorted;
}

std::string laws_markdown() {
  std::string text = "| Law | Applies to | Says | When rows are late |\n|---|---|---|---|\n";
  for (const Law& law : laws())
    text += fmt::format("| `{}` | {} | {} | {} |\n", law.name, law.applies, law.says, law.when_late);
  return text;
}

}  // namespace tidemark
