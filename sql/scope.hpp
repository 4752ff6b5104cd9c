// The names that an expression can see.
#pragma once

#include "sql/ast.hpp"

namespace tidemark {

struct Correlation;

struct Scope {
  struct Entry {
    std::string table;
    std::string name;
    Expr value;
    bool needs_table = false;  ///< USING has merged it with its twin, so only `table.name` reaches it.
    bool is_repeated = false;  ///< Its own table has another column of this name.
  };

  std::vector<Entry> entries;
  Correlation* outer = nullptr;

  /// A column, or a field of one. Throws InvalidSql.
  Expr resolve(const std::vector<std::string>& path, Position where) const;
  /// What `*` or `qualifier.*` stands for.
  std::vector<Entry> expand(const std::vector<std::string>& qualifier, Position where) const;

 private:
  std::optional<Expr> find(const std::vector<std::string>& path, Position where) const;
};

/// What a subquery reads of the query around it. Inside, argument `i` is column `first_column + i`.
struct Correlation {
  static constexpr std::size_t first_column = std::size_t{1} << 30;

  const Scope* scope = nullptr;
  std::vector<Expr> arguments;
};

/// The columns of `node`, as those of a table of this name.
Scope scope_of(const Node& node, const std::string& table, Correlation* outer);

Expr field_of(Expr row, const std::string& name, Position where);

}  // namespace tidemark
