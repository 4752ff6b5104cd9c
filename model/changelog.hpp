// Steps go in and changes come out. A changelog denotes a table after each step.
#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "model/plan.hpp"

namespace tidemark {

enum class Op { Insert, UpdateBefore, UpdateAfter, Delete };

constexpr bool adds(Op op) { return op == Op::Insert || op == Op::UpdateAfter; }

/// "+I", "-U", "+U" or "-D".
std::string_view to_string(Op op);
std::optional<Op> parse_op(std::string_view text);

struct Step {
  enum Kind { Change, Watermark, Clock, End };

  Kind kind = Change;
  std::size_t table = 0;  ///< In Plan::tables, for a change or a watermark.
  Op op = Op::Insert;
  Row row;
  Millis time = 0;  ///< Of a watermark or the clock.

  bool operator==(const Step&) const = default;
};

struct Change {
  std::size_t step = 0;
  Op op = Op::Insert;
  Row row;

  bool operator==(const Change&) const = default;
};

struct Answer {
  std::vector<Column> columns;
  std::vector<Change> changelog;           ///< In the order of the steps.
  Columns key;                             ///< If not empty, the changelog is an upsert stream.
  std::optional<std::string> fails;        ///< Why the query stopped on its data.
  std::optional<std::size_t> failed_step;  ///< Where, if that is known.
  std::optional<std::string> rejected;     ///< Why the SQL was refused.
};

/// Rows with repeats, in no particular order.
using Bag = std::vector<Row>;

/// The row as an answer shows it: times are cut to their types' digits, and maps are in the order of their
/// keys.
Row as_shown(Row row, const std::vector<Column>& columns);

/// Equality, except that floating-point numbers may differ by a relative 1e-9.
bool nearly_equal(const Row& a, const Row& b);

Bag sorted_rows(Bag rows);

/// The rows of `a` that are left when each row of `b` cancels a nearly equal one.
Bag bag_difference(Bag a, Bag b);

bool same_bag(const Bag& a, const Bag& b);

/// The table that a changelog has built so far.
class Snapshot {
 public:
  explicit Snapshot(Columns key = {}) : key_(std::move(key)) {}

  /// False, and no effect, if it retracts what is absent.
  bool apply(Op op, const Row& row);
  /// Sorted.
  Bag rows() const;
  /// In no particular order.
  Bag take() &&;
  std::size_t size() const;

 private:
  struct Entry {
    Row row;
    std::size_t count = 0;
  };

  Bag with_entries(Bag rows) const;

  Columns key_;
  std::unordered_map<Row, Entry, RowHash> entries_;  ///< By key, or by the whole row if there is none.
  Bag added_;  ///< Rows with no key become entries only when a retraction has to look for one.
};

/// The table after each of the first `steps` steps.
std::vector<Bag> snapshots(const Answer& answer, std::size_t steps);

Bag last_table(const Answer& answer);

}  // namespace tidemark
