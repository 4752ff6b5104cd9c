// Literals, and the types that Flink gives them.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "model/text.hpp"
#include "sql/parser.hpp"

namespace tidemark {
namespace {

ast::Expr typed_literal(const std::string& text, const Type& type, Position where) {
  std::optional<Value> value = parse_value(text, type);
  if (!value) throw InvalidSql(fmt::format("'{}' is not a valid {}", text, to_string(type)), where);
  return literal_syntax(std::move(*value), type, where);
}

int fraction_digits(const std::string& text) {
  const std::size_t point = text.find('.');
  return point == std::string::npos ? 0 : static_cast<int>(text.size() - point - 1);
}

ast::Expr number_literal(Parser& parser) {
  const Position where = parser.here();
  const std::string sign = parser.accept("-") ? "-" : "";
  std::string digits = parser.take().text;
  if (digits.find_first_of("eE") != std::string::npos)
    return typed_literal(sign + digits, {Type::Double}, where);
  if (digits.ends_with('.')) digits.pop_back();
  if (const int scale = fraction_digits(digits); scale > 0) {
    const int precision = static_cast<int>(digits.size()) - 1;
    if (precision > 38) throw InvalidSql("a decimal literal has at most 38 digits", where);
    return typed_literal(sign + "0" + digits, {Type::Decimal, precision, scale}, where);
  }
  return typed_literal(sign + digits, {parse_value(sign + digits, {Type::Int}) ? Type::Int : Type::BigInt},
                       where);
}

ast::Expr string_literal(Parser& parser) {
  const Position where = parser.here();
  std::string text = parser.take().text;
  // A string goes on in another that starts a later line.
  for (int line = where.line; parser.peek().kind == Token::String && parser.here().line > line;) {
    line = parser.here().line;
    text += parser.take().text;
  }
  int length = 0;  // In UTF-16 units, as Java counts.
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    length += byte >= 0xF0 ? 2 : (byte & 0xC0) == 0x80 ? 0 : 1;
  }
  return literal_syntax(Value::text(text), {Type::Char, length}, where);
}

struct IntervalUnit {
  std::string_view name;
  Type::Kind kind;
  std::int64_t length;
  char separator;      ///< Before it, when it follows a larger unit.
  std::int64_t limit;  ///< Likewise.
};

constexpr std::array<IntervalUnit, 8> interval_units = {{
    {"YEAR", Type::IntervalMonths, 12, 0, 0},
    {"MONTH", Type::IntervalMonths, 1, '-', 12},
    {"DAY", Type::IntervalMillis, one_day, 0, 0},
    {"HOUR", Type::IntervalMillis, one_hour, ' ', 24},
    {"MINUTE", Type::IntervalMillis, one_minute, ':', 60},
    {"SECOND", Type::IntervalMillis, one_second, ':', 60},
    {"QUARTER", Type::IntervalMonths, 3, 0, 0},
    {"WEEK", Type::IntervalMillis, 7 * one_day, 0, 0},
}};

const IntervalUnit* interval_unit(Parser& parser) {
  for (const IntervalUnit& unit : interval_units)
    if (parser.accept(unit.name) || parser.accept(std::string(unit.name) + "S")) return &unit;
  parser.fail(
      "a unit: SECOND, MINUTE, HOUR, DAY, WEEK, MONTH, QUARTER or YEAR (milliseconds are '0.001' SECOND)");
}

/// The digits in `DAY(3)` or `SECOND(3, 1)`.
std::size_t leading_precision(Parser& parser) {
  if (!parser.at("(")) return 2;
  return parser.in_parentheses([](Parser& p) { return p.list([](Parser& q) { return q.count(); }); }).front();
}

/// INTERVAL n DAY is n * INTERVAL '1' DAY.
ast::Expr computed_interval(Parser& parser, bool negative, Position where) {
  ast::Expr amount = parse_expr(parser);
  const IntervalUnit* unit = interval_unit(parser);
  const Value one = Value::integer(negative ? -unit->length : unit->length);
  return call_syntax("*", {std::move(amount), literal_syntax(one, {unit->kind}, where)}, where);
}

ast::Expr interval_literal(Parser& parser) {
  const Position where = parser.take().where;
  bool negative = parser.accept_any({"-", "+"}) == "-";
  if (parser.at("(") || parser.at_name()) return computed_interval(parser, negative, where);
  const bool quoted = parser.peek().kind != Token::Number;
  if (!quoted && parser.peek().text.find_first_of(".eE") != std::string::npos)
    parser.fail(fmt::format("the amount in quotes, as in INTERVAL '{}' SECOND", parser.peek().text));
  const std::string text = quoted ? parser.string() : parser.take().text;
  const IntervalUnit* first = interval_unit(parser);
  const std::size_t precision = leading_precision(parser);
  const IntervalUnit* last = first;
  if (parser.accept("TO")) {
    last = interval_unit(parser);
    leading_precision(parser);
  }

  const auto malformed = [&] {
    return InvalidSql(fmt::format("'{}' does not fit this interval's units", text), where);
  };
  std::string_view rest = text;
  const auto skip = [&](char c) { return rest.starts_with(c) && (rest.remove_prefix(1), true); };
  const auto field = [&] {
    std::uint32_t number = 0;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
    if (error != std::errc()) throw malformed();
    rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
    return static_cast<std::int64_t>(number);
  };
  if (skip('-'))
    negative = !negative;
  else
    skip('+');
  const std::int64_t leading = field();
  if (const std::size_t needed = std::to_string(leading).size(); quoted && needed > precision)
    throw InvalidSql(
        fmt::format("{} has more than {} digits; write {}({})", leading, precision, first->name, needed),
        where);
  std::int64_t amount = leading * first->length;
  if (last < first) throw malformed();
  for (const IntervalUnit* unit = first + 1; unit <= last; ++unit) {
    const std::int64_t number = skip(unit->separator) ? field() : unit->limit;
    if (number >= unit->limit) throw malformed();
    amount += number * unit->length;
  }
  if (last->name == "SECOND" && skip('.')) {
    const std::string millis = (std::string(rest) + "000").substr(0, 3);
    field();
    amount += std::stoi(millis);
  }
  if (!rest.empty()) throw malformed();
  ast::Expr interval = literal_syntax(Value::integer(negative ? -amount : amount), {first->kind}, where);
  interval.only_for_windows = first->kind == Type::IntervalMillis && precision > 3;
  return interval;
}

}  // namespace

