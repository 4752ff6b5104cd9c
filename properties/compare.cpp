#include "properties/compare.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "io/files.hpp"
#include "io/tableau.hpp"
#include "model/text.hpp"

namespace tidemark {
namespace {

using Changes = std::vector<Change>;

constexpr std::size_t never = std::numeric_limits<std::size_t>::max();

Changes changes_in(const Answer& answer, std::size_t step) {
  const auto range = std::ranges::equal_range(answer.changelog, step, {}, &Change::step);
  return {range.begin(), range.end()};
}

Changes as_inserts(Bag rows) {
  Changes changes;
  for (Row& row : rows) changes.push_back({0, Op::Insert, std::move(row)});
  return changes;
}

/// Each row behind its op, so that changes compare as rows do.
Bag tagged_rows(const Changes& changes) {
  Bag rows;
  for (const Change& change : changes)
    rows.push_back(concat({Value::integer(static_cast<int>(change.op))}, change.row));
  return rows;
}

/// If an engine does not say where it failed, it got at least as far as its last change.
std::size_t failing_step(const Answer& expected, const Answer& actual) {
  if (!expected.fails) return never;
  if (expected.failed_step || actual.failed_step)
    return std::min(expected.failed_step.value_or(never), actual.failed_step.value_or(never));
  const auto last = [](const Answer& answer) {
    return answer.changelog.empty() ? 0 : answer.changelog.back().step;
  };
  return std::max(last(expected), last(actual));
}

std::string schema_text(const std::vector<Column>& columns) {
  std::vector<std::string> parts;
  parts.reserve(columns.size());
  for (const Column& column : columns) parts.push_back(column.name + ' ' + to_string(column.type));
  return fmt::format("({})", fmt::join(parts, ", "));
}

std::optional<Difference> compare_outcomes(const Answer& expected, const Answer& actual) {
  if (expected.rejected && actual.rejected) return {};
  if (expected.rejected)
    return Difference{Difference::Refusal,
                      "the SQL is accepted, but should be refused: " + *expected.rejected};
  if (actual.rejected) return Difference{Difference::Refusal, "the SQL is refused: " + *actual.rejected};
  if (!expected.columns.empty() && !actual.columns.empty() &&
      schema_text(expected.columns) != schema_text(actual.columns))
    return Difference{Difference::Schema,
                      fmt::format("the columns are {}, but should be {}", schema_text(actual.columns),
                                  schema_text(expected.columns))};
  if (expected.fails && !actual.fails)
    return Difference{Difference::Failure, "the query goes on, but should fail: " + *expected.fails,
                      expected.failed_step};
  if (actual.fails && !expected.fails)
    return Difference{Difference::Failure, "the query fails: " + *actual.fails, actual.failed_step};
  return {};
}

/// Plays one step into `table`. A step's changes may come in any order, so a retraction may wait for its row.
bool apply_step(Snapshot& table, const Changes& changes, bool keyed) {
  std::vector<const Change*> waiting;
  for (const Change& change : changes)
    if (!table.apply(change.op, change.row) && !keyed) waiting.push_back(&change);
  return std::ranges::all_of(waiting,
                             [&](const Change* change) { return table.apply(change->op, change->row); });
}

/// Whether equal tables are sure to stay equal. That spares a long scenario a look at every table.
bool have_same_effect(const Changes& left, const Changes& right, bool keyed) {
  if (left == right) return true;
  if (keyed) return false;
  std::array<Bag, 2> gains;  // What one side retracts is a gain of the other.
  for (const Change& change : left) gains[adds(change.op) ? 0 : 1].push_back(change.row);
  for (const Change& change : right) gains[adds(change.op) ? 1 : 0].push_back(change.row);
  return same_bag(gains[0], gains[1]);
}

std::optional<Difference> compare_tables(const Answer& expected, const Answer& actual,
                                         const std::set<std::size_t>& steps, bool each_step) {
  Snapshot wanted(expected.key);
  Snapshot got(actual.key);
  const auto differ = [&](std::optional<std::size_t> step) -> std::optional<Difference> {
    if (same_bag(wanted.rows(), got.rows())) return {};
    return Difference{Difference::Tables, step ? "the tables differ" : "the last tables differ", step,
                      as_inserts(wanted.rows()), as_inserts(got.rows())};
  };
  for (const std::size_t step : steps) {
    const Changes left = changes_in(expected, step);
    const Changes right = changes_in(actual, step);
    const bool left_holds = apply_step(wanted, left, !expected.key.empty());
    if (!apply_step(got, right, !actual.key.empty()) || !left_holds)
      return Difference{
          Difference::Retraction,
          fmt::format("the {} changelog retracts a row that is absent", left_holds ? "actual" : "expected"),
          step, left, right};
    if (each_step && (expected.key != actual.key || !have_same_effect(left, right, !expected.key.empty())))
      if (auto difference = differ(step)) return difference;
  }
  return differ({});
}

std::optional<Difference> compare_changes(const Answer& expected, const Answer& actual,
                                          const std::set<std::size_t>& steps, bool ordered) {
  for (const std::size_t step : steps) {
    const Changes left = changes_in(expected, step);
    const Changes right = changes_in(actual, step);
    if (!same_bag(tagged_rows(left), tagged_rows(right)))
      return Difference{Difference::Changes, "the changes differ", step, left, right};
    if (ordered && !std::ranges::equal(tagged_rows(left), tagged_rows(right), nearly_equal))
      return Difference{Difference::Changes, "the changes come in another order", step, left, right};
  }
  return {};
}

template <class Typed>
std::string row_text(const Row& row, const std::vector<Typed>& columns, const Plan& plan) {
  std::vector<std::string> values;
  for (std::size_t i = 0; i < std::min(row.size(), columns.size()); ++i) {
    const std::string text = excerpt(to_text(row[i], columns[i].type, plan.settings.zone), 200);
    values.push_back(columns[i].type.is_text() && !row[i].is_null() ? '\'' + text + '\'' : text);
  }
  return fmt::format("({})", fmt::join(values, ", "));
}

/// A line for each row of one side, with a mark on those that the other side lacks.
std::vector<std::string> side_lines(const Changes& side, const Changes& other, bool with_ops,
                                    const Plan& plan) {
  constexpr std::size_t most = 20;
  Bag lone = bag_difference(tagged_rows(side), tagged_rows(other));
  const Bag rows = tagged_rows(side);
  const bool only_lone = side.size() > most && !lone.empty();
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < side.size() && lines.size() < most; ++i) {
    const auto found = std::ranges::find(lone, rows[i]);
    const bool marked = found != lone.end();
    if (marked) lone.erase(found);
    if (!marked && only_lone) continue;
    const std::string op = with_ops ? std::string(to_string(side[i].op)) + ' ' : "";
    lines.push_back((marked ? "* " : "  ") + op + row_text(side[i].row, plan.root.columns, plan));
  }
  if (lines.size() < side.size()) lines.push_back(fmt::format("  and {} more", side.size() - lines.size()));
  if (side.empty()) lines.emplace_back("  nothing");
  return lines;
}

}  // namespace

