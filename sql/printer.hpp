// The parts of print.hpp. Each throws Untranslatable.
#pragma once

#include "sql/print.hpp"

namespace tidemark {

using Texts = std::vector<std::string>;

/// Every append-only table gets this further column, which numbers its rows as they arrive.
constexpr std::string_view arrival_column = "tidemark_arrival";
/// The parts of a query are named with this and a number.
constexpr std::string_view part_prefix = "tidemark_";

std::string listed(const Texts& texts, std::string_view separator = ", ");

std::string print_name(std::string_view name);
std::string print_type(const Type& type);
std::string print_value(const Value& value, const Type& type);
std::string print_interval(Millis length);
std::string print_expr(const Expr& expr, const Texts& columns);
Texts print_exprs(const std::vector<Expr>& exprs, const Texts& columns);
/// `arrival` is the column that orders the rows, or empty. `over` follows the call, as in " OVER (...)".
std::string print_aggregate(const AggregateCall& call, const Texts& columns, const std::string& arrival,
                            const std::string& over = "");

/// The quoted names of the table's columns.
Texts column_names(const Table& table);

std::string print_query(const Plan& plan, Dialect dialect);

/// What follows FROM, for each row of the relation `rows` in each of its windows.
struct WindowedRows {
  std::string from;
  Texts bounds;  ///< The window's start, end and time.
};

/// `partition` is for sessions.
WindowedRows print_windows(const Window& window, const std::string& rows, const std::string& time,
                           const Texts& partition, Dialect dialect, const Profile& profile);

}  // namespace tidemark
