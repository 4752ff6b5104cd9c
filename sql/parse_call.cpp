// Function calls: those whose arguments have a syntax of their own, and the clauses of aggregates.
#include <fmt/format.h>

#include "model/text.hpp"
#include "sql/parser.hpp"

namespace tidemark {
namespace {

using Arguments = std::vector<ast::Expr>;

ast::Expr symbol(const Parser& parser, const std::string& text) {
  return literal_syntax(Value::text(text), {Type::Symbol}, parser.here());
}

ast::Expr null_of(const Parser& parser, Type type) {
  return literal_syntax({}, std::move(type), parser.here());
}

ast::Expr time_unit(Parser& parser) {
  if (parser.peek().kind != Token::Word) parser.fail("a unit of time, such as DAY");
  std::string unit = parser.take().keyword;
  if (unit.starts_with("SQL_TSI_")) unit.erase(0, 8);
  if (unit.ends_with('S')) unit.pop_back();
  return symbol(parser, unit == "DAYOFWEEK" ? "DOW" : unit == "DAYOFYEAR" ? "DOY" : unit);
}

/// The next argument, if `keyword` or a comma introduces one.
void optional_argument(Parser& parser, std::string_view keyword, Arguments& arguments) {
  if (parser.accept(keyword) || parser.accept(",")) arguments.push_back(parse_expr(parser));
}

/// `first SECOND_KEYWORD second THIRD_KEYWORD third`, as in SUBSTRING(s FROM 1 FOR 2).
Arguments worded_arguments(Parser& parser, std::initializer_list<std::string_view> keywords) {
  Arguments arguments{parse_operand(parser)};
  for (const std::string_view keyword : keywords) optional_argument(parser, keyword, arguments);
  return arguments;
}

Arguments unit_first_arguments(Parser& parser) {
  Arguments arguments{time_unit(parser)};
  optional_argument(parser, "FROM", arguments);
  optional_argument(parser, ",", arguments);
  return arguments;
}

Arguments rounding_arguments(Parser& parser) {
  Arguments arguments{parse_expr(parser)};
  if (parser.accept("TO")) arguments.push_back(time_unit(parser));
  return arguments;
}

Arguments trim_arguments(Parser& parser) {
  const std::string side = parser.accept_any({"BOTH", "LEADING", "TRAILING"});
  Arguments arguments{symbol(parser, side.empty() ? "BOTH" : side),
                      literal_syntax(Value::text(" "), {Type::Char, 1}, parser.here())};
  parser.accept("FROM");
  arguments.push_back(parse_expr(parser));
  if (parser.accept("FROM")) arguments = {arguments[0], arguments[2], parse_expr(parser)};
  return arguments;
}

Arguments document_and_path(Parser& parser) {
  Arguments arguments{parse_expr(parser)};
  parser.expect(",");
  arguments.push_back(parse_expr(parser));
  return arguments;
}

Arguments json_exists_arguments(Parser& parser) {
  Arguments arguments = document_and_path(parser);
  const std::string on_error = parser.accept_any({"TRUE", "FALSE", "UNKNOWN", "ERROR"});
  if (!on_error.empty()) parser.expect("ON ERROR");
  arguments.push_back(symbol(parser, on_error.empty() ? "FALSE" : on_error));
  return arguments;
}

Arguments json_value_arguments(Parser& parser) {
  Arguments arguments = document_and_path(parser);
  arguments.push_back(null_of(parser, parser.accept("RETURNING") ? parse_data_type(parser) : Type::string()));
  arguments.insert(arguments.end(), {symbol(parser, "NULL"), null_of(parser, {}), symbol(parser, "NULL"),
                                     null_of(parser, {})});
  while (!parser.at(")")) {
    const std::string action = parser.expect_any({"NULL", "ERROR", "DEFAULT"});
    const ast::Expr fallback = action == "DEFAULT" ? parse_expr(parser) : null_of(parser, {});
    const std::size_t place = parser.expect_any({"ON EMPTY", "ON ERROR"}) == "ON EMPTY" ? 3 : 5;
    arguments[place] = symbol(parser, action);
    arguments[place + 1] = fallback;
  }
  return arguments;
}

Arguments json_query_arguments(Parser& parser) {
  Arguments arguments = document_and_path(parser);
  arguments.push_back(null_of(parser, parser.accept("RETURNING") ? parse_data_type(parser) : Type::string()));
  std::string wrapper = parser.accept_any({"WITHOUT", "WITH"});
  if (!wrapper.empty()) {
    if (wrapper == "WITH")
      wrapper = parser.accept_any({"CONDITIONAL", "UNCONDITIONAL"}) == "CONDITIONAL" ? "CONDITIONAL"
                                                                                     : "UNCONDITIONAL";
    parser.expect_any({"ARRAY WRAPPER", "WRAPPER"});
  }
  arguments.insert(arguments.end(), {symbol(parser, wrapper.empty() ? "WITHOUT" : wrapper),
                                     symbol(parser, "NULL"), symbol(parser, "NULL")});
  while (!parser.at(")")) {
    const std::string action = parser.expect_any({"NULL", "ERROR", "EMPTY ARRAY", "EMPTY OBJECT"});
    const std::size_t place = parser.expect_any({"ON EMPTY", "ON ERROR"}) == "ON EMPTY" ? 4 : 5;
    arguments[place] = symbol(parser, action);
  }
  return arguments;
}

/// JSON_OBJECT, JSON_ARRAY and their aggregates: what to do with NULL, then the members.
Arguments json_members(Parser& parser, bool keyed) {
  Arguments arguments{symbol(parser, keyed ? "NULL" : "ABSENT")};
  const auto at_end = [&] { return parser.at(")") || parser.at("NULL ON") || parser.at("ABSENT ON"); };
  for (bool more = !at_end(); more; more = parser.accept(",")) {
    if (keyed) {
      if (parser.peek(1).keyword != "VALUE") parser.accept("KEY");
      arguments.push_back(parse_expr(parser));
      parser.expect_any({"VALUE", ":"});
    }
    arguments.push_back(parse_expr(parser));
  }
  if (const std::string on_null = parser.accept_any({"NULL", "ABSENT"}); !on_null.empty()) {
    parser.expect("ON NULL");
    arguments[0] = symbol(parser, on_null);
  }
  return arguments;
}

std::optional<Arguments> special_arguments(Parser& parser, const std::string& name) {
  if (name == "EXTRACT" || name == "TIMESTAMPADD" || name == "TIMESTAMPDIFF")
    return unit_first_arguments(parser);
  if (name == "FLOOR" || name == "CEIL" || name == "CEILING") return rounding_arguments(parser);
  if (name == "SUBSTRING") return worded_arguments(parser, {"FROM", "FOR"});
  if (name == "POSITION") return worded_arguments(parser, {"IN", "FROM"});
  if (name == "OVERLAY") return worded_arguments(parser, {"PLACING", "FROM", "FOR"});
  if (name == "TRIM") return trim_arguments(parser);
  if (name == "JSON_EXISTS") return json_exists_arguments(parser);
  if (name == "JSON_VALUE") return json_value_arguments(parser);
  if (name == "JSON_QUERY") return json_query_arguments(parser);
  if (name == "JSON_OBJECT" || name == "JSON_OBJECTAGG") return json_members(parser, true);
  if (name == "JSON_ARRAY" || name == "JSON_ARRAYAGG") return json_members(parser, false);
  return std::nullopt;
}

ast::Expr ordinary_call(Parser& parser, const std::string& name, Position where) {
  const bool distinct = parser.accept_any({"DISTINCT", "ALL"}) == "DISTINCT";
  if (parser.at("SELECT") || parser.peek(1).keyword == "=>")
    throw NotModelled(fmt::format("a query or a named argument in a call of {} is not modelled", name),
                      parser.here());
  ast::Expr expr = call_syntax(name, parser.at(")") ? Arguments() : parse_exprs(parser), where);
  if (parser.at("ORDER BY") && name == "ARRAY_AGG")
    throw NotModelled("ORDER BY within ARRAY_AGG is not modelled", parser.here());
  expr.distinct = distinct;
  return expr;
}

ast::Expr cast_syntax(Parser& parser, const std::string& name, Position where) {
  ast::Expr expr = call_syntax(name, {parse_expr(parser)}, where);
  parser.expect("AS");
  expr.kind = ast::Expr::Cast;
  expr.type = parse_data_type(parser);
  parser.accept("NOT NULL");
  return expr;
}

/// PERCENTILE_CONT(p) WITHIN GROUP (ORDER BY x) is PERCENTILE(x, p).
void lower_within_group(Parser& parser, ast::Expr& expr) {
  if (expr.name != "PERCENTILE_CONT" || expr.arguments.size() != 1)
    throw InvalidSql("only PERCENTILE_CONT(fraction) takes WITHIN GROUP", expr.where);
  parser.expect("( ORDER BY");
  const ast::Order order = parse_order(parser);
  parser.expect(")");
  ast::Expr fraction = expr.arguments.front();
  if (order.descending)
    fraction =
        call_syntax("-", {literal_syntax(Value::integer(1), {Type::Int}, expr.where), fraction}, expr.where);
  expr = call_syntax("PERCENTILE", {order.value, fraction}, expr.where);
}

std::optional<ast::Expr> frame_start(Parser& parser) {
  if (parser.accept("UNBOUNDED PRECEDING")) return std::nullopt;
  if (parser.at("CURRENT ROW"))
    throw InvalidSql("in a streaming OVER, the frame must start with PRECEDING", parser.here());
  ast::Expr distance = parse_operand(parser);
  parser.expect("PRECEDING");
  return distance;
}

}  // namespace

ast::Expr parse_call(Parser& parser) {
  const Position where = parser.here();
  const std::string name = upper_ascii(parser.take().text);
  parser.expect("(");
  ast::Expr expr;
  if (name == "CAST" || name == "TRY_CAST")
    expr = cast_syntax(parser, name, where);
  else if (std::optional<Arguments> arguments = special_arguments(parser, name))
    expr = call_syntax(name, std::move(*arguments), where);
  else
    expr = ordinary_call(parser, name, where);
  const auto null_treatment = [&] {
    return parser.accept_any({"IGNORE NULLS", "RESPECT NULLS"}) == "IGNORE NULLS";
  };
  expr.ignore_nulls = null_treatment();
  parser.expect(")");
  expr.ignore_nulls |= null_treatment();

  if (parser.accept("WITHIN GROUP")) lower_within_group(parser, expr);
  if (parser.accept("FILTER")) {
    parser.expect("( WHERE");
    expr.filter = std::make_shared<ast::Expr>(parse_expr(parser));
    parser.expect(")");
  }
  if (parser.accept("OVER"))
    expr.over = std::make_shared<ast::WindowSpec>(
        parser.at("(") ? parse_window_spec(parser) : ast::WindowSpec{.base = parser.name(), .where = where});
  return expr;
}

ast::Order parse_order(Parser& parser) {
  ast::Order order{parse_expr(parser)};
  order.descending = parser.accept_any({"ASC", "DESC"}) == "DESC";
  const std::string nulls = parser.accept_any({"NULLS FIRST", "NULLS LAST"});
  order.nulls_first = nulls.empty() ? !order.descending : nulls == "NULLS FIRST";
  return order;
}

ast::WindowSpec parse_window_spec(Parser& parser) {
  ast::WindowSpec spec{.where = parser.here()};
  parser.expect("(");
  if (parser.at_name()) spec.base = parser.name();
  if (parser.accept("PARTITION BY")) spec.partition = parse_exprs(parser);
  if (parser.accept("ORDER BY")) spec.order = parser.list(parse_order);
  if (const std::string unit = parser.accept_any({"ROWS", "RANGE"}); !unit.empty()) {
    const bool between = parser.accept("BETWEEN");
    spec.frame = {unit == "ROWS", frame_start(parser)};
    if (between && !parser.accept("AND CURRENT ROW"))
      throw InvalidSql("in a streaming OVER, the frame must end with AND CURRENT ROW", parser.here());
  }
  parser.expect(")");
  return spec;
}

}  // namespace tidemark
