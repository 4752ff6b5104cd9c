// A generated query as a tree, which can be written as Flink SQL and made smaller piece by piece.
//
// Each block is one SELECT, and names the columns of its inputs. The tree does not say whether it is valid:
// the binder does.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/plan.hpp"

namespace tidemark {

/// Terms of one domain can stand in for each other.
enum class Domain {
  Integer,
  Text,
  Decimal,
  Double,  ///< Dyadic, so that a sum does not depend on its order.
  Boolean,
  Date,
  Time,       ///< Of the type of the tables' event time.
  WallTime,   ///< A window's start or end.
  Clock,      ///< Processing time.
  Array,      ///< Of integers.
  OnlyShown,  ///< Rounded or unordered, so nothing may compute with it.
};

struct Term {
  enum Kind {
    Input,  ///< The column `text` of input number `side`.
    Made,   ///< A column that the block itself makes: window_start, rn.
    Constant,
    Form,       ///< In `text`, each ? is the next part, and @ is a subquery's FROM and WHERE.
    Aggregate,  ///< A form too.
    Shifted,    ///< Its part plus `shift`.
    Either,     ///< In a set operation, a part for each input.
  };

  Kind kind = Constant;
  Domain domain = Domain::Integer;
  std::string text;
  std::vector<Term> parts;
  std::size_t side = 0;
  Millis shift = 0;

  bool operator==(const Term&) const = default;
};

struct Item {
  std::string name;
  Term value;
};

struct Block {
  enum Kind {
    Table,   ///< `variant` is its name.
    Values,  ///< `variant` is the rows, and `items` only name their columns.
    Select,
    Distinct,
    Group,  ///< `variant` may be ROLLUP, CUBE or GROUPING SETS, here and in a window aggregate.
    Windows,
    WindowGroup,
    OldWindowGroup,  ///< GROUP BY TUMBLE(...).
    Ranked,          ///< The places `first` to `last`, here and in Limit.
    Limit,
    Sorted,
    Frames,    ///< OVER. `variant` is ROWS or RANGE, and `last` how far back: -1 for UNBOUNDED.
    Joined,    ///< `variant` is JOIN, LEFT JOIN and so on. With a `time` it is FOR SYSTEM_TIME AS OF.
    Subquery,  ///< The second input is read by a term with an @.
    Combined,  ///< `variant` is UNION ALL, EXCEPT and so on.
    Unnested,  ///< The array is the one key. `variant` is CROSS JOIN or LEFT JOIN.
  };

  Kind kind = Table;
  std::string variant;
  std::vector<Block> inputs;
  std::vector<Item> items;
  std::vector<Term> keys;  ///< Of GROUP BY or PARTITION BY.
  std::vector<Term> order;
  std::vector<Term> on;  ///< Conjuncts, like the next two.
  std::vector<Term> where;
  std::vector<Term> having;
  std::vector<Term> time;  ///< At most one.
  Window window;
  std::int64_t first = 1;
  std::int64_t last = 1;
};

struct DeclaredColumn {
  std::string name;
  std::string type;  ///< Empty for PROCTIME().
  Domain domain = Domain::Integer;
};

struct DeclaredTable {
  std::string name;
  std::vector<DeclaredColumn> columns;
  Table::Mode mode = Table::Append;
  std::vector<std::string> key;
  std::string time;           ///< The column with the watermark, if any.
  std::optional<Millis> lag;  ///< None for SOURCE_WATERMARK().
};

struct Query {
  std::map<std::string, std::string> settings;
  std::vector<DeclaredTable> tables;
  Block root;
  std::vector<std::string> sink_key;  ///< If there is one, the query is an INSERT into a table with this key.
};

/// Throws InvalidSql or NotModelled if it has to find the types of a sink, and cannot.
std::string to_sql(const Query& query);

/// Every block, each before its inputs.
std::vector<Block*> blocks_of(Block& root);
/// Every term of the block itself, each before its parts.
std::vector<Term*> terms_of(Block& block);

/// The columns of a block, as terms of the block above it.
std::vector<Term> outputs_of(const Block& block, std::size_t side = 0);

/// The block that reads a table.
Block scan_of(const DeclaredTable& table);

}  // namespace tidemark