std::optional<Difference> compare(const Answer& expected, const Answer& actual, Level level) {
  if (auto difference = compare_outcomes(expected, actual)) return difference;
  if (expected.rejected || (expected.fails && level == Level::Final)) return {};
  std::set<std::size_t> steps;
  const std::size_t end = failing_step(expected, actual);
  for (const Answer* answer : {&expected, &actual})
    for (const Change& change : answer->changelog)
      if (change.step < end) steps.insert(change.step);
  if (auto difference = compare_tables(expected, actual, steps, level != Level::Final)) return difference;
  if (level < Level::Changelog) return {};
  return compare_changes(expected, actual, steps, level == Level::Ordered);
}

Difference difference_in(const Ruling& ruling, Level level) {
  Difference difference{Difference::Tables,
                        level == Level::Final ? "the last tables differ" : "the tables differ",
                        level == Level::Final ? std::nullopt : std::optional(ruling.step)};
  for (const Row& row : ruling.expected) difference.expected.push_back({0, Op::Insert, row});
  for (const Row& row : ruling.actual) difference.actual.push_back({0, Op::Insert, row});
  return difference;
}

std::string watermark_text(Millis watermark, const Table& table, const Plan& plan) {
  const bool zoned = table.event_time && table.event_time->type.kind == Type::TimestampLtz;
  return time_text(zoned ? plan.settings.zone.wall_clock(watermark) : watermark);
}

std::string describe(const Step& step, const Plan& plan) {
  if (step.kind == Step::End) return "the input ends";
  if (step.kind == Step::Clock) return "the clock moves to " + time_text(step.time);
  const Table& table = plan.tables[step.table];
  if (step.kind == Step::Watermark)
    return fmt::format("the watermark of {} moves to {}", table.name, watermark_text(step.time, table, plan));
  return fmt::format("{} {} {}", table.name, to_string(step.op), row_text(step.row, table.columns, plan));
}

std::string describe(const Difference& difference, const Plan& plan, std::span<const Step> steps) {
  std::string text = excerpt(difference.summary, 1000) + '\n';
  if (const auto step = difference.step)
    text += fmt::format("at step {}: {}\n", *step,
                        *step < steps.size() ? describe(steps[*step], plan) : "there is no such step");
  if (difference.expected.empty() && difference.actual.empty()) return text;

  const bool with_ops = difference.kind != Difference::Tables;
  std::vector<std::string> left = side_lines(difference.expected, difference.actual, with_ops, plan);
  std::vector<std::string> right = side_lines(difference.actual, difference.expected, with_ops, plan);
  left.insert(left.begin(), fmt::format("  expected ({})", fmt::join(names_of(plan.root.columns), ", ")));
  right.insert(right.begin(), "  actual");
  left.resize(std::max(left.size(), right.size()));
  right.resize(left.size());
  std::size_t width = 0;
  for (const std::string& line : left) width = std::max(width, display_width(line));
  for (std::size_t i = 0; i < left.size(); ++i)
    text += fmt::format("{}{:{}} |{}{}\n", left[i], "", width - display_width(left[i]),
                        right[i].empty() ? "" : " ", right[i]);
  return text;
}

}  // namespace tidemark
