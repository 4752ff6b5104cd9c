// Names, types, values and expressions. A function is printed only for arguments on which PostgreSQL's
// means the same as Flink's.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model/decimal.hpp"
#include "model/text.hpp"
#include "sql/printer.hpp"

namespace tidemark {
namespace {

std::string enclosed(std::string_view text, char quote) {
  if (text.contains('\0')) throw Untranslatable("a NUL character");
  std::string result(1, quote);
  for (const char each : text) result.append(each == quote ? 2 : 1, each);
  return result + quote;
}

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::contains(names, name);
}

std::string cast_to(const Type& type, const std::string& text) {
  return fmt::format("CAST({} AS {})", text, print_type(type));
}

bool is_exact_number(const Type& type) { return type.is_integer() || type.kind == Type::Decimal; }

bool is_constant_from(const Expr& expr, std::int64_t least) {
  return expr.kind == Expr::Literal && expr.type.is_integer() && !expr.value.is_null() &&
         expr.value.integer() >= least;
}

std::string_view constant_text(const Expr& expr) {
  return expr.kind == Expr::Literal && !expr.value.is_null() ? expr.value.text() : "";
}

// Each of these gives the text before any cast to the result's type, or nothing.
using Printed = std::optional<std::string>;

Printed cast_operand(const Type& from, const Type& to, const std::string& operand) {
  if (to.is_integer() && from.is_numeric()) return from.is_integer() ? operand : "TRUNC(" + operand + ')';
  bool same =
      (to.kind == Type::Int && from.kind == Type::Boolean) || (to.kind == Type::Double && from.is_numeric());
  if (to.kind == Type::Decimal && is_exact_number(from)) {  // Where it may not fit, Flink gives NULL.
    const Type had = decimal_type_of(from);
    same = to.precision - to.scale >= had.precision - had.scale + (to.scale < had.scale ? 1 : 0);
  }
  if (to.kind == Type::VarChar)
    same = from.is_text() ? to.precision >= from.precision
                          : to == Type::string() && (is_exact_number(from) || from.kind == Type::Date);
  if (from.kind == Type::Date || from.kind == Type::Timestamp)
    same |= to.kind == Type::Date || (to.kind == Type::Timestamp && to.precision >= from.precision);
  return same ? Printed(operand) : std::nullopt;
}

Printed arithmetic(const Expr& expr, const Texts& parts) {
  const std::string name = expr.is_call("MOD") ? "%" : expr.function;
  if (parts.size() == 1) return name + ' ' + parts[0];
  const Type& left = expr.arguments[0].type;
  const Type& right = expr.arguments[1].type;
  const bool by_months = left.kind == Type::IntervalMonths || right.kind == Type::IntervalMonths;
  // A quotient of decimals is rounded to other places, and PostgreSQL fails on a floating zero.
  const bool divides = (left.is_integer() && right.is_integer()) ||
                       (name == "/" && expr.type.is_floating() &&
                        constant_value(expr.arguments[1]).value_or(Value()) > Value::real(0));
  const bool same =
      name == "/" || name == "%" ? divides : expr.type.is_numeric() || by_months || expr.type.precision >= 3;
  return same ? Printed(listed(parts, ' ' + name + ' ')) : std::nullopt;
}

Printed logic(const Expr& expr, const Texts& parts) {
  const std::string& name = expr.function;
  if (is_among(name,
               {"=", "<>", "<", "<=", ">", ">=", "AND", "OR", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"}))
    return listed(parts, ' ' + name + ' ');
  if (is_among(name, {"IS NULL", "IS NOT NULL", "IS TRUE", "IS NOT TRUE", "IS FALSE", "IS NOT FALSE"}))
    return parts[0] + ' ' + name;
  if (name == "NOT") return "NOT " + parts[0];
  if (name == "IN") return fmt::format("{} IN ({})", parts[0], listed({parts.begin() + 1, parts.end()}));
  if (name == "COALESCE" || name == "IFNULL") return fmt::format("COALESCE({})", listed(parts));
  if (name == "GREATEST" || name == "LEAST")
    return fmt::format("CASE WHEN {} IS NOT NULL THEN {}({}) END", listed(parts, " IS NOT NULL AND "), name,
                       listed(parts));
  if (name != "CASE" && name != "IF") return {};
  std::string text = "CASE";
  for (std::size_t i = 0; i + 1 < parts.size(); i += 2)
    text += fmt::format(" WHEN {} THEN {}", parts[i], parts[i + 1]);
  return fmt::format("{} ELSE {} END", text, parts.back());
}

Printed named_function(const Expr& expr, const Texts& parts) {
  const std::string& name = expr.function;
  const std::vector<Expr>& given = expr.arguments;
  if (name == "||" || name == "CONCAT") return listed(parts, " || ");
  if (name == "CHAR_LENGTH" || name == "CHARACTER_LENGTH") return fmt::format("LENGTH({})", parts[0]);
  if (name == "POSITION" && parts.size() == 2) return fmt::format("POSITION({} IN {})", parts[0], parts[1]);
  if (name == "LIKE" && parts.size() == 2 && !constant_text(given[1]).empty() &&
      !constant_text(given[1]).contains('\\'))
    return listed(parts, " LIKE ");
  if (name == "ARRAY") return fmt::format("ARRAY[{}]", listed(parts));
  if (name == "ITEM" && is_constant_from(given[1], 1)) return fmt::format("({})[{}]", parts[0], parts[1]);
  if (name == "CARDINALITY")
    return fmt::format("CASE WHEN {0} IS NOT NULL THEN COALESCE(ARRAY_LENGTH({0}, 1), 0) END", parts[0]);
  const bool same =
      is_among(name, {"ABS", "SIGN", "CONCAT_WS"}) ||
      (is_among(name, {"FLOOR", "CEIL"}) && expr.type.is_numeric() && !expr.type.is_integer()) ||
      (name == "ROUND" && expr.type.kind == Type::Decimal &&
       (parts.size() == 1 || is_constant_from(given[1], 0))) ||
      (name == "REPLACE" && !constant_text(given[1]).empty()) ||
      (name == "SUBSTRING" && is_constant_from(given[1], 1) && is_constant_from(given.back(), 0));
  return same ? Printed(fmt::format("{}({})", name, listed(parts))) : std::nullopt;
}

Printed call_text(const Expr& expr, const Texts& columns) {
  const std::vector<Expr>& given = expr.arguments;
  if (expr.is_call("EXTRACT") &&
      (given[1].type.kind == Type::Timestamp || given[1].type.kind == Type::Date) &&
      is_among(given[0].value.text(), {"YEAR", "QUARTER", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"}))
    return fmt::format("FLOOR(EXTRACT({} FROM CAST({} AS TIMESTAMP)))", given[0].value.text(),
                       print_expr(given[1], columns));
  if (std::ranges::count(given, Type{Type::Symbol}, &Expr::type) > 0) return {};
  const Texts parts = print_exprs(given, columns);
  if (expr.is_call("CAST")) return cast_operand(given[0].type, expr.type, parts[0]);
  if (is_among(expr.function, {"+", "-", "*", "/", "%", "MOD"})) return arithmetic(expr, parts);
  const Printed text = logic(expr, parts);
  return text ? text : named_function(expr, parts);
}

}  // namespace

std::string listed(const Texts& texts, std::string_view separator) {
  return fmt::format("{}", fmt::join(texts, separator));
}

std::string print_name(std::string_view name) { return enclosed(name, '"'); }

std::string print_type(const Type& type) {
  switch (type.kind) {
    case Type::Boolean:
    case Type::SmallInt:
    case Type::BigInt:
    case Type::Decimal:
    case Type::Date: return to_string(type);
    case Type::Int: return "INTEGER";
    case Type::Double: return "DOUBLE PRECISION";
    case Type::Char:
    case Type::VarChar: return "VARCHAR";
    default: break;
  }
  if (type.kind == Type::Timestamp && type.precision <= 6) return "TIMESTAMP";
  if (type.kind == Type::Array && !type.fields[0].type.is_nested())
    return print_type(type.fields[0].type) + "[]";
  throw Untranslatable("the type " + to_string(type));
}

std::string print_interval(Millis length) {
  return length % one_second == 0 ? fmt::format("INTERVAL '{} seconds'", length / one_second)
                                  : fmt::format("INTERVAL '{} milliseconds'", length);
}

std::string print_value(const Value& value, const Type& type) {
  // A processing-time column holds NULL, whether or not anything reads it.
  if (value.is_null())
    return type.kind == Type::Null || type.kind == Type::TimestampLtz ? "NULL" : cast_to(type, "NULL");
  if (type.kind == Type::IntervalMillis) return print_interval(value.integer());
  if (type.kind == Type::IntervalMonths) return fmt::format("INTERVAL '{} months'", value.integer());
  if (type.kind == Type::Boolean) return to_text(value, type);
  if (type.is_integer()) return cast_to(type, to_text(value, type));
  if (type.kind != Type::Array) return cast_to(type, enclosed(to_text(value, type), '\''));
  Texts elements;
  for (const Value& element : value.list()) elements.push_back(print_value(element, type.fields[0].type));
  return cast_to(type, "ARRAY[" + listed(elements) + ']');
}

std::string print_expr(const Expr& expr, const Texts& columns) {
  if (expr.kind == Expr::Column) return columns[expr.column];
  if (expr.kind == Expr::Literal) return print_value(expr.value, expr.type);
  if (const Printed text = call_text(expr, columns)) {
    const bool bare = expr.type.kind == Type::Boolean || (expr.is_call("/") && expr.type.is_integer());
    return bare ? '(' + *text + ')' : cast_to(expr.type, *text);
  }
  Texts types;
  for (const Expr& argument : expr.arguments) types.push_back(to_string(argument.type));
  throw Untranslatable(fmt::format("{} of ({}) as {}", expr.function, listed(types), to_string(expr.type)));
}

Texts print_exprs(const std::vector<Expr>& exprs, const Texts& columns) {
  Texts texts;
  for (const Expr& expr : exprs) texts.push_back(print_expr(expr, columns));
  return texts;
}

std::string print_aggregate(const AggregateCall& call, const Texts& columns, const std::string& arrival,
                            const std::string& over) {
  const std::string& name = call.function;
  const Texts arguments = name.ends_with("RANK") ? Texts() : print_exprs(call.arguments, columns);
  Texts conditions = call.filter ? Texts{print_expr(*call.filter, columns)} : Texts();
  const auto applied = [&](std::string_view function, const std::string& inside) {
    const std::string filter =
        conditions.empty() ? "" : " FILTER (WHERE " + listed(conditions, " AND ") + ')';
    return fmt::format("{}({}{}){}{}", function, call.distinct ? "DISTINCT " : "", inside, filter, over);
  };
  if (call.order_sensitive && !call.distinct && !arrival.empty() && over.empty()) {
    const std::string order = " ORDER BY " + arrival + (name == "LAST_VALUE" ? " DESC" : "");
    if (name == "LISTAGG")
      return applied("STRING_AGG",
                     arguments[0] + ", " + (arguments.size() > 1 ? arguments[1] : "','") + order);
    if (name == "ARRAY_AGG") return applied(name, arguments[0] + order);
    conditions.push_back(arguments[0] + " IS NOT NULL");
    if (name.ends_with("_VALUE")) return '(' + applied("ARRAY_AGG", arguments[0] + order) + ")[1]";
  }
  if (call.type.kind == Type::Boolean && (name == "MIN" || name == "MAX"))
    return applied(name == "MIN" ? "BOOL_AND" : "BOOL_OR", arguments[0]);
  const bool same = needs_over(name) || is_among(name, {"COUNT", "SUM", "MIN", "MAX"}) ||
                    (name == "AVG" && call.type.kind != Type::Decimal) ||
                    ((name.starts_with("VAR") || name.starts_with("STDDEV")) && call.type.is_floating());
  if (!same) throw Untranslatable(fmt::format("this use of {}, which gives {}", name, to_string(call.type)));
  const std::string text = applied(name, name == "COUNT" && arguments.empty() ? "*" : listed(arguments));
  const bool bare =
      call.type.is_integer() && (name == "AVG" || (name == "SUM" && call.type.kind != Type::BigInt));
  return bare ? text : cast_to(call.type, text);
}

}  // namespace tidemark
