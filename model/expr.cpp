// `call` is in functions/function.cpp, and `cast` in functions/cast.cpp.
#include "model/expr.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model/decimal.hpp"
#include "model/functions/function.hpp"
#include "model/functions/unicode.hpp"
#include "model/text.hpp"

namespace tidemark {
namespace {

std::string literal_sql(const Value& value, const Type& type) {
  std::string text = to_text(value, type);
  if (value.is_null() || type.is_nested() || type.kind < Type::Char) return text;
  if (type.kind == Type::IntervalMonths) return fmt::format("INTERVAL '{}' MONTH", value.integer());
  if (type.kind == Type::IntervalMillis) {
    for (const auto& [unit, name] :
         {std::pair{one_day, "DAY"}, {one_hour, "HOUR"}, {one_minute, "MINUTE"}, {one_second, "SECOND"}}) {
      if (value.integer() % unit == 0) return fmt::format("INTERVAL '{}' {}", value.integer() / unit, name);
    }
    return fmt::format("INTERVAL '{}' SECOND", decimal_text({value.integer(), 3}));
  }
  if (type.is_binary()) return fmt::format("x'{}'", hex_text(text));
  for (std::size_t at = 0; (at = text.find('\'', at)) != std::string::npos; at += 2) text.insert(at, 1, '\'');
  const std::string name = to_string(type);
  return fmt::format("{}'{}'", type.is_text() ? "" : name.substr(0, name.find('(')) + ' ', text);
}

bool is_infix(const Expr& expr) {
  static constexpr std::array words{
      "AND", "OR", "LIKE", "SIMILAR TO", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"};
  return expr.arguments.size() > 1 &&
         (expr.function.find_first_of("+-*/%|=<>") == 0 || std::ranges::contains(words, expr.function));
}

bool is_operator_call(const Expr& expr) {
  return is_infix(expr) || expr.function.starts_with("IS ") || expr.is_call("NOT") || expr.is_call("IN");
}

}  // namespace

bool Expr::operator==(const Expr& other) const {
  return kind == other.kind && type == other.type && column == other.column && value == other.value &&
         function == other.function && arguments == other.arguments;
}

Row evaluate(const std::vector<Expr>& exprs, const Row& row, const Context& context) {
  Row values;
  evaluate_into(values, exprs, row, context);
  return values;
}

Expr column_ref(std::size_t column, Type type) { return {Expr::Column, std::move(type), column}; }

Expr literal(Value value, Type type) { return {Expr::Literal, std::move(type), 0, std::move(value)}; }

bool reads_any(const Expr& expr, const std::function<bool(std::size_t)>& test) {
  if (expr.kind == Expr::Column) return test(expr.column);
  return std::ranges::any_of(expr.arguments, [&](const Expr& argument) { return reads_any(argument, test); });
}

bool cannot_fail(const Expr& expr) {
  if (expr.kind != Expr::Call) return true;
  static constexpr std::array tests{"=", "<>", "<", "<=", ">", ">=", "AND", "OR", "NOT", "IN"};
  const bool is_test = expr.function.starts_with("IS ") || std::ranges::contains(tests, expr.function);
  const bool widens = expr.is_call("CAST") && expr.arguments[0].type.is_integer() && expr.type.is_integer() &&
                      expr.arguments[0].type.kind <= expr.type.kind;
  return (is_test || widens) && std::ranges::all_of(expr.arguments, cannot_fail);
}

bool reads_context(const Expr& expr) {
  return expr.kind == Expr::Call &&
         (reads_context(expr.function, expr.arguments.size()) ||
          std::ranges::any_of(expr.arguments, [](const Expr& argument) { return reads_context(argument); }));
}

std::size_t size_of(const Expr& expr, std::span<const Expr> columns) {
  if (expr.kind == Expr::Column && !columns.empty()) return size_of(columns[expr.column]);
  std::size_t size = 1;
  for (const Expr& argument : expr.arguments) size += size_of(argument, columns);
  return size;
}

std::optional<Value> constant_value(const Expr& expr) {
  if (reads_any(expr, [](std::size_t /*any*/) { return true; }) || reads_context(expr)) return std::nullopt;
  try {
    return evaluate(expr, {}, {});
  } catch (const QueryFailure&) {
    return std::nullopt;
  }
}

std::string to_string(const Expr& expr, const std::vector<std::string>& column_names) {
  if (expr.kind == Expr::Literal) return literal_sql(expr.value, expr.type);
  if (expr.kind == Expr::Column) {
    return expr.column < column_names.size() ? column_names[expr.column] : fmt::format("${}", expr.column);
  }
  const std::string& name = expr.function;
  std::vector<std::string> parts;
  for (const Expr& argument : expr.arguments) {
    const std::string part = to_string(argument, column_names);
    const bool enclose = is_operator_call(argument) && (is_operator_call(expr) || name == "-");
    parts.push_back(enclose ? '(' + part + ')' : part);
  }
  if (name == "CAST" || name == "TRY_CAST")
    return fmt::format("{}({} AS {})", name, parts[0], to_string(expr.type));
  if (name == "IN")
    return fmt::format("{} IN ({})", parts[0], fmt::join(parts.begin() + 1, parts.end(), ", "));
  if (name == "ITEM") return fmt::format("{}[{}]", parts[0], parts[1]);
  if (name == "FIELD")
    return parts[0] + '.' + expr.arguments[0].type.fields[expr.arguments[1].value.integer()].name;
  if (name == "EXTRACT") return fmt::format("EXTRACT({} FROM {})", parts[0], parts[1]);
  if (name == "ARRAY" || name == "MAP") return fmt::format("{}[{}]", name, fmt::join(parts, ", "));
  if (name == "CASE") {
    std::string text = "CASE";
    for (std::size_t i = 0; i + 1 < parts.size(); i += 2)
      text += fmt::format(" WHEN {} THEN {}", parts[i], parts[i + 1]);
    return fmt::format("{} ELSE {} END", text, parts.back());
  }
  if ((name == "LIKE" || name == "SIMILAR TO") && parts.size() == 3) {
    return fmt::format("{} {} {} ESCAPE {}", parts[0], name, parts[1], parts[2]);
  }
  if (is_infix(expr)) return fmt::format("{}", fmt::join(parts, ' ' + name + ' '));
  if (name == "IS JSON") return fmt::format("{} IS JSON {}", parts[0], parts[1]);
  if (name.starts_with("IS ")) return parts[0] + ' ' + name;
  if (name == "NOT") return "NOT " + parts[0];
  if (name == "-" || name == "+") return name + parts[0];
  return fmt::format("{}({})", name, fmt::join(parts, ", "));
}

}  // namespace tidemark
