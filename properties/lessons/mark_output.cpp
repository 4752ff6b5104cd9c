// A saved output is right if the table that its changelog builds is one that the solution could give.
#include <fmt/format.h>

#include <algorithm>

#include "io/files.hpp"
#include "io/transcript.hpp"
#include "model/text.hpp"
#include "properties/lessons/feedback.hpp"
#include "properties/lessons/marking.hpp"

namespace tidemark::lessons {
namespace {

using Cells = std::vector<PrintedCell>;

/// A session may hold other queries and earlier tries. This is the last of the tables that fit best.
const PrintedTable* answering_table(const Question& question, const Transcript& transcript) {
  const std::vector<std::string> wanted = names_of(question.solution.plan->root.columns);
  const auto fit = [&](const PrintedTable& table) {
    if (table.names.size() != wanted.size()) return 0;
    return std::ranges::is_permutation(table.names, wanted, {}, lower_ascii, lower_ascii) ? 2 : 1;
  };
  const PrintedTable* best = nullptr;
  for (const PrintedTable& table : transcript.tables)
    if (best == nullptr || fit(table) >= fit(*best)) best = &table;
  return best;
}

std::string flink_complaint(const Question& question, const Transcript& transcript) {
  if (transcript.errors.empty()) return {};
  const std::string& error = transcript.errors.back();
  const auto known = std::ranges::find_if(question.mistakes, [&](const Mistake& mistake) {
    return !mistake.flink_error.empty() && error.contains(mistake.flink_error);
  });
  return lines_of({known != question.mistakes.end() ? known->says : "",
                   "Flink printed an error: " + excerpt(error, 400)});
}

/// Flink's Top-1 can print +U with no -U before it. Such a row replaces the one of its partition, and these
/// are the partition's columns in the result.
std::optional<Columns> top_one_key(const Node& node) {
  if (const auto* rank = node.as<Rank>())
    return rank->last == 1 ? std::optional(rank->partition) : std::nullopt;
  const auto* project = node.as<Project>();
  std::optional<Columns> key = project != nullptr ? top_one_key(node.inputs[0]) : std::nullopt;
  if (!key) return {};
  for (std::size_t& column : *key) {
    const auto kept = std::ranges::find_if(project->values, [&](const Expr& value) {
      return value.kind == Expr::Column && value.column == column;
    });
    if (kept == project->values.end()) return {};
    column = kept - project->values.begin();
  }
  return key;
}

/// Reads a table as the output of one script.
class OutputReader {
 public:
  OutputReader(const Variant& variant, const Question& question, const PrintedTable& table,
               const Columns& places, const Script& script)
      : variant_(variant),
        columns_(question.solution.plan->root.columns),
        zone_(question.solution.plan->settings.zone) {
    const std::optional<Columns> key = script.plan ? top_one_key(script.plan->root) : std::nullopt;
    for (const PrintedRow& row : table.rows) {
      Cells cells;
      for (const std::size_t place : places) cells.push_back(row.cells[place]);
      const auto is_replaced = [&](const auto& old) {
        return std::ranges::all_of(*key, [&](std::size_t i) { return old.first[i] == cells[i]; });
      };
      if (key && row.op == Op::UpdateAfter && std::erase_if(rows_, is_replaced) > 0)
        retracts_ = !question.solution.plan->root.updating;
      if (adds(row.op)) {
        rows_.emplace(std::move(cells), row.line);
      } else if (const auto old = rows_.find(cells); old != rows_.end()) {
        rows_.erase(old);
        retracts_ = !question.solution.plan->root.updating;
      } else if (stray_line == 0) {
        stray_line = row.line;
      }
    }
  }

  /// What was printed, with the values that were cut short completed from `guide`, or else from the input.
  Outcome outcome(Bag guide) const {
    std::map<int, const Cells*> in_order;
    for (const auto& [cells, line] : rows_) in_order[line] = &cells;
    Outcome outcome{.retracts = retracts_};
    for (const auto& [line, cells] : in_order) {
      const auto match =
          std::ranges::any_of(*cells, &PrintedCell::cut) ? matching_row(*cells, guide) : guide.end();
      outcome.rows.push_back(match != guide.end() ? *match : row_of(*cells));
      if (match != guide.end()) guide.erase(match);
    }
    return outcome;
  }

