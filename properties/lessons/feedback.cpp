#include "properties/lessons/feedback.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/files.hpp"
#include "io/printer.hpp"
#include "io/tableau.hpp"
#include "model/text.hpp"
#include "properties/features.hpp"

namespace tidemark::lessons {
namespace {

constexpr std::string_view ungrouped_window =
    "The window columns are missing from GROUP BY. Without both window_start and window_end there, Flink "
    "runs an ordinary aggregate, which keeps updating its rows and never closes a window.";
constexpr std::string_view unpartitioned_window =
    "The window columns are missing from Top-N's PARTITION BY. Without both window_start and window_end "
    "there, Flink runs a continuous Top-N, not one for each window.";

bool any_node(const Plan& plan, const std::function<bool(const Node&)>& test) {
  return std::ranges::any_of(nodes_of(plan.root), [&](const Node* node) { return test(*node); });
}

template <class Kind>
bool has_operator(const Plan& plan) {
  return any_node(plan, [](const Node& node) { return node.as<Kind>() != nullptr; });
}

bool has_rank(const Plan& plan, bool windowed) {
  return any_node(plan, [&](const Node& node) {
    return node.as<Rank>() != nullptr && node.as<Rank>()->window.has_value() == windowed;
  });
}

bool has_sessions(const Plan& plan, bool keyed) {
  return any_node(plan, [&](const Node& node) {
    if (const auto* table = node.as<WindowTable>())
      return table->window.kind == Window::Session && table->partition.empty() != keyed;
    const auto* aggregate = node.as<WindowAggregate>();
    return aggregate != nullptr && aggregate->time && aggregate->window.kind == Window::Session &&
           aggregate->keys.empty() != keyed;
  });
}

const Window* first_window_of(const Plan& plan) {
  for (const Node* node : nodes_of(plan.root))
    if (const Window* window = window_in(*node)) return window;
  return nullptr;
}

}  // namespace

std::string lines_of(std::initializer_list<std::string> parts) {
  std::vector<std::string> filled = parts;
  std::erase(filled, "");
  return fmt::format("{}", fmt::join(filled, "\n"));
}

std::string printed_value(const Value& value, const Type& type, const TimeZone& zone) {
  return value.kind() == Value::Kind::Text ? std::string(value.text()) : to_text(value, type, zone);
}

std::string table_text(const std::vector<Column>& columns, const Bag& rows, const TimeZone& zone,
                       std::size_t most) {
  std::vector<std::string> lines(std::min(rows.size(), most) + 1, "  ");
  for (std::size_t i = 0; i < columns.size(); ++i) {
    std::vector<std::string> cells = {excerpt(columns[i].name)};
    while (cells.size() < lines.size())
      cells.push_back(excerpt(printed_value(rows[cells.size() - 1][i], columns[i].type, zone)));
    const std::size_t width = display_width(std::ranges::max(cells, {}, display_width));
    for (std::size_t line = 0; line < lines.size(); ++line)
      lines[line].append(width + 2 - display_width(cells[line]), ' ') += cells[line];
  }
  if (rows.size() > most) lines.push_back(fmt::format("    and {} more", rows.size() - most));
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string csv_line(const Row& row, const Table& table) {
  std::vector<std::string> fields;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const Type& type = table.columns[i].type;
    const bool instant = type.kind == Type::TimestampLtz && !row[i].is_null();
    fields.push_back(csv_field(to_text(row[i], type), true) + (instant ? "Z" : ""));
  }
  return fmt::format("{}", fmt::join(fields, ","));
}

std::string stream_text(const Lesson& lesson, const Rows& rows) {
  constexpr std::size_t most = 20;
  std::vector<std::string> lines;
  for (const Step& step : std::span(rows).first(std::min(rows.size(), most))) {
    const Table& table = lesson.tables()[step.table];
    lines.push_back(fmt::format("    {}: {}", table.name, excerpt(csv_line(step.row, table), 300)));
  }
  if (rows.size() > most) lines.push_back(fmt::format("    and {} more", rows.size() - most));
  return rows.empty() ? "    no rows at all" : fmt::format("{}", fmt::join(lines, "\n"));
}

std::string difference_text(const Question& question, const Outcome& expected, const Outcome& actual) {
  if (actual.stops) return "It stops with an error: " + excerpt(*actual.stops, 300);
  const auto titled = [&](std::string_view title, const Bag& rows) {
    constexpr std::size_t most = 5;
    return rows.empty() ? ""
                        : fmt::format("{}\n{}", title,
                                      table_text(answer_columns(question), rows,
                                                 question.solution.plan->settings.zone, most));
  };
  const Bag lacking = bag_difference(expected.rows, actual.rows);
  const Bag extra = bag_difference(actual.rows, expected.rows);
  const bool misordered = lacking.empty() && extra.empty() && !actual.retracts;
  return lines_of(
      {actual.retracts ? "The result takes rows back (-U or -D), but it should be append-only." : "",
       misordered ? "The rows are right, but their order is not." : "",
       titled("These rows are missing:", lacking), titled("These rows should not be there:", extra)});
}

std::string columns_complaint(const Question& question, const std::vector<std::string>& names) {
  return fmt::format("The columns should be ({}), but are ({}).",
                     fmt::join(names_of(question.solution.plan->root.columns), ", "),
                     excerpt(fmt::format("{}", fmt::join(names, ", ")), 300));
}

std::string diagnose_plan(const Plan& solution, const Plan& plan) {
  const Window* wanted = first_window_of(solution);
  const Window* used = first_window_of(plan);
  if (wanted == nullptr || used == nullptr) return {};
  if (wanted->kind == used->kind && wanted->size != wanted->slide && wanted->size == used->slide &&
      wanted->slide == used->size)
    return fmt::format("The two intervals of {} are swapped: the {} comes first, then the size.",
                       to_string(used->kind), used->kind == Window::Hop ? "slide" : "step");
  if (has_sessions(solution, true) && has_sessions(plan, false))
    return "SESSION has no PARTITION BY, so the rows of all keys keep one another's sessions open.";
  if (!has_operator<Aggregate>(solution) && has_operator<Aggregate>(plan) &&
      !has_operator<WindowAggregate>(plan))
    return std::string(ungrouped_window);
  if (has_rank(solution, true) && has_rank(plan, false)) return std::string(unpartitioned_window);
  return {};
}

std::string diagnose_retractions(const Plan& solution) {
  if (has_rank(solution, true)) return "The likely cause: " + std::string(unpartitioned_window);
  return has_operator<WindowAggregate>(solution) ? "The likely cause: " + std::string(ungrouped_window) : "";
}

}  // namespace tidemark::lessons
