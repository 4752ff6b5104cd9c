// A declared table: the rows that it takes, and how they move its watermark.
#pragma once

#include <map>
#include <optional>

#include "model/expr.hpp"

namespace tidemark {

/// A physical or METADATA column. Computed columns are a projection in the plan.
struct InputColumn {
  std::string name;
  Type type;
  bool not_null = false;
  std::optional<std::string> metadata;  ///< The metadata key.
};

struct Table {
  enum Mode { Append, Retract, Upsert };

  std::string name;
  std::vector<InputColumn> columns;
  Mode mode = Append;
  std::vector<std::size_t> key;
  std::vector<std::size_t> partitions;  ///< The columns of PARTITIONED BY.
  std::map<std::string, std::string> options;

  std::string time_column;         ///< Named by WATERMARK FOR.
  std::optional<Expr> event_time;  ///< That column, over `columns`.
  std::optional<Expr> watermark;   ///< Over `columns`. Absent with SOURCE_WATERMARK(): steps set it.

  bool scanned = false;    ///< The query reads it.
  bool looked_up = false;  ///< A lookup join reads it, so a file of its rows is loaded first.
  Position where;
};

}  // namespace tidemark
