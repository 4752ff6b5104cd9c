// The syntax tree. Special syntax is already lowered: `x BETWEEN a AND b` is a call of AND, and
// `EXTRACT(DAY FROM t)` a call whose first argument is a symbol.
#pragma once

#include <map>
#include <memory>
#include <variant>

#include "model/plan.hpp"

namespace tidemark::ast {

struct Name {
  std::string text;
  Position where;
};

struct Query;
struct WindowSpec;

struct Expr {
  enum Kind {
    Identifier,  ///< `path`
    Star,        ///< `path` holds the qualifier, if any
    Literal,     ///< `value` and `type`
    Call,        ///< `name`, in upper case, and `arguments`
    Cast,        ///< `name` is CAST or TRY_CAST
    Member,      ///< field `name` of the argument
    Scalar,      ///< `query`, here and below
    Exists,
    Any,  ///< whether the arguments compare by operator `name` with any row; IN is = ANY
  };

  Kind kind = Literal;
  Position where;
  std::string name;
  std::vector<Expr> arguments;
  std::vector<std::string> path;
  Value value;
  Type type;
  std::shared_ptr<const Query> query;

  bool only_for_windows = false;  ///< An interval of more than three digits.
  bool distinct = false;
  bool ignore_nulls = false;
  std::shared_ptr<const Expr> filter;
  std::shared_ptr<const WindowSpec> over;

  std::size_t depth = 1;  ///< Of the tree, as is `size`.
  std::size_t size = 1;
};

struct Order {
  Expr value;
  bool descending = false;
  bool nulls_first = true;
};

struct WindowSpec {
  struct Frame {
    bool by_rows = false;
    std::optional<Expr> preceding;  ///< Absent for UNBOUNDED.
  };

  std::optional<Name> base;
  std::vector<Expr> partition;
  std::vector<Order> order;
  std::optional<Frame> frame;
  Position where;
};

using Options = std::map<std::string, std::string>;

struct Hint {
  Name name;
  Options options;
};

struct From {
  struct Table {
    Name name;
    std::vector<Hint> hints;
    std::optional<Expr> as_of;
  };
  struct Subquery {
    std::shared_ptr<const Query> query;
    bool lateral = false;
  };
  struct WindowCall {
    Window::Kind kind = Window::Tumble;
    std::shared_ptr<const From> data;
    std::vector<Expr> partition;
    Name time;
    std::vector<Expr> intervals;
  };
  struct Unnest {
    Expr collection;
    bool ordinality = false;
  };
  struct Join {
    tidemark::Join::Kind kind = tidemark::Join::Inner;
    std::shared_ptr<const From> left;
    std::shared_ptr<const From> right;
    std::optional<Expr> on;
    std::vector<Name> using_columns;
    bool natural = false;
  };

  std::variant<Table, Subquery, WindowCall, Unnest, Join> source;
  Position where;
  std::string alias;
  std::vector<Name> column_aliases;
};

struct Select {
  struct Item {
    Expr value;
    std::optional<std::string> alias;
  };
  using GroupingSets = std::vector<std::vector<Expr>>;

  std::vector<Hint> hints;
  bool distinct = false;
  std::vector<Item> items;
  std::optional<From> from;
  std::optional<Expr> condition;
  std::optional<GroupingSets> grouping;  ///< ROLLUP and CUBE are spelt out.
  std::optional<Expr> having;
  std::map<std::string, WindowSpec> windows;
  std::optional<Expr> qualify;
};

/// A view, or a query that WITH names.
struct NamedQuery {
  Name name;
  std::vector<Name> columns;
  std::shared_ptr<const Query> query;
};

struct Query {
  struct Values {
    std::vector<std::vector<Expr>> rows;
  };
  struct Combination {
    std::string operation;  ///< UNION, INTERSECT or EXCEPT.
    bool all = false;
    std::vector<std::shared_ptr<const Query>> operands;
  };

  std::variant<Select, Values, Combination, std::shared_ptr<const Query>> body;
  Position where;
  std::vector<NamedQuery> with;
  std::vector<Order> order;
  std::optional<std::size_t> limit;
  std::size_t offset = 0;
};

struct ColumnDefinition {
  InputColumn column;
  Position where;
  std::optional<Expr> computed;
  bool is_virtual = false;
};

struct CreateTable {
  struct Watermark {
    Name column;
    Expr value;
  };
  struct Like {
    Name table;
    std::vector<std::string> excluded;  ///< Such as OPTIONS or WATERMARKS.
  };

  Name name;
  std::vector<ColumnDefinition> columns;
  std::optional<Watermark> watermark;
  std::vector<Name> key;
  std::vector<Name> partitions;
  Options options;
  std::optional<Like> like;
  std::shared_ptr<const Query> as;
};

struct Create {
  /// NotModelled stands for a declaration that stops only the queries that use it.
  std::variant<CreateTable, NamedQuery, NotModelled> what;
  Name name;
  bool temporary = false;
  bool if_not_exists = false;
};

struct CreateFunction {
  Name name;
};

struct Drop {
  Name name;
  bool if_exists = false;
};

/// SET, or RESET if there is no value. RESET of everything has an empty key.
struct Set {
  Name key;
  std::optional<std::string> value;
};

struct Insert {
  Name table;
  std::vector<Name> columns;
  std::vector<Select::Item> partition;  ///< Constants for the columns of a static partition.
  std::shared_ptr<const Query> query;
  bool overwrite = false;
};

/// A statement about a catalog or a database, after which an unknown table may be a real one.
struct UseCatalog {};

using Statement =
    std::variant<Create, CreateFunction, Drop, Set, Insert, UseCatalog, std::shared_ptr<const Query>>;

}  // namespace tidemark::ast
