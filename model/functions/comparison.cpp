// Comparisons. Their arguments are first given one representation, so that comparing the Values is enough.
#include <algorithm>

#include "model/decimal.hpp"
#include "model/functions/cast.hpp"
#include "model/functions/function.hpp"

namespace tidemark {
namespace {

/// Whether a value of the first type is already a value of the second.
bool is_represented_as(const Type& a, const Type& b) {
  if (a.is_nested()) {
    return a.kind == b.kind &&
           std::ranges::equal(a.fields, b.fields, is_represented_as, &Field::type, &Field::type);
  }
  return a.kind == b.kind || a.kind == Type::Null || (a.is_integer() && b.is_integer()) ||
         (a.is_text() && b.is_text()) || (a.is_binary() && b.is_binary()) ||
         (a.kind == Type::Float && b.kind == Type::Double);
}

/// A string is read as whatever it is compared with, but Flink refuses = between a string and a number.
std::optional<Type> comparison_type(const Type& a, const Type& b, bool ordering) {
  if (auto common = common_type(a, b)) return common;
  const Type& other = a.is_text() ? b : a;
  if (!a.is_text() && !b.is_text()) return std::nullopt;
  if (other.is_numeric() && ordering) return common_type(other, {Type::BigInt});
  return is_datetime(other) || other.kind == Type::Boolean ? std::optional(other) : std::nullopt;
}

/// (a, b) = (c, d) is a = c AND b = d, so it is NULL where a whole row's NULL fields would be equal.
Expr equal_fields(const Call& call, const Expr& a, const Expr& b) {
  std::vector<Expr> equalities;
  equalities.reserve(a.arguments.size());
  for (std::size_t i = 0; i < a.arguments.size(); ++i)
    equalities.push_back(call.apply("=", {a.arguments[i], b.arguments[i]}));
  return call.apply("AND", std::move(equalities));
}

Expr compare_written_rows(const Call& call) {
  std::vector<Expr> matches;
  for (std::size_t i = 1; i < call.size(); ++i)
    matches.push_back(equal_fields(call, call.arguments[0], call.arguments[i]));
  Expr any = matches.size() == 1 ? matches[0] : call.apply("OR", matches);
  return call.name == "<>" ? call.apply("NOT", {any}) : any;
}

Type compared(Call& call) {
  const bool ordering = call.name != "<>" && call.name.find_first_of("<>") == 0;
  if (ordering && call.type(0).is_nested()) call.refuse("values that have an order");
  const auto is_written_row = [&](const Expr& expr) {
    return expr.is_call("ROW") && !expr.arguments.empty() &&
           expr.arguments.size() == call.arguments[0].arguments.size();
  };
  if (!call.name.starts_with("IS ") && std::ranges::all_of(call.arguments, is_written_row)) {
    return call.replace_with(compare_written_rows(call));
  }
  for (Expr& argument : call.arguments) {  // The order of a map's entries does not count.
    if (argument.type.kind == Type::Map)
      argument = call.apply("ARRAY_SORT", {call.apply("MAP_ENTRIES", {argument})});
  }
  std::optional<Type> common = call.type(0);
  for (std::size_t i = 1; i < call.size() && common; ++i)
    common = comparison_type(*common, call.type(i), ordering);
  if (!common) call.refuse("values of comparable types; CAST one of them");
  for (std::size_t i = 0; i < call.size(); ++i) {
    const Type type = call.type(i);
    if (is_represented_as(type, *common)) continue;
    if (type.is_text() && !ordering && call.arguments[i].kind != Expr::Literal) {
      call.arguments[i] = cast(std::move(call.arguments[i]), *common, call.settings, true);
    } else {
      call.coerce(i, common->kind == Type::Decimal && type.is_numeric() ? decimal_type_of(type) : *common);
    }
  }
  return {Type::Boolean};
}

/// A list of numbers for a string, or of strings for a number, is cast to the type of what is sought.
Type compared_with_list(Call& call) {
  const Type sought = call.type(0).is_text() ? Type::string() : call.type(0);
  for (std::size_t i = 1; i < call.size(); ++i) {
    if (sought.is_text() ? call.type(i).is_numeric() : sought.is_numeric() && call.type(i).is_text())
      call.coerce(i, sought);
  }
  return compared(call);
}

/// NaN is neither less than, equal to nor greater than anything.
template <bool less, bool equal, bool greater>
Value compare_arguments(const Expr& call, const Row& row, const Context& context) {
  const Value a = evaluate(call.arguments[0], row, context);
  const Value b = evaluate(call.arguments[1], row, context);
  if (a.is_null() || b.is_null()) return {};
  if (a.is_nan() || b.is_nan()) return Value::boolean(less && greater);
  if (less == greater) return Value::boolean((a == b) == equal);
  const auto order = a <=> b;
  return Value::boolean(order < 0 ? less : order > 0 ? greater : equal);
}

/// Constants are sorted once, so a list of thousands costs a binary search.
Run prepare_in(const Call& call) {
  Row constants;
  std::vector<std::size_t> others;
  for (std::size_t i = 1; i < call.size(); ++i) {
    if (const auto constant = constant_value(call.arguments[i])) {
      constants.push_back(*constant);
    } else {
      others.push_back(i);
    }
  }
  std::ranges::sort(constants);
  return [constants, others](const Expr& in, const Row& row, const Context& context) -> Value {
    const Value wanted = evaluate(in.arguments[0], row, context);
    if (wanted.is_null()) return {};
    if (std::ranges::binary_search(constants, wanted)) return Value::boolean(true);
    bool unknown = !constants.empty() && constants.front().is_null();
    for (const std::size_t i : others) {
      const Value candidate = evaluate(in.arguments[i], row, context);
      if (candidate == wanted) return Value::boolean(true);
      unknown = unknown || candidate.is_null();
    }
    return unknown ? Value() : Value::boolean(false);
  };
}

}  // namespace

Functions comparison_functions() {
  const Type boolean{Type::Boolean};
  return {
      {"=", "a = b",
       "Whether the values are equal. A string is cast to the date, time or boolean that it is compared "
       "with.",
       "ANY ANY", compared, compare_arguments<false, true, false>},
      {"<>", "a <> b", "Whether the values differ.", "ANY ANY", compared,
       compare_arguments<true, false, true>},
      {"<", "a < b", "Whether a is less.", "ANY ANY", compared, compare_arguments<true, false, false>},
      {"<=", "a <= b", "Whether a is less or equal.", "ANY ANY", compared,
       compare_arguments<true, true, false>},
      {">", "a > b", "Whether a is greater.", "ANY ANY", compared, compare_arguments<false, false, true>},
      {">=", "a >= b", "Whether a is greater or equal.", "ANY ANY", compared,
       compare_arguments<false, true, true>},
      {"IS NULL", "a IS NULL", "Whether the value is NULL; never NULL itself.", "ANY", boolean,
       SeesNulls{[](Args a) { return Value::boolean(a[0].is_null()); }}},
      {"IS NOT NULL", "a IS NOT NULL", "The opposite of IS NULL.", "ANY", boolean,
       SeesNulls{[](Args a) { return Value::boolean(!a[0].is_null()); }}},
      {"IS DISTINCT FROM", "a IS DISTINCT FROM b",
       "Whether the values differ, with NULL as a value like any other.", "ANY ANY", compared,
       SeesNulls{[](Args a) { return Value::boolean(a[0] != a[1]); }}},
      {"IS NOT DISTINCT FROM", "a IS NOT DISTINCT FROM b", "The opposite of IS DISTINCT FROM.", "ANY ANY",
       compared, SeesNulls{[](Args a) { return Value::boolean(a[0] == a[1]); }}},
      {"IN", "a IN (b, ...)",
       "TRUE if a equals one of the values, or else NULL if one is NULL, or else FALSE.", "ANY ANY ANY...",
       compared_with_list, prepare_in},
      {"GREATEST", "GREATEST(a, ...)", "The largest value.", "ANY ANY...", type_of_all,
       [](Args a) { return *std::ranges::max_element(a.values); }},
      {"LEAST", "LEAST(a, ...)", "The smallest value.", "ANY ANY...", type_of_all,
       [](Args a) { return *std::ranges::min_element(a.values); }},
  };
}

}  // namespace tidemark
