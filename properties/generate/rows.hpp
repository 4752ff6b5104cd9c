// Random rows for any declared table. Each stream draws from a few values only, so that its rows collide.
#pragma once

#include "model/plan.hpp"
#include "properties/generate/dice.hpp"

namespace tidemark {

/// The plain values of a scalar type, the plainest first; none for any other type. Doubles are dyadic.
std::vector<Value> plain_values(const Type& type);

class RowMaker {
 public:
  /// Both must outlive it.
  RowMaker(const Plan& plan, Dice& dice);

  /// Its event time is `time`, as nearly as the table's columns allow.
  Row row(std::size_t number, Millis time);

 private:
  struct Pool {
    Type type;
    std::vector<Value> plain;
    std::vector<Value> special;  ///< At or beside the query's literals, or extreme.
  };

  const Pool& pool(const Type& type);
  Value value(const Type& type, std::size_t variety, Millis time);

  const Plan& plan_;
  Dice& dice_;
  std::size_t null_percent_;
  std::vector<const Expr*> literals_;
  bool extremes_;
  std::vector<Pool> pools_;                        ///< Tables share them, so that they join.
  std::vector<std::vector<std::size_t>> variety_;  ///< How much of its pool each column uses.
};

}  // namespace tidemark
