// Aggregate functions. Each is defined once, by its accumulator: the model adds a group's rows to a fresh
// one, and the simulator keeps it up to date.
#pragma once

#include <memory>
#include <optional>

#include "model/expr.hpp"

namespace tidemark {

class Accumulator {
 public:
  virtual ~Accumulator() = default;

  /// `arrival` grows from one row to the next.
  virtual void add(const Row& arguments, std::uint64_t arrival) = 0;
  /// Takes back one earlier `add`. Only for an accumulator that was started as retractable.
  virtual void retract(const Row& arguments) = 0;
  /// Adds what `other`, an accumulator of the same call, holds.
  virtual void merge(const Accumulator& other) = 0;
  virtual Value result() const = 0;
};

struct AggregateCall {
  std::string function;         ///< In upper case.
  std::vector<Expr> arguments;  ///< None for COUNT(*).
  bool distinct = false;
  std::optional<Expr> filter;
  Type type;
  bool order_sensitive = false;  ///< The order of the rows shows in the result, as with LISTAGG.
  /// A fresh accumulator, which sees to DISTINCT and to NULL arguments but not to the filter. One that need
  /// not retract keeps less: MAX keeps one value instead of all.
  std::function<std::unique_ptr<Accumulator>(bool retractable)> start;
  Position where;

  bool takes(const Row& row, const Context& context) const {
    return !filter || evaluate(*filter, row, context).is_true();
  }
  bool operator==(const AggregateCall& other) const;
};

bool is_aggregate_function(std::string_view name);
/// Whether it is a function of a row's place, such as LAG, rather than of a group.
bool needs_over(std::string_view name);

/// The aggregate `name`, with its arguments checked and coerced. Throws InvalidSql or NotModelled.
/// For OVER there are also ROW_NUMBER(), LAG(x [, n [, default]]), and RANK and DENSE_RANK, whose arguments
/// are the sort keys: they give the value of the row that was added last.
AggregateCall aggregate_call(std::string_view name, std::vector<Expr> arguments, bool distinct,
                             const Settings& settings, Position where = {});

}  // namespace tidemark
