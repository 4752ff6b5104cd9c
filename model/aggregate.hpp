// Aggregate functions. Each is defined once, by its accumulator: the model adds a group's rows to a fresh
// one, and the simulator keeps it up to date.
#pragma once

#include <memory>
#include <optional>

#include "model/expr.hpp"

namespace tidemark {

/// Which of its rows an accumulator may have to take back. The fewer, the less it keeps.
enum class Retracts { None, Oldest, Any };

/// One call's accumulator for each of some groups, which are numbered from 0.
class Accumulators {
 public:
  virtual ~Accumulators() = default;

  /// Adds fresh groups, until there are so many.
  virtual void extend(std::size_t groups) = 0;
  virtual void reset(std::size_t group) = 0;
  /// `arrival` grows from one row to the next.
  virtual void add(std::size_t group, const Row& arguments, std::uint64_t arrival) = 0;
  /// Takes back one earlier `add`. It must be one that the accumulators were started for.
  virtual void retract(std::size_t group, const Row& arguments) = 0;
  /// Adds what the group `part` holds in `parts`, which are of the same call. A rank or a LAG
  /// takes a merge only into a fresh group.
  virtual void merge(std::size_t group, const Accumulators& parts, std::size_t part) = 0;
  virtual Value result(std::size_t group) const = 0;
  /// Where the group's accumulator lies, for prefetching.
  virtual std::span<const std::byte> memory(std::size_t group) const = 0;
  /// Asks for what that memory points to.
  virtual void prefetch_contents(std::size_t /*group*/) const {}
};

struct AggregateCall {
  std::string function;         ///< In upper case.
  std::vector<Expr> arguments;  ///< None for COUNT(*).
  bool distinct = false;
  std::optional<Expr> filter;
  Type type;
  bool order_sensitive = false;  ///< The order of the rows shows in the result, as with LISTAGG.
  /// Accumulators that see to NULL arguments, but not to DISTINCT or the filter.
  std::function<std::unique_ptr<Accumulators>(Retracts)> start;
  Position where;

  bool takes(const Row& row, const Context& context) const {
    return !filter || evaluate(*filter, row, context).is_true();
  }
  /// Over the arguments of the rows that it takes.
  Value result(const std::vector<Row>& all) const;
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
