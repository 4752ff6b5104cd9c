#include "properties/laws/reading.hpp"

#include <algorithm>

#include "model/source.hpp"

namespace tidemark {
namespace {

std::optional<std::vector<InputChange>> scanned_changes(const Scan& scan, const Plan& plan,
                                                        std::span<const Step> steps) {
  const Table& table = plan.tables[scan.table];
  if (table.mode == Table::Upsert) return {};
  std::vector<InputChange> changes;
  Context met{first_watermark(plan, scan.table)};
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    met.clock = clock_after(step, met.clock);
    if (step.kind == Step::Change && step.table == scan.table &&
        !is_late_at_source(table, step.row, met, plan.settings))
      changes.push_back({i, step.op, scanned_row(table, step.row, met), met});
    met.watermark = watermark_after(plan, scan, step, met);
  }
  return changes;
}

/// What a filter, a projection or a bare window makes of one row.
Bag rows_from(const Node& node, const InputChange& arrival, const Settings& settings) {
  const Row& row = arrival.row;
  if (const auto* project = node.as<Project>()) return {evaluate(project->values, row, arrival.met)};
  if (const auto* filter = node.as<Filter>())
    return evaluate(filter->condition, row, arrival.met).is_true() ? Bag{row} : Bag();
  const WindowTable& table = *node.as<WindowTable>();
  Bag rows;
  for (const Span span :
       windows_of(table.window, wall_time(table.window, row[table.time].millis(), settings)))
    rows.push_back(concat(row, window_columns(table.window, span, settings)));
  return rows;
}

}  // namespace

LastOperator::LastOperator(const Plan& plan) : node(&plan.root) {
  for (std::size_t i = 0; i < node->columns.size(); ++i) sources_.emplace_back(i);
  for (; node->as<Project>() != nullptr || node->as<Filter>() != nullptr; node = node->inputs.data()) {
    const auto* project = node->as<Project>();
    filtered |= project == nullptr;
    for (std::optional<std::size_t>& source : sources_) {
      if (project == nullptr || !source) continue;
      const Expr& value = project->values[*source];
      source = value.kind == Expr::Column ? std::optional(value.column) : std::nullopt;
    }
  }
}

std::optional<std::size_t> LastOperator::shown(std::size_t column) const {
  const auto found = std::ranges::find(sources_, std::optional(column));
  return found == sources_.end() ? std::nullopt : std::optional<std::size_t>(found - sources_.begin());
}

std::optional<Columns> LastOperator::shown(const Columns& columns) const {
  Columns places;
  for (const std::size_t column : columns) {
    if (!shown(column)) return {};
    places.push_back(*shown(column));
  }
  return places;
}

std::optional<std::vector<InputChange>> plain_changes(const Node& node, const Plan& plan,
                                                      std::span<const Step> steps) try {
  if (const auto* scan = node.as<Scan>()) return scanned_changes(*scan, plan, steps);
  const auto* table = node.as<WindowTable>();
  const bool assigns = table != nullptr && table->window.kind != Window::Session && !table->window.processing;
  if (!assigns && node.as<Project>() == nullptr && node.as<Filter>() == nullptr) return {};
  const auto input = plain_changes(node.inputs[0], plan, steps);
  if (!input) return {};
  std::vector<InputChange> changes;
  for (const InputChange& arrival : *input)
    for (Row& row : rows_from(node, arrival, plan.settings))
      changes.push_back({arrival.step, arrival.op, std::move(row), arrival.met});
  return changes;
} catch (const QueryFailure&) {
  return {};
}

bool is_complete(const Evidence& evidence) {
  return !evidence.answer.fails && !evidence.steps.empty() && evidence.steps.back().kind == Step::End;
}

bool in_fixed_offset(const Evidence& evidence) {
  return in_fixed_offset(evidence.plan, moments_of(evidence.plan, evidence.steps));
}

Outcome broken_if(bool broken, const std::string& complaint) {
  return broken ? Outcome{Outcome::Broken, complaint} : Outcome{Outcome::Held};
}

}  // namespace tidemark
