// Random expressions and aggregates over the columns in scope. None fails on its data unless it says so.
#pragma once

#include "properties/generate/dice.hpp"
#include "properties/generate/query.hpp"

namespace tidemark {

using Terms = std::vector<Term>;

Term form(Domain domain, std::string text, Terms parts);
Term count_of_rows();

/// Whether its values can be compared, and so be keys.
bool is_ordinary(const Term& term);

Terms in_domain(const Terms& terms, Domain domain);

/// Each of these reads a column if any fits. `depth` bounds the nesting of forms.
Term random_term(Dice& dice, const Terms& scope, Domain domain, int depth);
/// A form of any domain.
Term random_computation(Dice& dice, const Terms& scope);
/// A form that fails on some values.
Term risky_computation(Dice& dice, const Terms& scope);
Term random_condition(Dice& dice, const Terms& scope);
Term random_comparison(Dice& dice, Term left, Term right);

/// Where an aggregate stands.
enum class Grouping {
  Whole,    ///< Each group has one accumulator from start to end.
  Merging,  ///< An engine may merge the accumulators of slices or sessions.
  Frame,    ///< OVER.
};

Term random_aggregate(Dice& dice, const Terms& scope, Grouping grouping);
/// COUNT(*), or SUM, MIN or MAX of a column.
Term plain_aggregate(Dice& dice, const Terms& scope);

}  // namespace tidemark
