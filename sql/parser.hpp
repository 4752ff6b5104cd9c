// Recursive descent over tokens. Each parse_*.cpp file holds one part of the grammar.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "sql/ast.hpp"
#include "sql/lexer.hpp"

namespace tidemark {

constexpr std::size_t max_nesting = 200;
constexpr std::size_t max_expression_depth = 1000;
constexpr std::size_t max_grouping_sets = 4096;

class Parser {
 public:
  explicit Parser(std::string_view sql) : tokens_(tokenize(sql)) {}

  const Token& peek(std::size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }
  Position here() const { return peek().where; }
  const Token& take();

  // `phrase` is keywords or punctuation with spaces between, such as "GROUP BY" or "ROW (".
  bool at(std::string_view phrase) const;
  bool accept(std::string_view phrase);
  void expect(std::string_view phrase);
  /// The phrase that was there, or "".
  std::string accept_any(std::initializer_list<std::string_view> phrases);
  std::string expect_any(std::initializer_list<std::string_view> phrases);
  [[noreturn]] void fail(std::string_view expected) const;

  bool at_name() const;
  ast::Name name();
  /// The last part of `catalog.database.name`, behind its database unless that is the default one.
  ast::Name object_name();
  std::vector<ast::Name> names_in_parentheses();
  std::string string();
  std::size_t count();
  /// Whether a query starts here, after any opening parentheses.
  bool at_query() const;
  void skip_statement();

  /// Calls `item` once, and again after each comma.
  template <class Parse>
  auto list(Parse item) {
    std::vector<decltype(item(*this))> items;
    do items.push_back(item(*this));
    while (accept(","));
    return items;
  }
  template <class Parse>
  auto in_parentheses(Parse inner) {
    expect("(");
    auto result = inner(*this);
    expect(")");
    return result;
  }

  int shortest_length = 1;  ///< Of a string type. CHAR(0), the type of '', cannot be declared.

  /// Counts one level of nesting for as long as it lives.
  class Nested {
   public:
    explicit Nested(Parser& parser, std::size_t levels = 1);
    ~Nested() { parser_.nesting_ -= levels_; }
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;

   private:
    Parser& parser_;
    std::size_t levels_;
  };

 private:
  std::size_t length_of(std::string_view phrase) const;

  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  std::size_t nesting_ = 0;
};

using QueryPointer = std::shared_ptr<const ast::Query>;

std::vector<ast::Statement> parse_script(Parser& parser);
QueryPointer parse_query(Parser& parser);
ast::From parse_from(Parser& parser);
std::vector<ast::Hint> parse_hints(Parser& parser);
ast::Expr parse_expr(Parser& parser);
/// An expression with no comparison or logical operator at its top.
ast::Expr parse_operand(Parser& parser);
std::vector<ast::Expr> parse_exprs(Parser& parser);
ast::Order parse_order(Parser& parser);
ast::WindowSpec parse_window_spec(Parser& parser);
/// At a name and an opening parenthesis.
ast::Expr parse_call(Parser& parser);
std::optional<ast::Expr> parse_literal(Parser& parser);
Type parse_data_type(Parser& parser);

ast::Expr call_syntax(std::string name, std::vector<ast::Expr> arguments, Position where);
ast::Expr literal_syntax(Value value, Type type, Position where);

}  // namespace tidemark
