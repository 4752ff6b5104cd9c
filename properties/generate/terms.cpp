#include "properties/generate/terms.hpp"

#include <algorithm>

namespace tidemark {
namespace {

/// A form to fill in. In `arguments`, each letter is a domain: see `domain_of`.
struct Pattern {
  std::size_t weight;
  char result;
  std::string_view text;
  std::string_view arguments;
};

Domain domain_of(char letter) { return static_cast<Domain>(std::string_view("ispdbytwcax").find(letter)); }

// Nothing here makes -0.0, or a double that is not dyadic.
const std::vector<Pattern> scalar_patterns = {
    {6, 'i', "? + ?", "ii"},
    {4, 'i', "? - ?", "ii"},
    {3, 'i', "? * ?", "ii"},
    {2, 'i', "-?", "i"},
    {2, 'i', "? / 2", "i"},
    {4, 'i', "MOD(?, 2)", "i"},
    {2, 'i', "ABS(?)", "i"},
    {1, 'i', "SIGN(?)", "i"},
    {4, 'i', "COALESCE(?, ?)", "ii"},
    {2, 'i', "NULLIF(?, ?)", "ii"},
    {1, 'i', "GREATEST(?, ?)", "ii"},
    {1, 'i', "LEAST(?, ?)", "ii"},
    {4, 'i', "CASE WHEN ? THEN ? ELSE ? END", "bii"},
    {2, 'i', "CASE WHEN ? THEN ? END", "bi"},
    {2, 'i', "CAST(? AS BIGINT)", "i"},
    {1, 'i', "CAST(? AS INT)", "p"},
    {1, 'i', "CAST(? AS INT)", "d"},
    {1, 'i', "CAST(? AS INT)", "b"},
    {1, 'i', "TRY_CAST(? AS INT)", "s"},
    {2, 'i', "CHAR_LENGTH(?)", "s"},
    {1, 'i', "POSITION('a' IN ?)", "s"},
    {1, 'i', "EXTRACT(SECOND FROM ?)", "t"},
    {1, 'i', "EXTRACT(HOUR FROM ?)", "w"},
    {1, 'i', "EXTRACT(DAY FROM ?)", "y"},
    {2, 'i', "CARDINALITY(?)", "a"},
    {2, 'i', "?[1]", "a"},
    {3, 's', "? || ?", "ss"},
    {1, 's', "CONCAT_WS('-', ?, ?)", "ss"},
    {2, 's', "UPPER(?)", "s"},
    {2, 's', "SUBSTRING(?, 1, 1)", "s"},
    {1, 's', "REPLACE(?, 'a', 'b')", "s"},
    {3, 's', "COALESCE(?, ?)", "ss"},
    {1, 's', "NULLIF(?, ?)", "ss"},
    {2, 's', "CASE WHEN ? THEN ? ELSE ? END", "bss"},
    {3, 's', "CAST(? AS STRING)", "i"},
    {1, 's', "CAST(? AS STRING)", "p"},
    {1, 's', "DATE_FORMAT(?, 'HH:mm:ss')", "t"},
    {2, 'p', "? + ?", "pp"},
    {2, 'p', "? * ?", "pi"},
    {1, 'p', "? / 4", "p"},
    {1, 'p', "ROUND(?, 1)", "p"},
    {1, 'p', "FLOOR(?)", "p"},
    {1, 'p', "COALESCE(?, ?)", "pp"},
    {1, 'p', "CAST(? AS DECIMAL(12, 2))", "i"},
    {2, 'd', "? + ?", "dd"},
    {1, 'd', "? * 2", "d"},
    {1, 'd', "ABS(?)", "d"},
    {2, 'd', "CAST(? AS DOUBLE)", "i"},
    {1, 'y', "CAST(? AS DATE)", "t"},
    {1, 'y', "CAST(? AS DATE)", "w"},
    {1, 'y', "? + INTERVAL '1' MONTH", "y"},
    {4, 'b', "? IS NULL", "i"},
    {3, 'b', "? IS NOT NULL", "i"},
    {1, 'b', "? IS NULL", "s"},
    {2, 'b', "? IS NOT NULL", "s"},
    {2, 'b', "? BETWEEN 1 AND 2", "i"},
    {2, 'b', "? IN (1, 3)", "i"},
    {1, 'b', "? NOT IN (0, 2)", "i"},
    {1, 'b', "? IN ('a', 'c')", "s"},
    {1, 'b', "? LIKE 'a%'", "s"},
    {2, 'b', "? IS DISTINCT FROM ?", "ii"},
    {2, 'b', "? AND ?", "bb"},
    {5, 'b', "? OR ?", "bb"},
    {3, 'b', "NOT ?", "b"},
    {1, 'b', "? IS NOT TRUE", "b"},
};

const std::vector<Pattern> risky_patterns = {
    {3, 'i', "6 / ?", "i"},
    {1, 'i', "MOD(6, ?)", "i"},
    {1, 'i', "CAST(? AS INT)", "s"},
};

const std::vector<Pattern> aggregate_patterns = {
    {24, 'i', "COUNT(*)", ""},
    {6, 'i', "COUNT(?)", "i"},
    {8, 'i', "COUNT(DISTINCT ?)", "i"},
    {3, 'i', "COUNT(DISTINCT ?)", "s"},
    {24, 'i', "SUM(?)", "i"},
    {4, 'i', "SUM(DISTINCT ?)", "i"},
    {5, 'i', "AVG(?)", "i"},
    {1, 'i', "AVG(DISTINCT ?)", "i"},
    {14, 'i', "MIN(?)", "i"},
    {16, 'i', "MAX(?)", "i"},
    {2, 's', "MIN(?)", "s"},
    {2, 's', "MAX(?)", "s"},
    {1, 't', "MIN(?)", "t"},
    {2, 't', "MAX(?)", "t"},
    {2, 'y', "MAX(?)", "y"},
    {2, 'b', "MIN(?)", "b"},
    {8, 'p', "SUM(?)", "p"},
    {4, 'p', "AVG(?)", "p"},
    {3, 'p', "MAX(?)", "p"},
    {8, 'd', "SUM(?)", "d"},
    {3, 'd', "MIN(?)", "d"},
    {4, 'x', "AVG(?)", "d"},
    {2, 'x', "VAR_SAMP(?)", "d"},
    {2, 'x', "STDDEV_POP(?)", "d"},
    {1, 'i', "VAR_POP(?)", "i"},
    {1, 'x', "PERCENTILE(?, 0.5)", "i"},
    {1, 'x', "COLLECT(?)", "i"},
};

const std::vector<Pattern> ordered_patterns = {
    {3, 'i', "FIRST_VALUE(?)", "i"}, {3, 'i', "LAST_VALUE(?)", "i"},       {1, 's', "LAST_VALUE(?)", "s"},
    {3, 's', "LISTAGG(?)", "s"},     {1, 's', "LISTAGG(DISTINCT ?)", "s"}, {1, 'x', "ARRAY_AGG(?)", "i"},
};

const std::vector<Pattern> frame_patterns = {
    {4, 'i', "LAG(?)", "i"},
    {1, 's', "LAG(?)", "s"},
    {1, 'i', "LAG(?, 2)", "i"},
    {1, 'i', "LAG(?, 1, 0)", "i"},
};

bool has_domain(const Terms& scope, Domain domain) {
  return std::ranges::count(scope, domain, &Term::domain) > 0;
}

Term random_constant(Dice& dice, Domain domain) {
  const auto constant = [&](std::initializer_list<const char*> texts) {
    return Term{Term::Constant, domain, dice.pick(texts)};
  };
  switch (domain) {
    case Domain::Text: return constant({"'a'", "'b'", "'c'"});
    case Domain::Decimal: return constant({"0.5", "1.25", "2.0"});
    case Domain::Double: return constant({"0.5E0", "1E0", "2E0"});
    case Domain::Boolean: return constant({"TRUE", "FALSE"});
    case Domain::Date: return constant({"DATE '2026-01-01'"});
    default: return constant({"0", "0", "1", "1", "2", "2", "3"});
  }
}

/// Fills in one of the patterns whose first argument can read a column, and whose result is `wanted`.
std::optional<Term> random_form(Dice& dice, const std::vector<Pattern>& patterns, const Terms& scope,
                                std::optional<Domain> wanted, int depth) {
  const Pattern* pattern = dice.weighted(patterns, [&](const Pattern& each) -> std::size_t {
    if (wanted && domain_of(each.result) != *wanted) return 0;
    if (each.arguments.empty()) return each.weight;
    const Domain first = domain_of(each.arguments[0]);
    const bool of_conditions =
        first == Domain::Boolean && &patterns == &scalar_patterns && std::ranges::any_of(scope, is_ordinary);
    return has_domain(scope, first) || of_conditions ? each.weight : 0;
  });
  if (pattern == nullptr) return {};
  Terms parts;
  for (const char letter : pattern->arguments) {
    const Domain domain = domain_of(letter);
    const bool fixed = !parts.empty() && domain != Domain::Boolean && dice.percent(55);
    parts.push_back(fixed ? random_constant(dice, domain) : random_term(dice, scope, domain, depth - 1));
  }
  return form(domain_of(pattern->result), std::string(pattern->text), std::move(parts));
}

Term comparison_in(Dice& dice, const Terms& scope, int depth) {
  const Term* column = dice.weighted(scope, [](const Term& term) {
    return !is_ordinary(term) ? 0 : term.domain == Domain::Integer ? 3 : 1;
  });
  if (column == nullptr) return {Term::Constant, Domain::Boolean, "TRUE"};
  if (column->domain == Domain::Boolean) return *column;
  Term left = dice.percent(85) ? *column : random_term(dice, scope, column->domain, depth);
  Term right = dice.pick(in_domain(scope, column->domain));
  if (right == left || right == *column || dice.percent(65)) right = random_constant(dice, column->domain);
  return random_comparison(dice, std::move(left), std::move(right));
}

}  // namespace

Term form(Domain domain, std::string text, Terms parts) {
  return {Term::Form, domain, std::move(text), std::move(parts)};
}

Term count_of_rows() { return {Term::Aggregate, Domain::Integer, "COUNT(*)"}; }

bool is_ordinary(const Term& term) { return term.domain <= Domain::Date; }

Terms in_domain(const Terms& terms, Domain domain) {
  Terms fitting;
  std::ranges::copy_if(terms, std::back_inserter(fitting),
                       [&](const Term& term) { return term.domain == domain; });
  return fitting;
}

Term random_term(Dice& dice, const Terms& scope, Domain domain, int depth) {
  if (depth > 0 && dice.percent(30))
    if (auto term = random_form(dice, scalar_patterns, scope, domain, depth)) return *term;
  if (domain == Domain::Boolean) return comparison_in(dice, scope, depth);
  return has_domain(scope, domain) ? dice.pick(in_domain(scope, domain)) : random_constant(dice, domain);
}

Term random_computation(Dice& dice, const Terms& scope) {
  return random_form(dice, scalar_patterns, scope, {}, 2)
      .value_or(Term{Term::Constant, Domain::Integer, "1"});
}

Term risky_computation(Dice& dice, const Terms& scope) {
  const auto term = random_form(dice, risky_patterns, scope, {}, 1);
  return term ? *term : random_computation(dice, scope);
}

Term random_condition(Dice& dice, const Terms& scope) { return random_term(dice, scope, Domain::Boolean, 2); }

Term random_comparison(Dice& dice, Term left, Term right) {
  const char* text =
      dice.pick({"? = ?", "? <> ?", "? < ?", "? <= ?", "? <= ?", "? > ?", "? > ?", "? >= ?", "? >= ?"});
  return form(Domain::Boolean, text, {std::move(left), std::move(right)});
}

Term plain_aggregate(Dice& dice, const Terms& scope) {
  const Terms numbers = in_domain(scope, Domain::Integer);
  if (numbers.empty() || dice.percent(20)) return count_of_rows();
  return {Term::Aggregate,
          Domain::Integer,
          dice.pick({"SUM(?)", "SUM(?)", "MIN(?)", "MAX(?)"}),
          {numbers.back()}};
}

Term random_aggregate(Dice& dice, const Terms& scope, Grouping grouping) {
  const bool ordered = dice.percent(grouping == Grouping::Merging ? 2 : 9);
  const bool lagging = grouping == Grouping::Frame && dice.percent(20);
  const auto& patterns = lagging ? frame_patterns : ordered ? ordered_patterns : aggregate_patterns;
  Term call = random_form(dice, patterns, scope, {}, dice.percent(50) ? 2 : 1).value_or(count_of_rows());
  call.kind = Term::Aggregate;
  if (grouping == Grouping::Frame || !dice.percent(call.text.contains("DISTINCT") ? 35 : 12)) return call;
  return {Term::Aggregate, call.domain, "? FILTER (WHERE ?)", {call, random_condition(dice, scope)}};
}

}  // namespace tidemark
