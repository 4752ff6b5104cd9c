// Expressions, from the loosest operator to the tightest.
#include <fmt/format.h>

#include "sql/parser.hpp"
#include "sql/rewrite.hpp"

namespace tidemark {
namespace {

/// As `call_syntax`, without the copies that an initializer list would make.
template <class... Operands>
ast::Expr operation(std::string name, Position where, Operands... operands) {
  std::vector<ast::Expr> arguments;
  (arguments.push_back(std::move(operands)), ...);
  return call_syntax(std::move(name), std::move(arguments), where);
}

ast::Expr negated_if(bool negate, ast::Expr expr) {
  const Position where = expr.where;
  return negate ? operation("NOT", where, std::move(expr)) : std::move(expr);
}

ast::Expr subquery_syntax(ast::Expr::Kind kind, Parser& parser) {
  const Position where = parser.here();
  return {.kind = kind, .where = where, .query = parser.in_parentheses(parse_query)};
}

ast::Expr case_syntax(Parser& parser) {
  const Position where = parser.take().where;
  std::optional<ast::Expr> subject;
  if (!parser.at("WHEN")) subject = parse_expr(parser);
  std::vector<ast::Expr> arguments;
  do {
    parser.expect("WHEN");
    if (subject) {
      std::vector<ast::Expr> tests = parse_exprs(parser);
      for (ast::Expr& test : tests) test = operation("=", test.where, *subject, test);
      arguments.push_back(tests.size() == 1 ? tests.front() : call_syntax("OR", tests, where));
    } else {
      arguments.push_back(parse_expr(parser));
    }
    parser.expect("THEN");
    arguments.push_back(parse_expr(parser));
  } while (parser.at("WHEN"));
  arguments.push_back(parser.accept("ELSE") ? parse_expr(parser) : literal_syntax({}, {Type::Null}, where));
  parser.expect("END");
  return call_syntax("CASE", std::move(arguments), where);
}

ast::Expr identifier_syntax(Parser& parser) {
  ast::Expr expr{ast::Expr::Identifier, parser.here()};
  do {
    if (parser.accept("*")) {
      expr.kind = ast::Expr::Star;
      break;
    }
    expr.path.push_back(parser.name().text);
  } while (parser.accept("."));
  if (parser.at("(")) throw NotModelled("a function of a catalog is not modelled", expr.where);
  return expr;
}

ast::Expr primary(Parser& parser) {
  const Position where = parser.here();
  if (std::optional<ast::Expr> constant = parse_literal(parser)) return std::move(*constant);
  if (parser.accept("(")) {
    ast::Expr inner{ast::Expr::Scalar, where};
    if (parser.at_query()) {
      inner.query = parse_query(parser);
    } else {
      std::vector<ast::Expr> items = parse_exprs(parser);
      inner = items.size() == 1 ? std::move(items.front()) : call_syntax("ROW", std::move(items), where);
    }
    parser.expect(")");
    if (inner.name == "-" && !parser.accept_any({"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"}).empty())
      throw NotModelled("the difference of two times as an interval is not modelled; use TIMESTAMPDIFF",
                        where);
    return inner;
  }
  if (parser.at("CASE")) return case_syntax(parser);
  if (parser.accept("EXISTS")) return subquery_syntax(ast::Expr::Exists, parser);
  if (const std::string kind = parser.accept_any({"ARRAY [", "MAP ["}); !kind.empty()) {
    std::vector<ast::Expr> items = parse_exprs(parser);
    parser.expect("]");
    return call_syntax(kind.substr(0, kind.find(' ')), std::move(items), where);
  }
  const bool is_word = parser.peek().kind == Token::Word;
  const bool starts_clause = parser.at("FROM") || parser.at("WHERE") || parser.at("SELECT");
  if (starts_clause || (!is_word && !parser.at_name() && !parser.at("*"))) parser.fail("an expression");
  if (!parser.at("*") && parser.peek(1).keyword == "(") return parse_call(parser);
  const std::string niladic =
      parser.accept_any({"CURRENT_TIMESTAMP", "LOCALTIMESTAMP", "CURRENT_DATE", "CURRENT_TIME", "LOCALTIME"});
  return niladic.empty() ? identifier_syntax(parser) : call_syntax(niladic, {}, where);
}

ast::Expr postfix(Parser& parser) {
  ast::Expr expr = primary(parser);
  while (true) {
    const Position where = parser.here();
    if (parser.accept("[")) {
      ast::Expr index = parse_expr(parser);
      expr = operation("ITEM", where, std::move(expr), std::move(index));
      parser.expect("]");
    } else if (parser.accept(".")) {
      expr = operation(parser.name().text, where, std::move(expr));
      expr.kind = ast::Expr::Member;
    } else {
      return expr;
    }
  }
}

ast::Expr signed_operand(Parser& parser) {
  if ((!parser.at("-") && !parser.at("+")) || (parser.at("-") && parser.peek(1).kind == Token::Number))
    return postfix(parser);
  const Parser::Nested nested(parser);
  const Token& sign = parser.take();
  return operation(sign.keyword, sign.where, signed_operand(parser));
}

ast::Expr left_to_right(Parser& parser, std::initializer_list<std::string_view> operators,
                        ast::Expr (*operand)(Parser&)) {
  ast::Expr left = operand(parser);
  while (true) {
    const Position where = parser.here();
    const std::string name = parser.accept_any(operators);
    if (name.empty()) return left;
    ast::Expr right = operand(parser);
    left = operation(name, where, std::move(left), std::move(right));
  }
}

ast::Expr product(Parser& parser) { return left_to_right(parser, {"*", "/", "%", "||"}, signed_operand); }

/// The values of a row constructor, or else the one value.
std::vector<ast::Expr> row_values(ast::Expr expr) {
  if (expr.kind == ast::Expr::Call && expr.name == "ROW") return std::move(expr.arguments);
  return {std::move(expr)};
}

ast::Expr any_syntax(Parser& parser, const std::string& comparison, ast::Expr left) {
  ast::Expr any = call_syntax(comparison, row_values(std::move(left)), parser.here());
  any.kind = ast::Expr::Any;
  any.query = parser.in_parentheses(parse_query);
  return any;
}

ast::Expr comparison_syntax(Parser& parser, const std::string& name, ast::Expr left, Position where) {
  if (name == "!=") throw InvalidSql("Flink SQL has no != operator; write <>", where);
  if (parser.accept("ANY") || parser.accept("SOME")) return any_syntax(parser, name, std::move(left));
  if (!parser.accept("ALL")) return operation(name, where, std::move(left), parse_operand(parser));
  return negated_if(true, any_syntax(parser, opposite_comparison(name), std::move(left)));
}

ast::Expr between_syntax(Parser& parser, const ast::Expr& subject, Position where) {
  const bool symmetric = parser.accept_any({"SYMMETRIC", "ASYMMETRIC"}) == "SYMMETRIC";
  const ast::Expr low = parse_operand(parser);
  parser.expect("AND");
  const ast::Expr high = parse_operand(parser);
  const auto within = [&](const ast::Expr& from, const ast::Expr& to) {
    return operation("AND", where, operation(">=", where, subject, from),
                     operation("<=", where, subject, to));
  };
  return symmetric ? operation("OR", where, within(low, high), within(high, low)) : within(low, high);
}

ast::Expr in_syntax(Parser& parser, ast::Expr subject, Position where) {
  parser.expect("(");
  if (parser.at_query()) {
    ast::Expr any = call_syntax("=", row_values(std::move(subject)), where);
    any.kind = ast::Expr::Any;
    any.query = parse_query(parser);
    parser.expect(")");
    return any;
  }
  std::vector<ast::Expr> arguments = parse_exprs(parser);
  parser.expect(")");
  arguments.insert(arguments.begin(), std::move(subject));
  return call_syntax("IN", std::move(arguments), where);
}

ast::Expr is_syntax(Parser& parser, ast::Expr subject, Position where) {
  const bool negate = parser.accept("NOT");
  std::string test = parser.expect_any({"NULL", "TRUE", "FALSE", "UNKNOWN", "DISTINCT FROM", "JSON"});
  if (test == "JSON") {
    const std::string shape = parser.accept_any({"VALUE", "SCALAR", "ARRAY", "OBJECT"});
    const ast::Expr symbol =
        literal_syntax(Value::text(shape.empty() ? "VALUE" : shape), {Type::Symbol}, where);
    return negated_if(negate, operation("IS JSON", where, std::move(subject), symbol));
  }
  const std::string name = (negate ? "IS NOT " : "IS ") + (test == "UNKNOWN" ? "NULL" : test);
  if (test == "DISTINCT FROM") return operation(name, where, std::move(subject), parse_operand(parser));
  return operation(name, where, std::move(subject));
}

ast::Expr predicate(Parser& parser) {
  ast::Expr left = parse_operand(parser);
  while (true) {
    const Position where = parser.here();
    if (const std::string name = parser.accept_any({"=", "<>", "!=", "<", "<=", ">", ">="}); !name.empty()) {
      left = comparison_syntax(parser, name, std::move(left), where);
    } else if (parser.accept("IS")) {
      left = is_syntax(parser, std::move(left), where);
    } else if (parser.accept("OVERLAPS")) {
      std::vector<ast::Expr> ends = row_values(std::move(left));
      for (ast::Expr& end : row_values(parse_operand(parser))) ends.push_back(std::move(end));
      left = call_syntax("OVERLAPS", std::move(ends), where);
    } else {
      const bool negate = !parser.at("NOT NULL") && parser.accept("NOT");
      const std::initializer_list<std::string_view> tests = {"BETWEEN", "IN", "LIKE", "SIMILAR TO"};
      const std::string test = negate ? parser.expect_any(tests) : parser.accept_any(tests);
      if (test.empty()) return left;
      if (test == "BETWEEN") {
        left = between_syntax(parser, left, where);
      } else if (test == "IN") {
        left = in_syntax(parser, std::move(left), where);
      } else {
        left = operation(test, where, std::move(left), parse_operand(parser));
        if (parser.accept("ESCAPE")) left.arguments.push_back(parse_operand(parser));
      }
      left = negated_if(negate, std::move(left));
    }
  }
}

ast::Expr negation(Parser& parser) {
  if (!parser.at("NOT")) return predicate(parser);
  const Parser::Nested nested(parser);
  const Position where = parser.take().where;
  return operation("NOT", where, negation(parser));
}

ast::Expr connective(Parser& parser, const std::string& name, ast::Expr (*operand)(Parser&)) {
  const Position where = parser.here();
  std::vector<ast::Expr> operands;
  do operands.push_back(operand(parser));
  while (parser.accept(name));
  return operands.size() == 1 ? std::move(operands.front()) : call_syntax(name, std::move(operands), where);
}

ast::Expr conjunction_syntax(Parser& parser) { return connective(parser, "AND", negation); }

}  // namespace

ast::Expr parse_operand(Parser& parser) {
  const Parser::Nested nested(parser);
  return left_to_right(parser, {"+", "-"}, product);
}

ast::Expr parse_expr(Parser& parser) { return connective(parser, "OR", conjunction_syntax); }

std::vector<ast::Expr> parse_exprs(Parser& parser) { return parser.list(parse_expr); }

}  // namespace tidemark
