// Syntax to a plan of plain relational operators, with every name resolved and every type known. Each
// bind_*.cpp file holds one construct. What depends on time is left to the planner.
#pragma once

#include <deque>

#include "sql/catalog.hpp"
#include "sql/options.hpp"
#include "sql/scope.hpp"

namespace tidemark {

/// Views and WITH can multiply a short text; a query may stand for at most this many SELECTs.
constexpr std::size_t max_selects = 2000;

/// What the parts of one query share.
struct Binder {
  Binder(const Catalog& declared, const SetOptions& set, const Profile& profile);

  /// The place in `tables` of the table that is declared at `place`.
  std::size_t table_at(std::size_t place);

  const Catalog& catalog;
  const SetOptions& options;
  Settings settings;
  Millis ttl;
  std::vector<Table> tables;
  std::map<std::size_t, std::size_t> table_of;  ///< By the place of its declaration.
  std::size_t selects = 0;
};

/// What surrounds a query.
struct Environment {
  Binder& binder;
  std::size_t visible;  ///< How many declarations it sees.
  std::vector<const ast::NamedQuery*> with;
  std::size_t depth = 0;  ///< How many queries and views it lies in.
  Correlation* outer = nullptr;
  std::map<std::string, Millis> ttl_hints;  ///< By table name or alias.

  const Settings& settings() const { return binder.settings; }
  Millis ttl_of(const std::string& table) const {
    return ttl_hints.contains(table) ? ttl_hints.at(table) : binder.ttl;
  }
};

struct Relation {
  Node node;
  Scope scope;
  std::string name;  ///< Its alias; empty for a join.
};

/// The parts of an expression that need an operator of their own. Until `attach` or `bind_grouping` has added
/// that operator, part `i` stands in the expression as column `first_column + i`.
struct Deferred {
  static constexpr std::size_t first_column = std::size_t{1} << 29;

  /// GROUPING(...), or TUMBLE_START(...) and its like.
  struct GroupProperty {
    std::string function;
    std::vector<Expr> arguments;
  };
  struct OverCall {
    AggregateCall call;
    std::vector<Expr> partition;
    std::vector<Expr> order;
    Over over;  ///< The frame and the directions of the sort keys.
  };
  struct Subquery {
    ast::Expr::Kind kind = ast::Expr::Scalar;
    Node node;
    std::vector<Expr> arguments;  ///< Of its Correlation.
    std::string comparison;
    std::vector<Expr> compared;
  };
  struct Part {
    std::variant<AggregateCall, GroupProperty, OverCall, Subquery> what;
    Position where;
    bool regrouped = false;
    std::optional<Expr> attached;

    bool needs_groups() const {
      return std::holds_alternative<AggregateCall>(what) || std::holds_alternative<GroupProperty>(what);
    }
    /// What an OVER call or a subquery reads of the current row.
    std::vector<Expr*> operands();
  };

  std::deque<Part> parts;

  Part* part_of(const Expr& expr) {
    const bool is_part =
        expr.kind == Expr::Column && expr.column >= first_column && expr.column < Correlation::first_column;
    return is_part ? &parts[expr.column - first_column] : nullptr;
  }
};

/// Where an expression stands, and so what it may hold.
struct Clause {
  const Environment& environment;
  const Scope& scope;
  std::string name;
  Deferred* deferred = nullptr;  ///< Null if it takes scalar expressions only.
  bool takes_aggregates = false;
  const std::map<std::string, ast::WindowSpec>* windows = nullptr;  ///< Null if it takes no OVER.
  bool sizes_window = false;

  Expr defer(Deferred::Part part, const Type& type) const;
};

Expr bind_expr(const ast::Expr& expr, const Clause& clause);
std::vector<Expr> bind_exprs(const std::vector<ast::Expr>& exprs, const Clause& clause);
/// A value of a result, which needs a type.
Expr bind_output(const ast::Expr& expr, const Clause& clause);
Expr bind_condition(const ast::Expr& expr, const Clause& clause);
AggregateCall bind_aggregate(const ast::Expr& expr, const Clause& clause);

/// ORDER BY without LIMIT counts only in the `outermost` query.
Node bind_query(const ast::Query& query, Environment environment, bool outermost = false);
/// The selected columns, then any more that `order` needs. Fills in `keys`, and returns how many were
/// selected.
std::pair<Node, std::size_t> bind_select(const ast::Select& select, Relation from,
                                         const std::vector<ast::Order>& order, const Environment& environment,
                                         std::vector<SortKey>& keys);
/// Renames repeated names as Flink does: k, k0, k1.
std::vector<std::string> unique_names(const std::vector<std::string>& names);

/// Groups `from`, and rewrites `outputs` to read the groups.
void bind_grouping(const ast::Select::GroupingSets& sets, Relation& from, const std::vector<Expr*>& outputs,
                   const Clause& clause);
/// For a function of a group's key or window, such as GROUPING or TUMBLE_END.
std::optional<Expr> bind_group_property(const ast::Expr& expr, const Clause& clause);

Expr bind_over(const ast::Expr& expr, const Clause& clause);
/// Adds the operator that computes the clause's OVER calls to `node`.
void attach_overs(Node& node, const Clause& clause);

Expr bind_subquery(const ast::Expr& expr, const Clause& clause);
/// Adds the joins that the subqueries of `expr` need to `node`, and gives `expr` over its new columns.
Expr attach(Node& node, Expr expr, const Clause& clause);
/// The rows of `node` that meet `condition`, perhaps with more columns.
Node apply_condition(Node node, Expr condition, const Clause& clause);
/// Takes the conditions that read a Correlation out of `subquery`, which may gain columns. They come back as
/// a join condition for a left input of `left_width` columns, over which `arguments` are.
std::vector<Expr> decorrelate(Node& subquery, const std::vector<Expr>& arguments, std::size_t left_width);

Relation bind_from(const ast::From& from, const Environment& environment);
Node bind_window_call(const ast::From::WindowCall& call, Position where, const Environment& environment);
/// `intervals` are the arguments after the time column, in the table function's order.
Window window_from(Window::Kind kind, const std::vector<Expr>& intervals, Position where);

/// A table, a view or a query named by WITH.
Node bind_named(const ast::From::Table& table, const Environment& environment);

/// The query, converted to the columns of its sink.
Node bind_insert(const ast::Insert& insert, const Environment& environment);
/// Adds what the sink needs to a planned query. Throws InvalidSql if it cannot take the query's updates.
Node connect_sink(Node root, const ast::Insert& insert, const Environment& environment);

}  // namespace tidemark
