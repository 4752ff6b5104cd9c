// Queries: SELECT, VALUES, set operations, WITH, ORDER BY and LIMIT.
#include <fmt/format.h>

#include "sql/parser.hpp"

namespace tidemark {
namespace {

using GroupingSets = ast::Select::GroupingSets;

/// Every union of a set of `a` with a set of `b`.
GroupingSets cross(const GroupingSets& a, const GroupingSets& b, Position where) {
  if (a.size() * b.size() > max_grouping_sets)
    throw InvalidSql(fmt::format("this makes more than the limit of {} grouping sets", max_grouping_sets),
                     where);
  GroupingSets both;
  for (const auto& left : a)
    for (const auto& right : b) {
      both.push_back(left);
      both.back().append_range(right);
    }
  return both;
}

/// `a`, `(a, b)` or `()`.
std::vector<ast::Expr> grouping_keys(Parser& parser) {
  if (parser.accept("( )")) return {};
  ast::Expr key = parse_expr(parser);
  if (key.kind == ast::Expr::Call && key.name == "ROW") return key.arguments;
  return {key};
}

GroupingSets grouping_element(Parser& parser) {
  const Parser::Nested nested(parser);
  const Position where = parser.here();
  const std::string form = parser.accept_any({"GROUPING SETS (", "ROLLUP (", "CUBE ("});
  if (form.empty()) return {grouping_keys(parser)};
  GroupingSets sets;
  if (form == "GROUPING SETS (") {
    for (const GroupingSets& some : parser.list(grouping_element)) sets.append_range(some);
  } else {
    sets = {{}};
    for (const std::vector<ast::Expr>& keys : parser.list(grouping_keys)) {
      if (form == "CUBE (")
        sets = cross(sets, {keys, {}}, where);
      else
        sets.insert(sets.begin(), cross({sets.front()}, {keys}, where).front());
    }
  }
  parser.expect(")");
  return sets;
}

ast::Select::Item select_item(Parser& parser) {
  ast::Select::Item item{parse_expr(parser)};
  if (parser.accept("AS") || parser.at_name()) item.alias = parser.name().text;
  return item;
}

ast::Select select_syntax(Parser& parser) {
  ast::Select select{parse_hints(parser)};
  select.distinct = parser.accept_any({"DISTINCT", "ALL"}) == "DISTINCT";
  select.items = parser.list(select_item);
  if (parser.accept("FROM")) select.from = parse_from(parser);
  if (parser.accept("WHERE")) select.condition = parse_expr(parser);
  if (const Position where = parser.here(); parser.accept("GROUP BY")) {
    const bool distinct = parser.accept_any({"DISTINCT", "ALL"}) == "DISTINCT";
    select.grouping = GroupingSets{{}};
    for (const GroupingSets& sets : parser.list(grouping_element))
      select.grouping = cross(*select.grouping, sets, where);
    if (distinct && select.grouping->size() > 1)
      throw NotModelled("GROUP BY DISTINCT with grouping sets is not modelled", where);
  }
  if (parser.accept("HAVING")) select.having = parse_expr(parser);
  for (bool more = parser.accept("WINDOW"); more; more = parser.accept(",")) {
    const std::string name = parser.name().text;
    parser.expect("AS");
    select.windows[name] = parse_window_spec(parser);
  }
  if (parser.accept("QUALIFY")) select.qualify = parse_expr(parser);
  return select;
}

std::vector<ast::Expr> values_row(Parser& parser) {
  parser.accept("ROW");
  return parser.at("(") ? parser.in_parentheses(parse_exprs) : std::vector{parse_expr(parser)};
}

ast::Query query_primary(Parser& parser) {
  const Position where = parser.here();
  if (parser.at("(")) return {parser.in_parentheses(parse_query), where};
  const std::string form = parser.expect_any({"SELECT", "VALUES", "TABLE"});
  if (form == "SELECT") return {select_syntax(parser), where};
  if (form == "VALUES") return {ast::Query::Values{parser.list(values_row)}, where};
  return {ast::Select{.items = {{{ast::Expr::Star, where}}},
                      .from = ast::From{ast::From::Table{parser.object_name()}, where}},
          where};
}

ast::Query combined(Parser& parser, std::initializer_list<std::string_view> operations,
                    ast::Query (*operand)(Parser&)) {
  ast::Query query = operand(parser);
  ast::Query::Combination* chain = nullptr;
  for (std::size_t levels = 1;;) {
    const Position where = parser.here();
    const std::string operation = parser.accept_any(operations);
    if (operation.empty()) return query;
    const bool all = parser.accept_any({"ALL", "DISTINCT"}) == "ALL";
    // A chain of unions stays flat, however long it is.
    if (chain == nullptr || operation != "UNION" || chain->operation != operation || chain->all != all) {
      const Parser::Nested nested(parser, levels++);
      query = {ast::Query::Combination{operation, all, {std::make_shared<ast::Query>(std::move(query))}},
               where};
      chain = &std::get<ast::Query::Combination>(query.body);
    }
    chain->operands.push_back(std::make_shared<ast::Query>(operand(parser)));
  }
}

ast::Query intersection(Parser& parser) { return combined(parser, {"INTERSECT"}, query_primary); }

ast::NamedQuery with_item(Parser& parser) {
  ast::NamedQuery item{parser.name()};
  if (parser.at("(")) item.columns = parser.names_in_parentheses();
  parser.expect("AS");
  item.query = parser.in_parentheses(parse_query);
  return item;
}

}  // namespace

QueryPointer parse_query(Parser& parser) {
  const Parser::Nested nested(parser);
  std::vector<ast::NamedQuery> with;
  if (parser.accept("WITH")) with = parser.list(with_item);
  ast::Query query = combined(parser, {"UNION", "EXCEPT"}, intersection);
  query.with = std::move(with);
  if (parser.accept("ORDER BY")) query.order = parser.list(parse_order);
  if (parser.accept("LIMIT") && !parser.accept("ALL")) query.limit = parser.count();
  if (parser.accept("OFFSET")) {
    query.offset = parser.count();
    parser.accept_any({"ROWS", "ROW"});
  }
  if (!parser.accept_any({"FETCH FIRST", "FETCH NEXT"}).empty()) {
    query.limit = parser.count();
    parser.expect_any({"ROWS ONLY", "ROW ONLY"});
  }
  return std::make_shared<ast::Query>(std::move(query));
}

}  // namespace tidemark
