// Data types.
#include <fmt/format.h>

#include "sql/compile.hpp"
#include "sql/parser.hpp"

namespace tidemark {
namespace {

int bounded_count(Parser& parser, int least, int most) {
  const Position where = parser.here();
  const int number = static_cast<int>(parser.count());
  if (number < least || number > most)
    throw InvalidSql(fmt::format("this number must be from {} to {}", least, most), where);
  return number;
}

int precision_or(Parser& parser, int fallback, int least, int most) {
  if (!parser.at("(")) return fallback;
  return parser.in_parentheses([&](Parser& p) { return bounded_count(p, least, most); });
}

Type decimal_type(Parser& parser) {
  Type type{Type::Decimal, 10};
  if (!parser.accept("(")) return type;
  type.precision = bounded_count(parser, 1, 38);
  if (parser.accept(",")) type.scale = bounded_count(parser, 0, type.precision);
  parser.expect(")");
  return type;
}

Type timestamp_type(Parser& parser) {
  const int precision = precision_or(parser, 6, 0, 9);
  parser.accept("WITHOUT TIME ZONE");
  if (parser.at("WITH TIME ZONE"))
    throw InvalidSql("Flink SQL has no TIMESTAMP WITH TIME ZONE; use TIMESTAMP_LTZ", parser.here());
  return {parser.accept("WITH LOCAL TIME ZONE") ? Type::TimestampLtz : Type::Timestamp, precision};
}

Type interval_type(Parser& parser) {
  const bool months = parser.at("YEAR") || parser.at("MONTH");
  do {
    parser.expect_any({"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"});
    precision_or(parser, 0, 0, 9);
  } while (parser.accept("TO"));
  return {months ? Type::IntervalMonths : Type::IntervalMillis};
}

Type inner_type(Parser& parser) {
  Type type = parse_data_type(parser);
  parser.accept_any({"NOT NULL", "NULL"});
  return type;
}

Type element_type(Parser& parser) {
  parser.expect("<");
  Type type = inner_type(parser);
  parser.expect(">");
  return type;
}

Type row_type(Parser& parser) {
  if (parser.accept("<>")) return {Type::Row};
  const bool angled = parser.expect_any({"<", "("}) == "<";
  Type type{Type::Row};
  type.fields = parser.list([](Parser& p) {
    Field field{p.name().text, inner_type(p)};
    if (p.peek().kind == Token::String) p.take();  // Its description.
    return field;
  });
  parser.expect(angled ? ">" : ")");
  return type;
}

Type base_type(Parser& parser) {
  const auto length = [&](int fallback) {
    return precision_or(parser, fallback, parser.shortest_length, Type::unbounded);
  };
  if (parser.accept("BOOLEAN")) return {Type::Boolean};
  if (parser.accept("TINYINT")) return {Type::TinyInt};
  if (parser.accept("SMALLINT")) return {Type::SmallInt};
  if (parser.accept("INT") || parser.accept("INTEGER")) return {Type::Int};
  if (parser.accept("BIGINT")) return {Type::BigInt};
  if (parser.accept("FLOAT")) return {Type::Float};
  if (parser.accept("DOUBLE PRECISION") || parser.accept("DOUBLE")) return {Type::Double};
  if (!parser.accept_any({"DECIMAL", "DEC", "NUMERIC"}).empty()) return decimal_type(parser);
  if (parser.accept("STRING")) return Type::string();
  if (!parser.accept_any({"VARCHAR", "CHARACTER VARYING", "CHAR VARYING"}).empty())
    return {Type::VarChar, length(Type::unbounded)};
  if (parser.accept("CHAR") || parser.accept("CHARACTER")) return {Type::Char, length(1)};
  if (parser.accept("BYTES")) return {Type::VarBinary, Type::unbounded};
  if (parser.accept("VARBINARY")) return {Type::VarBinary, length(Type::unbounded)};
  if (parser.accept("BINARY")) return {Type::Binary, length(1)};
  if (parser.accept("DATE")) return {Type::Date};
  if (parser.accept("TIMESTAMP_LTZ")) return {Type::TimestampLtz, precision_or(parser, 6, 0, 9)};
  if (parser.accept("TIMESTAMP")) return timestamp_type(parser);
  if (parser.accept("INTERVAL")) return interval_type(parser);
  if (parser.accept("ARRAY")) return Type::array(element_type(parser));
  if (parser.accept("MULTISET")) return Type::multiset(element_type(parser));
  if (parser.accept("ROW")) return row_type(parser);
  if (parser.accept("TIME")) {
    const int precision = precision_or(parser, 0, 0, 9);
    parser.accept("WITHOUT TIME ZONE");
    return {Type::Time, precision};
  }
  if (parser.accept("MAP <")) {
    Type key = inner_type(parser);
    parser.expect(",");
    Type value = inner_type(parser);
    parser.expect(">");
    return Type::map(std::move(key), std::move(value));
  }
  if (parser.at("RAW") || parser.at("VARIANT") || parser.at("STRUCTURED"))
    throw NotModelled(fmt::format("the {} type is not modelled", parser.peek().keyword), parser.here());
  parser.fail("a type, such as INT, STRING or TIMESTAMP(3)");
}

}  // namespace

Type parse_data_type(Parser& parser) {
  const Parser::Nested nested(parser);
  Type type = base_type(parser);
  for (std::size_t levels = 1; parser.at("ARRAY") || parser.at("MULTISET"); ++levels) {
    const Parser::Nested deeper(parser, levels);
    type = parser.take().keyword == "ARRAY" ? Type::array(std::move(type)) : Type::multiset(std::move(type));
  }
  return type;
}

Type parse_type(std::string_view text) {
  Parser parser(text);
  parser.shortest_length = 0;
  Type type = inner_type(parser);
  if (parser.peek().kind != Token::End) parser.fail("the end of the type");
  return type;
}

}  // namespace tidemark
