// Three-valued logic, and the functions that choose among values. None evaluates more than it needs.
#include "model/functions/function.hpp"

namespace tidemark {
namespace {

/// AND is decided by a FALSE, and OR by a TRUE.
template <bool deciding>
Value connective(const Expr& call, const Row& row, const Context& context) {
  bool unknown = false;
  for (const Expr& argument : call.arguments) {
    Value value = evaluate(argument, row, context);
    if (deciding ? value.is_true() : value.is_false()) return value;
    unknown = unknown || value.is_null();
  }
  return unknown ? Value() : Value::boolean(!deciding);
}

Type type_of_arms(Call& call) {
  const auto is_condition = [&](std::size_t i) { return i % 2 == 0 && i + 1 < call.size(); };
  Call arms{call.name, {}, call.settings, call.where};
  for (std::size_t i = 0; i < call.size(); ++i) {
    if (!is_condition(i)) {
      arms.arguments.push_back(literal({}, call.type(i)));
    } else if (call.type(i).kind != Type::Boolean && call.type(i).kind != Type::Null) {
      call.refuse("BOOLEAN conditions");
    }
  }
  Type type = arms.unify();
  if (type.kind == Type::Null) arms.refuse("at least one result that is not a bare NULL");
  for (std::size_t i = 0; i < call.size(); ++i) {
    if (!is_condition(i)) call.coerce(i, type);
  }
  return type;
}

Type type_of_if(Call& call) {
  if (call.type(1).kind == Type::Null || call.type(2).kind == Type::Null)
    call.refuse("no NULL without a type; CAST it, or use CASE");
  if (call.type(1).is_timestamp() && call.type(2).is_timestamp()) call.coerce(2, call.type(1));
  return call.unify(1);
}

Value choose_arm(const Expr& call, const Row& row, const Context& context) {
  const std::vector<Expr>& parts = call.arguments;
  for (std::size_t i = 0; i + 1 < parts.size(); i += 2) {
    if (evaluate(parts[i], row, context).is_true()) return evaluate(parts[i + 1], row, context);
  }
  return evaluate(parts.back(), row, context);
}

Value first_not_null(const Expr& call, const Row& row, const Context& context) {
  for (const Expr& argument : call.arguments) {
    if (Value value = evaluate(argument, row, context); !value.is_null()) return value;
  }
  return {};
}

Type nullif_as_case(Call& call) {
  return call.replace_with(
      call.apply("CASE", {call.apply("=", call.arguments), literal({}, call.type(0)), call.arguments[0]}));
}

}  // namespace

Functions logic_functions() {
  const Type boolean{Type::Boolean};
  return {
      {"AND", "a AND b", "FALSE if either is FALSE, or else NULL if either is NULL.", "BOOLEAN BOOLEAN...",
       boolean, connective<false>},
      {"OR", "a OR b", "TRUE if either is TRUE, or else NULL if either is NULL.", "BOOLEAN BOOLEAN...",
       boolean, connective<true>},
      {"NOT", "NOT a", "The opposite.", "BOOLEAN", boolean,
       [](Args a) { return Value::boolean(a[0].is_false()); }},
      {"IS TRUE", "a IS TRUE", "Whether it is TRUE; FALSE for NULL.", "BOOLEAN", boolean,
       SeesNulls{[](Args a) { return Value::boolean(a[0].is_true()); }}},
      {"IS NOT TRUE", "a IS NOT TRUE", "Whether it is FALSE or NULL.", "BOOLEAN", boolean,
       SeesNulls{[](Args a) { return Value::boolean(!a[0].is_true()); }}},
      {"IS FALSE", "a IS FALSE", "Whether it is FALSE; FALSE for NULL.", "BOOLEAN", boolean,
       SeesNulls{[](Args a) { return Value::boolean(a[0].is_false()); }}},
      {"IS NOT FALSE", "a IS NOT FALSE", "Whether it is TRUE or NULL.", "BOOLEAN", boolean,
       SeesNulls{[](Args a) { return Value::boolean(!a[0].is_false()); }}},
      {"CASE", "CASE [a] WHEN b THEN c ... [ELSE d] END",
       "The result of the first condition that is TRUE, or else d.", "ANY ANY ANY...", type_of_arms,
       choose_arm},
      {"IF", "IF(condition, a, b)", "a if the condition is TRUE, and b if it is FALSE or NULL.",
       "BOOLEAN ANY ANY", type_of_if, choose_arm},
      {"COALESCE", "COALESCE(a, ...)", "The first value that is not NULL.", "ANY ANY...", type_of_all,
       first_not_null},
      {"IFNULL", "IFNULL(a, b)", "a, or b if a is NULL.", "ANY ANY", type_of_all, first_not_null},
      {"NULLIF", "NULLIF(a, b)", "NULL if a equals b, and otherwise a.", "ANY ANY", nullif_as_case},
  };
}

}  // namespace tidemark
