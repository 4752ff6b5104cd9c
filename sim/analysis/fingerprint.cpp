#include "sim/analysis/fingerprint.hpp"

#include <algorithm>

#include "model/lateness.hpp"

namespace tidemark {
namespace {

template <class Timing>
const Timing* timing_of(const Node& node) {
  const auto* join = node.as<Join>();
  return join == nullptr ? nullptr : std::get_if<Timing>(&join->timing);
}

bool depends_on_order(const Node& node) {
  return std::visit(Overloaded{[](const Rank&) { return true; }, [](const KeepFirst&) { return true; },
                               [](const Over&) { return true; }, [](const Upsert&) { return true; },
                               [&](const Join&) {
                                 return timing_of<Join::Temporal>(node) || timing_of<Join::Lookup>(node);
                               },
                               [](const auto& op) {
                                 if constexpr (requires { op.calls; })
                                   return std::ranges::any_of(op.calls, &AggregateCall::order_sensitive);
                                 return false;
                               }},
                    node.op);
}

/// What an input shares with those whose order against it matters. Nothing if it has no such peers.
std::optional<Row> shared_with_peers(const Node& node, std::size_t side, const Row& row, const Context& now) {
  Row group = group_of_input(node, row, now);
  if (const auto* rank = node.as<Rank>()) {
    for (const SortKey& key : rank->order) group.push_back(row[key.column]);
    return group;
  }
  if (const auto* upsert = node.as<Upsert>()) return pick(row, upsert->key);
  if (const auto* first = node.as<KeepFirst>()) return Row{row[first->time]};
  if (const auto* sort = node.as<Sort>()) return Row{row[sort->order.front().column]};
  if (const auto* temporal = timing_of<Join::Temporal>(node))
    return Row{Value::boolean(side == 0), row[temporal->time[side]]};
  if (const auto* over = node.as<Over>(); over != nullptr && over->time == Column::EventTime)
    return Row{row[over->order.front().column]};
  return depends_on_order(node) ? std::optional(group) : std::nullopt;
}

Millis behind_from(const Node& node, std::size_t side, const Row& row, const Settings& settings) {
  if (!waits_for_watermark(node) || held_window(node) != nullptr) return end_of_time;
  if (const auto* interval = timing_of<Join::Interval>(node))
    return last_match(*interval, side, row[interval->time[side]].millis());
  if (const auto* temporal = timing_of<Join::Temporal>(node))
    return side == 0 ? row[temporal->time[0]].millis() : end_of_time;
  return late_from(node, side, row, settings) - 1;
}

}  // namespace

Fingerprinter::Fingerprinter(const Plan& plan)
    : plan_(plan), nodes_(nodes_of(plan.root)), rules_(nodes_.size()) {
  set_rules(plan.root, false);
}

void Fingerprinter::set_rules(const Node& node, bool shows_order) {
  const bool updates = std::ranges::any_of(node.inputs, &Node::updating);
  const bool gathers = node.as<WindowAggregate>() != nullptr && holds_fixed_windows(node);
  const bool hides_order = node.as<Join>() != nullptr || (held_window(node) != nullptr && !gathers);
  const auto* first = node.as<KeepFirst>();
  rules_[node.id].shows_order = shows_order;
  rules_[node.id].in_sequence = reads_context(node) || (!passes_at_once(node) && uses_clock(plan_)) ||
                                timing_of<Join::Lookup>(node) != nullptr || (shows_order && hides_order) ||
                                (updates && waits_for_watermark(node) && !gathers) ||
                                (first != nullptr && !waits(*first, plan_.settings));
  for (const Node& input : node.inputs) set_rules(input, shows_order || depends_on_order(node));
}

Fingerprinter::Id Fingerprinter::number(const Row& row) {
  return numbers_.try_emplace(row, static_cast<Id>(numbers_.size() + 1)).first->second;
}

const Fingerprinter::Facts& Fingerprinter::facts_of(const Node& node, std::size_t side, const Row& row,
                                                    const Context& now) {
  std::unique_ptr<Facts>& known = rules_[node.id].facts[side][row];
  if (known) return *known;
  Facts& facts = *(known = std::make_unique<Facts>());
  facts.item = 2 * number(row) + static_cast<Id>(side);
  if (rules_[node.id].in_sequence) return facts;
  const std::optional<Row> shared = shared_with_peers(node, side, row, now);
  facts.peers = shared ? number(*shared) : facts.item;
  facts.group = number(group_of_input(node, row, now));
  facts.behind_from = behind_from(node, side, row, plan_.settings);
  const std::vector<Span> windows = windows_at(node, side, row, now, plan_.settings);
  if (windows.empty()) return facts;
  facts.start = windows.front().start;
  facts.slice = number({Value::integer(windows.front().start), Value::integer(windows.front().end),
                        Value::integer(windows.back().end)});
  if (holds_fixed_windows(node))
    for (const Span window : windows)
      facts.closings.push_back(closing_time(*held_window(node), window.end, plan_.settings));
  return facts;
}

void Fingerprinter::record(const Entry& entry, bool cancels) {
  const auto is_same = [&](const Entry& other) {
    return other.node == entry.node && other.item == entry.item;
  };
  const auto taken_back =
      entry.retracts && cancels ? std::ranges::find_if(entries_, is_same) : entries_.end();
  if (taken_back != entries_.end())
    entries_.erase(taken_back);
  else
    entries_.push_back(entry);
}

/// The rows of a session that has closed are held no longer.
void Fingerprinter::note_output(const Node& node, const Row& row) {
  if (!forms_sessions(node) || rules_[node.id].in_sequence) return;
  const Id group = number(group_of_output(node, row));
  const Span session = window_of_output(row);
  std::erase_if(entries_, [&](const Entry& entry) {
    return entry.node == node.id && entry.facts->group == group && entry.facts->start >= session.start &&
           entry.facts->start < session.end;
  });
}

void Fingerprinter::entering(const Node& node, std::size_t side, Op op, const Row& row, const Context& now) {
  const bool in_sequence = rules_[node.id].in_sequence;
  note_output(node.inputs[side], row);
  if (passes_at_once(node) && passes_at_once(node.inputs[side]) &&
      !(in_sequence && node.inputs[side].updating))
    return;
  const Facts& facts = facts_of(node, side, row, now);
  const bool keeps_history =
      in_sequence || waits_for_watermark(node) || (node.as<Aggregate>() != nullptr && depends_on_order(node));
  record({node.id, facts.peers, facts.item, !adds(op), &facts, now}, !keeps_history);
}

void Fingerprinter::late(const LateRow& row) {
  const bool leaves_no_trace = row.dropped && !holds_fixed_windows(row.node);
  if (leaves_no_trace && !entries_.empty() && entries_.back().node == row.node.id) entries_.pop_back();
}

void Fingerprinter::changed(Op op, const Row& row) {
  note_output(plan_.root, row);
  if (plan_.key().empty()) record({nodes_.size(), number(row), number(row), !adds(op)}, true);
}

void Fingerprinter::write(const Simulator& simulator, std::vector<std::int64_t>& print) {
  const std::vector<OperatorState> states = simulator.state();
  std::vector<std::array<std::int64_t, 5>>
      lines;  // An operator, its peers, then what is said of one of them.
  for (const Entry& entry : entries_) {
    const auto node = static_cast<std::int64_t>(entry.node);
    const std::int64_t item = entry.retracts ? -entry.item : entry.item;
    if (entry.facts == nullptr) {
      lines.push_back({node, entry.peers, item});
      continue;
    }
    const Facts& facts = *entry.facts;
    const Rule& rule = rules_[entry.node];
    const Millis watermark = states[entry.node].watermark;
    if (!facts.closings.empty() && facts.closings.back() <= watermark) continue;
    if (rule.in_sequence) {
      lines.push_back({node, 0, item, entry.met.watermark, entry.met.clock});
    } else {
      const bool is_behind = facts.behind_from <= watermark && entry.met.watermark == watermark;
      lines.push_back({node, entry.peers, item, is_behind ? 1 : 0});
    }
    if (!rule.shows_order || facts.closings.empty()) continue;
    // A window gives its groups in the order in which they first came, slice by slice.
    const auto missed =
        std::ranges::count_if(facts.closings, [&](Millis closing) { return closing <= entry.met.watermark; });
    const bool joins_closed_slices = missed > 0 && held_window(*nodes_[entry.node])->kind == Window::Cumulate;
    const std::array<std::int64_t, 5> first{node, joins_closed_slices ? 0 : -facts.slice, facts.group,
                                            joins_closed_slices ? facts.closings[missed - 1] : 0};
    if (std::ranges::count(lines, first) == 0) lines.push_back(first);
  }
  std::ranges::stable_sort(lines, {}, [](const auto& line) { return std::pair(line[0], line[1]); });
  for (const auto& line : lines) print.append_range(line);
}

std::optional<std::vector<Millis>> Fingerprinter::decisive_watermarks() const {
  if (plan_.settings.profile.late_rows == Profile::LateRows::AtSource) return {};
  std::vector<Millis> closings;
  for (const Node* node : nodes_) {
    const Rule& rule = rules_[node->id];
    if (rule.in_sequence || (waits_for_watermark(*node) && !holds_fixed_windows(*node))) return {};
    for (const auto& side : rule.facts)
      for (const auto& [row, facts] : side) closings.append_range(facts->closings);
  }
  std::ranges::sort(closings);
  return closings;
}

}  // namespace tidemark
