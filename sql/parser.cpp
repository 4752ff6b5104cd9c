#include "sql/parser.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>

namespace tidemark {

const Token& Parser::take() {
  const Token& token = peek();
  if (token.kind != Token::End) ++next_;
  return token;
}

/// In tokens; 0 if the phrase is not next.
std::size_t Parser::length_of(std::string_view phrase) const {
  for (std::size_t length = 0;; ++length) {
    const std::size_t space = phrase.find(' ');
    if (peek(length).keyword != phrase.substr(0, space)) return 0;
    if (space == std::string_view::npos) return length + 1;
    phrase.remove_prefix(space + 1);
  }
}

bool Parser::at(std::string_view phrase) const { return length_of(phrase) > 0; }

bool Parser::accept(std::string_view phrase) {
  const std::size_t length = length_of(phrase);
  next_ += length;
  return length > 0;
}

void Parser::expect(std::string_view phrase) { expect_any({phrase}); }

std::string Parser::accept_any(std::initializer_list<std::string_view> phrases) {
  for (const std::string_view phrase : phrases)
    if (accept(phrase)) return std::string(phrase);
  return "";
}

std::string Parser::expect_any(std::initializer_list<std::string_view> phrases) {
  std::string found = accept_any(phrases);
  if (found.empty()) fail(fmt::format("'{}'", fmt::join(phrases.begin(), phrases.end(), "' or '")));
  return found;
}

void Parser::fail(std::string_view expected) const {
  const Token& token = peek();
  const std::string found = token.kind == Token::End      ? "the end of the text"
                            : token.kind == Token::String ? fmt::format("the string '{}'", token.text)
                                                          : fmt::format("'{}'", token.text);
  throw InvalidSql(fmt::format("expected {}, but found {}", expected, found), token.where);
}

bool Parser::at_name() const {
  return peek().kind == Token::QuotedName || (peek().kind == Token::Word && !is_reserved(peek().keyword));
}

ast::Name Parser::name() {
  if (peek().kind == Token::Word && !at_name())
    throw InvalidSql(
        fmt::format("expected a name, but {} is a reserved word; as a name it needs backticks: `{}`",
                    peek().keyword, peek().text),
        here());
  if (!at_name()) fail("a name");
  const Token& token = take();
  return {token.text, token.where};
}

ast::Name Parser::object_name() {
  ast::Name whole = name();
  for (std::string last = whole.text; accept(".");) {
    const std::string database = std::exchange(last, name().text);
    whole.text = database == "default_database" ? last : fmt::format("{}.{}", database, last);
  }
  return whole;
}

std::vector<ast::Name> Parser::names_in_parentheses() {
  return in_parentheses([](Parser& parser) { return parser.list([](Parser& p) { return p.name(); }); });
}

std::string Parser::string() {
  if (peek().kind != Token::String) fail("a string in single quotes");
  return take().text;
}

std::size_t Parser::count() {
  const std::string& text = peek().text;
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (peek().kind != Token::Number || error != std::errc() || end != text.data() + text.size())
    fail("a whole number below 2147483648");
  take();
  return static_cast<std::size_t>(number);
}

bool Parser::at_query() const {
  std::size_t ahead = 0;
  while (peek(ahead).keyword == "(" && ahead <= max_nesting) ++ahead;
  const std::string& word = peek(ahead).keyword;
  if (word != "SELECT" && word != "WITH" && word != "VALUES") return false;
  // `((SELECT 1) + 2)` and `((SELECT 1) t JOIN u)` only start like queries.
  std::size_t open = ahead;
  for (std::size_t depth = ahead; open > 0 && peek(ahead).kind != Token::End; ++ahead) {
    if (peek(ahead).keyword == "(") ++depth;
    if (peek(ahead).keyword != ")" || --depth >= open) continue;
    open = depth;
    const Token& after = peek(ahead + 1);
    const auto continuations = {")",     ";",     "UNION",  "INTERSECT", "EXCEPT",
                                "ORDER", "LIMIT", "OFFSET", "FETCH"};
    if (after.kind != Token::End && !std::ranges::contains(continuations, after.keyword)) return false;
  }
  return true;
}

void Parser::skip_statement() {
  while (!at(";") && peek().kind != Token::End) take();
}

Parser::Nested::Nested(Parser& parser, std::size_t levels) : parser_(parser), levels_(levels) {
  if (parser.nesting_ + levels > max_nesting)
    throw InvalidSql(fmt::format("this nests deeper than the limit of {} levels", max_nesting),
                     parser.here());
  parser.nesting_ += levels;
}

ast::Expr call_syntax(std::string name, std::vector<ast::Expr> arguments, Position where) {
  ast::Expr expr{ast::Expr::Call, where, std::move(name), std::move(arguments)};
  for (const ast::Expr& argument : expr.arguments) {
    expr.depth = std::max(expr.depth, argument.depth + 1);
    expr.size += argument.size;
  }
  if (expr.depth > max_expression_depth || expr.size > max_expression_size)
    throw InvalidSql(fmt::format("this expression is past the limit of {} operators in a chain or {} in all",
                                 max_expression_depth, max_expression_size),
                     where);
  return expr;
}

ast::Expr literal_syntax(Value value, Type type, Position where) {
  return {.kind = ast::Expr::Literal, .where = where, .value = std::move(value), .type = std::move(type)};
}

}  // namespace tidemark
