// A bound query: a tree of operators, each of which denotes a table and a watermark after every step.
// docs/semantics.md defines them.
#pragma once

#include <array>
#include <variant>

#include "model/aggregate.hpp"
#include "model/table.hpp"
#include "model/window.hpp"

namespace tidemark {

using Columns = std::vector<std::size_t>;

struct Column {
  /// A processing-time column holds NULL: whatever reads it reads the clock instead.
  enum Time { Plain, EventTime, ProcessingTime };
  enum Bound { None, WindowStart, WindowEnd, WindowTime };

  std::string name;
  Type type;
  Time time = Plain;
  Bound bound = None;
  Window window;  ///< Whose bound it is.

  bool is_of_window() const { return window.size > 0; }
};

struct SortKey {
  std::size_t column = 0;
  bool descending = false;
  bool nulls_first = true;

  bool operator==(const SortKey&) const = default;

  std::weak_ordering compare(const Value& a, const Value& b) const {
    const bool reversed = a.is_null() || b.is_null() ? !nulls_first : descending;
    return reversed ? b <=> a : a <=> b;
  }
};

/// Windows that the input's rows already carry.
struct AttachedWindow {
  Window window;
  std::size_t start = 0;
  std::size_t end = 0;

  Span of(const Row& row) const { return {row[start].millis(), row[end].millis()}; }
};

/// The table's columns, then its event time if that is computed.
struct Scan {
  std::size_t table = 0;
  Millis ttl = 0;  ///< State TTL, here and below; 0 for none.
  /// For a temporal join it gives the table's history instead: every change but -U, followed by whether it
  /// is a deletion.
  bool history = false;
  std::optional<Expr> moves_watermark;  ///< If present, only the rows that pass it do. See Profile.
};

struct Values {
  std::vector<std::vector<Expr>> rows;
};

struct Filter {
  Expr condition;
};

/// A column that nothing above reads is a NULL literal.
struct Project {
  std::vector<Expr> values;
};

/// Several projections of each row, for grouping sets.
struct Expand {
  std::vector<std::vector<Expr>> rows;
};

/// Each row, followed by each element of its collection.
struct Unnest {
  Expr collection;
  bool outer = false;       ///< A row with no elements is kept, with NULLs.
  bool ordinality = false;  ///< The last column numbers the elements.
};

struct UnionAll {};

struct SetOperation {
  enum Kind { Intersect, Except };

  Kind kind = Intersect;
  bool all = false;
  Millis ttl = 0;
};

/// The keys, then the calls.
struct Aggregate {
  std::vector<Expr> keys;
  std::vector<AggregateCall> calls;
  Millis ttl = 0;
};

/// TUMBLE, HOP, CUMULATE or SESSION as a table: each row, followed by the three window columns.
struct WindowTable {
  Window window;
  std::size_t time = 0;
  Columns partition;
};

/// The keys, the calls, then the three window columns. It assigns windows by `time` (sessions per key), or
/// else takes the `attached` ones.
struct WindowAggregate {
  Window window;
  std::optional<std::size_t> time;
  std::optional<AttachedWindow> attached;
  std::vector<Expr> keys;
  std::vector<AggregateCall> calls;
};

/// The rows at places `first` to `last` of each partition, each followed by its place, or by NULL unless
/// `numbered`. This is Top-N, LIMIT, deduplication and their window forms.
struct Rank {
  enum Ties { Unspecified, FirstArrived, LastArrived };

  Columns partition;
  std::vector<SortKey> order;
  Ties ties = Unspecified;
  std::size_t first = 1;
  std::size_t last = 1;
  bool numbered = false;
  std::optional<AttachedWindow> window;  ///< Then its columns are part of `partition`.
  Millis ttl = 0;
  bool is_limit = false;  ///< It was written as LIMIT.
};

/// Each partition's earliest row by event time, once the watermark has reached it.
struct KeepFirst {
  Columns partition;
  std::size_t time = 0;
  Millis ttl = 0;
};

/// Each row, followed by the calls over its frame, which ends at the current row.
struct Over {
  Columns partition;
  std::vector<SortKey> order;
  Column::Time time = Column::Plain;      ///< Of the first sort key.
  bool by_rows = false;                   ///< ROWS rather than RANGE.
  std::optional<std::int64_t> preceding;  ///< Rows or milliseconds; absent for UNBOUNDED.
  std::vector<AggregateCall> calls;
  Millis ttl = 0;
};

/// ORDER BY a time attribute, which is the first key.
struct Sort {
  std::vector<SortKey> order;
  Column::Time time = Column::EventTime;
};

/// The left columns, then the right ones. Semi and anti joins have only the left ones, and a mark join
/// follows them with whether the row has a match.
struct Join {
  enum Kind { Inner, Left, Right, Full, Semi, Anti, Mark };

