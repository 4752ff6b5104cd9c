// Typed scalar expressions over the columns of one row.
//
//   Expr doubled = call("*", {column_ref(2, {Type::Int}), literal(Value::integer(2), {Type::Int})},
//   settings); evaluate(doubled, row, {});
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/errors.hpp"
#include "model/profile.hpp"
#include "model/time.hpp"
#include "model/type.hpp"
#include "model/value.hpp"

namespace tidemark {

/// What, beside its text, decides a query's meaning.
struct Settings {
  TimeZone zone;
  Profile profile;
};

/// The times that a row met when it arrived.
struct Context {
  Millis watermark = no_watermark;
  Millis clock = 0;

  bool operator==(const Context&) const = default;
};

struct Expr {
  enum Kind { Column, Literal, Call };

  Kind kind = Literal;
  Type type;
  std::size_t column = 0;
  Value value;
  std::string function;  ///< In upper case, or an operator such as "+", "<>" or "IS NULL".
  std::vector<Expr> arguments;
  /// Evaluates the arguments of the call that it is given, so a rewrite may replace them.
  std::function<Value(const Expr& call, const Row&, const Context&)> run;
  Position where;

  bool is_call(std::string_view name) const { return kind == Call && function == name; }
  /// The same computation, wherever it was written.
  bool operator==(const Expr& other) const;
};

/// The value of a column or a literal.
inline const Value& leaf_value(const Expr& expr, const Row& row) {
  return expr.kind == Expr::Column ? row[expr.column] : expr.value;
}

/// Throws QueryFailure where Flink's job would stop.
[[gnu::always_inline]] inline Value evaluate(const Expr& expr, const Row& row, const Context& context) {
  if (expr.kind == Expr::Call) return expr.run(expr, row, context);
  return leaf_value(expr, row);
}
Row evaluate(const std::vector<Expr>& exprs, const Row& row, const Context& context);
/// Evaluates into a row that is used again, to spare an allocation.
[[gnu::always_inline]] inline void evaluate_into(Row& values, const std::vector<Expr>& exprs, const Row& row,
                                                 const Context& context) {
  if (values.size() != exprs.size()) [[unlikely]]
    values.resize(exprs.size());
  for (auto value = values.begin(); const Expr& expr : exprs) {
    if (expr.kind == Expr::Call)
      *value++ = expr.run(expr, row, context);
    else
      *value++ = leaf_value(expr, row);
  }
}

Expr column_ref(std::size_t column, Type type);
Expr literal(Value value, Type type);

/// The built-in function or operator `name`, with its arguments checked and coerced. Throws InvalidSql, or
/// NotModelled for a function that only Flink has.
Expr call(std::string_view name, std::vector<Expr> arguments, const Settings& settings, Position where = {});

/// A call of "CAST", or of "TRY_CAST" if `or_null`; `expr` itself if it has that type already.
Expr cast(Expr expr, const Type& type, const Settings& settings, bool or_null = false);

/// Whether `test` holds for some column that `expr` reads.
bool reads_any(const Expr& expr, const std::function<bool(std::size_t column)>& test);
/// True only if it is sure never to throw: it compares, and widens integers, and no more.
bool cannot_fail(const Expr& expr);
/// Whether the value depends on the Context: PROCTIME(), CURRENT_WATERMARK, NOW() and their like.
bool reads_context(const Expr& expr);

constexpr std::size_t max_expression_size = 200'000;

/// How many nodes it has, or would have with `columns` written in place of its columns.
std::size_t size_of(const Expr& expr, std::span<const Expr> columns = {});

/// The value of an expression that reads neither a column nor the Context, and does not fail.
std::optional<Value> constant_value(const Expr& expr);

/// SQL text for messages and plans, given the names of the columns.
std::string to_string(const Expr& expr, const std::vector<std::string>& column_names);

}  // namespace tidemark
