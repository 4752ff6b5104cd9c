#include "sim/analysis/lineage.hpp"

#include <algorithm>

#include "model/lateness.hpp"
#include "model/rows.hpp"

namespace tidemark {
namespace {

Row with_window(Row group, Span span) {
  return concat(std::move(group), {Value::timestamp(span.start), Value::timestamp(span.end)});
}

bool groups_rows(const Node& node) {
  return node.as<Aggregate>() != nullptr || node.as<WindowAggregate>() != nullptr;
}

}  // namespace

Lineage::Lineage(const Plan& plan) : plan_(plan), nodes_(nodes_of(plan.root).size()) {}

/// The keys under which outputs will look for an input row.
std::vector<Row> Lineage::shelves_for(const Node& node, const Row& row, const Context& now) const {
  if (!groups_rows(node) && node.as<Over>() == nullptr) return {row};
  const Row group = group_of_input(node, row, now);
  if (!holds_fixed_windows(node)) return {group};
  std::vector<Row> keys;
  for (const Span span : windows_at(node, 0, row, now, plan_.settings))
    if (!is_late(*held_window(node), span.end, now, plan_.settings)) keys.push_back(with_window(group, span));
  return keys;
}

void Lineage::entering(const Node& node, std::size_t side, Op op, const Row& row, const Context& now) {
  Inputs& inputs = nodes_[node.id];
  inputs.last = adds(op) ? of_output(node.inputs[side], row) : Origins();
  inputs.last_entries = nullptr;
  if (passes_at_once(node) || (adds(op) ? inputs.last.empty() : inputs.sides[side].empty())) return;
  Millis time = 0;
  if (const auto* over = node.as<Over>(); over != nullptr && over->time != Column::Plain)
    time = time_of(row, over->order.front().column, over->time == Column::ProcessingTime, now);
  if (forms_sessions(node)) time = windows_at(node, side, row, now, plan_.settings).front().start;
  for (const Row& key : shelves_for(node, row, now)) {
    Entries& entries = inputs.sides[side][key];
    if (adds(op)) {
      entries.push_back({row, inputs.last, time});
      inputs.last_entries = &entries;
    } else if (const auto found = std::ranges::find(entries, row, &Entry::row); found != entries.end()) {
      entries.erase(found);
    }
  }
}

void Lineage::late(const LateRow& row) {
  if (row.node.inputs.empty()) nodes_[row.node.id].last = of_output(row.node, row.row);
  if (Entries* entries = nodes_[row.node.id].last_entries; row.dropped && entries != nullptr)
    entries->pop_back();
}

Origins Lineage::of_output(const Node& node, const Row& row) {
  if (node.as<Scan>() != nullptr) return mark_ ? Origins{*mark_} : Origins();
  Inputs& inputs = nodes_[node.id];
  if (passes_at_once(node)) return inputs.last;
  if (inputs.sides[0].empty() && inputs.sides[1].empty()) return {};
  Entries none;
  const auto shelf = [&](std::size_t side, const Row& key) -> Entries& {
    const auto found = inputs.sides[side].find(key);
    return found == inputs.sides[side].end() ? none : found->second;
  };
  Origins origins;
  const auto add = [&](const Entry& entry) { origins.append_range(entry.origins); };
  const auto width = static_cast<std::ptrdiff_t>(node.inputs.front().columns.size());

  if (const auto* over = node.as<Over>()) {
    std::vector<const Entry*> frame;
    for (const Entry& entry : shelf(0, pick(row, over->partition)))
      if (compare_rows(entry.row, row, over->order) <= 0) frame.push_back(&entry);
    std::ranges::stable_sort(frame, {}, &Entry::time);
    const Millis time = over->time == Column::EventTime ? row[over->order.front().column].millis()
                        : frame.empty()                 ? 0
                                                        : frame.back()->time;
    for (std::size_t i = 0; i < frame.size(); ++i)
      if (in_frame(*over, time, frame[i]->time, frame.size() - 1 - i)) add(*frame[i]);
  } else if (!groups_rows(node)) {
    std::ranges::for_each(shelf(0, {row.begin(), row.begin() + width}), add);
    if (const auto* join = node.as<Join>(); join != nullptr && !join->only_tests())
      std::ranges::for_each(shelf(1, {row.begin() + width, row.end()}), add);
    if (node.as<SetOperation>() != nullptr) std::ranges::for_each(shelf(1, row), add);
  } else if (held_window(node) == nullptr) {
    std::ranges::for_each(shelf(0, group_of_output(node, row)), add);
  } else if (holds_fixed_windows(node)) {
    std::ranges::for_each(shelf(0, with_window(group_of_output(node, row), window_of_output(row))), add);
  } else {
    const Span session = window_of_output(row);
    std::erase_if(shelf(0, group_of_output(node, row)), [&](const Entry& entry) {
      const bool inside = entry.time >= session.start && entry.time < session.end;
      if (inside) add(entry);
      return inside;
    });
  }
  std::ranges::sort(origins);
  origins.erase(std::ranges::unique(origins).begin(), origins.end());
  return origins;
}

}  // namespace tidemark