  int stray_line = 0;  ///< The first that retracts a row that is not there.

 private:
  /// The columns of other types are wide enough for all their values.
  bool is_cut(const PrintedCell& cell, std::size_t column) const {
    const Type& type = columns_[column].type;
    return cell.cut && (type.is_text() || type.is_floating() || type.is_nested());
  }

  Value value_of(const PrintedCell& cell, std::size_t column) const {
    if (cell.is_null) return {};
    if (is_cut(cell, column) && columns_[column].type.is_text())
      for (const Step& step : variant_.rows)
        for (const Value& value : step.row)
          if (value.kind() == Value::Kind::Text && value.text().starts_with(cell.text)) return value;
    return value_of_text(cell.cut ? cell.text + "..." : cell.text, columns_[column].type, zone_);
  }

  Row row_of(const Cells& cells) const {
    Row row;
    for (const PrintedCell& cell : cells) row.push_back(value_of(cell, row.size()));
    return row;
  }

  Bag::iterator matching_row(const Cells& cells, Bag& guide) const {
    const Row read = row_of(cells);
    return std::ranges::find_if(guide, [&](const Row& row) {
      for (std::size_t i = 0; i < row.size(); ++i)
        if (is_cut(cells[i], i) ? !to_text(row[i], columns_[i].type, zone_).starts_with(cells[i].text)
                                : !nearly_equal({read[i]}, {row[i]}))
          return false;
      return true;
    });
  }

  const Variant& variant_;
  const std::vector<Column>& columns_;
  const TimeZone& zone_;
  std::multimap<Cells, int> rows_;  ///< With the lines on which they were added.
  bool retracts_ = false;
};

std::string damage_of(const PrintedTable& table) {
  if (table.bad_line > 0)
    return fmt::format("Line {} is not a whole row of the table. Hand in the output as it was saved.",
                       table.bad_line);
  if (table.announced && *table.announced != table.rows.size())
    return fmt::format("The table has {}, but its last line says {}. Hand in the output as it was saved.",
                       counted(table.rows.size(), "row"), *table.announced);
  return {};
}

}  // namespace

Mark mark_output(const Variant& variant, const Question& question, std::string_view bytes) {
  const Transcript transcript = read_transcript(bytes);
  const PrintedTable* table = answering_table(question, transcript);
  const std::string error = flink_complaint(question, transcript);
  if (table == nullptr)
    return {Mark::Wrong, !error.empty()
                             ? error
                             : "The file holds no result table. Keep the line that sets the result mode to "
                               "'tableau', and save all that the SQL client prints."};

  const Plan& solution = *question.solution.plan;
  const bool retracts = !solution.root.updating && !std::ranges::all_of(table->rows, adds, &PrintedRow::op);
  const std::string diagnosis = retracts ? diagnose_retractions(solution) : "";
  const std::optional<Columns> places =
      table->names.empty() ? Columns() : column_places(question, table->names);
  if (!places) return {Mark::Wrong, lines_of({error, diagnosis, columns_complaint(question, table->names)})};
  const OutputReader reader(variant, question, *table, *places, question.solution);
  if (reader.stray_line > 0)
    return {Mark::Wrong, fmt::format("Line {} takes back a row that was never printed.", reader.stray_line)};

  const auto is_output_of = [&](const Script& script, const WrongRule* rule) {
    const Outcome guide = outcome_of(variant.lesson, question, script, variant.rows, rule);
    return could_give(variant.lesson, question, script, rule, variant.rows,
                      OutputReader(variant, question, *table, *places, script).outcome(guide.rows));
  };
  const std::string damage = damage_of(*table);
  if (is_output_of(question.solution, nullptr)) return {damage.empty() ? Mark::Right : Mark::Wrong, damage};

  const auto made = std::ranges::find_if(
      question.mistakes, [&](const Mistake& mistake) { return is_output_of(mistake.script, mistake.rule); });
  const Outcome expected = outcome_of(variant.lesson, question, question.solution, variant.rows);
  return {Mark::Wrong, lines_of({made != question.mistakes.end() ? made->says : diagnosis, error, damage,
                                 difference_text(question, expected, reader.outcome(expected.rows))})};
}

}  // namespace tidemark::lessons