  /// An equality that `condition` implies, each side over its own input.
  struct Key {
    std::array<Expr, 2> sides;
    bool matches_null = false;
  };

  /// Over one input.
  struct Extent {
    Expr low;
    Expr high;
  };

  // Arrays hold the left input's part, then the right one's.
  struct Regular {
    std::array<Millis, 2> ttl{};
  };
  struct Windowed {
    std::array<AttachedWindow, 2> windows;
  };
  /// Rows match if the left time minus the right time is from `lower` to `upper`.
  struct Interval {
    std::array<std::size_t, 2> time{};
    Millis lower = 0;
    Millis upper = 0;
    bool processing = false;
  };
  /// Each left row meets the version of each right key that held at its event time.
  struct Temporal {
    std::array<std::size_t, 2> time{};
    Columns version_key;
    std::optional<std::size_t> deleted;  ///< The right column that marks a deletion.
  };
  /// Each left row meets the right table as it stands when the row arrives.
  struct Lookup {};

  Kind kind = Inner;
  Expr condition;  ///< Over the left columns and the right ones.
  std::vector<Key> keys;
  std::variant<Regular, Windowed, Interval, Temporal, Lookup> timing;
  /// Where there are no `keys`, as in NOT IN: `condition` is false if its sides differ and neither is NULL.
  std::optional<Key> loose_key;
  /// Of a regular join: `condition` is false if one row's low is above the other's high, and neither is NULL
  /// or NaN. Then it can fail only where one of these or of the keys does.
  std::optional<std::array<Extent, 2>> extents;
  bool only_one_limit = false;  ///< `condition` is the keys and one comparison, which gave the extents.

  bool pads(std::size_t side) const { return kind == Full || kind == (side == 0 ? Left : Right); }
  bool only_tests() const { return kind == Semi || kind == Anti || kind == Mark; }
};

/// What a sink with a primary key holds: for each key, the row that arrived last.
struct Upsert {
  Columns key;
};

using Operator =
    std::variant<Scan, Values, Filter, Project, Expand, Unnest, UnionAll, SetOperation, Aggregate,
                 WindowTable, WindowAggregate, Rank, KeepFirst, Over, Sort, Join, Upsert>;

struct Node {
  Operator op;
  std::vector<Node> inputs;
  std::vector<Column> columns;
  Position where;
  bool updating = false;  ///< It may take rows back.
  std::size_t id = 0;     ///< Its place in `nodes_of`.

  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&op);
  }
  template <class Kind>
  Kind* as() {
    return std::get_if<Kind>(&op);
  }
};

struct Plan {
  std::vector<Table> tables;  ///< All that were declared, used or not.
  Node root;
  Settings settings;
  std::string sink;                            ///< The table of INSERT INTO, if any.
  std::map<std::string, std::string> options;  ///< As SET left them.

  /// The columns that identify a row of an upsert result; none for any other.
  Columns key() const;
};

/// Every node, each after its inputs.
std::vector<const Node*> nodes_of(const Node& root);

/// Every expression of the operator, but for a join's keys, which repeat its condition.
std::vector<Expr*> expressions_of(Operator& op);
/// Whether one of the node's own expressions reads the clock or the watermark.
bool reads_context(const Node& node);

/// For people: "window aggregate", "Top-N", "interval join".
std::string operator_name(const Node& node);

std::vector<std::string> names_of(const std::vector<Column>& columns);

std::weak_ordering compare_rows(std::span<const Value> a, std::span<const Value> b,
                                const std::vector<SortKey>& order);

/// Lets std::visit take one lambda for each alternative.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace tidemark