std::optional<ast::Expr> parse_literal(Parser& parser) {
  const Token& token = parser.peek();
  const Position where = token.where;
  if (token.kind == Token::Number || (parser.at("-") && parser.peek(1).kind == Token::Number))
    return number_literal(parser);
  if (token.kind == Token::String) return string_literal(parser);
  if (token.kind == Token::Bytes)
    return literal_syntax(Value::text(parser.take().text),
                          {Type::Binary, static_cast<int>(token.text.size())}, where);
  if (parser.at("INTERVAL")) return interval_literal(parser);
  if (parser.at("{")) throw NotModelled("a JDBC escape in braces is not modelled", where);
  if (parser.accept("NULL")) return literal_syntax({}, {Type::Null}, where);
  if (parser.accept("UNKNOWN")) return literal_syntax({}, {Type::Boolean}, where);
  if (parser.at("TRUE") || parser.at("FALSE"))
    return literal_syntax(Value::boolean(parser.take().keyword == "TRUE"), {Type::Boolean}, where);
  if (parser.at("TIMESTAMP WITH"))
    throw NotModelled("a TIMESTAMP WITH LOCAL TIME ZONE literal is not modelled", where);
  if (parser.peek(1).kind != Token::String) return std::nullopt;
  if (parser.accept("DECIMAL")) {
    Parser digits(parser.take().text);
    if (digits.peek(digits.at("-") ? 1 : 0).kind != Token::Number ||
        digits.peek(digits.at("-") ? 2 : 1).kind != Token::End)
      throw InvalidSql("DECIMAL takes a number in its quotes", where);
    return number_literal(digits);
  }
  if (parser.accept("DATE")) return typed_literal(parser.take().text, {Type::Date}, where);
  if (!parser.at("TIME") && !parser.at("TIMESTAMP")) return std::nullopt;
  const Type::Kind kind = parser.take().keyword == "TIME" ? Type::Time : Type::Timestamp;
  const std::string text = parser.take().text;
  return typed_literal(text, {kind, std::min(fraction_digits(text), 9)}, where);
}

}  // namespace tidemark
