// What the analyses ask of a plan's operators, and of the rows that enter and leave them.
#pragma once

#include "sim/arrival.hpp"
#include "sim/observer.hpp"

namespace tidemark {

/// The windows that the operator holds rows in, if it does.
const Window* held_window(const Node& node);
/// Whether those are TUMBLE, HOP or CUMULATE windows, whose bounds no other row can move.
bool holds_fixed_windows(const Node& node);
/// Whether they are sessions that it forms itself.
bool forms_sessions(const Node& node);
/// Whether it keeps nothing: each change gives its own changes at once.
bool passes_at_once(const Node& node);
/// Whether all beneath it passes at once, so that whatever it receives comes from the step's own row.
bool takes_source_rows(const Node& node);
/// Whether an expression of the plan reads CURRENT_WATERMARK.
bool reads_watermark(const Plan& plan);
/// Whether the query does the same under any watermarks.
bool ignores_watermarks(const Plan& plan);

/// The windows of an input row, by their ends; for SESSION, its own before any merging.
std::vector<Span> windows_at(const Node& node, std::size_t side, const Row& row, const Context& now,
                             const Settings& settings);
/// For an operator that `waits_for_watermark`: the least watermark under which the row can be late.
Millis late_from(const Node& node, std::size_t side, const Row& row, const Settings& settings);

/// The keys of an aggregate, or the partition of any other operator, for an input row.
Row group_of_input(const Node& node, const Row& row, const Context& now);
/// The same for a row that an aggregate or SESSION gives,
Row group_of_output(const Node& node, const Row& row);
/// and its window.
Span window_of_output(const Row& row);

/// For each column, the aggregate function that it is computed from. Those with none identify a result row.
std::vector<std::string> measures_of(const Node& node);

/// Counts late rows. A row that is late at several operators counts once.
class LateCounter {
 public:
  explicit LateCounter(const Plan& plan);

  void add(const LateRow& row, std::size_t step);
  /// Whether the row of `step` itself was dropped.
  bool dropped_in(std::size_t step) const { return last_dropped_ == step; }

  std::size_t late = 0;
  std::size_t dropped = 0;

 private:
  std::vector<bool> direct_;  ///< By Node::id.
  std::optional<std::size_t> last_late_;
  std::optional<std::size_t> last_dropped_;
};

/// The same row of two tables. One of them may lack it.
struct RowPair {
  std::optional<Row> expected;
  std::optional<Row> found;
  bool is_guess = false;  ///< Other rows share their identity.
};

/// The rows in which the tables differ, paired by the columns that are no measures, and sorted by those.
std::vector<RowPair> differing_rows(Bag expected, Bag found, const std::vector<std::string>& measures);
/// The row with NULL for its measures.
Row row_identity(Row row, const std::vector<std::string>& measures);
std::optional<double> numeric_value(const Value& value);

/// Builds the last table.
class TableKeeper : public Observer {
 public:
  explicit TableKeeper(const Plan& plan) : table_(plan.key()) {}

  void changed(Op op, const Row& row) override { table_.apply(op, row); }
  /// In no particular order.
  Bag take() { return std::move(table_).take(); }

 private:
  Snapshot table_;
};

/// The last table if no watermark comes before the end, so that no row is late.
Bag complete_table(const Plan& plan, Feed& steps);

}  // namespace tidemark
